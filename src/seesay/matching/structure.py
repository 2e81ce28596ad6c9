"""The default method. The pairs anchor the match; the unpaired items' structure does the rest."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from seesay.matching.alignment import Side, View, anneal, covariance, match_groups
from seesay.matching.numerics import (
    by_blocks,
    evenly,
    hubness,
    nearest,
    soft_rotation,
    softmax,
    unit,
)
from seesay.matching.shape import Axes, Basis, Shape, cut, landmarks, ward_tree
from seesay.matching.space import Learner, Problem, Space
from seesay.matching.tuning import T


@dataclass(frozen=True)
class Kind:
    """What sort of thing an item is: its place in the pools' joint layout, and its topics."""

    basis: Basis
    to_layout: np.ndarray
    topics: np.ndarray
    topic_counts: np.ndarray
    weights: np.ndarray  # of the layout and of the topics

    def __call__(self, coordinates: np.ndarray) -> np.ndarray:
        layout = unit(self.basis(coordinates) @ self.to_layout)
        scales = np.split(layout @ self.topics.T, np.cumsum(self.topic_counts)[:-1], axis=1)
        topics = [softmax(scale) for scale in scales]
        topics = [self.weights[1] * t / (t**2).sum(1, keepdims=True) ** (T.pn / 2) for t in topics]
        return np.hstack([self.weights[0] * layout, *topics])


@dataclass(frozen=True)
class Detail:
    """What tells an item from others of its kind: its own axes, turned onto the other side's."""

    scale: np.ndarray
    mean: np.ndarray
    rotation: np.ndarray

    def __call__(self, coordinates: np.ndarray) -> np.ndarray:
        return unit(unit(coordinates * self.scale) - self.mean) @ self.rotation


@dataclass(frozen=True)
class HubPenalty:
    """Two more coordinates, with which an inner product subtracts both items' hubness."""

    others: np.ndarray
    slope: np.ndarray
    offset: np.ndarray

    @classmethod
    def both(cls, left: np.ndarray, right: np.ndarray) -> tuple["HubPenalty", "HubPenalty"]:
        # Small and centred, so that cosines in the common space rank nearly as inner products do.
        size = 0.2
        usual = hubness(left[evenly(len(left), 100)] @ right.T, T.hk).mean()
        slopes = np.eye(2, dtype=np.float32) * -T.cw / size
        offsets = size * (1 - np.eye(2, dtype=np.float32)) - usual * slopes
        return cls(right, slopes[0], offsets[0]), cls(left, slopes[1], offsets[1])

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return hubness(points @ self.others.T, T.hk)[:, None] * self.slope + self.offset


@dataclass(frozen=True)
class StructurePlacement:
    axes: Axes
    kind: Kind
    detail: Detail
    hubs: HubPenalty

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return by_blocks(self.from_coordinates, self.axes(vectors))

    def from_coordinates(self, coordinates: np.ndarray) -> np.ndarray:
        detail = self.detail(coordinates)
        return np.hstack([self.kind(coordinates), detail, self.hubs(detail)])


def learner(problem: Problem) -> Learner:
    """The pools' shapes need no pairs, so they are found once for every fit."""
    shapes = [
        Shape(pool, landmarks(order, rows))
        for pool, order, rows in zip(problem.pools, problem.orders, problem.pairs.T, strict=True)
    ]
    return partial(_learn, problem, shapes)


def _learn(problem: Problem, shapes: list[Shape], used: np.ndarray) -> Space:
    _, independent = np.unique(problem.families[used], return_index=True)
    left, right = (
        Side(shape, shape.positions(rows), independent)
        for shape, rows in zip(shapes, problem.pairs[used].T, strict=True)
    )
    plan = match_groups(left, right)
    kinds, agreement = _kinds(left, right, plan)
    details = _details(left, right, plan, agreement)
    hubs = HubPenalty.both(details[0](shapes[0].coordinates), details[1](shapes[1].coordinates))
    placements = [
        StructurePlacement(shape.axes, *parts)
        for shape, *parts in zip(shapes, kinds, details, hubs, strict=True)
    ]
    pools = [
        by_blocks(placement.from_coordinates, shape.pool_coordinates)
        for placement, shape in zip(placements, shapes, strict=True)
    ]
    return Space((placements[0], placements[1]), pools[0], pools[1])


