"""The SSM paper's protocol: a few random pairs are known, and the rest are the test."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from seesay.matching import fitting, metrics
from seesay.matching.methods import learner_for

SCORES = "photo_to_text", "text_to_photo", "mean", "top10"


@dataclass(frozen=True)
class Draw:
    """Two shuffled pools and their known pairs. `sources` are the rows that they came from."""

    left: np.ndarray
    right: np.ndarray
    pairs: np.ndarray
    sources: tuple[np.ndarray, np.ndarray]
    classes: np.ndarray  # of the original rows

    @classmethod
    def of(
        cls,
        views: tuple[np.ndarray, np.ndarray],
        classes: np.ndarray,
        count: int,
        random: np.random.Generator,
        rows: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> "Draw":
        """`count` known pairs from two aligned views, or from the given `rows` of each."""
        left, right = map(random.permutation, rows or (np.arange(len(classes)),) * 2)
        _, ours, theirs = np.intersect1d(left, right, return_indices=True)
        pairs = random.permutation(np.column_stack([ours, theirs]))[:count]
        return cls(views[0][left], views[1][right], pairs, (left, right), classes)

    def similarity(self, method: str, **options: Any) -> np.ndarray:
        """What `Matcher(method, **options)` gives, without the tests that its quality takes."""
        labels = self.classes[self.sources[0][self.pairs[:, 0]]]
        problem = fitting.build_problem((self.left, self.right), self.pairs, labels)
        learn = learner_for(method, options)(problem)
        left, right = learn(np.arange(len(problem.pairs)), False).factors
        return left @ right.T

    def score(self, similarity: np.ndarray) -> dict[str, float]:
        """On the items that are in no known pair: class mAP, and the partner in the top ten."""
        rest = [
            np.setdiff1d(np.arange(len(s)), self.pairs[:, n]) for n, s in enumerate(self.sources)
        ]
        similarity = similarity[rest[0]][:, rest[1]]
        sources = [source[rows] for source, rows in zip(self.sources, rest, strict=True)]
        left, right = (self.classes[source] for source in sources)
        forward = metrics.mean_average_precision(similarity, left, right)
        backward = metrics.mean_average_precision(similarity.T, right, left)
        _, ours, theirs = np.intersect1d(sources[0], sources[1], return_indices=True)
        recalls = (
            [
                metrics.recall(similarity[ours], theirs, 10),
                metrics.recall(similarity.T[theirs], ours, 10),
            ]
            if len(ours)
            else [np.nan]
        )
        scores = forward, backward, (forward + backward) / 2, float(np.mean(recalls))
        return dict(zip(SCORES, scores, strict=True))


def summarise(draws: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Each score's mean over the draws, and as SCORE_ci the half-width of its 95% interval."""
    groups = draws.drop(columns="draw").groupby(by, sort=False)
    margins = groups.sem() * stdtrit(groups.count() - 1, 0.975)
    return groups.mean().join(margins.add_suffix("_ci")).reset_index()
