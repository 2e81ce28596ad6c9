"""Any ordinary image, as the upright RGB picture that a person would see."""

import io
import os
import re
import struct
import threading
import zlib
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from seesay import svg
from seesay.errors import InputError

Photo = str | os.PathLike[str] | bytes | Image.Image | np.ndarray

MAX_PIXELS = 250_000_000
MAX_FILE_BYTES = 2 * 1024**3
# Decoding takes up to 12 bytes a pixel, and a tiny file can hold the most pixels.
_HUGE_PIXELS, _ONE_HUGE_PHOTO = 50_000_000, threading.Lock()
# Left out on purpose: EPS, which Pillow hands to Ghostscript, and formats that hold no photos.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "JPEG2000", "PPM", "ICO")
PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".gif", ".tif", ".tiff", ".bmp", ".avif"}
    | {".heic", ".heif", ".hif", ".jp2", ".ppm", ".pgm", ".pbm", ".ico"}
)

_HEIF_START = re.compile(rb"....ftyp(he[iv][cxms]|mif1|msf1)(?!.{0,48}avif)", re.DOTALL)
_PNG_START = b"\x89PNG\r\n\x1a\n"
_UPRIGHTING = {  # by EXIF orientation
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

# Pillow has one limit for the whole process, and its default refuses a 200-megapixel phone photo.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


class PhotoError(InputError):
    """A photo that cannot be decoded."""

    def __init__(self, name: str, problem: str) -> None:
        super().__init__(name, problem)
        self.name, self.problem = name, problem

    def __str__(self) -> str:
        return f"{self.name} {self.problem}"


@dataclass(frozen=True)
class PhotoFile:
    """A photo's bytes, not yet decoded, and what to call it in a message."""

    content: bytes
    name: str


def capture(photo: Photo | PhotoFile) -> PhotoFile | Image.Image:
    """The photo as it is now, whatever the caller then does to its file, array or image."""
    if isinstance(photo, PhotoFile):
        return photo
    if isinstance(photo, str | os.PathLike):
        return _read(os.fspath(photo))
    if isinstance(photo, bytes | bytearray | memoryview):
        return PhotoFile(bytes(photo), "the photo")
    if isinstance(photo, Image.Image):
        return _decode(photo, getattr(photo, "filename", "") or "the photo")
    if hasattr(photo, "__array__"):
        return _decode(_from_array(np.asarray(photo)), "the photo")
    raise InputError(
        f"a photo is a path, bytes, a PIL image or an array, not {type(photo).__name__}"
    )


def open_photo(photo: Photo | PhotoFile, *, at_least: int | None = None) -> Image.Image:
    """Decode a photo to upright RGB, with its upright size as stored in `info["full_size"]`.

    With `at_least`, a large JPEG is decoded faster at a fraction of its size, no side below that.
    """
    file = capture(photo)
    if isinstance(file, Image.Image):
        return file
    if not file.content:
        raise PhotoError(file.name, "is empty")
    if svg.is_svg(file.content):
        try:
            file = PhotoFile(svg.to_png(file.content), file.name)
        except InputError as error:
            raise PhotoError(file.name, f"is an SVG that cannot be drawn: {error}") from error
    try:
        return _opened(file, at_least)
    except PhotoError:
        # Pillow refuses a file whose metadata is over 1 MB or damaged. Viewers skip it.
        if (bare := _without_notes(file.content)) == file.content:
            raise
        return _opened(PhotoFile(bare, file.name), at_least)


def _opened(file: PhotoFile, at_least: int | None) -> Image.Image:
    is_heif = _HEIF_START.match(file.content) is not None
    if is_heif and not _can_open_heif():
        raise PhotoError(file.name, "is a HEIC file. To read those: pip install pillow-heif")
    try:
        image = Image.open(io.BytesIO(file.content), formats=["HEIF"] if is_heif else _FORMATS)
    except UnidentifiedImageError as error:
        is_markup = file.content[:200].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")
        cause = "it holds HTML or other markup" if is_markup else "unknown format, or damaged"
        raise PhotoError(file.name, f"is not a photo: {cause}") from error
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise _too_large(file.name) from error
    except Exception as error:
        raise _damaged(file.name, error) from error
    # libheif fills the missing tiles of a phone's photo with black, and reports nothing.
    if is_heif and _ends_inside_a_box(file.content):
        raise PhotoError(file.name, "is cut off")
    return _decode(image, file.name, at_least)


@cache
def _can_open_heif() -> bool:
    """Its wheel is under the GPL, so an installation may have left it out."""
    try:
        from pillow_heif import register_heif_opener
    except ImportError:
        return False
    register_heif_opener(thumbnails=False)
    return True


def _without_notes(content: bytes) -> bytes:
    """A PNG less its texts and damaged optional chunks, or an AVIF whose EXIF is not seen."""
    if content[4:12] == b"ftypavif":
        return content.replace(b"Exif", b"skip", 1)
    kept, start = [content[: len(_PNG_START)]], len(_PNG_START)
    while kept[0] == _PNG_START and start + 8 <= len(content):
        size, kind = struct.unpack_from(">I4s", content, start)
        chunk, start = content[start : start + size + 12], start + size + 12
        is_sound = zlib.crc32(chunk[4:-4]).to_bytes(4) == chunk[-4:]
        if kind[:1].isupper() or (is_sound and kind not in (b"tEXt", b"zTXt", b"iTXt", b"iCCP")):
            kept.append(chunk)
    return b"".join(kept) + content[start:]


def _ends_inside_a_box(content: bytes) -> bool:
    """Whether a HEIF file is shorter than its media data box says (ISO/IEC 14496-12, 4.2)."""
    start = 0
    while start + 16 <= len(content):
        size, kind, large_size = struct.unpack_from(">I4sQ", content, start)
        end = start + (large_size if size == 1 else size)
        if end > len(content) or end < start + 8:
            return kind == b"mdat" and end > len(content)
        start = end
    return False


def _read(path: str) -> PhotoFile:
    if path.startswith(("http://", "https://")):
        raise InputError(f"{path} is a web address: download the photo first")
    try:
        file = Path(path)
        if file.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES >> 30} GiB for a photo")
        if file.is_char_device():
            raise InputError(f"{path} is a device, not a photo")
        return PhotoFile(file.read_bytes(), path)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from error