def _kinds(left: Side, right: Side, plan: np.ndarray) -> tuple[list[Kind], np.ndarray]:
    """Each side's map to the joint layout, and how well every two landmarks agree there."""
    sides = left, right
    groups = [side.groups(side.shape.neighbourhoods) for side in sides]
    rotations = soft_rotation(covariance(groups[0], groups[1], plan, T.af), T.df)
    own = [
        unit(side.items(side.shape.neighbourhoods).points @ rotation)
        for side, rotation in zip(sides, rotations, strict=True)
    ]
    maps, layouts = [], []
    for this, other, shares in ((0, 1, plan), (1, 0, plan.T)):
        # Learning where its partners lie lets the noisier side borrow the cleaner one's clusters.
        partners = (shares / shares.sum(axis=1, keepdims=True)) @ sides[other].shape.group_means(
            own[other]
        )
        targets = (1 - T.ro) * own[this] + T.ro * (sides[this].shape.members @ partners)
        design, solve = sides[this].shape.regression
        maps.append(solve @ targets + 0)
        layouts.append(unit(design @ maps[-1]))
    centres = [side.shape.group_means(z) for side, z in zip(sides, layouts, strict=True)]
    topics = _topics(
        np.vstack(centres), np.concatenate([side.shape.sizes / len(side.mass) for side in sides])
    )
    weights = np.sqrt(np.float32(1 - T.fin) * np.array([1 - T.pm, T.pm / len(topics)], np.float32))
    counts = np.array([len(scale) for scale in topics])
    kinds = [
        Kind(side.shape.basis, to_layout, np.vstack(topics), counts, weights)
        for side, to_layout in zip(sides, maps, strict=True)
    ]
    return kinds, layouts[0] @ layouts[1].T


def _topics(centres: np.ndarray, mass: np.ndarray) -> list[np.ndarray]:
    """Soft clusters of the joint layout, at several scales, since no one knows the right one."""
    tree = ward_tree(unit(centres))
    scales = []
    for count in T.post:
        shares = cut(tree, count).toarray()
        for _ in range(4):
            topics = T.pk * unit((shares * mass[:, None]).T @ centres)
            shares = softmax(centres @ topics.T)
        scales.append(topics)
    return scales


def _details(left: Side, right: Side, plan: np.ndarray, agreement: np.ndarray) -> list[Detail]:
    sides = left, right
    items = [side.items(side.shape.detail) for side in sides]
    moments = covariance(
        left.groups(left.shape.detail), right.groups(right.shape.detail), plan, T.a3
    )
    cooling = np.geomspace([T.e3, T.d3, T.a3], [T.e4, T.d4, T.a3], T.R3)
    _, moments = anneal(items[0], items[1], moments, cooling, T.tau3, T.c3 * agreement)
    scales = [side.shape.axes.flattening(T.wh3) for side in sides]
    means = [side.mass @ side.shape.detail for side in sides]
    if any(len(side.shape.rows) < len(side.shape.pool_coordinates) for side in sides):
        pools = [
            unit(unit(side.shape.pool_coordinates * scale) - mean)
            for side, scale, mean in zip(sides, scales, means, strict=True)
        ]
        moments = _search_whole_pools(items, pools, moments)
    rotations = [T.fin**0.5 * rotation for rotation in soft_rotation(moments, T.d5)]
    return [Detail(*parts) for parts in zip(scales, means, rotations, strict=True)]


def _search_whole_pools(
    items: list[View], pools: list[np.ndarray], moments: np.ndarray
) -> np.ndarray:
    """A landmark's partner is seldom a landmark, so look for it in the whole of the other pool."""
    picks = [evenly(len(view.points), 1000) for view in items]
    left, right = (view.points[rows] for view, rows in zip(items, picks, strict=True))
    left_mass, right_mass = (
        view.mass[rows] / view.mass[rows].sum() for view, rows in zip(items, picks, strict=True)
    )
    for _ in range(T.R4):
        to_left, to_right = soft_rotation(moments, T.d5)
        turn = to_left @ to_right.T
        moments = (
            (left.T * left_mass) @ pools[1][nearest(left @ turn, pools[1])] / 2
            + (pools[0][nearest(right @ turn.T, pools[0])].T * right_mass) @ right / 2
            + T.a3 * items[0].known.T @ items[1].known
        )
    return moments
