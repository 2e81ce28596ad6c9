"""A word's row of the alignment matrix, as heat over the photo."""

import numpy as np
from PIL import Image, ImageEnhance

_DIMMED = 0.5  # the photo's brightness under the glow
_GLOW = 0.75  # the glow's opacity where it is hottest


def to_heat(alignment: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Patches that match the word no better than the median one get 0, and the best gets 1."""
    grid = alignment.astype(np.float32)
    above = (grid - np.median(grid)).clip(0)
    heat = _resized(above**2, size)
    return heat / max(heat.max(), 1e-12)


def glow(heat: np.ndarray) -> Image.Image:
    """Clear where there is no heat, then orange, then yellow: that reads in any colour vision."""
    pixels = np.zeros((*heat.shape, 4), np.uint8)
    pixels[..., 0], pixels[..., 1], pixels[..., 3] = 255, 90 + 130 * heat, 255 * _GLOW * heat**0.8
    return Image.fromarray(pixels)


def overlay(photo: Image.Image, heat: np.ndarray) -> Image.Image:
    """The photo dimmed, under the heat's glow."""
    dimmed = ImageEnhance.Brightness(photo.convert("RGB")).enhance(_DIMMED)
    light = glow(_resized(heat.astype(np.float32), photo.size))
    dimmed.paste(light, mask=light)
    return dimmed


def _resized(values: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    # The photo was squashed to a square, so stretching the grid puts each patch back in its place.
    return np.asarray(Image.fromarray(values).resize(size, Image.Resampling.BILINEAR))
