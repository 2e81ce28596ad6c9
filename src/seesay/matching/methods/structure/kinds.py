"""The coarse half of the default method's common space: what sort of thing an item is."""

from dataclasses import dataclass

import numpy as np

from seesay.matching.geometry import Basis, Geometry, cut, ward_tree
from seesay.matching.methods.structure.alignment import AnchoredPool, covariance
from seesay.matching.numerics import soft_rotation, softmax, unit

TOPIC_COUNTS = (12, 18, 28)
TOPIC_SHARPNESS = 8
TOPIC_SHARE = 0.7
_SMOOTHED_BELOW, _MOST_STEPS = 0.33, 10


@dataclass(frozen=True)
class Kind:
    """An item's place in the pools' joint layout, then its topics there at each scale."""

    basis: Basis
    to_layout: np.ndarray
    topics: tuple[np.ndarray, ...]
    topic_share: float

    def __call__(self, coordinates: np.ndarray) -> np.ndarray:
        layout = unit(self.basis(coordinates) @ self.to_layout)
        weight = (self.topic_share / len(self.topics)) ** 0.5
        topics = [weight * softmax(layout @ centres.T) for centres in self.topics]
        return np.hstack([(1 - self.topic_share) ** 0.5 * layout, *topics])


def joint_layouts(sides: list[AnchoredPool], group_plan: np.ndarray) -> list[np.ndarray]:
    """From the groups' matching: each side's landmarks in one layout."""
    left, right = (side.groups(side.geometry.neighbourhoods) for side in sides)
    rotations = soft_rotation(covariance(left, right, group_plan, 0.03), 0.1)
    own = [
        unit(side.items(side.geometry.neighbourhoods).points @ rotation)
        for side, rotation in zip(sides, rotations, strict=True)
    ]
    layouts = []
    for this, other, plan in ((0, 1, group_plan), (1, 0, group_plan.T)):
        geometry = sides[this].geometry
        partners = geometry.members @ _partners(plan, sides[other].geometry.group_means(own[other]))
        design, solve = geometry.regression
        layouts.append(unit(design @ (solve @ (own[this] + partners))))
    return layouts


def _partners(plan: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Aiming half way to its partners lets the noisier side borrow the cleaner one's clusters."""
    return (plan @ others) / plan.sum(axis=1, keepdims=True)


def learn_kinds(
    geometries: list[Geometry], layouts: list[np.ndarray], plan: np.ndarray, detail_share: float
) -> list[Kind]:
    """Each side's map into the layout, once the landmarks themselves are matched by `plan`.

    The less detail the sides share, the less of an item's exact place carries over to its
    partner's: the less its partners count, and the more it is smoothed over its neighbours.
    """
    steps = min(round((_SMOOTHED_BELOW / detail_share) ** 2), _MOST_STEPS)
    maps, centres = [], []
    for this, other, shares in ((0, 1, plan), (1, 0, plan.T)):
        geometry = geometries[this]
        targets = unit(layouts[this] + 2 * detail_share * _partners(shares, layouts[other]))
        for _ in range(steps):
            targets = unit(geometry.walk @ targets)
        design, solve = geometry.regression
        maps.append(solve @ targets)
        centres.append(geometry.group_means(unit(design @ maps[-1])))
    mass = np.concatenate([geometry.sizes / len(geometry.rows) for geometry in geometries])
    topics = _topics(np.vstack(centres), mass)
    return [Kind(g.basis, m, topics, TOPIC_SHARE) for g, m in zip(geometries, maps, strict=True)]


def _topics(centres: np.ndarray, mass: np.ndarray) -> tuple[np.ndarray, ...]:
    """Soft clusters of the joint layout, at several scales, since no one knows the right one."""
    tree = ward_tree(unit(centres))
    scales = []
    for count in TOPIC_COUNTS:
        shares = cut(tree, count).toarray()
        for _ in range(4):
            topics = TOPIC_SHARPNESS * unit((shares * mass[:, None]).T @ centres)
            shares = softmax(centres @ topics.T)
        scales.append(topics)
    return tuple(scales)
