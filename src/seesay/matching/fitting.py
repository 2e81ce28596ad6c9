"""From checked input to a finished fit: test on held-out pairs, then learn from them all."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from seesay.errors import InputError
from seesay.matching.calibration import Calibration, PriorCalibration, calibrate
from seesay.matching.methods.prior import (
    Prior,
    blend,
    blend_weights,
    shared_space,
)
from seesay.matching.numerics import evenly
from seesay.matching.quality import Quality, judge
from seesay.matching.sampling import canonical_order
from seesay.matching.space import FEWEST_PAIRS, Learner, Problem, Space
from seesay.matching.steering import steered_by_fits, steered_by_prior
from seesay.matching.trials import Trials, cross_validate, folds, held_out_trials, joined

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
    calibration: Calibration | PriorCalibration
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
    labels = None if classes is None else classes[kept]
    return Problem(pools, orders, pairs[kept], families, np.argsort(kept), labels)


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
    trials = cross_validate(problem, learn)
    quality = judge(trials)
    quality = quality.unless_steered(quality.reliable and steered_by_fits(problem, learn, trials))
    space = learn(np.arange(len(problem.pairs)), False)
    return space, quality, calibrate(trials, space, reliable=quality.reliable)


def from_prior(
    problem: Problem,
    learner: Callable[[Problem], Learner],
    prior: tuple[np.ndarray, np.ndarray],
    own: PriorCalibration,
) -> tuple[Space, Quality, Calibration | PriorCalibration, Prior]:
    """The prior stands alone unless held-out pairs show clearly that learning improves on it."""
    shared = shared_space(*prior)
    is_own = all(map(np.array_equal, prior, problem.pools))
    alone = Prior(shared.placements, np.array([1, 0], np.float32), is_own)
    if not len(problem.pairs):
        return shared, Quality(False, 0), own, alone

    def judged(trials: Trials) -> Quality:
        if not (quality := judge(trials)).reliable:
            return quality
        chances = own.chances(shared, np.arange(len(prior[0])), np.arange(len(prior[1])), 1)
        return quality.unless_steered(steered_by_prior(problem, trials, chances))

    trials = cross_validate(problem, lambda _used, _is_trial: shared)
    if _count(problem) >= _FEWEST_TO_OVERRULE_PRIOR:
        learn = learner(problem)
        share, better = _best_blend(problem, shared, learn)
        gain = better.evidence().max() - trials.evidence().max()
        if gain > _OVERRULING_EVIDENCE and (quality := judged(better)).reliable:
            learned = learn(np.arange(len(problem.pairs)), False)
            weights = blend_weights(shared, learned, share)
            space = blend(shared, learned, weights)
            calibration = calibrate(better, space, reliable=True)
            return space, quality, calibration, replace(alone, weights=weights)
    return shared, judged(trials), own, alone


def _best_blend(problem: Problem, shared: Space, learn: Learner) -> tuple[float, Trials]:
    """The learned space's share of the say that best finds the held-out pairs, and its trials."""
    parts: dict[float, list[Trials]] = {share: [] for share in _LEARNED_SHARES}
    for used, rest in folds(problem):
        learned = learn(used, True)
        for share, found in parts.items():
            blended = blend(shared, learned, blend_weights(shared, learned, share))
            found.append(held_out_trials(problem, blended, used, rest))
    attempts = ((share, joined(found)) for share, found in parts.items())
    return max(attempts, key=lambda attempt: attempt[1].evidence().max())
