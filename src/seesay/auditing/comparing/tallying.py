"""From an audit's results to its comparison.

Groups are ranked by their share of false claims. The share of false captions would favour the
captioner that says least, and so would a count of the photos on which it is faultless.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations
from math import comb
from pathlib import Path

import numpy as np

from seesay.auditing.comparing.comparison import Comparison, Contest, Group
from seesay.auditing.comparing.intervals import Totals, difference
from seesay.auditing.store.results import read_results
from seesay.auditing.trimming import false_claims
from seesay.datasets.scratch import DiskGroups

_CAPTIONS, _FALSE_CAPTIONS, _CLAIMS, _FALSE_CLAIMS, _SCORE = range(_WIDTH := 5)
_COLUMNS = ["text", "claims", "score", "reason", "photo_hash", "text_column", "group_name"]
_LISTED_WORDS = 10
_MOST_FOR_ALL_PAIRS = 5  # with more groups, only the best meets each of the others


class _Meetings:
    """Two groups' counts, side by side, on the photos that they share."""

    def __init__(self) -> None:
        self.totals, self.wins, self.losses = Totals(2 * _WIDTH), 0.0, 0.0

    def add(self, first: np.ndarray, second: np.ndarray) -> None:
        self.totals.add(np.concatenate([first, second]))
        ours, theirs = (counts[_FALSE_CLAIMS] / counts[_CLAIMS] for counts in (first, second))
        self.wins += float((1 - ours) * theirs)
        self.losses += float(ours * (1 - theirs))


def compare(folder: Path, *, by_column: bool) -> Comparison:
    """By each row's `group_name`, if it has one, and with `by_column` by its `text_column`."""
    by_photo, invented = DiskGroups(), defaultdict[str, Counter[str]](Counter)
    for result in read_results(folder, _COLUMNS):
        parts = result["text_column"] if by_column else None, result["group_name"]
        name = ", ".join(filter(None, parts))
        if name and result["claims"] and not result["reason"]:
            false, claims = false_claims(result), sum(c["checkable"] for c in result["claims"])
            invented[name].update(claim.suspect.casefold() for claim in false if claim.suspect)
            counts = 1, bool(false), claims, len(false), result["score"]
            by_photo.add(result["photo_hash"], (name, counts))

    totals = defaultdict[str, Totals](lambda: Totals(_WIDTH))
    for photo in _photos(by_photo):
        for name, summed in photo.items():
            totals[name].add(summed)
    groups = [_group(name, own, invented[name]) for name, own in totals.items()]
    groups.sort(key=lambda group: (group.false_claims.value, -group.score.value, group.name))

    pairs = list(combinations([group.name for group in groups], 2))
    rivals = comb(len(groups), 2)
    shown = pairs if len(groups) <= _MOST_FOR_ALL_PAIRS else pairs[: len(groups) - 1]
    meetings = {pair: _Meetings() for pair in shown}
    for photo in _photos(by_photo):
        for (first, second), met in meetings.items() if len(photo) > 1 else ():
            if first in photo and second in photo:
                met.add(photo[first], photo[second])
    return Comparison(groups, [_contest(*each, totals, rivals) for each in meetings.items()])


def _photos(by_photo: DiskGroups) -> Iterator[dict[str, np.ndarray]]:
    """For each photo, the counts of each group that describes it."""
    for captions in by_photo:
        photo = defaultdict[str, np.ndarray](lambda: np.zeros(_WIDTH))
        for name, counts in captions:
            photo[name] += counts
        yield photo


def _group(name: str, totals: Totals, invented: Counter[str]) -> Group:
    return Group(
        name,
        int(totals.sums[_CAPTIONS]),
        int(totals.sums[_CLAIMS]),
        totals.share(_FALSE_CAPTIONS, _CAPTIONS),
        totals.share(_FALSE_CLAIMS, _CLAIMS),
        totals.share(_SCORE, _CAPTIONS),
        dict(invented.most_common(_LISTED_WORDS)),
    )


def _contest(
    names: tuple[str, str], met: _Meetings, totals: dict[str, Totals], rivals: int
) -> Contest:
    """On the photos that the two share, if those are at least half of the smaller group's."""
    fewest, shared = min(totals[name].photos for name in names), met.totals.photos
    is_paired = 2 * shared >= fewest
    sides = (
        [(met.totals, 0), (met.totals, _WIDTH)] if is_paired else [(totals[n], 0) for n in names]
    )
    (ours, our_slope), (theirs, their_slope) = (
        side.ratio(at + _FALSE_CLAIMS, at + _CLAIMS) for side, at in sides
    )
    if is_paired:
        variance = met.totals.variance(their_slope - our_slope)
    else:
        variance = sides[0][0].variance(our_slope) + sides[1][0].variance(their_slope)
    first, second = (float(side.sums[at + _CLAIMS]) for side, at in sides)
    gap = difference(
        theirs - ours, variance, (first, second), shared if is_paired else fewest, rivals
    )
    better = names[0] if gap.low > 0 else names[1] if gap.high < 0 else None
    if not is_paired:
        return Contest(*names, gap, 0, None, None, better)
    return Contest(*names, gap, shared, met.wins / shared, met.losses / shared, better)
