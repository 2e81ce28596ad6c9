"""A photo as the image towers take it: decoded, and squashed to a square for each."""

import hashlib
import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from seesay.backbones.configs import SIGLIP2
from seesay.errors import InputError
from seesay.photos import Photo, PhotoFile, open_photo


@dataclass(frozen=True, eq=False)
class PreparedPhoto:
    """`size` is the photo's own upright width and height."""

    pixels: np.ndarray  # side x side x 3 bytes, for the backbone
    size: tuple[int, int]
    close_up: np.ndarray | None = None  # the same, larger, for a second look
    thumbnail: bytes = b""  # `pixels` as a JPEG, to show beside a verdict


@dataclass(frozen=True)
class Views:
    """The sides, in pixels, at which a model sees a photo."""

    side: int = SIGLIP2.side
    close_up: int | None = None

    def prepare(self, photo: Photo | PhotoFile | PreparedPhoto) -> PreparedPhoto:
        if isinstance(photo, PreparedPhoto):
            return photo
        image = open_photo(photo, at_least=self.close_up or self.side * 3 // 2)
        # Each tower gets the filter that it was trained with.
        pixels = _squashed(image, self.side, Image.Resampling.BILINEAR)
        larger = (
            _squashed(image, self.close_up, Image.Resampling.LANCZOS) if self.close_up else None
        )
        Image.fromarray(pixels).save(jpeg := io.BytesIO(), "JPEG", quality=72)
        return PreparedPhoto(pixels, image.info["full_size"], larger, jpeg.getvalue())

    def close_up_of(self, photo: PreparedPhoto) -> np.ndarray:
        if photo.close_up is None:
            raise InputError("the photo was prepared for a quick look only")
        return photo.close_up


def content_key(photo: PhotoFile | PreparedPhoto) -> str:
    """The same for two photos only if they are the same, whatever they are called."""
    if isinstance(photo, PhotoFile):
        return hashlib.sha256(photo.content).hexdigest()
    pixels = photo.pixels if photo.close_up is None else photo.close_up
    return hashlib.sha256(repr(photo.size).encode() + pixels.tobytes()).hexdigest()


def _squashed(image: Image.Image, side: int, resampling: Image.Resampling) -> np.ndarray:
    return np.asarray(image.resize((side, side), resampling))
