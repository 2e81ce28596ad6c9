"""Which items are most worth pairing by hand."""

import numpy as np
from numpy.typing import ArrayLike

from seesay.errors import InputError
from seesay.matching.geometry import Geometry
from seesay.matching.inputs import as_count, as_left_rows, as_vectors
from seesay.matching.sampling import canonical_order, landmarks

MOST_SUGGESTIONS = 1_000


def suggest(left: ArrayLike, n: int = 20, pairs: ArrayLike | None = None) -> np.ndarray:
    """The row numbers of the `n` items most worth pairing, best first; all that remain if fewer.

    Each is typical of the largest part of the collection that has no known item yet. `pairs` are
    those known so far, as k x 2 row numbers, or just their left rows.
    """
    vectors, count = as_vectors(left, "left"), as_count(n, "n")
    if count > MOST_SUGGESTIONS:
        raise InputError(f"n is {count:,}: ask for at most {MOST_SUGGESTIONS:,} at a time")
    done = np.unique(as_left_rows(pairs, len(vectors)))
    if len(vectors) == 1:
        return np.setdiff1d([0], done)
    geometry = Geometry(vectors, landmarks(canonical_order(vectors), done[: 2 * MOST_SUGGESTIONS]))
    # An item stands well for those of its own cluster, and a little for those that look like it.
    serves = np.maximum(geometry.neighbourhoods @ geometry.neighbourhoods.T, 0) ** 3
    serves *= 1 + geometry.detail @ geometry.detail.T
    taken = np.isin(geometry.rows, done)
    served = serves[taken].max(axis=0, initial=0)
    gains = np.maximum(serves - served, 0).sum(axis=1, dtype=np.float64)
    chosen = []
    for _ in range(min(count, (~taken).sum())):
        chosen.append(best := int(np.where(taken, -np.inf, gains).argmax()))
        taken[best] = True
        helped = np.flatnonzero(serves[best] > served)
        before, served[helped] = served[helped], serves[best, helped]
        gains -= (np.clip(serves[:, helped], before, served[helped]) - before).sum(axis=1)
    return geometry.rows[chosen]
