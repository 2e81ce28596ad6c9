"""What one collection says about itself, with no pairs: its axes, neighbourhoods and groups."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, ward
from scipy.spatial.distance import squareform

from seesay.matching.numerics import by_blocks, evenly, hubness, principal_axes, softmax, top, unit
from seesay.matching.tuning import T

LANDMARKS = 2_000


def canonical_order(vectors: np.ndarray) -> np.ndarray:
    """The rows in an order that neither shuffling them nor rotating the space can change."""
    centre = vectors.mean(axis=0, dtype=np.float64)

    def keys(block: np.ndarray) -> np.ndarray:
        offsets = block - centre
        return np.column_stack([(offsets * centre).sum(axis=1), (offsets**2).sum(axis=1)])

    return np.lexsort(by_blocks(keys, vectors, vectors.shape[1]).T)


def landmarks(order: np.ndarray, needed: np.ndarray) -> np.ndarray:
    """An even sample of a large pool, or all of a small one, with the `needed` rows in it."""
    chosen = np.zeros(len(order), bool)
    chosen[order[evenly(len(order), LANDMARKS)]] = True
    chosen[needed] = True
    return order[chosen[order]]


def ward_tree(points: np.ndarray) -> np.ndarray:
    """Ward's clustering of unit rows. Unlike k-means it has no random start."""
    return ward(np.sqrt(np.maximum(1 - squareform(points @ points.T, checks=False), 0)))


def cut(tree: np.ndarray, groups: int) -> sparse.csr_array:
    """items x groups: which group each item is in."""
    labels = fcluster(tree, groups, "maxclust") - 1
    return sparse.csr_array((np.ones(len(labels), np.float32), (np.arange(len(labels)), labels)))


@dataclass(frozen=True)
class Axes:
    """From raw vectors to unit vectors on their principal axes."""

    centre: np.ndarray
    lift: np.ndarray
    mean: np.ndarray
    axes: np.ndarray
    variances: np.ndarray

    @classmethod
    def of(cls, sample: np.ndarray) -> "Axes":
        rows = _without_length(sample)
        centre = rows.mean(axis=0)
        lift = np.asarray(np.sqrt(T.lift * np.mean((rows - centre) ** 2)))
        points = _on_sphere(rows - centre, lift)
        mean = points.mean(axis=0)
        return cls(centre, lift, mean, *principal_axes(points - mean, T.naxes))

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        def project(block: np.ndarray) -> np.ndarray:
            points = _on_sphere(_without_length(block) - self.centre, self.lift)
            return unit((points - self.mean) @ self.axes)

        return by_blocks(project, vectors, vectors.shape[1])

    def flattening(self, power: float) -> np.ndarray:
        """Weights that partly whiten, so that the first few axes do not decide everything."""
        return (self.variances + 0.002) ** -power


def _without_length(vectors: np.ndarray) -> np.ndarray:
    """Among many dimensions length is loudness, exposure or depth; among few it is position."""
    rows = vectors.astype(np.float64)
    return unit(rows) if rows.shape[1] > T.lowd else rows


def _on_sphere(offsets: np.ndarray, lift: np.ndarray) -> np.ndarray:
    """The added coordinate keeps the distance from the centre, which cosines would lose."""
    return unit(np.column_stack([offsets, np.full(len(offsets), lift)])).astype(np.float32)


@dataclass(frozen=True)
class Basis:
    """An item as its nearness to each group's centre. It places items that were never seen."""

    centres: np.ndarray
    mean: np.ndarray

    def __call__(self, coordinates: np.ndarray) -> np.ndarray:
        return unit(softmax(coordinates @ self.centres.T) - self.mean)


class Shape:
    """The structure of a pool's landmarks, which are `rows` of it."""

    def __init__(self, vectors: np.ndarray, rows: np.ndarray) -> None:
        self.rows = rows
        self.axes = Axes.of(vectors[rows])
        self.pool_coordinates = self.axes(vectors)
        self.coordinates = self.pool_coordinates[rows]
        self.detail = unit(self.coordinates * self.axes.flattening(T.wh3))

        points = unit(self.coordinates * self.axes.flattening(T.wh))
        walk = _random_walk(points)
        for _ in range(T.sm):
            points = unit(walk @ points)
        self.members = cut(ward_tree(points), min(T.M, max(2, len(rows) // T.per)))
        self.sizes = self.members.sum(axis=0)
        # Where a random walk from each item ends: diffusion coordinates, with no eigenproblem.
        reach = self.members.toarray() / np.sqrt(self.sizes)
        for _ in range(T.steps):
            reach = walk @ reach
        reach = unit(reach - reach.mean(axis=0))
        # Two pools tend to agree on which clusters are alike (the outline), and always on
        # which items share a cluster (the neighbourhoods).
        self.outline = _blend(points, reach, T.mix, T.fw)
        self.neighbourhoods = _blend(points, reach, T.mix2, T.fw2)

    def group_means(self, values: np.ndarray) -> np.ndarray:
        return (self.members.T @ values) / self.sizes[:, None]

    def positions(self, rows: np.ndarray) -> np.ndarray:
        """Where the pool's `rows` stand among the landmarks."""
        order = np.argsort(self.rows)
        return order[np.searchsorted(self.rows, rows, sorter=order)]

    @cached_property
    def basis(self) -> Basis:
        centres = unit(self.group_means(self.coordinates))
        closeness = self.coordinates @ centres.T
        centres *= T.rk / max(1 - 2 * hubness(closeness, 3).mean(), 1e-3)
        return Basis(centres, softmax(self.coordinates @ centres.T).mean(axis=0))

    @cached_property
    def regression(self) -> tuple[np.ndarray, np.ndarray]:
        """The landmarks in the basis, and the matrix that fits it to any targets by ridge."""
        design = self.basis(self.coordinates)
        ridge = T.rl * np.eye(design.shape[1], dtype=np.float32)
        return design, np.linalg.inv(design.T @ design + ridge) @ design.T


def _random_walk(points: np.ndarray) -> sparse.csr_array:
    """One step on the neighbour graph. Hubs, and edges between unlike neighbourhoods, count less."""
    count = len(points)
    neighbours = min(count, 1 + max(1, round(T.nn * min(count / 1000, T.nnmax) ** T.nnp)))
    closeness = points @ points.T
    closeness -= T.cs * hubness(closeness, neighbours)
    np.fill_diagonal(closeness, 2)
    weights = np.tile(np.geomspace(1, T.lo, neighbours, dtype=np.float32), count)
    starts = np.arange(count + 1) * neighbours
    chosen = sparse.csr_array((weights, top(closeness, neighbours).ravel(), starts), (count, count))
    edges = chosen + chosen.T + T.mu * chosen.minimum(chosen.T)
    edges = edges * (chosen @ chosen.T).power(T.snn)
    return sparse.diags_array(1 / edges.sum(axis=1)) @ edges.tocsr()


def _blend(points: np.ndarray, reach: np.ndarray, share: float, flatten: float) -> np.ndarray:
    joined = np.hstack([share**0.5 * points, (1 - share) ** 0.5 * reach])
    joined -= joined.mean(axis=0)
    axes, variances = principal_axes(joined, T.dim)
    return unit(joined @ axes * (variances + 0.01) ** -flatten)
