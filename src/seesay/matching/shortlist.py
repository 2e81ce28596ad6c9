"""Each left item's closest right items, found a block of rows at a time."""

from dataclasses import dataclass

import numpy as np

from seesay.matching.numerics import blocks, top


@dataclass(frozen=True)
class Shortlist:
    """Left items x candidates, closest first. `shares` are of a softmax over the whole pool."""

    columns: np.ndarray
    scores: np.ndarray
    shares: np.ndarray

    @classmethod
    def of(
        cls, left: np.ndarray, right: np.ndarray, count: int, sharpness: float = 0.0
    ) -> "Shortlist":
        parts = []
        for block in blocks(len(left), min(len(right), 40_000)):
            scores = left[block] @ right.T
            columns = top(scores, count)
            best = np.take_along_axis(scores, columns, axis=1)
            shares = np.full(best.shape, 1 / len(right))
            if sharpness:
                scores -= best[:, :1]
                scores *= sharpness
                odds = np.exp(np.maximum(scores, -40, out=scores), out=scores)
                shares = np.take_along_axis(odds, columns, axis=1) / odds.sum(axis=1)[:, None]
            parts.append((columns, best.astype(np.float64), shares.astype(np.float64)))
        return cls(*(np.concatenate(column) for column in zip(*parts, strict=True)))
