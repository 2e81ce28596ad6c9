"""A word's row of the alignment matrix, as heat over the photo."""

import numpy as np
from PIL import Image

_DIMMED = 0.25  # the brightness left where there is no heat


def to_heat(alignment: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Patches that match the word no better than the median one get 0, and the best gets 1."""
    grid = alignment.astype(np.float32)
    above = (grid - np.median(grid)).clip(0)
    heat = _resized(above**2, size)
    return heat / max(heat.max(), 1e-12)


def overlay(photo: Image.Image, heat: np.ndarray) -> Image.Image:
    """The photo, dimmed where there is no heat. Brightness reads the same in any colour vision."""
    light = _DIMMED + (1 - _DIMMED) * np.sqrt(_resized(heat.astype(np.float32), photo.size))
    return Image.fromarray((np.asarray(photo.convert("RGB")) * light[..., None]).astype(np.uint8))


def _resized(values: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    # The photo was squashed to a square, so stretching the grid puts each patch back in its place.
    return np.asarray(Image.fromarray(values).resize(size, Image.Resampling.BILINEAR))
