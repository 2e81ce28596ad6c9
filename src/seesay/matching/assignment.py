"""From similarities to links, a block of rows at a time."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit

from seesay.matching.numerics import blocks, top
from seesay.matching.quality import Calibration
from seesay.matching.space import Space

if TYPE_CHECKING:
    import pandas as pd

NO_PARTNER = -1
EXACT_CELLS = 10_000_000
_SHORTLIST = 16
_GREEDY_ROUNDS = 8


@dataclass(frozen=True)
class Shortlist:
    """Each left item's best right items, with their similarities and their softmax shares."""

    columns: np.ndarray
    scores: np.ndarray
    shares: np.ndarray

    @classmethod
    def of(cls, left: np.ndarray, right: np.ndarray, count: int, sharpness: float) -> "Shortlist":
        parts = []
        for block in blocks(len(left), min(len(right), 40_000)):
            scores = left[block] @ right.T
            columns = top(scores, count)
            best = np.take_along_axis(scores, columns, axis=1)
            scores -= best[:, :1]
            scores *= sharpness
            odds = np.exp(np.maximum(scores, -40, out=scores), out=scores)
            shares = np.take_along_axis(odds, columns, axis=1) / odds.sum(axis=1, keepdims=True)
            parts.append((columns, best, shares))
        return cls(*(np.concatenate(column) for column in zip(*parts, strict=True)))

    def contested(self) -> np.ndarray:
        """The shares once no right item is claimed more than once in all."""
        shares = self.shares.astype(np.float64)
        unlisted = np.maximum(1 - shares.sum(axis=1, keepdims=True), 1e-9)
        prices = np.ones(self.columns.max() + 1)
        for _ in range(30):
            bids = shares * prices[self.columns]
            bids /= bids.sum(axis=1, keepdims=True) + unlisted
            claimed = np.bincount(self.columns.ravel(), bids.ravel())
            prices = np.minimum(prices / np.maximum(claimed, 1e-12), 1)
        return bids


@dataclass(frozen=True)
class Choices:
    """Unranked links: the rows, and how likely each is if its left item has a partner."""

    left: np.ndarray
    right: np.ndarray
    shares: np.ndarray
    best: np.ndarray  # for every left item, its highest similarity
    surplus: float = 0.0  # the share of left items for which no right item can remain


def closest(space: Space, calibration: Calibration, count: int) -> Choices:
    found = Shortlist.of(*space.factors, count, calibration.sharpness)
    left = np.repeat(np.arange(len(found.columns)), found.columns.shape[1])
    return Choices(left, found.columns.ravel(), found.shares.ravel(), found.scores[:, 0])


def assigned(space: Space, calibration: Calibration, known: np.ndarray, abstain: bool) -> Choices:
    """One right item for each left item, and none twice, among the items not in `known`."""
    left, right = space.factors
    rows = np.setdiff1d(np.arange(len(left)), known[:, 0])
    columns = np.setdiff1d(np.arange(len(right)), known[:, 1])
    best, partners = np.full(len(left), -np.inf), np.full(len(left), NO_PARTNER)
    shares = np.zeros(len(left))
    if len(rows) and len(columns):
        found = Shortlist.of(left[rows], right[columns], _SHORTLIST, calibration.sharpness)
        best[rows] = found.scores[:, 0]
        matchable = best[rows] >= calibration.floor if abstain else np.ones(len(rows), bool)
        if matchable.any():
            found = Shortlist(
                found.columns[matchable], found.scores[matchable], found.shares[matchable]
            )
            rows, bids = rows[matchable], found.contested()
            chosen = _assign(left[rows], right[columns], found, bids, calibration.sharpness)
            partners[rows] = np.where(chosen == NO_PARTNER, NO_PARTNER, columns[chosen])
            shares[rows] = (bids * (found.columns == chosen[:, None])).sum(axis=1)
    linked = np.flatnonzero(partners != NO_PARTNER)
    surplus = max(1 - len(columns) / max(len(left) - len(known), 1), 0)
    return Choices(linked, partners[linked], shares[linked], best, surplus)


def _assign(
    left: np.ndarray, right: np.ndarray, found: Shortlist, bids: np.ndarray, sharpness: float
) -> np.ndarray:
    """The best total similarity where that can be found exactly; until then, surest links first."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

    partners = np.full(len(left), NO_PARTNER)
    rows, columns = np.arange(len(left)), np.arange(len(right))
    for done in range(_GREEDY_ROUNDS):
        if len(rows) * len(columns) <= EXACT_CELLS:
            ours, theirs = linear_sum_assignment(left[rows] @ right[columns].T, maximize=True)
            partners[rows[ours]] = columns[theirs]
            break
        if done:
            found = Shortlist.of(left[rows], right[columns], _SHORTLIST, sharpness)
            bids = found.contested()
        order = np.argsort(-bids, axis=None, kind="stable")
        wishes = rows[order // bids.shape[1]], columns[found.columns.ravel()[order]]
        owners: dict[int, int] = {}
        served = set()
        for row, column in zip(wishes[0].tolist(), wishes[1].tolist(), strict=True):
            if row not in served and column not in owners:
                owners[column] = row
                served.add(row)
        partners[list(owners.values())] = list(owners)
        rows, columns = np.flatnonzero(partners == NO_PARTNER), np.setdiff1d(columns, partners)
    return partners


def table(
    choices: Choices,
    calibration: Calibration,
    known: np.ndarray,
    *,
    count: int,
    abstain: bool,
    min_confidence: float,
) -> "pd.DataFrame":
    """Known pairs first, then the choices; a left item with neither gets a row with no right."""
    import pandas as pd

    everyone = np.arange(len(choices.best))
    unmatched = expit((calibration.floor - choices.best.astype(np.float64)) / calibration.blur)
    confidence = calibration.share * choices.shares * (1 - unmatched[choices.left])
    kept = (confidence >= min_confidence) & ~(abstain & (unmatched[choices.left] > 0.5))
    unlinked = np.setdiff1d(everyone, np.concatenate([known[:, 0], choices.left[kept]]))
    parts = [
        (known[:, 0], known[:, 1], np.ones(len(known))),
        (choices.left[kept], choices.right[kept], confidence[kept]),
        (unlinked, np.full(len(unlinked), NO_PARTNER), unmatched[unlinked].clip(choices.surplus)),
    ]
    left, right, confidence = (np.concatenate(column) for column in zip(*parts, strict=True))
    links = pd.DataFrame(
        {
            "left": left,
            "right": pd.arrays.IntegerArray(right, right == NO_PARTNER),
            "confidence": confidence,
            "known": np.arange(len(left)) < len(known),
        }
    )
    links = links.drop_duplicates(["left", "right"]).sort_values("left", kind="stable")
    links.insert(2, "rank", links.groupby("left").cumcount() + 1)
    return links[links["known"] | (links["rank"] <= count)].reset_index(drop=True)
