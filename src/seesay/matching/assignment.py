"""From the candidates' chances to a table of links, with or without a one-to-one assignment."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from seesay.matching.calibration import Calibration, PriorCalibration
from seesay.matching.shortlist import Shortlist
from seesay.matching.space import Space

if TYPE_CHECKING:
    import pandas as pd

NO_PARTNER = -1
_LEFTOVER_ROUNDS, _LEFTOVER_CELLS = 8, 250_000


def best_assignment(columns: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """For each row one of its `columns`, or NO_PARTNER: the most gain in all, and no column twice.

    Both arrays are rows x candidates. A candidate with no gain above zero is never chosen.
    """
    from scipy.sparse import csr_array, eye_array, hstack
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    count, width = len(columns), int(columns.max(initial=0)) + 1
    rows, ranks = np.nonzero(gains > 0)
    # Whole numbers, since the solver can loop for a long time over differences in rounding.
    weights = 1 + np.ceil(1e4 * (gains[rows, ranks] / gains.max(initial=1e-30)).astype(float))
    edges = csr_array((weights, (rows, columns[rows, ranks])), (count, width))
    # The solver must place every row, so each has a private column that means "nowhere".
    graph = hstack([edges, eye_array(count)], "csr")
    _, chosen = min_weight_full_bipartite_matching(graph, maximize=True)
    return np.where(chosen < width, chosen, NO_PARTNER)


@dataclass(frozen=True)
class Choices:
    """Links with their confidences, each left item's likeliest first."""

    left: np.ndarray
    right: np.ndarray
    confidence: np.ndarray
    unmatched: np.ndarray  # for every left item, the chance that it has no partner


def likeliest(
    space: Space, calibration: Calibration | PriorCalibration, count: int, abstain: bool
) -> Choices:
    everyone = np.arange(len(space.left))
    found = calibration.chances(space, everyone, np.arange(len(space.right)), count)
    rows = everyone[~(found.abstains & abstain)]
    order = np.argsort(-found.links[rows], axis=1, kind="stable")[:, :count]
    right, confidence = (x[rows[:, None], order].ravel() for x in (found.columns, found.links))
    return Choices(np.repeat(rows, order.shape[1]), right, confidence, found.unmatched)


def assigned(
    space: Space, calibration: Calibration | PriorCalibration, known: np.ndarray, abstain: bool
) -> Choices:
    """One right item for each left item, and none twice, among the items not in `known`."""
    rows = np.setdiff1d(np.arange(len(space.left)), known[:, 0])
    columns = np.setdiff1d(np.arange(len(space.right)), known[:, 1])
    unmatched = np.full(len(space.left), max(1 - len(columns) / max(len(rows), 1), 0))
    if not (len(rows) and len(columns)):
        return Choices(rows[:0], rows[:0], np.empty(0), unmatched)
    found = calibration.chances(space, rows, columns, 1)
    unmatched[rows] = np.maximum(unmatched[rows], found.unmatched)
    is_open = ~(found.abstains & abstain)
    chosen = best_assignment(found.columns, found.links * is_open[:, None])
    _assign_leftovers(space.factors[0][rows], space.factors[1][columns], chosen, is_open)
    confidence = (found.links * (found.columns == chosen[:, None])).sum(axis=1)
    linked = chosen != NO_PARTNER
    return Choices(rows[linked], columns[chosen[linked]], confidence[linked], unmatched)


def _assign_leftovers(
    left: np.ndarray, right: np.ndarray, chosen: np.ndarray, is_open: np.ndarray
) -> None:
    """Items whose candidates all went to others get the closest of the right items that remain."""
    for _ in range(_LEFTOVER_ROUNDS):
        rows = np.flatnonzero(is_open & (chosen == NO_PARTNER))
        free = np.setdiff1d(np.arange(len(right)), chosen)
        if not (len(rows) and len(free)):
            return
        found = Shortlist.of(left[rows], right[free], max(16, _LEFTOVER_CELLS // len(rows)))
        gains = found.scores - found.scores.min() + (np.ptp(found.scores) or 1)
        picks = best_assignment(found.columns, gains)
        chosen[rows] = np.where(picks == NO_PARTNER, NO_PARTNER, free[picks])


def table(choices: Choices, known: np.ndarray, count: int, min_confidence: float) -> "pd.DataFrame":
    """Known pairs first, then the choices; a left item with neither gets a row with no right."""
    import pandas as pd

    kept = choices.confidence >= min_confidence
    everyone = np.arange(len(choices.unmatched))
    unlinked = np.setdiff1d(everyone, np.concatenate([known[:, 0], choices.left[kept]]))
    parts = [
        (known[:, 0], known[:, 1], np.ones(len(known))),
        (choices.left[kept], choices.right[kept], choices.confidence[kept]),
        (unlinked, np.full(len(unlinked), NO_PARTNER), choices.unmatched[unlinked]),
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
