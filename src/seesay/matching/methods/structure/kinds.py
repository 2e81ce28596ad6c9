"""The coarse half of the default method's common space: what sort of thing an item is."""

from dataclasses import dataclass

import numpy as np

from seesay.matching.geometry import Basis, cut, ward_tree
from seesay.matching.methods.structure.alignment import AnchoredPool, covariance
from seesay.matching.numerics import soft_rotation, softmax, unit

TOPIC_COUNTS = (12, 18, 28)
TOPIC_SHARPNESS = 8
TOPIC_SHARE = 0.7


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


def learn_kinds(sides: list[AnchoredPool], plan: np.ndarray) -> tuple[list[Kind], np.ndarray]:
    """From the groups' matching: each side's map, and how well every two landmarks agree."""
    left, right = (side.groups(side.geometry.neighbourhoods) for side in sides)
    rotations = soft_rotation(covariance(left, right, plan, 0.03), 0.1)
    own = [
        unit(side.items(side.geometry.neighbourhoods).points @ rotation)
        for side, rotation in zip(sides, rotations, strict=True)
    ]
    geometries = [side.geometry for side in sides]
    maps, layouts = [], []
    for this, other, shares in ((0, 1, plan), (1, 0, plan.T)):
        # Aiming half way to its partners lets the noisier side borrow the cleaner one's clusters.
        partners = (
            shares / shares.sum(axis=1, keepdims=True) @ geometries[other].group_means(own[other])
        )
        design, solve = geometries[this].regression
        maps.append(solve @ (own[this] + geometries[this].members @ partners))
        layouts.append(unit(design @ maps[-1]))
    centres = np.vstack(
        [geometry.group_means(z) for geometry, z in zip(geometries, layouts, strict=True)]
    )
    topics = _topics(
        centres, np.concatenate([geometry.sizes / len(geometry.rows) for geometry in geometries])
    )
    kinds = [Kind(s.basis, m, topics, TOPIC_SHARE) for s, m in zip(geometries, maps, strict=True)]
    return kinds, layouts[0] @ layouts[1].T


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
