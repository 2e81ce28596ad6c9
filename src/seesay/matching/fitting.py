"""From checked input to a finished fit: test on held-out pairs, then learn from them all."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from seesay.errors import InputError
from seesay.matching.methods.prior import (
    Prior,
    blend,
    blend_weights,
    self_calibration,
    shared_space,
)
from seesay.matching.numerics import evenly
from seesay.matching.quality import (
    Calibration,
    Quality,
    calibrate,
    folds,
    held_out_trials,
    joined,
    judge,
)
from seesay.matching.sampling import canonical_order
from seesay.matching.space import Learner, Problem, Space

FEWEST_PAIRS = 3
MOST_PAIRS_FITTED = 2_000
_FEWEST_TO_OVERRULE_PRIOR = 6
_LEARNED_SHARES = (0.5, 0.9)
_OVERRULING_EVIDENCE = 6.0  # nats: the held-out pairs must be 400 times likelier


@dataclass(frozen=True)
class Fit:
    """Everything that a fitted matcher knows."""

    space: Space
    pairs: np.ndarray
    widths: np.ndarray  # of the left and right vectors, and of the prior's
    quality: Quality
    calibration: Calibration
    prior: Prior | None = None

    def place(self, side: int, vectors: np.ndarray, shared: np.ndarray) -> np.ndarray:
        """New items in the common space. `shared` are the same items in the prior's, if any."""
        if self.prior is None:
            return self.space.placements[side](vectors)
        parts = [self.prior.weights[0] * self.prior.placements[side](shared)]
        if self.prior.weights[1]:
            parts.append(self.prior.weights[1] * self.space.placements[side](vectors))
        return np.hstack(parts)


def build_problem(
    pools: tuple[np.ndarray, np.ndarray], pairs: np.ndarray, classes: np.ndarray | None
) -> Problem:
    """Drop repeated pairs, and put the rest in an order that the rows' order cannot change."""
    orders = canonical_order(pools[0]), canonical_order(pools[1])
    places = np.column_stack([np.argsort(order)[pairs[:, n]] for n, order in enumerate(orders)])
    _, kept = np.unique(places, axis=0, return_index=True)
    kept = kept[evenly(len(kept), MOST_PAIRS_FITTED)]
    families = _families(pools, pairs[kept])
    return Problem(pools, orders, pairs[kept], families, None if classes is None else classes[kept])


def _families(pools: tuple[np.ndarray, np.ndarray], pairs: np.ndarray) -> np.ndarray:
    """Join the pairs that share a vector: testing one after fitting another would be a leak."""
    count = len(pairs)
    firsts = []
    for pool, rows in zip(pools, pairs.T, strict=True):
        seen: dict[bytes, int] = {}
        firsts += [seen.setdefault(pool[row].tobytes(), n) for n, row in enumerate(rows)]
    ties = coo_array((np.ones(2 * count), (np.tile(np.arange(count), 2), firsts)), (count, count))
    return connected_components(ties, directed=False)[1] if count else np.empty(0, np.intp)


def _count(problem: Problem) -> int:
    return len(np.unique(problem.families))


def from_pairs(
    problem: Problem, learner: Callable[[Problem], Learner]
) -> tuple[Space, Quality, Calibration]:
    if _count(problem) < FEWEST_PAIRS:
        raise InputError(
            f"too few known pairs: {_count(problem)} of distinct items, where at least "
            f"{FEWEST_PAIRS} are needed and 20 are advised"
        )
    learn = learner(problem)
    trials = joined(
        [held_out_trials(problem, learn(used), used, rest) for used, rest in folds(problem)]
    )
    space = learn(np.arange(len(problem.pairs)))
    return space, judge(trials), calibrate(trials, space)


def from_prior(
    problem: Problem, learner: Callable[[Problem], Learner], prior: tuple[np.ndarray, np.ndarray]
) -> tuple[Space, Quality, Calibration, Prior]:
    """The prior stands alone unless held-out pairs show clearly that learning improves on it."""
    shared = shared_space(*prior)
    is_own = all(map(np.array_equal, prior, problem.pools))
    alone = Prior(shared.placements, np.array([1, 0], np.float32), is_own)
    own = self_calibration(shared)
    if not len(problem.pairs):
        return shared, Quality(False, 0), own, alone
    splits = folds(problem)
    trials = joined([held_out_trials(problem, shared, used, rest) for used, rest in splits])
    quality = judge(trials)
    if _count(problem) < _FEWEST_TO_OVERRULE_PRIOR:
        return shared, quality, own, alone

    learn = learner(problem)
    attempts: dict[float, list] = {share: [] for share in _LEARNED_SHARES}
    for used, rest in splits:
        learned = learn(used)
        for share, parts in attempts.items():
            blended = blend(shared, learned, blend_weights(shared, learned, share))
            parts.append(held_out_trials(problem, blended, used, rest))
    share = max(attempts, key=lambda share: joined(attempts[share]).evidence().max())
    better = joined(attempts[share])
    if better.evidence().max() > trials.evidence().max() + _OVERRULING_EVIDENCE:
        learned = learn(np.arange(len(problem.pairs)))
        weights = blend_weights(shared, learned, share)
        space = blend(shared, learned, weights)
        return space, judge(better), calibrate(better, space), replace(alone, weights=weights)
    calibration = replace(calibrate(trials, shared), floor=own.floor, blur=own.blur)
    return shared, quality, calibration, alone
