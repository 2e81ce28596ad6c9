"""Matching two shapes: first their groups, by annealed transport, and then their items."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from seesay.matching.numerics import soft_rotation, transport, unit
from seesay.matching.shape import Shape
from seesay.matching.tuning import T


@dataclass(frozen=True)
class View:
    """One side of a matching problem: the points to match, their masses, and the known items."""

    points: np.ndarray
    mass: np.ndarray
    known: np.ndarray


def covariance(left: View, right: View, plan: np.ndarray, pair_weight: float) -> np.ndarray:
    """Of the two sides under a soft matching, to which each known pair adds `pair_weight`."""
    return left.points.T @ (plan @ right.points) + pair_weight * (left.known.T @ right.known)


def anneal(
    left: View,
    right: View,
    moments: np.ndarray,
    schedule: np.ndarray,
    balance: float,
    bonus: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Fit a rotation to the covariance, a matching to the rotation, and so on; return the last
    matching and its covariance.

    Each row of `schedule` is a round's temperature, doubt and pair weight. `bonus` is added to
    the scores.
    """
    for temperature, doubt, pair_weight in schedule.tolist():
        to_left, to_right = soft_rotation(moments, doubt)
        scores = (left.points @ to_left) @ (right.points @ to_right).T
        if bonus is not None:
            scores += bonus
        scores *= 1 / temperature
        plan = transport(scores, left.mass, right.mass, balance)
        moments = covariance(left, right, plan, pair_weight)
    return plan, moments


def overlap(shape: Shape, known: np.ndarray) -> np.ndarray:
    """How much of a part each landmark should take in the matching; the shares sum to one.

    Known pairs come from where the pools overlap. If they are all nearer to each other than a
    random sample could be, then the regions far from them have no counterpart.
    """
    count = len(shape.rows)
    weights = np.ones(count, np.float32)
    if len(known) > 1:
        closeness = shape.outline @ shape.outline[known].T
        closeness[known, np.arange(len(known))] = -1
        farthest_first = np.argsort(closeness.max(axis=1), kind="stable")
        seen = np.cumsum(np.isin(farthest_first, known))
        chance = bdtr(seen, len(known), np.arange(1, count + 1) / count)
        chance = np.minimum.accumulate(chance[::-1])[::-1]
        weights[farthest_first] = np.clip(T.cv * chance, 0.02, 1)
        weights[known] = 1
    return weights / weights.sum()


class Side:
    """A shape with its known items. Features are centred on the part that the pools share."""

    def __init__(self, shape: Shape, known: np.ndarray, independent: np.ndarray) -> None:
        self.shape, self.known = shape, known
        self.mass = overlap(shape, known[independent])

    def items(self, features: np.ndarray) -> View:
        points = unit(features - self.mass @ features)
        return View(points, self.mass, points[self.known])

    def groups(self, features: np.ndarray) -> View:
        items = self.items(features)
        mass = self.shape.members.T @ self.mass
        return View(self.shape.group_means(items.points), mass, items.known)


def match_groups(left: Side, right: Side) -> np.ndarray:
    """groups x groups. Starting hot and doubtful lets the broad layout settle before the detail."""
    cooling = np.geomspace([T.e0, T.d0, T.a0], [T.e1, T.d1, T.a1], T.R)
    ours, theirs = (side.groups(side.shape.outline) for side in (left, right))
    plan, _ = anneal(ours, theirs, ours.known.T @ theirs.known, cooling, T.tau)
    steady = np.tile([T.e2, T.d2, T.a2], (T.R2, 1))
    ours, theirs = (side.groups(side.shape.neighbourhoods) for side in (left, right))
    return anneal(ours, theirs, covariance(ours, theirs, plan, T.a2), steady, T.tau)[0]