def _too_large(name: str) -> PhotoError:
    return PhotoError(name, f"is over the limit of {MAX_PIXELS // 10**6} megapixels")


def _damaged(name: str, error: Exception) -> PhotoError:
    return PhotoError(name, f"is cut off or damaged: {' '.join(str(error).split())}")


def _decode(image: Image.Image, name: str, at_least: int | None = None) -> Image.Image:
    stored = image.size
    if image.width * image.height > MAX_PIXELS:
        raise _too_large(name)
    if 0 in stored:
        raise PhotoError(name, "has no pixels")
    try:
        if at_least:
            image.draft(None, (at_least, at_least))
        is_reduced = image.size != stored
        with _ONE_HUGE_PHOTO if image.width * image.height > _HUGE_PIXELS else nullcontext():
            image.load()
            orientation = _orientation(image)
            turn = _UPRIGHTING.get(orientation)
            seen = _to_rgb(image.copy() if turn is None else image.transpose(turn))
    except MemoryError as error:
        raise PhotoError(name, "does not fit in memory") from error
    except Exception as error:  # Each decoder fails in its own way on bad bytes.
        raise _damaged(name, error) from error
    full_size = stored[::-1] if orientation in (5, 6, 7, 8) else stored
    seen.info = {"full_size": full_size if is_reduced else seen.size}
    return seen


def _orientation(image: Image.Image) -> int:
    """`exif_transpose` also writes the EXIF again, which fails on any tag of the wrong type."""
    with suppress(Exception):  # Viewers show a photo whose EXIF cannot be read as it is stored.
        return int(image.getexif()[ExifTags.Base.Orientation])
    return 1


def _to_rgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        samples = np.asarray(image)
        image = Image.fromarray(_to_bytes(np.nan_to_num(samples).clip(0)))
    if image.has_transparency_data:
        colour = image if image.mode == "RGBA" else image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(colour, mask=colour)
    if profile and image.mode in ("RGB", "CMYK"):
        with suppress(OSError, ImageCms.PyCMSError):  # Viewers ignore a broken profile too.
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            if "sRGB" not in ImageCms.getProfileDescription(source):
                target = ImageCms.createProfile("sRGB")
                image = ImageCms.profileToProfile(image, source, target, outputMode="RGB") or image
    return image if image.mode == "RGB" else image.convert("RGB")


def _to_bytes(samples: np.ndarray) -> np.ndarray:
    """Scale to 0..255 from the narrowest usual range that holds the samples."""
    if samples.dtype == np.uint8:
        return samples
    top = float(samples.max())
    # 16-bit containers often hold 8, 10, 12 or 14-bit data, which would otherwise come out black.
    bits = (8, 10, 12, 14, 16) if samples.dtype.kind in "iu" else (1, 8, 16)
    white = next((2**depth - 1 for depth in bits if top < 2**depth - 0.5), top)
    return np.rint(samples * np.float32(255 / white)).clip(0, 255).astype(np.uint8)


def _from_array(array: np.ndarray[Any, Any]) -> Image.Image:
    channels = (1, 2, 3, 4)
    if array.ndim == 3 and array.shape[2] not in channels and array.shape[0] in channels:
        array = array.transpose(1, 2, 0)
    is_picture = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in channels)
    if not is_picture or array.size == 0 or array.dtype.kind not in "buif":
        raise InputError(
            "a photo's array holds numbers, height x width with 1 to 4 channels,"
            f" not {array.dtype} of shape {array.shape}"
        )
    if array.shape[0] * array.shape[1] > MAX_PIXELS:
        raise _too_large("the photo")
    if array.dtype.kind in "if" and not (array.min() > -0.1 and np.isfinite(array.max())):
        raise InputError("the photo's array has negative or non-finite values: pass plain pixels")
    return Image.fromarray(_to_bytes(array[..., 0] if array.shape[2:] == (1,) else array))
