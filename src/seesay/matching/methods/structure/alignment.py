"""Laying one pool on another, by turns of soft matching and soft rotation."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from seesay.matching.geometry import Geometry
from seesay.matching.numerics import soft_rotation, transport, unit

_SIGNIFICANCE = 1e-3  # a chance below this is taken as a sign that the pools differ
_BALANCE = 0.93


class Round(NamedTuple):
    temperature: float  # of the matching
    shrinkage: float  # of the rotation's weak directions
    pair_weight: float  # of each known pair, where the whole matching weighs one


def cooling(first: Round, last: Round, rounds: int) -> list[Round]:
    return [Round(*row) for row in np.geomspace(first, last, rounds).tolist()]


# Starting hot and well shrunk lets the broad layout settle before anything is committed to.
_OUTLINE_ROUNDS = cooling(Round(0.4, 0.5, 0.3), Round(0.1, 0.03, 0.12), 16)
_NEIGHBOURHOOD_ROUNDS = [Round(0.1, 0.05, 0.2)] * 4


@dataclass(frozen=True)
class PointCloud:
    """One side of a matching problem: the points to match, their masses, and the known items."""

    points: np.ndarray
    mass: np.ndarray
    known: np.ndarray
    balance: float


def covariance(
    left: PointCloud, right: PointCloud, plan: np.ndarray, pair_weight: float
) -> np.ndarray:
    """Of the two sides under a soft matching, to which each known pair adds `pair_weight`."""
    return left.points.T @ (plan @ right.points) + pair_weight * (left.known.T @ right.known)


def anneal(
    left: PointCloud,
    right: PointCloud,
    moments: np.ndarray,
    rounds: list[Round],
    bonus: np.ndarray | float = 0.0,
) -> tuple[np.ndarray, np.ndarray]:
    """Fit a rotation to the covariance `moments`, a matching to the rotation, and so on.

    `bonus` is added to the scores. Returns the last matching and its covariance.
    """
    scores = np.empty((len(left.points), len(right.points)), np.float32)
    for temperature, shrinkage, pair_weight in rounds:
        to_left, to_right = soft_rotation(moments, shrinkage)
        np.matmul(left.points @ (to_left @ to_right.T), right.points.T, out=scores)
        scores += bonus
        scores *= 1 / temperature
        plan = transport(scores, left.mass, right.mass, (left.balance, right.balance))
        moments = covariance(left, right, plan, pair_weight)
    return plan, moments


def overlap(geometry: Geometry, known: np.ndarray, significance: float) -> np.ndarray:
    """How much of a part each landmark should take in the matching; the shares sum to one.

    Known pairs come from where the pools overlap. If they are all nearer to each other than a
    random sample could be, then the regions far from them have no counterpart.
    """
    count = len(geometry.rows)
    closeness = geometry.outline @ geometry.outline[known].T
    closeness[known, np.arange(len(known))] = -1
    farthest_first = np.argsort(closeness.max(axis=1), kind="stable")
    seen = np.cumsum(np.bincount(known, minlength=count)[farthest_first])
    chance = bdtr(seen, len(known), np.arange(1, count + 1) / count)
    least_chance = np.minimum.accumulate(chance[::-1])[::-1]
    weights = np.empty(count, np.float32)
    weights[farthest_first] = np.clip(least_chance / significance, 0.02, 1)
    weights[known] = 1
    return weights / weights.sum()


class AnchoredPool:
    """A pool with its known items. Features are centred on the part that the pools share."""

    def __init__(
        self, geometry: Geometry, rows: np.ndarray, independent: np.ndarray, excess: float
    ) -> None:
        self.geometry, self.rows, self._stand_ins = geometry, rows, geometry.stand_ins(rows)
        self.known = known = self._stand_ins[:, 0]  # among the landmarks
        # A pool that is `excess` times the other's size is the likelier to hold unmatched kinds.
        excess = min(max(excess, 1), 4)
        self.mass = overlap(geometry, known[independent], _SIGNIFICANCE * excess**2.5)
        self.balance = _BALANCE * excess**-0.7

    def items(self, features: np.ndarray) -> PointCloud:
        points = unit(features - self.mass @ features)
        known = unit(points[self._stand_ins].mean(axis=1))
        return PointCloud(points, self.mass, known, self.balance)

    def details(self) -> PointCloud:
        """Here no landmark can stand in for a known item."""
        known = self.geometry.detail_of(self.rows) - self.mass @ self.geometry.detail
        return replace(self.items(self.geometry.detail), known=unit(known))

    def groups(self, features: np.ndarray) -> PointCloud:
        items = self.items(features)
        mass = self.geometry.members.T @ self.mass
        return PointCloud(self.geometry.group_means(items.points), mass, items.known, self.balance)


def match_groups(sides: list[AnchoredPool]) -> np.ndarray:
    """left groups x right groups: a soft matching."""
    left, right = (side.groups(side.geometry.outline) for side in sides)
    plan, _ = anneal(left, right, left.known.T @ right.known, _OUTLINE_ROUNDS)
    left, right = (side.groups(side.geometry.neighbourhoods) for side in sides)
    moments = covariance(left, right, plan, _NEIGHBOURHOOD_ROUNDS[0].pair_weight)
    return anneal(left, right, moments, _NEIGHBOURHOOD_ROUNDS)[0]
