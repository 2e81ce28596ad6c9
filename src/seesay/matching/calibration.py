"""How likely each candidate link is: judged by held-out pairs, or in a prior by its scores alone.

The constants were fitted by likelihood on simulated pools with none, half or all of the partners
missing. docs/matching-results.md names the data.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, logsumexp, stdtrit

from seesay.matching.competition import link_probabilities
from seesay.matching.sampling import LANDMARKS, canonical_order, landmarks
from seesay.matching.shortlist import Shortlist
from seesay.matching.space import Space
from seesay.matching.trials import SHARES, SHARPNESSES, Trials, spread

NO_FLOOR = -1e30
_CANDIDATES = 16
_RUNNERS_UP = slice(1, 5)
_UNPROVEN = 0.1  # what is left of the confidence in a match that is not reliable
_SURE_OF_NONE = 0.7  # to answer "no partner": wrongly saying so is the worse mistake


class Chances(NamedTuple):
    """For some left items: their candidates, each one's probability, and that of no partner."""

    columns: np.ndarray
    links: np.ndarray
    unmatched: np.ndarray
    abstains: np.ndarray


@dataclass(frozen=True)
class Calibration:
    """If a left item has a partner, it is j with probability share * softmax(sharpness * scores).

    An item whose best score is below `floor` has none; `blur` softens that edge. `discount`
    lowers the log-odds of every link, as far as the unpaired items seem to lack partners.
    """

    sharpness: float
    share: float
    floor: float
    blur: float
    discount: float = 0.0

    def chances(self, space: Space, rows: np.ndarray, columns: np.ndarray, count: int) -> Chances:
        left, right = space.factors
        found = Shortlist.of(left[rows], right[columns], max(count, _CANDIDATES), self.sharpness)
        alone, best = self.share * found.shares, found.scores[:, :1]
        odds = alone / np.maximum(1 - alone.sum(axis=1, keepdims=True), 1e-3)
        links = link_probabilities(odds, found.columns, len(columns), estimate_overlap=False)
        # An item whose best score is high for this pool is likelier to have a partner at all.
        standing = (best - best.mean()) / (best.std() + 1e-3 / (self.sharpness or 1))
        shift = 0.37 * standing.clip(-3, 3) - self.discount - 0.2
        # Each row is scaled so that its first link's log-odds move by `shift`.
        first = links.max(axis=1, keepdims=True).clip(1e-12, 1 - 1e-12)
        links *= expit(logit(first) + shift) / first
        links /= np.maximum(links.sum(axis=1, keepdims=True), 1)
        unmatched = expit((self.floor - best[:, 0]) / self.blur)
        return Chances(found.columns, links * (1 - unmatched[:, None]), unmatched, unmatched > 0.5)


def calibrate(trials: Trials, space: Space, *, reliable: bool) -> Calibration:
    """The posterior mean over a grid, which stays cautious when a few pairs all come out right."""
    evidence = trials.evidence()
    posterior = np.exp(evidence - logsumexp(evidence))
    sharpness = float(np.exp(posterior.sum(axis=1) @ np.log(SHARPNESSES)) / spread(space))
    not_luck = expit(logsumexp(evidence) - np.log(evidence.size))
    share = float(not_luck * posterior.sum(axis=0) @ SHARES)
    if not reliable:  # Then nothing is known of what a true partner looks like.
        return Calibration(sharpness, share * _UNPROVEN, NO_FLOOR, 1.0)
    # Held-out items have partners. If the unpaired ones match less well, many of them have none.
    closer, more_mutual = (max(trials.mean(column), 0) for column in trials.excess.T)
    discount = 3 * closer * trials.count / (trials.count + 5) + 4.5 * more_mutual
    return Calibration(sharpness, share, *_floor(trials), discount)


