"""The SSM paper's figures, and the correlation that its two theorems predict."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.special import expit

from seesay.files import replacing
from seesay.matching.numerics import evenly, unit

DIRECTIONS = {"photo_to_text": "photo to text", "text_to_photo": "text to photo", "mean": "mean"}


def plot_precision(summary: pd.DataFrame, title: str, path: Path) -> None:
    """Figures 5 and 6: mAP against the number of known pairs, with 95% intervals."""
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    panels = figure.subplots(1, 3, sharey=True)
    for panel, (score, name) in zip(panels, DIRECTIONS.items(), strict=True):
        for method, rows in summary.groupby("method", sort=False):
            means, margins = rows[score], rows[f"{score}_ci"]
            panel.plot(rows["pairs"], means, marker="o", label=method)
            panel.fill_between(rows["pairs"], means - margins, means + margins, alpha=0.2)
        panel.set(title=name, xlabel="known pairs")
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("class mAP")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    figure.suptitle(title)
    _save(figure, path)


def pairwise_similarities(vectors: np.ndarray) -> np.ndarray:
    """The cosine, about the mean, between every two items."""
    points = unit(vectors - vectors.mean(axis=0, dtype=np.float64))
    return (points @ points.T)[np.triu_indices(len(points), 1)]


def plot_correlation(
    views: tuple[np.ndarray, np.ndarray], title: str, path: Path, seed: int
) -> dict[str, float]:
    """The photos' similarities against those of a linear image of them (Theorem 1), a sigmoid
    image (Theorem 2), and the real texts. Returns the three Pearson correlations.
    """
    photos, texts = (view[evenly(len(view), 1000)].astype(np.float64) for view in views)
    random = np.random.default_rng(seed)
    linear = (photos - photos.mean(axis=0)) @ random.normal(size=(photos.shape[1], texts.shape[1]))
    others = {
        "Theorem 1: Y = XM": linear,
        "Theorem 2: Y = sigmoid(XM + B)": expit(
            2 * linear / linear.std() + random.normal(size=texts.shape[1])
        ),
        "the real texts": texts,
    }
    ours, correlations = pairwise_similarities(photos), {}
    figure = Figure(figsize=(11, 3.8), layout="constrained")
    for panel, (name, other) in zip(figure.subplots(1, 3), others.items(), strict=True):
        theirs = pairwise_similarities(other)
        correlations[name] = float(np.corrcoef(ours, theirs)[0, 1])
        panel.hexbin(ours, theirs, gridsize=45, bins="log", cmap="Blues", linewidths=0)
        panel.set(
            title=f"{name}, r = {correlations[name]:.2f}",
            xlabel="similarity of two photos",
            ylabel="similarity of their partners",
        )
    figure.suptitle(title)
    _save(figure, path)
    return correlations


def _save(figure: Figure, path: Path) -> None:
    with replacing(path) as partial:
        figure.savefig(partial, dpi=90)
