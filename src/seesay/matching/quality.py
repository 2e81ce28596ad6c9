"""How far to trust a match, judged on known pairs that the fit under test never saw."""

from dataclasses import dataclass, replace

import numpy as np

from seesay.matching.trials import Trials

USEFUL_AUC = 0.7


@dataclass(frozen=True)
class Quality:
    """Cross-validation on the known pairs. The figures are None if there are none to test.

    pairs: how many were tested; pairs that share an item count once.
    auc: the share of the other pool that ranks below the true partner. Chance is 0.5.
    top1, top10: how often the true partner came first, and among the first ten.
    steered: the pairs are just those that the matcher would have offered, so they prove nothing.
    reliable: `auc` is at least 0.7, more than luck would give on so few pairs, and not `steered`.
    """

    reliable: bool
    pairs: int
    auc: float | None = None
    top1: float | None = None
    top10: float | None = None
    steered: bool = False

    @property
    def advice(self) -> str:
        """What to do if the match is not reliable."""
        if self.steered:
            return "add pairs that you find without the matcher's help"
        if self.pairs < 6:
            return "too few pairs to tell from luck"
        return "add pairs, or check those given"

    def unless_steered(self, steered: bool) -> "Quality":
        return replace(self, reliable=False, steered=True) if steered else self

    def __str__(self) -> str:
        if self.auc is None:
            return "unchecked: there are no known pairs to test the links on"
        if self.steered:
            return (
                "UNRELIABLE: the known pairs are mostly among the matcher's own first guesses, and "
                "nothing else bears those out"
            )
        return (
            f"{'reliable' if self.reliable else 'UNRELIABLE'}: on {self.pairs} held-out "
            f"pair{'s' * (self.pairs > 1)} the true partner came first for {self.top1:.0%}, was in "
            f"the top ten for {self.top10:.0%}, and beat {self.auc:.0%} of the others (chance: 50%)"
        )


def judge(trials: Trials) -> Quality:
    auc = trials.mean(trials.aucs.mean(axis=1))
    # By luck a pair's AUC is uniform. Each pair also helps to place the others, which can double
    # the variance of their mean; 2.33 deviations is the 1% level.
    luck = 0.5 + 2.33 * np.sqrt(2 / (12 * trials.count))
    top1, top10 = (trials.mean((trials.ranks < k).mean(axis=1)) for k in (1, 10))
    return Quality(bool(auc >= max(luck, USEFUL_AUC)), trials.count, auc, top1, top10)
