"""A text without its false claims, and otherwise exactly as it was typed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, Protocol

import regex

# Chosen on dev descriptions, to take out invented things and keep about 95% of true sentences.
MIN_SUPPORTED = 0.3

Cause = Literal["contradicted", "doubtful", "its subject was removed", "nothing is left under it"]

_STOP = regex.compile(r"[.!?\u3002][\"'\u201d\u2019)*_]*$")
_DANGLING = regex.compile(r"(?r)[\s,;:\u2014\uff0c\u3001]+$")
_HEADING = regex.compile(r":[*_]*$|^#")


class JudgedClaim(Protocol):
    """A verdict's claim, or one read back from an audit."""

    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...
    @property
    def label(self) -> str: ...
    @property
    def probabilities(self) -> Mapping[str, float]: ...
    @property
    def checkable(self) -> bool: ...
    @property
    def refers_back(self) -> bool: ...


@dataclass(frozen=True)
class Trimmed:
    text: str
    removed: dict[int, Cause]  # by the claim's place among the text's claims
    is_emptied: bool  # something was removed, and nothing checkable is left


def trim(text: str, claims: Sequence[JudgedClaim], min_supported: float = MIN_SUPPORTED) -> Trimmed:
    """Remove each claim that is contradicted, or less likely than `min_supported` to be true."""
    removed = _choose(text, claims, min_supported)
    pieces, position = [], 0
    for is_removed, run in groupby(range(len(claims)), removed.__contains__):
        numbers = list(run)
        start, end = claims[numbers[0]].start, claims[numbers[-1]].end
        if not is_removed:
            pieces += [text[position:start], text[start:end]]
            position = end
            continue
        is_last = numbers[-1] == len(claims) - 1
        following = len(text) if is_last else claims[numbers[-1] + 1].start
        kept = pieces.pop() if pieces else ""
        gaps = text[position:start], text[end:following]
        pieces.append(_joined(kept, *gaps, text[start:end], is_last))
        position = following
    is_left = any(claim.checkable for n, claim in enumerate(claims) if n not in removed)
    return Trimmed("".join(pieces) + text[position:], removed, bool(removed) and not is_left)


def _choose(text: str, claims: Sequence[JudgedClaim], min_supported: float) -> dict[int, Cause]:
    removed: dict[int, Cause] = {}
    subject = 0  # the last claim that stands on its own
    for number, claim in enumerate(claims):
        subject = subject if claim.refers_back else number
        if claim.label == "contradicted":
            removed[number] = "contradicted"
        elif (
            claim.probabilities["unclear"] < 1 and claim.probabilities["supported"] < min_supported
        ):
            removed[number] = "doubtful"  # What was never judged is wholly unclear, and stays.
        elif subject in removed:
            removed[number] = "its subject was removed"
    for number, claim in enumerate(claims[:-1]):
        is_heading = not claim.checkable and _HEADING.search(text[claim.start : claim.end])
        if is_heading and all(own in removed for own in _section(text, claims, number + 1)):
            removed.setdefault(number, "nothing is left under it")
    return dict(sorted(removed.items()))


def _section(text: str, claims: Sequence[JudgedClaim], first: int) -> range:
    """The claims from `first` to the next empty line."""
    for number in range(first + 1, len(claims)):
        if text.count("\n", claims[number - 1].end, claims[number].start) > 1:
            return range(first, number)
    return range(first, len(claims))


def _joined(kept: str, before: str, after: str, cut: str, is_last: bool) -> str:
    """The kept text, and one gap in place of the two that stood around the cut."""
    ends_line, stop = is_last or "\n" in after, _STOP.search(cut)
    if not kept:
        return "" if is_last else after.rpartition("\n")[2] if ends_line else before
    if "\n" not in before and not _STOP.search(kept) and (ends_line or stop):
        return _DANGLING.sub("", kept) + (stop[0][0] if stop else "") + after
    if not ends_line:
        return kept + before
    if is_last or after.count("\n") >= before.count("\n"):
        return kept + after
    # The wider break stays, and the next line keeps its own indent and marker.
    return kept + before.rpartition("\n")[0] + after[after.rindex("\n") :]
