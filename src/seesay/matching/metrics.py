"""Scores for a match whose truth is known."""

import numpy as np

from seesay.matching.numerics import blocks


def mean_average_precision(
    similarity: np.ndarray, query_classes: np.ndarray, pool_classes: np.ndarray
) -> float:
    """Class mAP of the rows as queries, over the whole ranking, as in the SSM paper.

    A query whose class is not in the pool is left out.
    """
    precisions = []
    ranks = np.arange(1, similarity.shape[1] + 1, dtype=np.float32)
    for block in blocks(len(similarity), 4 * similarity.shape[1]):
        ranking = np.argsort(-np.ascontiguousarray(similarity[block]), axis=1)
        hits = pool_classes[ranking] == query_classes[block, None]
        hits = hits[hits.any(axis=1)]
        at_hits = hits * hits.cumsum(axis=1, dtype=np.float32) / ranks
        precisions.append(at_hits.sum(axis=1) / hits.sum(axis=1))
    return float(np.concatenate(precisions).mean())


def recall(similarity: np.ndarray, partners: np.ndarray, top: int) -> float:
    """How often row i has column `partners[i]` among its `top`. A tie counts against it."""
    true = np.take_along_axis(similarity, partners[:, None], axis=1)
    return float(((similarity >= true).sum(axis=1) <= top).mean())
