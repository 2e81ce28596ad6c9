"""A caller's (photo, text) pair, and how a bad one becomes a result instead of an exception."""

from collections.abc import Callable
from typing import TypeVar

from seesay.backbones.siglip import PreparedPhoto
from seesay.errors import InputError
from seesay.photos import Photo, PhotoFile

AnyPhoto = Photo | PhotoFile | PreparedPhoto
Pair = tuple[AnyPhoto, str]
T = TypeVar("T")


def attempt(work: Callable[[AnyPhoto, str], T], pair: Pair) -> T | InputError:
    try:
        photo, text = pair
    except (TypeError, ValueError) as error:
        return InputError(f"each item must be a (photo, text) pair: {error}")
    try:
        return work(photo, text)
    except InputError as error:
        return error
