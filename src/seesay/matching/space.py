"""What every method learns: a common space, and a way into it from each side."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

FEWEST_PAIRS = 3


class Placement(Protocol):
    """A frozen dataclass of arrays, so that it can be saved, that maps one side's vectors."""

    def __call__(self, vectors: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class Space:
    """Both pools in the common space. Closeness is the inner product unless `euclidean`."""

    placements: tuple[Placement, Placement]
    left: np.ndarray
    right: np.ndarray
    euclidean: bool = False

    @cached_property
    def factors(self) -> tuple[np.ndarray, np.ndarray]:
        """Arrays whose inner products are the similarities: minus squared distances, if asked."""
        if not self.euclidean:
            return self.left, self.right
        centre = self.right.mean(axis=0)
        left, right = self.left - centre, self.right - centre
        left_squares, right_squares = (left**2).sum(axis=1), (right**2).sum(axis=1)
        return (
            np.column_stack([2 * left, -left_squares, np.ones_like(left_squares)]),
            np.column_stack([right, np.ones_like(right_squares), -right_squares]),
        )


@dataclass(frozen=True)
class Problem:
    """Checked input. `orders` holds each pool's canonical order and `pairs` is sorted by it."""

    pools: tuple[np.ndarray, np.ndarray]
    orders: tuple[np.ndarray, np.ndarray]
    pairs: np.ndarray
    families: np.ndarray  # pairs that share an item, or a copy of one, have the same number
    given_order: np.ndarray  # indexes of the pairs, in the order in which the user gave them
    classes: np.ndarray | None = None

    def known(self, used: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The two sides' vectors for the `used` pairs."""
        left, right = self.pairs[used].T
        return self.pools[0][left].astype(np.float64), self.pools[1][right].astype(np.float64)

    def space(self, left: Placement, right: Placement, *, euclidean: bool = False) -> Space:
        return Space((left, right), left(self.pools[0]), right(self.pools[1]), euclidean)


# Given the indexes of the pairs that it may use, so that the rest can test it; and whether the
# fit is only such a trial, which may be rougher.
Learner = Callable[[np.ndarray, bool], Space]
