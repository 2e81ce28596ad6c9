"""What one collection says about itself, with no pairs: its axes, neighbourhoods and groups."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, ward
from scipy.spatial.distance import squareform

from seesay.matching.numerics import by_blocks, hubness, principal_axes, softmax, top, unit

AXES = 112
FEW_DIMENSIONS = 8
NEIGHBOURS = 19  # in a pool of 1,000; it goes with the square root of the size
GROUPS = 90
STAND_INS = 5
WALK_STEPS = 8
LAYOUT_AXES = 30
DETAIL_WHITENING = 0.03
GRAPH_WHITENING = 0.12


def ward_tree(points: np.ndarray) -> np.ndarray:
    """Ward's clustering of unit rows. Unlike k-means it has no random start."""
    return ward(np.sqrt(np.maximum(1 - squareform(points @ points.T, checks=False), 0)))


def cut(tree: np.ndarray, groups: int) -> sparse.csr_array:
    """items x groups: which group each item is in."""
    labels = fcluster(tree, groups, "maxclust") - 1
    return sparse.csr_array((np.ones(len(labels), np.float32), (np.arange(len(labels)), labels)))


@dataclass(frozen=True)
class Axes:
    """From raw vectors to their coordinates: unit vectors on the pool's principal axes."""

    by_direction: bool  # Among many dimensions length is loudness or depth; among few, position.
    centre: np.ndarray
    lift: float
    mean: np.ndarray
    axes: np.ndarray
    variances: np.ndarray

    @classmethod
    def of(cls, sample: np.ndarray) -> "Axes":
        by_direction = sample.shape[1] > FEW_DIMENSIONS
        rows = unit(sample.astype(np.float64)) if by_direction else sample.astype(np.float64)
        centre = rows.mean(axis=0)
        lift = float(np.sqrt(2 * np.mean((rows - centre) ** 2)))
        points = _on_sphere(rows - centre, lift)
        mean = points.mean(axis=0)
        return cls(by_direction, centre, lift, mean, *principal_axes(points - mean, AXES))

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        def project(block: np.ndarray) -> np.ndarray:
            rows = unit(block.astype(np.float64)) if self.by_direction else block
            return unit((_on_sphere(rows - self.centre, self.lift) - self.mean) @ self.axes)

        return by_blocks(project, vectors, vectors.shape[1])

    def whitening(self, power: float) -> np.ndarray:
        """Weights that keep the first few axes from deciding everything; 0.5 evens them out."""
        return (self.variances + 0.002) ** -power


def _on_sphere(offsets: np.ndarray, lift: float) -> np.ndarray:
    """The added coordinate keeps the distance from the centre, which cosines would lose."""
    return unit(np.column_stack([offsets, np.full(len(offsets), lift)])).astype(np.float32)


@dataclass(frozen=True)
class Basis:
    """An item as its nearness to each group's centre. It places items that were never seen."""

    centres: np.ndarray
    mean: np.ndarray

    def __call__(self, coordinates: np.ndarray) -> np.ndarray:
        return unit(softmax(coordinates @ self.centres.T) - self.mean)


class Geometry:
    """The structure of a pool, as three descriptions of its landmarks, which are `rows` of it.

    outline: which clusters lie near which. Two pools often agree on it, so the match starts here.
    neighbourhoods: which items share a cluster. Pools agree on that even where outlines differ.
    detail: the coordinates themselves, which tell single items apart.
    """

    def __init__(self, vectors: np.ndarray, rows: np.ndarray) -> None:
        self.rows = rows
        self.axes = Axes.of(vectors[rows])
        self.pool_coordinates = self.axes(vectors)
        self.coordinates = self.pool_coordinates[rows]
        self.detail = self.detail_of(rows)

        smooth = unit(self.coordinates * self.axes.whitening(GRAPH_WHITENING))
        self.walk = walk = _random_walk(smooth)
        for _ in range(3):
            smooth = unit(walk @ smooth)
        self.members = cut(ward_tree(smooth), min(GROUPS, max(2, len(rows) // 3)))
        self.sizes = self.members.sum(axis=0)
        # Where a random walk from each item ends: diffusion coordinates, with no eigenproblem.
        reach = self.members.toarray() / np.sqrt(self.sizes)
        for _ in range(WALK_STEPS):
            reach = walk @ reach
        reach = unit(reach - reach.mean(axis=0))
        self.outline = _blend(smooth, reach, reach_share=0.1, whitening=-0.08)
        self.neighbourhoods = _blend(smooth, reach, reach_share=0.7, whitening=0.12)

    def group_means(self, values: np.ndarray) -> np.ndarray:
        return (self.members.T @ values) / self.sizes[:, None]

    def stand_ins(self, rows: np.ndarray) -> np.ndarray:
        """For each of the pool's `rows`, its nearest landmarks; a landmark stands for itself."""
        nearest = top(self.pool_coordinates[rows] @ self.coordinates.T, STAND_INS)
        is_own = self.rows == rows[:, None]
        return np.where(is_own.any(axis=1)[:, None], is_own.argmax(axis=1)[:, None], nearest)

    def detail_of(self, rows: np.ndarray) -> np.ndarray:
        return unit(self.pool_coordinates[rows] * self.axes.whitening(DETAIL_WHITENING))

    @cached_property
    def basis(self) -> Basis:
        centres = unit(self.group_means(self.coordinates))
        usual_distance = 1 - 2 * hubness(self.coordinates @ centres.T, 3).mean()
        centres *= 1.9 / max(usual_distance, 1e-3)
        return Basis(centres, softmax(self.coordinates @ centres.T).mean(axis=0))

    @cached_property
    def regression(self) -> tuple[np.ndarray, np.ndarray]:
        """The landmarks in the basis, and the matrix that fits it to any targets by ridge."""
        design = self.basis(self.coordinates)
        ridge = 2 * np.eye(design.shape[1], dtype=np.float32)
        return design, np.linalg.inv(design.T @ design + ridge) @ design.T


def _random_walk(points: np.ndarray) -> sparse.csr_array:
    """One step on the neighbour graph. Edges to hubs, or between unlike places, count for less."""
    count = len(points)
    neighbours = min(count, 1 + max(1, round(NEIGHBOURS * min(count / 1000, 2) ** 0.5)))
    closeness = points @ points.T
    closeness -= hubness(closeness, neighbours)
    np.fill_diagonal(closeness, 2)
    weights = np.tile(np.geomspace(1, 0.3, neighbours, dtype=np.float32), count)
    starts = np.arange(count + 1) * neighbours
    chosen = sparse.csr_array((weights, top(closeness, neighbours).ravel(), starts), (count, count))
    mutual, in_common = chosen.minimum(chosen.T), chosen @ chosen.T
    edges = (chosen + chosen.T + mutual) * in_common.power(0.25)
    return sparse.diags_array(1 / edges.sum(axis=1)) @ edges.tocsr()


def _blend(
    smooth: np.ndarray, reach: np.ndarray, *, reach_share: float, whitening: float
) -> np.ndarray:
    joined = np.hstack([(1 - reach_share) ** 0.5 * smooth, reach_share**0.5 * reach])
    joined -= joined.mean(axis=0)
    axes, variances = principal_axes(joined, LAYOUT_AXES)
    return unit(joined @ axes * (variances + 0.01) ** -whitening)
