"""Searching texts by words, in any order, whatever their case and accents."""

import unicodedata
from collections.abc import Sequence

# Unicode does not take these for a letter and an accent, but people do.
_PLAIN = str.maketrans(
    {"ł": "l", "ø": "o", "đ": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe"}
)


def folded(text: str) -> str:
    """The form in which texts are searched: `Łódź` is `lodz`."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def search_words(search: str) -> tuple[str, ...]:
    return tuple(folded(search).split())


def has_words(folded_text: str, words: Sequence[str]) -> bool:
    """Part of a word is enough, so that results come while it is typed."""
    return all(word in folded_text for word in words)
