"""Samples of a pool that do not depend on the order of its rows."""

import numpy as np

from seesay.matching.numerics import by_blocks, evenly

LANDMARKS = 2_000


def canonical_order(vectors: np.ndarray) -> np.ndarray:
    """The rows in an order that neither shuffling them nor rotating the space can change."""
    centre = vectors.mean(axis=0, dtype=np.float64)

    def keys(block: np.ndarray) -> np.ndarray:
        offsets = block - centre
        return np.column_stack([(offsets * centre).sum(axis=1), (offsets**2).sum(axis=1)])

    return np.lexsort(by_blocks(keys, vectors, vectors.shape[1]).T)


def landmarks(order: np.ndarray, needed: np.ndarray | None = None) -> np.ndarray:
    """An even sample of a large pool, or all of a small one, with the `needed` rows in it."""
    chosen = np.zeros(len(order), bool)
    chosen[order[evenly(len(order), LANDMARKS)]] = True
    if needed is not None:
        chosen[needed] = True
    return order[chosen[order]]
