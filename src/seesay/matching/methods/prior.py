"""Matching when the two sides already share a space, as photos and text do in SigLIP2's."""

from dataclasses import dataclass

import numpy as np

from seesay.matching.hubs import HubPenalty
from seesay.matching.numerics import by_blocks, evenly, nearest, unit
from seesay.matching.quality import NO_FLOOR, Calibration, spread
from seesay.matching.sampling import canonical_order, landmarks
from seesay.matching.space import Placement, Space

FLOOR_DEVIATIONS = 4


@dataclass(frozen=True)
class PriorPlacement:
    """Cosine similarity, less each item's tendency to be close to everything."""

    hubs: HubPenalty

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        width = max(self.hubs.others.shape)
        return by_blocks(lambda block: self.hubs(_directions(block)), vectors, width)


@dataclass(frozen=True)
class Prior:
    """The prior's part in a common space. `weights` are its own and the learned part's."""

    placements: tuple[Placement, Placement]
    weights: np.ndarray
    is_own: bool  # the prior was the pools themselves


def _directions(vectors: np.ndarray) -> np.ndarray:
    return unit(vectors.astype(np.float64)).astype(np.float32)


def shared_space(left: np.ndarray, right: np.ndarray) -> Space:
    nothing = np.empty(0, np.intp)
    samples = [_directions(x[landmarks(canonical_order(x), nothing)]) for x in (left, right)]
    ours, theirs = map(PriorPlacement, HubPenalty.both(*samples))
    return Space((ours, theirs), ours(left), theirs(right))


def blend_weights(prior: Space, learned: Space, share: float) -> np.ndarray:
    """What to multiply each space by, so that the learned one has `share` of the say."""
    return np.sqrt([(1 - share) / spread(prior), share / spread(learned)]).astype(np.float32)


def blend(prior: Space, learned: Space, weights: np.ndarray) -> Space:
    left = np.hstack([weights[0] * prior.left, weights[1] * learned.left])
    right = np.hstack([weights[0] * prior.right, weights[1] * learned.right])
    return Space(learned.placements, left, right)


def self_calibration(space: Space) -> Calibration:
    """With no pairs to learn from, items that are each other's best match stand in for them."""
    left, right = space.left, space.right
    sample = left[canonical_order(left)[evenly(len(left), 500)]]
    partners = nearest(sample, right)
    best = (sample * right[partners]).sum(axis=1)
    theirs = (left[nearest(right[partners], left)] * right[partners]).sum(axis=1)
    deviation = spread(space)
    mutual = best >= theirs - 1e-4 * deviation
    if mutual.sum() < 10:
        return Calibration(3 / deviation, 0.9, NO_FLOOR, 1.0)
    # For normal scores, the log-odds rise by the partners' lead, in deviations, per deviation.
    lead = (best - sample @ right.mean(axis=0))[mutual].mean() / deviation
    floor = best[mutual].mean() - FLOOR_DEVIATIONS * max(best[mutual].std(), deviation / 2)
    return Calibration(float(lead / deviation), 0.98, float(floor), deviation / 4)
