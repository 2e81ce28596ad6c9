"""Hubs are items that are close to everything. Left alone, they would take every link."""

from dataclasses import dataclass

import numpy as np

from seesay.matching.numerics import evenly, hubness

_STRENGTH = 0.8
# Small and centred, so that cosines in the common space rank nearly as inner products do.
_SIZE = 0.2


@dataclass(frozen=True)
class HubPenalty:
    """Two more coordinates, with which an inner product subtracts both items' hubness."""

    others: np.ndarray
    slope: np.ndarray
    offset: np.ndarray

    @classmethod
    def both(cls, left: np.ndarray, right: np.ndarray) -> list["HubPenalty"]:
        usual = hubness(left[evenly(len(left), 100)] @ right.T).mean()
        own = np.eye(2, dtype=np.float32)
        slopes = own * -_STRENGTH / _SIZE
        offsets = _SIZE * (1 - own) - usual * slopes
        return [cls(right, slopes[0], offsets[0]), cls(left, slopes[1], offsets[1])]

    def __call__(self, points: np.ndarray) -> np.ndarray:
        penalty = hubness(points @ self.others.T)[:, None] * self.slope + self.offset
        return np.hstack([points, penalty])
