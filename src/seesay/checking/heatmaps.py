"""A word's row of the alignment matrix, as heat over the photo."""

import numpy as np
from PIL import Image

_DIMMED = 0.5  # the photo's brightness under the glow
_GLOW = np.array([255, 200, 40], np.float32)


def to_heat(alignment: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Patches that match the word no better than the median one get 0, and the best gets 1."""
    grid = alignment.astype(np.float32)
    above = (grid - np.median(grid)).clip(0)
    heat = _resized(above**2, size)
    return heat / max(heat.max(), 1e-12)


def overlay(photo: Image.Image, heat: np.ndarray) -> Image.Image:
    """The photo dimmed, with a glow where there is heat: that reads in any colour vision."""
    glow = 0.7 * _resized(heat.astype(np.float32), photo.size)[..., None]
    dimmed = _DIMMED * np.asarray(photo.convert("RGB"))
    return Image.fromarray((dimmed * (1 - glow) + _GLOW * glow).astype(np.uint8))


def _resized(values: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    # The photo was squashed to a square, so stretching the grid puts each patch back in its place.
    return np.asarray(Image.fromarray(values).resize(size, Image.Resampling.BILINEAR))
