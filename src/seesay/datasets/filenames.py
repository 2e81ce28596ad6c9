"""What a file's name says about it."""

import re
import unicodedata
from typing import Any

from seesay.photos import PHOTO_SUFFIXES

CAPTION_NUMBER = re.compile(r"#\d+$")  # Flickr8k names each caption `photo.jpg#0`
PHOTO_FOLDERS = ("images", "image", "imgs", "img", "photos", "pictures", "jpegimages")
CAPTION_FOLDERS = ("captions", "caption", "texts", "text", "txt")
# What a picture is called that only goes with a photo, as a column, a folder or a name's ending.
AUXILIARY = (
    "(?:mask(?:label)?|seg(?:mentation)?|alpha|matte|depth|normal|edge|canny|(?:open)?pose|label"
    "|annotation|gt|cond(?:label|itioning)?|control|thumb(?:nail)?)s?"
)
_PAPERWORK = re.compile(r"(readme|licen[cs]e|changelog|contributing|notice|robots|classes)\b", re.I)


def suffix_of(name: str) -> str:
    return name[name.rfind(".") :].lower() if "." in name else ""


def folded(name: str) -> str:
    """The form in which Windows and macOS compare names."""
    return unicodedata.normalize("NFC", name).casefold()


def names_a_photo(cell: Any) -> bool:
    return isinstance(cell, str) and CAPTION_NUMBER.sub("", suffix_of(cell)) in PHOTO_SUFFIXES


def is_paperwork(name: str) -> bool:
    return _PAPERWORK.match(name.rpartition("/")[2]) is not None


def is_clutter(name: str) -> bool:
    """Files and folders that an operating system or tool leaves behind."""
    return name.startswith(("._", "~$", ".partial-")) or name in ("__MACOSX", "node_modules")
