"""The default method. The pairs anchor the match; the unpaired items' structure does the rest.

docs/matching.md walks through it, and says on what data its settings were chosen.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from seesay.matching.alignment import Side, match_groups
from seesay.matching.details import Detail, learn_details
from seesay.matching.hubs import HubPenalty
from seesay.matching.kinds import Kind, learn_kinds
from seesay.matching.numerics import by_blocks
from seesay.matching.shape import Axes, Shape, landmarks
from seesay.matching.space import Learner, Problem, Space


@dataclass(frozen=True)
class StructurePlacement:
    axes: Axes
    kind: Kind
    kind_weight: float
    detail: Detail
    hubs: HubPenalty

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return self.from_coordinates(self.axes(vectors))

    def from_coordinates(self, coordinates: np.ndarray) -> np.ndarray:
        def place(block: np.ndarray) -> np.ndarray:
            return np.hstack([self.kind_weight * self.kind(block), self.hubs(self.detail(block))])

        return by_blocks(place, coordinates)


def learner(problem: Problem) -> Learner:
    """The pools' shapes need no pairs, so they are found once for every fit."""
    shapes = [
        Shape(pool, landmarks(order, rows))
        for pool, order, rows in zip(problem.pools, problem.orders, problem.pairs.T, strict=True)
    ]
    return partial(_learn, problem, shapes)


def _learn(problem: Problem, shapes: list[Shape], used: np.ndarray) -> Space:
    _, independent = np.unique(problem.families[used], return_index=True)
    fewest = min(map(len, problem.pools))
    sides = [
        Side(shape, shape.positions(rows), independent, len(shape.pool_coordinates) / fewest)
        for shape, rows in zip(shapes, problem.pairs[used].T, strict=True)
    ]
    plan = match_groups(sides)
    kinds, agreement = learn_kinds(sides, plan)
    details, share = learn_details(sides, plan, agreement)
    hubs = HubPenalty.both(details[0](shapes[0].coordinates), details[1](shapes[1].coordinates))
    left, right = (
        StructurePlacement(shapes[n].axes, kinds[n], (1 - share) ** 0.5, details[n], hubs[n])
        for n in (0, 1)
    )
    return Space(
        (left, right),
        left.from_coordinates(shapes[0].pool_coordinates),
        right.from_coordinates(shapes[1].pool_coordinates),
    )
