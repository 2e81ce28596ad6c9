"""Telling pairs that people knew from pairs that they picked among the matcher's own offers.

A matcher finds its own offers again, right or wrong, so holding them out tests nothing. Where the
pairs look like offers, the proof must come from elsewhere.

Evidence here is a likelihood ratio against a user who picks blindly. However often it is looked
at, luck takes it to `_PROOF` in at most one run of that many (Ville's inequality).
"""

import numpy as np

from seesay.matching.calibration import Chances
from seesay.matching.quality import judge
from seesay.matching.space import FEWEST_PAIRS, Learner, Problem
from seesay.matching.trials import Trials, cross_validate

OFFERS = 6  # as the Match page shows them; `links()` gives five
_PROOF = 30
_SLIPS = 0.2  # the share of an honest user's pairs that a sound match may still miss
_MOST_REPLAYED = 60
# The pairs look like offers if an unbroken run of offers at the end has this share of them all,
# or if nearly all that could be offers are.
_RUN_SHARE, _NEARLY_ALL = 0.4, 0.9


def steered_by_fits(problem: Problem, learn: Learner, trials: Trials) -> bool:
    """Fits the pairs again one at a time, in the order given, to see what was on offer for each."""
    order = problem.given_order[:_MOST_REPLAYED]
    shortest_run = max(_RUN_SHARE * len(problem.pairs), 2)
    if shortest_run > len(order) or _come_first(trials, order[:FEWEST_PAIRS]):
        return False
    pairs, families, evidence = problem.pairs[order], problem.families[order], 1.0
    was_offered, has_fit = np.zeros((2, len(order)), bool)
    for step in range(FEWEST_PAIRS, len(order)):
        has_fit[step] = len(set(families[:step])) >= FEWEST_PAIRS
        if not has_fit[step]:
            continue
        left, right = learn(np.sort(order[:step]), False).factors
        # Later pairs too: a user may take several from one table of links.
        scores = left[pairs[step:, 0]] @ right.T
        ranks = (scores > np.take_along_axis(scores, pairs[step:, 1:], axis=1)).sum(axis=1)
        was_offered[step:] |= ranks < OFFERS
        if not was_offered[step] and families[step] not in families[:step]:
            evidence *= _rank_evidence(ranks[0], len(right))
        if evidence >= _PROOF:
            return False
    if _come_first(trials, order[~was_offered]):
        return False
    if was_offered.sum() > _NEARLY_ALL * has_fit.sum():
        return True
    run = int(was_offered[::-1].argmin())
    if run < shortest_run:
        return False
    before = np.sort(order[:-run])
    is_testable = len(set(families[:-run])) > FEWEST_PAIRS
    return not (is_testable and judge(cross_validate(problem, learn, before)).reliable)


def _come_first(trials: Trials, unoffered: np.ndarray) -> bool:
    """An easy match offers the right partners, but it also puts first those that it never offered.

    Steering leaves those behind, and a blind pick among the offers seldom comes first either.
    """
    is_first = (trials.ranks < 1).mean(axis=1)
    chosen = is_first[np.isin(trials.tested, unoffered)]
    return bool(chosen.size and chosen.mean() >= 0.5 and trials.mean(is_first) >= 0.4)


def steered_by_prior(problem: Problem, trials: Trials, chances: Chances) -> bool:
    """`chances` are the prior's own, for all the left items, so they say what was on offer.

    Offered pairs count only as far as the prior is confident of them without any pairs.
    """
    left, right = problem.pairs[trials.tested].T
    is_pair, pool = chances.columns[left] == right[:, None], len(problem.pools[1])
    was_offered = is_pair[:, :OFFERS].any(axis=1)
    if trials.mean(was_offered) < _RUN_SHARE:
        return False
    confidence = (chances.links[left] * is_pair).sum(axis=1)
    as_offers = (1 - _SLIPS) * min(OFFERS, pool) * confidence + _SLIPS
    as_others = np.where(was_offered, 1, _rank_evidence(trials.ranks[:, 0], pool))
    return bool((np.log([as_offers, as_others]) @ trials.weights).max() < np.log(_PROOF))


def _rank_evidence(ranks: np.ndarray, pool: int) -> np.ndarray:
    """Past the offers, a blind pick is as likely anywhere, but a true partner is near the top."""
    place, rest = np.maximum(ranks - OFFERS, 0), max(pool - OFFERS, 1)
    return (1 - _SLIPS) * rest * (((place + 1) / rest) ** 0.3 - (place / rest) ** 0.3) + _SLIPS
