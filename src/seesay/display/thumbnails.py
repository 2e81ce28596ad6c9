"""Small pictures for a page: photos, and the heat that is laid over them."""

import io
from typing import NamedTuple

import numpy as np

from seesay.checking.heatmaps import glow
from seesay.photos import Photo, PhotoFile, open_photo


class Thumbnail(NamedTuple):
    """A JPEG, and the width and height whose shape it should be shown in."""

    jpeg: bytes
    width: int
    height: int


def preview(photo: Photo | PhotoFile, side: int) -> Thumbnail:
    """An upright JPEG of what the model sees. A file's own bytes are never sent."""
    image, jpeg = open_photo(photo, at_least=side), io.BytesIO()
    image.thumbnail((side, side))
    image.save(jpeg, "JPEG", quality=85)
    return Thumbnail(jpeg.getvalue(), *image.size)


def heat_png(heat: np.ndarray) -> bytes:
    """The browser stretches this over the photo."""
    png = io.BytesIO()
    glow(heat).save(png, "PNG")
    return png.getvalue()
