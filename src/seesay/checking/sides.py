"""Left and right, from where a claim's words were found. The heads cannot tell the two apart."""

import math
from collections.abc import Sequence

import numpy as np
import regex

# "On the left" is the viewer's; "his left hand" and "right behind" are no sides of the photo.
_SIDE = regex.compile(
    r"\b(?:(?:on|to|at|in|towards?) the (?:(?:far|top|bottom|upper|lower) )?|(?:is|are) (?=\w+ of))"
    r"(?P<side>left|right)(?P<part> (?:hand )?side| edge| corner| half)?"
    r"(?: of (?P<landmark>.+?))??(?=$| (?:is|are|there|an?|and|with|while|\w+[^s]s (?:an?|the))\b)"
)
_NO_THINGS = frozenset(
    """a an the there this that is are can be seen located placed positioned visible also of and
    photo picture image frame scene shows sits stands lies one two some""".split()  # noqa: SIM905
)
_HEDGES = frozenset(("no", "not", "it", "its", "they", "them", "him", "her"))
_SHARPNESS = 60.0  # turns cosines into logits
_NAMING_WORDS = 3
# Chosen on dev rows: the distance that settles a side, in half widths, and what that does to odds.
_CLEAR, _LOG_ODDS = 0.3, 2.0


def with_sides(
    chances: np.ndarray, faults: np.ndarray, words: Sequence[str], alignment: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A claim's labels' and words' chances, changed if it plainly puts one thing on one side."""
    named = [place for place, word in enumerate(words) if word in ("left", "right")]
    if len(named) != 1 or not (lead := _lead(words, alignment)):
        return chances, faults
    factor = math.exp(_LOG_ODDS * min(1.0, max(-1.0, lead / _CLEAR)))
    if factor * chances[0] < chances[1:].sum() < chances[0] / factor:  # The side is what tips it.
        faults = np.where(np.arange(len(words)) == named[0], 1.0, faults)
    return chances * [factor, 1, 1], faults


def _lead(words: Sequence[str], alignment: np.ndarray) -> float | None:
    """How far the subject lies on the said side of its landmark, or of the photo's middle."""
    text = " ".join(words)
    if not _HEDGES.isdisjoint(words) or not (said := _SIDE.search(text)):
        return None
    steps = np.linspace(-1, 1, math.isqrt(alignment.shape[1]))

    def across(start: int, end: int) -> float | None:
        first = len(text[:start].split())
        places = range(first, first + len(text[start:end].split()))
        if not (things := [place for place in places if words[place] not in _NO_THINGS]):
            return None
        weights = np.exp(_SHARPNESS * alignment[things[:_NAMING_WORDS]].astype(float).mean(axis=0))
        return float(weights @ np.tile(steps, len(steps)) / weights.sum())

    subject = across(0, said.start()) or across(said.end(), len(text))
    landmark = across(*said.span("landmark")) if said["landmark"] else None
    if subject is None or (landmark is not None and said["part"]):  # "the left side of the road"
        return None
    return (subject - (landmark or 0)) * (1 if said["side"] == "right" else -1)
