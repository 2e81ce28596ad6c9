"""What a caller hands over, and how a bad photo or text becomes a result, not an exception."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from seesay.backbones.views import PreparedPhoto
from seesay.checking.verdict import Verdict
from seesay.errors import InputError
from seesay.photos import Photo, PhotoFile

AnyPhoto = Photo | PhotoFile | PreparedPhoto
Pair = tuple[AnyPhoto, str]
PhotoTexts = tuple[AnyPhoto | InputError, Sequence[str]]  # an error stands for each text's result
Outcome = Verdict | InputError
Given = TypeVar("Given")
Result = TypeVar("Result")


def with_one_text(pair: Pair) -> PhotoTexts:
    try:
        photo, text = pair
    except (TypeError, ValueError) as error:
        return InputError(f"each item must be a (photo, text) pair: {error}"), [""]
    return photo, [text]


def attempt(work: Callable[[Given], Result], given: Given | InputError) -> Result | InputError:
    try:
        return given if isinstance(given, InputError) else work(given)
    except InputError as error:
        return error
