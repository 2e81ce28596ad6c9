"""Other ways to match from pairs: the paper's CM and SM, and three that came after it.

All of them see each side as unit vectors about the pool's mean.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from seesay.errors import InputError
from seesay.matching.numerics import by_blocks, hubness, principal_axes, softmax, unit
from seesay.matching.sampling import landmarks
from seesay.matching.space import Learner, Problem, Space

CCA_RIDGE = 0.5  # times the mean variance of the pairs' principal axes
LOGISTIC_RIDGE = 0.1
SELF_LEARNING_ROUNDS = 15
SELF_LEARNING_AXES = 128


@dataclass(frozen=True)
class LinearPlacement:
    """Unit vectors after an affine map, or with `classify` class probabilities about their mean."""

    centre: np.ndarray
    matrix: np.ndarray
    bias: np.ndarray
    classify: bool

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        def place(block: np.ndarray) -> np.ndarray:
            placed = unit(block - self.centre) @ self.matrix + self.bias
            if self.classify:
                placed = softmax(placed) - 1 / placed.shape[1]
            return unit(placed).astype(np.float32)

        return by_blocks(place, vectors, sum(self.matrix.shape))


Affine = tuple[np.ndarray, np.ndarray | float]
Solver = Callable[[np.ndarray, np.ndarray, np.ndarray], list[Affine]]


def _centres(problem: Problem) -> list[np.ndarray]:
    return [pool.mean(axis=0, dtype=np.float64) for pool in problem.pools]


def _learner(problem: Problem, solve: Solver, *, classify: bool = False) -> Learner:
    centres = _centres(problem)

    def learn(used: np.ndarray, _is_trial: bool) -> Space:
        ours, theirs = (unit(x - c) for x, c in zip(problem.known(used), centres, strict=True))
        left, right = (
            LinearPlacement(centre, matrix, np.asarray(bias), classify)
            for centre, (matrix, bias) in zip(centres, solve(ours, theirs, used), strict=True)
        )
        return problem.space(left, right)

    return learn


def _rotations(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Orthogonal Procrustes, within the span of the rows, outside which it says nothing."""
    left_axes, right_axes = (principal_axes(rows, len(rows))[0] for rows in (left, right))
    moments = (left @ left_axes).T @ (right @ right_axes)
    turn_left, _, turn_right = np.linalg.svd(moments, full_matrices=False)
    return left_axes @ turn_left, right_axes @ turn_right.T


def procrustes(problem: Problem) -> Learner:
    """The rotation that best lays the known pairs on each other (Schonemann 1966)."""
    return _learner(problem, lambda x, y, _: [(turn, 0.0) for turn in _rotations(x, y)])


def relative(problem: Problem) -> Learner:
    """Each item as its cosines to the known items (Moschella et al. 2023)."""
    return _learner(problem, lambda x, y, _: [(x.T, 0.0), (y.T, 0.0)])


def correlation_matching(problem: Problem) -> Learner:
    """CM: canonical correlation analysis, with a ridge since pairs are fewer than dimensions."""

    def solve(left: np.ndarray, right: np.ndarray, _: np.ndarray) -> list[Affine]:
        means, whiteners, whitened = [], [], []
        for rows in (left, right):
            means.append(rows.mean(axis=0))
            axes, variances = principal_axes(rows - means[-1], len(rows))
            whiteners.append(axes / np.sqrt(variances + CCA_RIDGE * variances.mean()))
            whitened.append((rows - means[-1]) @ whiteners[-1])
        matrices = [w @ turn for w, turn in zip(whiteners, _rotations(*whitened), strict=True)]
        return [(matrix, -mean @ matrix) for mean, matrix in zip(means, matrices, strict=True)]

    return _learner(problem, solve)


def logistic_regression(rows: np.ndarray, labels: np.ndarray) -> Affine:
    """Multinomial, with a ridge on the weights; a column for each class that occurs."""
    from scipy.optimize import minimize  # slow to import, and seldom needed

    targets = labels[:, None] == np.unique(labels)
    design = np.column_stack([rows, np.ones(len(rows))])
    ridge = np.append(np.full(rows.shape[1], LOGISTIC_RIDGE), 0)[:, None]

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(design.shape[1], -1)
        chances = softmax(design @ weights)
        loss = (ridge * weights**2).sum() / 2 - np.log(chances[targets]).sum()
        return loss, (ridge * weights + design.T @ (chances - targets)).ravel()

    start = np.zeros(design.shape[1] * targets.shape[1])
    found = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B")
    weights = found.x.reshape(design.shape[1], -1)
    return weights[:-1], weights[-1]


def semantic_matching(problem: Problem) -> Learner:
    """SM: each item as a logistic regression's class probabilities, compared by correlation."""
    if (classes := problem.classes) is None:
        raise InputError("method 'sm' needs classes: one for each known pair")

    def solve(left: np.ndarray, right: np.ndarray, used: np.ndarray) -> list[Affine]:
        return [logistic_regression(rows, classes[used]) for rows in (left, right)]

    return _learner(problem, solve, classify=True)


def self_learning(problem: Problem) -> Learner:
    """Procrustes, refitted to its own mutual best matches under CSLS (Artetxe et al. 2017)."""
    axes, samples = [], []
    for side, centre in enumerate(_centres(problem)):
        rows = landmarks(problem.orders[side], problem.pairs[:, side])
        sample = unit(problem.pools[side][rows] - centre)
        axes.append(principal_axes(sample, SELF_LEARNING_AXES)[0])
        samples.append((sample @ axes[-1]).astype(np.float32))
    return _learner(problem, partial(_self_learn, axes, samples))


def _self_learn(
    axes: list[np.ndarray],
    samples: list[np.ndarray],
    left: np.ndarray,
    right: np.ndarray,
    _: np.ndarray,
) -> list[Affine]:
    known = [(left @ axes[0]).astype(np.float32), (right @ axes[1]).astype(np.float32)]
    turns = _rotations(*known)
    for _round in range(SELF_LEARNING_ROUNDS):
        scores = unit(samples[0] @ turns[0]) @ unit(samples[1] @ turns[1]).T
        scores -= hubness(scores)[:, None] + hubness(scores.T)
        best = scores.argmax(axis=1)
        mutual = scores[np.arange(len(best)), best] >= scores.max(axis=0)[best]
        turns = _rotations(
            np.vstack([known[0], samples[0][mutual]]),
            np.vstack([known[1], samples[1][best[mutual]]]),
        )
    return [(ours @ turn, 0.0) for ours, turn in zip(axes, turns, strict=True)]
