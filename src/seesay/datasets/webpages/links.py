"""A linked image's alt may say where the link leads, in place of what the picture shows."""

import re
from urllib.parse import unquote

from seesay.datasets.filenames import suffix_of
from seesay.photos import PHOTO_SUFFIXES

_OPENS_A_DESCRIPTION = re.compile(
    r"(an?|one|two|three|four|five|six|several|(photo|photograph|picture|close-up) of)\s",
    re.IGNORECASE,
)


def is_enlargement(target: str) -> bool:
    """Whether the link only leads to a picture, so that the alt still describes one."""
    return suffix_of(re.split("[?#]", target)[0]) in PHOTO_SUFFIXES | {".svg"}


def repeats_target(name: str, target: str) -> bool:
    """As "Photos" does /photos/, however vague it would be elsewhere."""
    return bool(words := _words(name)) and words <= _words(unquote(target))


def is_description(name: str, target: str) -> bool:
    """Such as "A cat asleep on a sofa", but not "Home" or the title of the linked article."""
    long_words = [word for word in name.split()[1:] if len(word) > 3]
    is_title = 2 * sum(word[0].isupper() for word in long_words) > len(long_words)
    is_in_address = len(_words(" ".join(long_words)) & _words(unquote(target))) > 1
    is_sentence = len(name.split()) > 3 and _OPENS_A_DESCRIPTION.match(name)
    return bool(is_sentence) and not is_title and not is_in_address


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))
