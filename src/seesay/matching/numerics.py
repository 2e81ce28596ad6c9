"""Small pieces of linear algebra that the methods share.

None comes from scipy.linalg, whose own BLAS threads would compete with NumPy's for the cores.
"""

from collections.abc import Callable, Iterator

import numpy as np

_BLOCK_CELLS = 1 << 23
_TO_FIT_THE_CACHE = 128  # times fewer cells


def unit(rows: np.ndarray) -> np.ndarray:
    """Each row at length one; a zero row stays zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    return rows / np.where(lengths > 0, lengths, 1)


def blocks(rows: int, width: int) -> Iterator[slice]:
    """Runs of rows that are small enough to hold `width` numbers for each."""
    step = max(16, _BLOCK_CELLS // max(width, 1))
    return (slice(start, start + step) for start in range(0, rows, step))


def by_blocks(
    function: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, width: int = 2048
) -> np.ndarray:
    return np.concatenate([function(rows[block]) for block in blocks(len(rows), width)])


def evenly(count: int, most: int) -> np.ndarray:
    """At most `most` evenly spaced indexes below `count`."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def principal_axes(rows: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The main axes as columns, and each one's variance as a share of the first's."""
    wide = rows.shape[1] > len(rows)
    moments = rows @ rows.T if wide else rows.T @ rows
    variances, axes = np.linalg.eigh(moments)
    variances, axes = variances[::-1][:most], axes[:, ::-1][:, :most]
    variances = variances / variances[0] if variances[0] > 0 else np.ones_like(variances)
    real = variances > 1e-6
    axes = unit(axes.T @ rows).T if wide else axes
    return np.ascontiguousarray(axes[:, real]), variances[real]


def soft_rotation(covariance: np.ndarray, shrinkage: float) -> tuple[np.ndarray, np.ndarray]:
    """Maps of the two sides that turn one onto the other, as in orthogonal Procrustes.

    Directions weaker than `shrinkage` times the strongest are shrunk, where Procrustes would commit
    to an arbitrary rotation of them.
    """
    # Squared in single precision, a weak direction would be lost in rounding, then magnified.
    covariance = covariance.astype(np.float64)
    squares, right = np.linalg.eigh(covariance.T @ covariance)
    squares = np.maximum(squares, 1e-12 * squares[-1] + 1e-30)
    trust = (squares / (squares + shrinkage**2 * squares[-1])) ** 0.25
    left = covariance @ right / np.sqrt(squares)
    return (left * trust).astype(np.float32), (right * trust).astype(np.float32)


def softmax(scores: np.ndarray) -> np.ndarray:
    weights = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -40))
    return weights / weights.sum(axis=1, keepdims=True)


def transport(
    scores: np.ndarray, left_mass: np.ndarray, right_mass: np.ndarray, balance: tuple[float, float]
) -> np.ndarray:
    """A soft matching of total mass one, by Sinkhorn's scaling. It overwrites `scores`.

    Where a side's `balance` is below one, items with no good match keep back some mass.
    """
    scores -= scores.max()
    # The floor keeps every product clear of subnormal numbers, which are very slow.
    plan = np.exp(np.maximum(scores, -30, out=scores), out=scores)
    right_scale = right_mass
    for _ in range(3):
        left_scale = left_mass * (plan @ right_scale) ** -balance[0]
        received = left_scale @ plan
        right_scale = right_mass * received ** -balance[1]
    plan *= (left_scale / (received @ right_scale))[:, None]
    plan *= right_scale
    return plan


def top(scores: np.ndarray, count: int) -> np.ndarray:
    """The columns of each row's `count` highest scores, best first."""
    rows, width = scores.shape
    count = min(count, width)
    if width >= 4096 and width >= 256 * count:
        # The best scores lie in the stripes with the best maxima, and maxima are cheap.
        stripes = width // 32
        maxima = scores[:, : 32 * stripes].reshape(rows, 32, stripes).max(axis=1)
        best = np.argpartition(maxima, -count, axis=1)[:, -count:]
        inside = (best[:, :, None] + stripes * np.arange(32)).reshape(rows, -1)
        leftover = np.tile(np.arange(32 * stripes, width), (rows, 1))
        columns = np.hstack([inside, leftover])
    else:
        columns = np.argpartition(scores, -count, axis=1)[:, -count:]
    order = np.argsort(-np.take_along_axis(scores, columns, axis=1), axis=1, kind="stable")
    return np.take_along_axis(columns, order[:, :count], axis=1)


def nearest(queries: np.ndarray, pool: np.ndarray) -> np.ndarray:
    """For each query, the row of `pool` with the highest inner product."""
    return by_blocks(lambda block: (block @ pool.T).argmax(axis=1), queries, len(pool))


def hubness(scores: np.ndarray, neighbours: int = 10) -> np.ndarray:
    """Half of each row's mean best scores: the correction of CSLS (Conneau et al. 2018)."""
    count = min(neighbours, scores.shape[1])

    def of_block(block: np.ndarray) -> np.ndarray:
        return np.partition(block, -count, axis=1)[:, -count:].mean(axis=1) / 2

    return by_blocks(of_block, scores, _TO_FIT_THE_CACHE * scores.shape[1])
