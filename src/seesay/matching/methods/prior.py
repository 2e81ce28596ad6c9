"""Matching when the two sides already share a space, as photos and text do in SigLIP2's."""

from dataclasses import dataclass

import numpy as np

from seesay.matching.hubs import HubPenalty
from seesay.matching.numerics import by_blocks, unit
from seesay.matching.sampling import canonical_order, landmarks
from seesay.matching.space import Placement, Space
from seesay.matching.trials import spread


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
    samples = [_directions(x[landmarks(canonical_order(x))]) for x in (left, right)]
    ours, theirs = map(PriorPlacement, HubPenalty.both(*samples))
    return Space((ours, theirs), ours(left), theirs(right))


def blend_weights(prior: Space, learned: Space, share: float) -> np.ndarray:
    """What to multiply each space by, so that the learned one has `share` of the say."""
    return np.sqrt([(1 - share) / spread(prior), share / spread(learned)]).astype(np.float32)


def blend(prior: Space, learned: Space, weights: np.ndarray) -> Space:
    left = np.hstack([weights[0] * prior.left, weights[1] * learned.left])
    right = np.hstack([weights[0] * prior.right, weights[1] * learned.right])
    return Space(learned.placements, left, right)