def _floor(trials: Trials) -> tuple[float, float]:
    """A best similarity that an item with a partner falls below about once in two hundred."""
    best, second = trials.best[:, [0, -1]].T
    deviation = best.std(ddof=1) + 1e-4 * (1 + np.abs(best).mean())
    margin = stdtrit(trials.count - 1, 0.995) * deviation * np.sqrt(1 + 1 / trials.count)
    # Where partners stand far above the runners-up, the safest place is half way between.
    floor, rivals = best.mean() - margin, second.mean() + second.std()
    return float(min(floor, (floor + rivals) / 2)), float(deviation / 2)


@dataclass(frozen=True)
class PriorCalibration:
    """Known pairs play no part here, so no choice of them can raise a confidence.

    `levels` are the usual cosines of unrelated items and of partners. Without them, a link counts
    only by how far it stands out from its rivals.
    """

    levels: tuple[float, float] | None = None

    def chances(self, space: Space, rows: np.ndarray, columns: np.ndarray, count: int) -> Chances:
        found = Shortlist.of(space.left[rows], space.right[columns], max(count, _CANDIDATES))
        # Without the hub penalty's two coordinates, inner products are cosines.
        left, right = space.left[rows, :-2], space.right[columns, :-2]
        cosines = np.column_stack([np.vecdot(left, right[c]) for c in found.columns.T])
        ours, theirs = _best_cosines(left, right), _best_cosines(right, left)
        if self.levels:
            weight = _by_level(cosines, found.columns, ours, theirs, self.levels)
        else:
            weight = _by_lead(cosines, found.columns, ours, theirs)
        # Rivals are drawn from a pool this large, so beating them is worth that much more.
        size = np.sqrt(min(len(left), LANDMARKS) * min(len(right), LANDMARKS))
        ratios = size * np.exp(np.clip(weight, -30, 20))
        links = link_probabilities(ratios, found.columns, len(right), estimate_overlap=True)
        unmatched, first = np.maximum(1 - links.sum(axis=1), 0), links.max(axis=1)
        if self.levels is None:
            # Standing out nowhere means "no partner" only as far as others' partners do stand out.
            unmatched *= min((first**2).sum() / (first.sum() + 1) / 0.8, 1)
        return Chances(found.columns, links, unmatched, unmatched > _SURE_OF_NONE)


def _by_level(
    cosines: np.ndarray,
    columns: np.ndarray,
    ours: np.ndarray,
    theirs: np.ndarray,
    levels: tuple[float, float],
) -> np.ndarray:
    """By the cosine itself, less a part of the two items' runners-up."""

    def level(values: np.ndarray) -> np.ndarray:
        return (values - levels[0]) / (levels[1] - levels[0])

    # A runner-up that a tiny pool lacks counts as unrelated.
    left, right = (level(best[:, _RUNNERS_UP]).sum(axis=1) / 4 for best in (ours, theirs))
    return 10.3 * level(cosines) - 2.3 * (left[:, None] + right[columns]) - 6.35


def _by_lead(
    cosines: np.ndarray, columns: np.ndarray, ours: np.ndarray, theirs: np.ndarray
) -> np.ndarray:
    """By the lead over the runners-up, and by Lowe's ratio of their distance to this one."""
    left, right = (
        (best[:, _RUNNERS_UP] if best.shape[1] > 1 else best).mean(axis=1)
        for best in (ours, theirs)
    )
    rivals = (left[:, None] + right[columns]) / 2
    # In an exponential tail, the gap after the kth score is the tail's scale over k (Renyi 1953).
    gaps = [-np.diff(best[:, 1:]) * np.arange(2, best.shape[1]) for best in (ours, theirs)]
    scale = np.mean([each.mean() for each in gaps if each.size] or [0.1]) + 1e-3
    ratio = (1.001 - rivals) / (1.001 - cosines)
    return 3.2 * np.arcsinh((cosines - rivals) / scale) + 1.3 * np.log(ratio) - 4.6


def _best_cosines(items: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Each item's highest cosines, among a sample of the others if they are many."""
    sample = others[landmarks(canonical_order(others))]
    return Shortlist.of(items, sample, 9).scores
