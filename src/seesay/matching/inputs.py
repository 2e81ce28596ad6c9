"""Checking what the user passes. Nothing here changes or copies a valid array."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse

from seesay.errors import InputError
from seesay.matching.numerics import blocks

MAX_ITEMS = 2_000_000
MAX_WIDTH = 65_536
MAX_CELLS = 500_000_000  # of any one array that is built whole
_UNEVEN_PAIRS = "each pair must be a left row and a right row"


def as_vectors(vectors: ArrayLike, name: str, *, fewest: int = 1) -> np.ndarray:
    if issparse(vectors):
        raise InputError(f"{name} is sparse: reduce it first, for example with TruncatedSVD")
    try:
        array = np.asarray(vectors)
        if array.dtype == object:
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be rows of numbers, all of one length") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not {array.dtype}")
    if array.ndim != 2 or array.shape[1] == 0:
        raise InputError(f"{name} must be 2-D with a row for each item, not of shape {array.shape}")
    if len(array) < fewest:
        raise InputError(f"{name} has {len(array)} rows: at least {fewest} are needed")
    if len(array) > MAX_ITEMS or array.shape[1] > MAX_WIDTH:
        raise InputError(
            f"{name} is {len(array):,} x {array.shape[1]:,}: "
            f"the limit is {MAX_ITEMS:,} items of {MAX_WIDTH:,} numbers"
        )
    if (row := first_unusable_row(array)) is not None:
        raise InputError(f"row {row} of {name} holds NaN, infinity or a number beyond 1e30")
    return array


def first_unusable_row(vectors: np.ndarray) -> int | None:
    for block in blocks(*vectors.shape):
        usable = (np.abs(vectors[block]) <= np.float64(1e30)).all(axis=1)
        if not usable.all():
            return block.start + int(usable.argmin())
    return None


def as_rows(rows: ArrayLike, count: int, name: str) -> np.ndarray:
    """Row indexes into a collection of `count` items."""
    array = np.atleast_1d(_as_array(rows, f"{name} must be a list of row numbers"))
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iuf"):
        raise InputError(f"{name} must be a list of row numbers")
    wrong = ~((array >= 0) & (array < count) & (array == np.floor(array)))
    if wrong.any():
        at = int(wrong.argmax())
        raise InputError(f"{name}: entry {at} is {array[at]}, but the rows are 0 to {count - 1}")
    return array.astype(np.intp)


def as_pairs(pairs: ArrayLike | None, left_count: int, right_count: int) -> np.ndarray:
    array = _as_array(pairs, _UNEVEN_PAIRS)
    if array.size == 0:
        return np.empty((0, 2), np.intp)
    if array.ndim != 2 or array.shape[1] != 2:
        raise InputError(f"pairs must be k x 2 row numbers, not of shape {array.shape}")
    left = as_rows(array[:, 0], left_count, "the pairs' left rows")
    return np.column_stack([left, as_rows(array[:, 1], right_count, "the pairs' right rows")])


def as_left_rows(pairs: ArrayLike | None, count: int) -> np.ndarray:
    """From pairs, or from just their left rows."""
    array = _as_array(pairs, _UNEVEN_PAIRS)
    return as_rows(array[:, :1].ravel() if array.ndim == 2 else array, count, "pairs")


def _as_array(values: ArrayLike | None, if_uneven: str) -> np.ndarray:
    try:
        return np.asarray([] if values is None else values)
    except ValueError as error:
        raise InputError(if_uneven) from error


def as_levels(levels: Any) -> tuple[float, float] | None:
    if levels is None:
        return None
    array = _as_array(levels, "prior_levels must be two numbers")
    if array.shape != (2,) or array.dtype.kind not in "iuf" or not -1 <= array[0] < array[1] <= 1:
        raise InputError(f"prior_levels must be a lower and a higher cosine, not {levels!r}")
    return float(array[0]), float(array[1])


def as_probability(value: object, name: str) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{name} must be between 0 and 1, not {value!r}")
    return float(value)


def as_count(value: object, name: str) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < 1:
        raise InputError(f"{name} must be a whole number of at least 1, not {value!r}")
    return int(value)
