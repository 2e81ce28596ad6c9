"""How far to trust a match, judged on known pairs that the fit under test never saw."""

from dataclasses import astuple, dataclass

import numpy as np
from scipy.special import expit, logsumexp, stdtrit

from seesay.matching.numerics import blocks, evenly, top
from seesay.matching.space import Problem, Space

FOLDS = 3
USEFUL_AUC = 0.7
NO_FLOOR = -1e30
_SHARPNESSES = np.geomspace(0.25, 256, 41)  # per standard deviation of the similarities
_SHARES = np.linspace(0.025, 0.975, 20)
_MOST_TESTED = 100  # of each fold


@dataclass(frozen=True)
class Quality:
    """Cross-validation on the known pairs. The figures are None if there are none to test.

    pairs: how many were tested; pairs that share an item count once.
    auc: the share of the other pool that ranks below the true partner. Chance is 0.5.
    top1, top10: how often the true partner came first, and among the first ten.
    reliable: `auc` is at least 0.7, and more than luck would give on so few pairs.
    """

    reliable: bool
    pairs: int
    auc: float | None = None
    top1: float | None = None
    top10: float | None = None

    @property
    def advice(self) -> str:
        """What to do if the match is not reliable."""
        return (
            "too few pairs to tell from luck"
            if self.pairs < 6
            else "add pairs, or check those given"
        )

    def __str__(self) -> str:
        if self.auc is None:
            return "unchecked: there are no known pairs to test the links on"
        return (
            f"{'reliable' if self.reliable else 'UNRELIABLE'}: on {self.pairs} held-out "
            f"pair{'s' * (self.pairs > 1)} the true partner came first for {self.top1:.0%}, was in "
            f"the top ten for {self.top10:.0%}, and beat {self.auc:.0%} of the others (chance: 50%)"
        )


@dataclass(frozen=True)
class Calibration:
    """A left item's partner is j with probability share * softmax(sharpness * similarity)[j].

    An item whose best similarity is below `floor` has no partner; `blur` softens that edge.
    """

    sharpness: float
    share: float
    floor: float
    blur: float


@dataclass(frozen=True)
class Trials:
    """What happened to each held-out pair. Ranks count the rivals ahead of the partner."""

    families: np.ndarray
    ranks: np.ndarray  # pairs x 2: from the left, from the right
    aucs: np.ndarray  # pairs x 2
    log_odds: np.ndarray  # pairs x sharpnesses: the partner's probability against a blind guess
    best: np.ndarray  # pairs x 2: the left item's two highest similarities

    def mean(self, values: np.ndarray) -> float:
        return float(np.average(values, weights=self.weights))

    @property
    def weights(self) -> np.ndarray:
        return 1 / np.bincount(self.families)[self.families]

    def evidence(self) -> np.ndarray:
        """sharpnesses x shares: the log-likelihood of the pairs under each calibration."""
        odds = np.logaddexp(self.log_odds[:, :, None] + np.log(_SHARES), np.log1p(-_SHARES))
        return np.tensordot(self.weights, odds, 1)


def folds(problem: Problem) -> list[tuple[np.ndarray, np.ndarray]]:
    """The pairs to fit on and the pairs to test, for each fold. A family is never split."""
    fold = problem.families % FOLDS
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]


def spread(space: Space) -> float:
    """How much one item's similarities vary: the unit in which sharpness is measured."""
    left, right = space.factors
    # Sorted by length, so that the sample does not depend on the order of the rows.
    left, right = (x[np.argsort((x**2).sum(axis=1))[evenly(len(x), 300)]] for x in (left, right))
    return float((left @ right.T).std(axis=1).mean()) or 1.0


def held_out_trials(problem: Problem, space: Space, used: np.ndarray, tested: np.ndarray) -> Trials:
    tested = tested[evenly(len(tested), _MOST_TESTED)]
    pairs, ranks, aucs = problem.pairs[tested], [], []
    unit_length = spread(space)
    log_odds, best = [], []
    for side in (0, 1):
        pool = space.factors[1 - side]
        is_rival = np.ones(len(pool), bool)
        is_rival[problem.pairs[used, 1 - side]] = False
        is_rival[pairs[:, 1 - side]] = True
        rivals = is_rival.sum() - 1
        ahead = []
        for block in blocks(len(pairs), len(pool)):
            scores = space.factors[side][pairs[block, side]] @ pool.T
            true = np.take_along_axis(scores, pairs[block, 1 - side, None], axis=1)
            gaps = (scores - true)[:, is_rival] / unit_length
            ahead.append((gaps > 1e-4).sum(axis=1) + ((np.abs(gaps) <= 1e-4).sum(axis=1) - 1) / 2)
            if side == 0:
                log_odds.append(_log_odds(gaps))
                best.append(np.take_along_axis(scores, top(scores, 2), axis=1))
        ranks.append(np.concatenate(ahead))
        aucs.append(1 - (ranks[-1] + 0.5) / (rivals + 1))
    return Trials(
        problem.families[tested],
        np.column_stack(ranks),
        np.column_stack(aucs),
        np.vstack(log_odds),
        np.vstack(best),
    )


def _log_odds(gaps: np.ndarray) -> np.ndarray:
    highest = gaps.max(axis=1)
    below = gaps - highest[:, None]
    totals = [np.exp(np.maximum(float(s) * below, -40)).mean(axis=1) for s in _SHARPNESSES]
    return -np.log(np.column_stack(totals)) - highest[:, None] * _SHARPNESSES


def joined(parts: list[Trials]) -> Trials:
    return Trials(*(np.concatenate(column) for column in zip(*map(astuple, parts), strict=True)))


def judge(trials: Trials) -> Quality:
    count = len(np.unique(trials.families))
    auc = trials.mean(trials.aucs.mean(axis=1))
    # By luck a pair's AUC is uniform. Each pair also helps to place the others, which can double
    # the variance of their mean; 2.33 deviations is the 1% level.
    luck = 0.5 + 2.33 * np.sqrt(2 / (12 * count))
    top1, top10 = (trials.mean((trials.ranks < k).mean(axis=1)) for k in (1, 10))
    return Quality(bool(auc >= max(luck, USEFUL_AUC)), count, auc, top1, top10)


def calibrate(trials: Trials, space: Space) -> Calibration:
    """The posterior mean over a grid, which stays cautious when a few pairs all come out right."""
    evidence = trials.evidence()
    posterior = np.exp(evidence - logsumexp(evidence))
    sharpness = np.exp(posterior.sum(axis=1) @ np.log(_SHARPNESSES)) / spread(space)
    not_luck = expit(logsumexp(evidence) - np.log(evidence.size))
    share = not_luck * posterior.sum(axis=0) @ _SHARES
    return Calibration(float(sharpness), float(share), *_floor(trials))


def _floor(trials: Trials) -> tuple[float, float]:
    """A best similarity that an item with a partner falls below about once in two hundred."""
    quality = judge(trials)
    if not quality.reliable:  # Then nothing is known of what a true partner looks like.
        return NO_FLOOR, 1.0
    count = quality.pairs
    best, second = trials.best.T.astype(np.float64)
    deviation = best.std(ddof=1) + 1e-4 * (1 + np.abs(best).mean())
    floor = best.mean() - stdtrit(count - 1, 0.995) * deviation * np.sqrt(1 + 1 / count)
    # Where partners stand far above the runners-up, the safest place is half way between.
    rivals = second.mean() + second.std()
    return float(min(floor, (floor + rivals) / 2)), float(deviation / 2)
