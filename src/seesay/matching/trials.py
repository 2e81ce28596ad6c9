"""What happens to known pairs that a fit never saw."""

from dataclasses import astuple, dataclass

import numpy as np

from seesay.matching.numerics import blocks, evenly
from seesay.matching.shortlist import Shortlist
from seesay.matching.space import Learner, Problem, Space

FOLDS = 3
SHARPNESSES = np.geomspace(0.25, 256, 41)  # per standard deviation of the similarities
SHARES = np.linspace(0.025, 0.975, 20)
_MOST_TESTED = 100  # of each fold
_MOST_COMPARED = 200  # unpaired items


@dataclass(frozen=True)
class Trials:
    """A row for each held-out pair. Ranks count the rivals ahead of the partner."""

    tested: np.ndarray  # indexes of the pairs
    families: np.ndarray
    ranks: np.ndarray  # pairs x 2: from the left, from the right
    aucs: np.ndarray  # pairs x 2
    log_odds: np.ndarray  # pairs x sharpnesses: the partner's probability against a blind guess
    best: np.ndarray  # the left item's two highest similarities
    excess: np.ndarray  # pairs x 2: see `_excess`

    def mean(self, values: np.ndarray) -> float:
        return float(np.average(values, weights=self.weights))

    @property
    def count(self) -> int:
        return len(np.unique(self.families))

    @property
    def weights(self) -> np.ndarray:
        return 1 / np.bincount(self.families)[self.families]

    def evidence(self) -> np.ndarray:
        """sharpnesses x shares: the log-likelihood of the pairs under each calibration."""
        odds = np.logaddexp(self.log_odds[:, :, None] + np.log(SHARES), np.log1p(-SHARES))
        return np.tensordot(self.weights, odds, 1)


def folds(problem: Problem, among: np.ndarray | None = None) -> list[tuple[np.ndarray, np.ndarray]]:
    """The pairs to fit on and the pairs to test, for each fold. A family is never split."""
    among = np.arange(len(problem.pairs)) if among is None else among
    fold = np.unique(problem.families[among], return_inverse=True)[1] % FOLDS
    return [(among[fold != k], among[fold == k]) for k in np.unique(fold)]


def cross_validate(problem: Problem, learn: Learner, among: np.ndarray | None = None) -> Trials:
    splits = folds(problem, among)
    return joined(
        [held_out_trials(problem, learn(used, True), used, rest) for used, rest in splits]
    )


def spread(space: Space) -> float:
    """How much one item's similarities vary: the unit in which sharpness is measured."""
    left, right = space.factors
    # Sorted by length, so that the sample does not depend on the order of the rows.
    left, right = (x[np.argsort((x**2).sum(axis=1))[evenly(len(x), 300)]] for x in (left, right))
    return float((left @ right.T).std(axis=1).mean()) or 1.0


def held_out_trials(problem: Problem, space: Space, used: np.ndarray, tested: np.ndarray) -> Trials:
    tested = tested[evenly(len(tested), _MOST_TESTED)]
    pairs, ranks, aucs, log_odds = problem.pairs[tested], [], [], []
    unit_length = spread(space)
    for side in (0, 1):
        pool = space.factors[1 - side]
        is_rival = np.ones(len(pool), bool)
        is_rival[problem.pairs[used, 1 - side]] = False
        is_rival[pairs[:, 1 - side]] = True
        ahead = []
        for block in blocks(len(pairs), len(pool)):
            scores = space.factors[side][pairs[block, side]] @ pool.T
            true = np.take_along_axis(scores, pairs[block, 1 - side, None], axis=1)
            gaps = (scores - true)[:, is_rival] / unit_length
            ahead.append((gaps > 1e-4).sum(axis=1) + ((np.abs(gaps) <= 1e-4).sum(axis=1) - 1) / 2)
            if side == 0:
                log_odds.append(_log_odds(gaps))
        ranks.append(np.concatenate(ahead))
        aucs.append(1 - (ranks[-1] + 0.5) / is_rival.sum())
    best = Shortlist.of(space.factors[0][pairs[:, 0]], space.factors[1], 2).scores
    columns = np.column_stack(ranks), np.column_stack(aucs), np.vstack(log_odds)
    excess = _excess(problem, space, pairs[:, 0], unit_length)
    return Trials(tested, problem.families[tested], *columns, best, excess)


def _log_odds(gaps: np.ndarray) -> np.ndarray:
    highest = gaps.max(axis=1)
    below = gaps - highest[:, None]
    totals = [np.exp(np.maximum(float(s) * below, -40)).mean(axis=1) for s in SHARPNESSES]
    return -np.log(np.column_stack(totals)) - highest[:, None] * SHARPNESSES


def _excess(problem: Problem, space: Space, tested: np.ndarray, unit_length: float) -> np.ndarray:
    """By how much the `tested` left items outdo the unpaired ones: in their best similarity, in
    deviations, and in being their best match's best match.
    """
    (left, right), order = space.factors, problem.orders[0]
    unpaired = order[~np.isin(order, problem.pairs[:, 0])]
    if len(unpaired) < 5:
        return np.zeros((len(tested), 2))
    rows = np.concatenate([tested, unpaired[evenly(len(unpaired), _MOST_COMPARED)]])
    forth = Shortlist.of(left[rows], right, 1)
    back = Shortlist.of(right[forth.columns[:, 0]], left, 1)
    is_mutual = forth.scores >= back.scores - 1e-4 * unit_length
    ours, usual = np.split(np.hstack([forth.scores, is_mutual]), [len(tested)])
    return (ours - usual.mean(axis=0)) / [usual[:, 0].std() + 0.01 * unit_length, 1]


def joined(parts: list[Trials]) -> Trials:
    return Trials(*(np.concatenate(column) for column in zip(*map(astuple, parts), strict=True)))
