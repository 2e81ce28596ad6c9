"""Space Structure Matching, from "Multi-Modal Coreference Resolution with the Correlation between
Space Structures". docs/matching-paper.md gives the equations as they are read here.
"""

from dataclasses import dataclass
from functools import partial
from numbers import Real

import numpy as np

from seesay.errors import InputError
from seesay.matching.inputs import as_count
from seesay.matching.numerics import by_blocks, unit
from seesay.matching.sampling import landmarks
from seesay.matching.space import Learner, Problem, Space

DISTANCES = ("euclidean", "hamming")


@dataclass(frozen=True)
class SSM:
    """The paper's choices. `Matcher(method="ssm", ...)` takes each as a keyword.

    distance: "euclidean" or "hamming" (for bits), or one for the left and one for the right.
    references: how many of the known pairs to keep as references; by default, all.
    balance: lambda, the weight of a reference's variance against their mutual distinctness.
    regularisation: how hard each dimension's scale is pulled towards the sides' overall ratio.
    target: the side whose space the other is mapped into. The paper prefers the visual one.
    ranking: "cosine" or "euclidean", in the target space.
    """

    distance: str | tuple[str, str] = "euclidean"
    references: int | None = None
    balance: float = 1.0
    regularisation: float = 0.1
    target: str = "left"
    ranking: str = "cosine"

    @property
    def distances(self) -> tuple[str, ...]:
        given = self.distance
        return tuple(given) if isinstance(given, tuple | list) else (given, given)

    def check(self) -> None:
        if len(self.distances) != 2 or any(name not in DISTANCES for name in self.distances):
            raise InputError(f"distance must be euclidean or hamming, not {self.distance!r}")
        if self.target not in ("left", "right"):
            raise InputError(f"target must be left or right, not {self.target!r}")
        if self.ranking not in ("cosine", "euclidean"):
            raise InputError(f"ranking must be cosine or euclidean, not {self.ranking!r}")
        if self.references is not None and as_count(self.references, "references") < 2:
            raise InputError("references must be at least 2")
        for name in ("balance", "regularisation"):
            value = getattr(self, name)
            if not isinstance(value, Real) or not 0 <= float(value) < np.inf:
                raise InputError(f"{name} must be a number of at least 0, not {value!r}")


AS_IN_THE_PAPER = SSM()


def distances(items: np.ndarray, references: np.ndarray, hamming: bool) -> np.ndarray:
    """items x references: the paper's space structure representation."""
    if hamming:
        # Between bits, the number that differ is the squared Euclidean distance.
        items, references = items > 0, references > 0
    centre = references.mean(axis=0, dtype=np.float64)
    ours, theirs = items - centre, references - centre
    squares = (ours**2).sum(axis=1)[:, None] - 2 * ours @ theirs.T + (theirs**2).sum(axis=1)
    return squares.round() if hamming else np.sqrt(np.maximum(squares, 0))


def choose_references(
    between: np.ndarray, variances: np.ndarray, count: int, balance: float
) -> np.ndarray:
    """Maximise the references' summed mutual distances plus `balance` times their variances.

    The problem is NP-hard: add the best candidate each time, then swap while that helps.
    """
    chosen = np.zeros(len(between), bool)
    gains = balance * variances
    for step in range(count):
        # With nothing chosen yet, distance from all the candidates stands in.
        outlook = gains if step else gains + between.mean(axis=1)
        best = np.where(chosen, -np.inf, outlook).argmax()
        chosen[best] = True
        gains = gains + between[best]
    while not chosen.all():
        inside, outside = np.flatnonzero(chosen), np.flatnonzero(~chosen)
        change = gains[outside] - gains[inside, None] - between[np.ix_(inside, outside)]
        if change.max() <= 1e-9:
            break
        row, column = np.unravel_index(change.argmax(), change.shape)
        chosen[inside[row]], chosen[outside[column]] = False, True
        gains = gains + between[outside[column]] - between[inside[row]]
    return np.flatnonzero(chosen)


def scale_and_bias(
    source: np.ndarray, target: np.ndarray, regularisation: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each column, the ridge regression of `target` on `source`: diagonal M and bias B."""
    ours, theirs = source - source.mean(axis=0), target - target.mean(axis=0)
    spread = (ours**2).mean(axis=0)
    pull = regularisation * spread.mean() + 1e-12
    scale = ((ours * theirs).mean(axis=0) + pull) / (spread + pull)
    return scale, target.mean(axis=0) - scale * source.mean(axis=0)


@dataclass(frozen=True)
class ReferencePlacement:
    references: np.ndarray
    hamming: bool
    scale: np.ndarray
    bias: np.ndarray
    cosine: bool

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        def place(block: np.ndarray) -> np.ndarray:
            placed = distances(block, self.references, self.hamming) * self.scale + self.bias
            return (unit(placed) if self.cosine else placed).astype(np.float32)

        return by_blocks(place, vectors, sum(self.references.shape))


def learner(problem: Problem, settings: SSM = AS_IN_THE_PAPER) -> Learner:
    for pool, name, side in zip(problem.pools, settings.distances, ("left", "right"), strict=True):
        if name != "hamming":
            continue
        bits = (-1, 1) if pool.min() < 0 else (0, 1)
        if not (is_bit := np.isin(pool, bits).all(axis=1)).all():
            raise InputError(
                f"row {is_bit.argmin()} of {side} is not bits: Hamming distance needs 0/1 or -1/1"
            )
    return partial(_learn, problem, settings)


def _learn(problem: Problem, settings: SSM, used: np.ndarray, _is_trial: bool) -> Space:
    known, hamming = problem.known(used), [name == "hamming" for name in settings.distances]
    between, variances, units = [], [], []
    for side in (0, 1):
        rows = problem.pairs[used, side]
        sample = landmarks(problem.orders[side], rows)
        to_all = distances(problem.pools[side][sample], known[side], hamming[side])
        # In units of the side's mean distance, lambda and the ridge mean the same for all data.
        units.append(to_all.mean() or 1.0)
        others = ~np.isin(sample, rows)
        variances.append((to_all[others] if others.any() else to_all).var(axis=0) / units[-1] ** 2)
        between.append(distances(known[side], known[side], hamming[side]) / units[-1])
    count = min(settings.references or len(used), len(used))
    chosen = choose_references(
        between[0] + between[1], variances[0] + variances[1], count, settings.balance
    )
    target = ("left", "right").index(settings.target)
    maps = {
        target: (np.ones(count), np.zeros(count)),
        1 - target: scale_and_bias(
            between[1 - target][:, chosen], between[target][:, chosen], settings.regularisation
        ),
    }
    cosine = settings.ranking == "cosine"
    left, right = (
        ReferencePlacement(
            known[side][chosen],
            hamming[side],
            maps[side][0] / units[side],
            maps[side][1],
            cosine,
        )
        for side in (0, 1)
    )
    return problem.space(left, right, euclidean=not cosine)
