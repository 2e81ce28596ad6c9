"""The public face of matching."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from seesay.errors import InputError, SeesayError
from seesay.files import StrPath
from seesay.matching import assignment, fitting, storage
from seesay.matching.calibration import PriorCalibration
from seesay.matching.inputs import (
    MAX_CELLS,
    as_count,
    as_levels,
    as_pairs,
    as_probability,
    as_rows,
    as_vectors,
)
from seesay.matching.methods import DEFAULT, learner_for
from seesay.matching.quality import Quality

if TYPE_CHECKING:
    import pandas as pd

MAX_LINKS = 50_000_000


class Matcher:
    """Finds which item of one collection goes with which of another, from a few known pairs.

    `method` is "structure" (the default, which also learns from the unpaired items), "ssm",
    "cm", "sm", "procrustes", "relative" or "self-learning". Only "ssm" has `options`: see
    `seesay.matching.methods.ssm.SSM`. No method draws random numbers.
    """

    def __init__(self, method: str = DEFAULT, **options: Any) -> None:
        self.method, self.options = method, options
        self._fit: fitting.Fit | None = None

    def fit(
        self,
        left: ArrayLike,
        right: ArrayLike,
        pairs: ArrayLike | None = None,
        *,
        classes: ArrayLike | None = None,
        prior: tuple[ArrayLike, ArrayLike] | None = None,
        prior_levels: tuple[float, float] | None = None,
    ) -> "Matcher":
        """Learn a common space for two arrays with a row for each item.

        pairs: k x 2 row numbers of items known to go together, in the order they were made.
        classes: for method "sm", a class for each pair, or for each row of `left`.
        prior: the same items in a space that they already share. Then no pairs are needed.
        prior_levels: the usual cosines there of unrelated items and of partners, if known.
        """
        learner = learner_for(self.method, self.options)
        pools = as_vectors(left, "left"), as_vectors(right, "right")
        known = as_pairs(pairs, len(pools[0]), len(pools[1]))
        labels = _as_classes(classes, known, len(pools[0])) if self.method == "sm" else None
        shared = None if prior is None else self._as_prior(prior, pools)
        problem = fitting.build_problem(pools, known, labels)
        _, firsts = np.unique(known, axis=0, return_index=True)
        known = known[np.sort(firsts)]
        widths = np.array([pool.shape[1] for pool in (*pools, *(shared or ()))])
        if shared is None:
            space, quality, pair_calibration = fitting.from_pairs(problem, learner)
            self._fit = fitting.Fit(space, known, widths, quality, pair_calibration)
        else:
            own = PriorCalibration(as_levels(prior_levels))
            space, quality, calibration, used = fitting.from_prior(problem, learner, shared, own)
            self._fit = fitting.Fit(space, known, widths, quality, calibration, used)
        return self

    def check(self) -> None:
        """Refuse an unknown method or option now, before any costly encoding, and not in `fit`."""
        learner_for(self.method, self.options)

    @property
    def quality_(self) -> Quality:
        """How well the method found known pairs that were hidden from it. Check `.reliable`."""
        return self._fitted.quality

    def similarity(
        self, left: ArrayLike | None = None, right: ArrayLike | None = None
    ) -> np.ndarray:
        """Left items x right items; higher is closer. Pass row numbers for a part of it."""
        ours, theirs = self._fitted.space.factors
        ours = ours if left is None else ours[as_rows(left, len(ours), "left")]
        theirs = theirs if right is None else theirs[as_rows(right, len(theirs), "right")]
        if len(ours) * len(theirs) > MAX_CELLS:
            raise InputError(
                f"{len(ours):,} x {len(theirs):,} similarities are more than {MAX_CELLS:,}: "
                "choose rows, as in similarity(left=range(1000)), or use links()"
            )
        return ours @ theirs.T

    def links(
        self,
        top: int = 5,
        *,
        one_to_one: bool = False,
        abstain: bool = True,
        min_confidence: float = 0.0,
    ) -> "pd.DataFrame":
        """Each left item's `top` likeliest partners: columns left, right, rank, confidence, known.

        `confidence` is the estimated chance that the link is right; known pairs have 1. A left
        item with no partner has one row, whose `right` is missing.

        one_to_one: one link for each left item, and no right item twice.
        abstain: answer "no partner" where even the best candidate is unlike any true partner.
        min_confidence: leave out less likely links.
        """
        fit, count = self._fitted, as_count(top, "top")
        min_confidence = as_probability(min_confidence, "min_confidence")
        if one_to_one:
            known = _one_each(fit.pairs)
            choices = assignment.assigned(fit.space, fit.calibration, known, abstain)
        elif len(fit.space.left) * min(count, len(fit.space.right)) > MAX_LINKS:
            raise InputError(f"top={count} would make more than {MAX_LINKS:,} links: lower it")
        else:
            choices = assignment.likeliest(fit.space, fit.calibration, count, abstain)
            known = fit.pairs
        return assignment.table(choices, known, count, min_confidence)

    def transform(
        self,
        left: ArrayLike | None = None,
        right: ArrayLike | None = None,
        *,
        prior: ArrayLike | None = None,
    ) -> np.ndarray:
        """Place new items of one side in the common space, where inner products are similarities.

        If the matcher was fitted with a prior other than its own vectors, pass the items' `prior`.
        """
        if (left is None) == (right is None):
            raise InputError("pass new items of one side: transform(left=...) or (right=...)")
        fit, side = self._fitted, int(left is None)
        name, given = ("left", left) if left is not None else ("right", right)
        vectors = _of_width(given, name, fit.widths[side])
        if prior is not None and fit.prior is None:
            raise InputError("this matcher was fitted without a prior, so it cannot use one")
        if prior is None and fit.prior and not fit.prior.is_own:
            raise InputError("this matcher was fitted with a prior: pass the new items' prior too")
        shared = vectors if prior is None else _of_width(prior, "prior", fit.widths[2])
        if len(shared) != len(vectors):
            raise InputError(f"prior has {len(shared)} rows, but {name} has {len(vectors)}")
        return fit.place(side, vectors, shared)

    def save(self, path: StrPath) -> None:
        """Write one .npz file with no pickle in it. It holds both pools, in the common space."""
        settings = {"method": self.method, **self.options}
        storage.write(path, settings, self._fitted)

    @classmethod
    def load(cls, path: StrPath) -> "Matcher":
        settings, fit = storage.read(path)
        matcher = cls(**settings)
        matcher._fit = fit
        return matcher

    @property
    def _fitted(self) -> fitting.Fit:
        if self._fit is None:
            raise SeesayError("this matcher is not fitted: call fit(left, right, pairs) first")
        return self._fit

    def _as_prior(
        self, prior: Any, pools: tuple[np.ndarray, np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        if self.method != DEFAULT:
            raise InputError(f"method {self.method!r} cannot use a prior: only {DEFAULT!r} can")
        if not isinstance(prior, tuple | list | np.ndarray) or len(prior) != 2:
            raise InputError("prior must be two arrays: the left and right items in one space")
        left = as_vectors(prior[0], "the left prior")
        right = _of_width(prior[1], "the right prior", left.shape[1])
        for shared, pool, name in zip((left, right), pools, ("left", "right"), strict=True):
            if len(shared) != len(pool):
                raise InputError(f"the {name} prior has {len(shared)} rows, not {len(pool)}")
        return left, right


def _of_width(vectors: Any, name: str, width: int) -> np.ndarray:
    array = as_vectors(vectors, name)
    if array.shape[1] != width:
        raise InputError(f"{name} has {array.shape[1]} columns where {width} are expected")
    return array


def _as_classes(classes: ArrayLike | None, pairs: np.ndarray, left_count: int) -> np.ndarray | None:
    if classes is None:
        return None
    labels = np.asarray(classes)
    if labels.shape not in ((len(pairs),), (left_count,)):
        raise InputError(
            f"classes must have one entry for each of the {len(pairs)} pairs, or for each of the "
            f"{left_count} left rows, not shape {labels.shape}"
        )
    labels = labels if len(labels) == len(pairs) else labels[pairs[:, 0]]
    return np.unique(labels.astype(str), return_inverse=True)[1]


def _one_each(pairs: np.ndarray) -> np.ndarray:
    """Of the known pairs that share an item, the first that was given."""
    for side in (0, 1):
        pairs = pairs[np.sort(np.unique(pairs[:, side], return_index=True)[1])]
    return pairs
