"""Shares and their differences, with intervals that take the photo as the unit of chance.

The claims about one photo tend to fail together, so they do not count as separate trials.
"""

import math

import numpy as np
from scipy.special import stdtrit

from seesay.auditing.comparing.comparison import Estimate

_RISK = 0.05


class Totals:
    """Sums, and sums of products, of some counts that are taken for each photo."""

    def __init__(self, width: int) -> None:
        self.photos, self.sums, self._products = 0, np.zeros(width), np.zeros((width, width))

    def add(self, counts: np.ndarray) -> None:
        self.photos += 1
        self.sums += counts
        self._products += counts[:, None] * counts

    def ratio(self, part: int, whole: int) -> tuple[float, np.ndarray]:
        """One sum over another, and its gradient, for the delta method."""
        value, gradient = self.sums[part] / self.sums[whole], np.zeros(len(self.sums))
        gradient[[part, whole]] = 1, -value
        return float(value), gradient / self.sums[whole]

    def variance(self, gradient: np.ndarray) -> float:
        return max(float(gradient @ self._products @ gradient), 0.0)

    def share(self, part: int, whole: int) -> Estimate:
        """Wilson's interval, for as many separate trials as would vary this much."""
        value, gradient = self.ratio(part, whole)
        spread, variance = value * (1 - value), self.variance(gradient)
        trials = spread / variance if min(spread, variance) > 1e-15 else self.photos
        pull = _quantile(self.photos, _RISK) ** 2 / trials
        centre, margin = value + pull / 2, math.sqrt(pull * spread + pull**2 / 4)
        low, high = ((centre + side * margin) / (1 + pull) for side in (-1, 1))
        return Estimate(value, min(max(low, 0.0), value), max(min(high, 1.0), value))


def difference(
    value: float, variance: float, claims: tuple[float, float], photos: int, rivals: int
) -> Estimate:
    """Of two shares of `claims`. The intervals of all `rivals` such differences hold together."""
    # One more claim's doubt on each side, or a few photos that all agree would seem to be proof.
    variance += sum(1 / count**2 for count in claims)
    margin = _quantile(photos, _RISK / rivals) * math.sqrt(variance)
    return Estimate(value, max(value - margin, -1.0), min(value + margin, 1.0))


def _quantile(photos: int, risk: float) -> float:
    return float(stdtrit(max(photos - 1, 1), 1 - risk / 2))
