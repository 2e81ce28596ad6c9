"""The fine half of the default method's common space: what tells an item from its own kind."""

from dataclasses import dataclass

import numpy as np

from seesay.matching.geometry import DETAIL_WHITENING
from seesay.matching.methods.structure.alignment import (
    AnchoredPool,
    PointCloud,
    Round,
    anneal,
    covariance,
)
from seesay.matching.numerics import evenly, nearest, soft_rotation, unit

_PAIR_WEIGHT = 0.005
# The first rounds do without the known pairs, which can then judge what the detail is worth.
_BLIND_ROUNDS = [Round(0.08, 0.15, 0), Round(0.06, 0.09, 0)]
_LAST_ROUNDS = [Round(0.05, 0.05, _PAIR_WEIGHT), Round(0.04, 0.03, _PAIR_WEIGHT)]
# A fit that is only there to be tested on held-out pairs does as well in two colder rounds.
_TRIAL_ROUNDS = [Round(0.04, 0.09, 0)], [Round(0.03, 0.03, _PAIR_WEIGHT)]
_KIND_BONUS = 0.12
_LAST_SHRINKAGE = 0.015
_LEAST_SHARE, _MOST_SHARE = 0.02, 0.95
_SEARCH_ROUNDS, _SEARCHERS = 4, 1_000


@dataclass(frozen=True)
class Detail:
    """An item's own coordinates, turned onto the other side's."""

    scale: np.ndarray
    mean: np.ndarray
    rotation: np.ndarray

    def __call__(self, coordinates: np.ndarray) -> np.ndarray:
        return _centred(coordinates, self.scale, self.mean) @ self.rotation


def _centred(coordinates: np.ndarray, scale: np.ndarray, mean: np.ndarray) -> np.ndarray:
    return unit(unit(coordinates * scale) - mean)


def learn_details(
    sides: list[AnchoredPool], group_plan: np.ndarray, agreement: np.ndarray, *, is_trial: bool
) -> tuple[list[Detail], float, np.ndarray]:
    """Match the landmarks one by one. Returns the sides' maps, their share of the similarity,
    and the matching.
    """
    left, right = (side.groups(side.geometry.detail) for side in sides)
    moments = covariance(left, right, group_plan, 0)
    left, right = (side.details() for side in sides)
    bonus, from_pairs = _KIND_BONUS * agreement, _PAIR_WEIGHT * left.known.T @ right.known
    blind, last = _TRIAL_ROUNDS if is_trial else (_BLIND_ROUNDS, _LAST_ROUNDS)
    plan, moments = anneal(left, right, moments, blind, bonus)
    share = _detail_share(left, right, moments - left.known.T @ plan[sides[0].known] @ right.points)
    plan, moments = anneal(left, right, moments + from_pairs, last, bonus)

    geometries = [side.geometry for side in sides]
    centrings = [
        (side.geometry.axes.whitening(DETAIL_WHITENING), side.mass @ side.geometry.detail)
        for side in sides
    ]
    if any(len(geometry.rows) < len(geometry.pool_coordinates) for geometry in geometries):
        pools = [
            _centred(s.pool_coordinates, *c) for s, c in zip(geometries, centrings, strict=True)
        ]
        moments = _search_whole_pools(left, right, pools, moments) + from_pairs
    rotations = soft_rotation(moments, _LAST_SHRINKAGE)
    details = [Detail(*c, share**0.5 * r) for c, r in zip(centrings, rotations, strict=True)]
    return details, share, plan


def _turn(moments: np.ndarray) -> np.ndarray:
    to_left, to_right = soft_rotation(moments, _LAST_SHRINKAGE)
    return to_left @ to_right.T


def _detail_share(left: PointCloud, right: PointCloud, moments: np.ndarray) -> float:
    """Detail that the sides do not share is noise. So its share follows the known pairs' mean
    reciprocal rank, under `moments` that leave them out.
    """
    turn = _turn(moments)
    scores = left.known @ turn @ right.points.T, right.known @ turn.T @ left.points.T
    true = (left.known @ turn * right.known).sum(axis=1, keepdims=True)
    ranks = 1 + np.concatenate([(each > true + 1e-4).sum(axis=1) for each in scores])
    return float(_LEAST_SHARE + (_MOST_SHARE - _LEAST_SHARE) * np.mean(1 / ranks) ** 0.75)


def _search_whole_pools(
    left: PointCloud, right: PointCloud, pools: list[np.ndarray], moments: np.ndarray
) -> np.ndarray:
    """A landmark's partner is seldom a landmark, so look for it in the whole of the other pool."""

    def with_nearest(view: PointCloud, turn: np.ndarray, pool: np.ndarray) -> np.ndarray:
        rows = evenly(len(view.points), _SEARCHERS)
        points, mass = view.points[rows], view.mass[rows]
        return (points.T * (mass / mass.sum())) @ pool[nearest(points @ turn, pool)]

    for _ in range(_SEARCH_ROUNDS):
        turn = _turn(moments)
        moments = (with_nearest(left, turn, pools[1]) + with_nearest(right, turn.T, pools[0]).T) / 2
    return moments
