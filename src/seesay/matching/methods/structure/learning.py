"""The default method. The pairs anchor the match; the unpaired items' structure does the rest.

docs/matching.md walks through it; docs/matching-results.md says how its settings were chosen.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from seesay.matching.geometry import Axes, Geometry
from seesay.matching.hubs import HubPenalty
from seesay.matching.methods.structure.alignment import AnchoredPool, match_groups
from seesay.matching.methods.structure.details import Detail, learn_details
from seesay.matching.methods.structure.kinds import Kind, joint_layouts, learn_kinds
from seesay.matching.numerics import by_blocks, unit
from seesay.matching.sampling import landmarks
from seesay.matching.space import Learner, Problem, Space

_ENOUGH_CORRELATION = 0.4


@dataclass(frozen=True)
class StructurePlacement:
    axes: Axes
    kind: Kind
    kind_weight: float
    detail: Detail
    hubs: HubPenalty
    to_pairs: np.ndarray
    fallback_share: float

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return self.from_coordinates(self.axes(vectors))

    def from_coordinates(self, coordinates: np.ndarray) -> np.ndarray:
        def place(block: np.ndarray) -> np.ndarray:
            own = np.hstack([self.kind_weight * self.kind(block), self.hubs(self.detail(block))])
            relative = unit(block @ self.to_pairs)
            share = self.fallback_share
            return np.hstack([(1 - share) ** 0.5 * own, share**0.5 * relative])

        return by_blocks(place, coordinates)


def learner(problem: Problem) -> Learner:
    """The pools' geometries need no pairs, so they are found once for every fit."""
    pools = zip(problem.pools, problem.orders, strict=True)
    geometries = [Geometry(pool, landmarks(order)) for pool, order in pools]
    return partial(_learn, problem, geometries)


def _learn(problem: Problem, geometries: list[Geometry], used: np.ndarray, is_trial: bool) -> Space:
    _, independent = np.unique(problem.families[used], return_index=True)
    fewest = min(map(len, problem.pools))
    sides = [
        AnchoredPool(geometry, rows, independent, len(geometry.pool_coordinates) / fewest)
        for geometry, rows in zip(geometries, problem.pairs[used].T, strict=True)
    ]
    group_plan = match_groups(sides)
    layouts = joint_layouts(sides, group_plan)
    agreement = layouts[0] @ layouts[1].T
    details, share, plan = learn_details(sides, group_plan, agreement, is_trial=is_trial)
    kinds = learn_kinds(geometries, layouts, plan, share)
    hubs = HubPenalty.both(
        details[0](geometries[0].coordinates), details[1](geometries[1].coordinates)
    )
    to_pairs, fallback = _fallback(sides, independent)
    left, right = (
        StructurePlacement(
            geometries[n].axes,
            kinds[n],
            (1 - share) ** 0.5,
            details[n],
            hubs[n],
            to_pairs[n],
            fallback,
        )
        for n in (0, 1)
    )
    return Space(
        (left, right),
        left.from_coordinates(geometries[0].pool_coordinates),
        right.from_coordinates(geometries[1].pool_coordinates),
    )


def _fallback(sides: list[AnchoredPool], independent: np.ndarray) -> tuple[list[np.ndarray], float]:
    """Structure misleads if known pairs that are neighbours on one side are not on the other.

    Then part of the similarity comes from plain cosines to the known items. Returns each side's
    map to those, and their share.
    """
    count = len(independent)
    known = [side.geometry.neighbourhoods[side.known[independent]] for side in sides]
    closeness = np.stack([(rows @ rows.T)[np.triu_indices(count, 1)] for rows in known])
    ours, theirs = unit(closeness - closeness.mean(axis=1, keepdims=True))
    mismatch = np.clip(1 - ours @ theirs / _ENOUGH_CORRELATION, 0, 1)
    share = float(0.8 * mismatch * count / (count + 8))
    items = [side.geometry.pool_coordinates[side.rows] for side in sides]
    # The triangular factor has the same inner products as the items, in fewer rows.
    maps = np.linalg.qr(np.hstack(items)).R[: None if share else 0].T
    return np.split(maps, [items[0].shape[1]]), share
