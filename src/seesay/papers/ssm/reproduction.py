"""`seesay reproduce ssm`: features, draws, then a table and plots for each data set."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

from seesay.console import progress
from seesay.datasets.collection.link_tables import write_links
from seesay.datasets.published.two_views import TwoViews, find_data_sets
from seesay.errors import InputError
from seesay.files import replacing, stamp_of
from seesay.linking.encoders import Encoders
from seesay.matching import Matcher
from seesay.matching.space import FEWEST_PAIRS
from seesay.papers.ssm.finished_draws import FinishedDraws
from seesay.papers.ssm.plots import DIRECTIONS, plot_correlation, plot_precision
from seesay.papers.ssm.protocol import SCORES, Draw, summarise

# The paper takes fc6 from Caffe's reference network, which timm lacks. This is VGG-16's fc6.
PAPER_PHOTO_ENCODER = "vgg16.tv_in1k@pre_logits.fc1"


@dataclass(frozen=True)
class Experiment:
    """With no encoder named, a side uses the features that come with the data.

    `references` is the share of the known pairs that SSM selects as references (section III-B).
    """

    methods: Sequence[str] = ("cm", "sm", "ssm", "structure")
    pair_counts: Sequence[int] = (6, 10, 20, 30, 40, 50)
    draws: int = 20
    seed: int = 0
    photo_encoder: str | None = None
    text_encoder: str | None = None
    device: str = "cpu"
    references: float = 0.8

    def run(self, data: Path, out: Path) -> str:
        """Write draws.csv, results.csv, results.md and the plots; return the Markdown.

        A run that was stopped goes on from the draws that it had finished.
        """
        for method in self.methods:
            Matcher(method).check()
        data_sets = find_data_sets(data)
        for data_set in data_sets:
            self._check(data_set)
        out.mkdir(parents=True, exist_ok=True)
        draws, sections, done = [], [], FinishedDraws(out / ".seesay-progress")
        for data_set in data_sets:
            views, features = self._features(data_set, done)
            draws.append(self._draws(data_set, views, done))
            summary = summarise(draws[-1], ["data", "method", "pairs"])
            name, title = data_set.name, f"{data_set.name} ({features})"
            plot_precision(summary, title, out / f"{name}-map.png")
            correlations = plot_correlation(
                views, title, out / f"{name}-correlation.png", self.seed
            )
            sections.append(self._section(title, summary, correlations))
        everything = pd.concat(draws)
        write_links(everything, out / "draws.csv")
        write_links(summarise(everything, ["data", "method", "pairs"]), out / "results.csv")
        with replacing(out / "results.md") as file:
            file.write_text(report := "\n".join(sections), encoding="utf-8")
        done.discard()
        return report

    def _check(self, data_set: TwoViews) -> None:
        most = len(data_set.classes) // 2
        if not all(FEWEST_PAIRS <= count <= most for count in self.pair_counts):
            raise InputError(f"{data_set.name} allows {FEWEST_PAIRS} to {most} known pairs")
        if data_set.features is None and not (self.photo_encoder and self.text_encoder):
            raise InputError(f"{data_set.name} has no features: name a photo and a text encoder")
        if self.text_encoder and data_set.texts is None:
            raise InputError(f"{data_set.name} has no texts to encode, only features")
        if self.photo_encoder and not data_set.photos[0].is_file():
            raise InputError(f"{data_set.name} has no photos to encode: {data_set.photos[0]}")

    def _features(
        self, data_set: TwoViews, done: FinishedDraws
    ) -> tuple[tuple[np.ndarray, np.ndarray], str]:
        views = dict(enumerate(data_set.features or ()))
        names, encoders = data_set.feature_names.split(", "), Encoders(self.device)
        if self.text_encoder and data_set.texts:
            sentences = [sentence for text in data_set.texts for sentence in text]
            vectors = encoders.texts(sentences, self.text_encoder)
            ends = np.cumsum([len(text) for text in data_set.texts])
            views[1] = np.stack([part.mean(axis=0) for part in np.split(vectors, ends[:-1])])
            names[1] = "SIF" if self.text_encoder.startswith("sif:") else self.text_encoder
        if self.photo_encoder:
            key = self.photo_encoder, [(photo.name, stamp_of(photo)) for photo in data_set.photos]
            views[0] = done.kept(key, partial(_encode, encoders, data_set, self.photo_encoder))
            names[0] = self.photo_encoder
        return (views[0], views[1]), ", ".join(names)

    def _draws(
        self, data_set: TwoViews, views: tuple[np.ndarray, np.ndarray], done: FinishedDraws
    ) -> pd.DataFrame:
        _, classes = np.unique(data_set.classes, return_inverse=True)
        work = list(product(sorted(set(self.pair_counts)), range(self.draws)))
        data, rows = joblib.hash((views, classes)), []
        for count, number in progress(work, data_set.name):
            draw = Draw.of(views, classes, count, np.random.default_rng([self.seed, count, number]))
            for method in dict.fromkeys(self.methods):
                setting = {"data": data_set.name, "method": method, "pairs": count, "draw": number}
                selected = max(2, round(self.references * count))
                options = {"references": selected} if method == "ssm" else {}
                key = data, self.seed, str(setting | options)
                scores = done.kept(key, partial(_scores, draw, method, options))
                rows.append(setting | dict(zip(SCORES, scores, strict=True)))
        return pd.DataFrame(rows)

    def _section(self, title: str, summary: pd.DataFrame, correlations: dict[str, float]) -> str:
        lines = [
            f"## {title}\n",
            f"Class mAP: the mean of {self.draws} draws, with its 95% interval. "
            f"SSM selects {self.references:.0%} of the known pairs as its references.\n",
            f"| pairs | method | {' | '.join(DIRECTIONS.values())} |",
            "|---" * 5 + "|",
        ]
        for row in summary.to_dict("records"):
            scores = (f"{row[name]:.3f} ± {row[f'{name}_ci']:.3f}" for name in DIRECTIONS)
            lines.append(f"| {row['pairs']} | {row['method']} | {' | '.join(scores)} |")
        found = "; ".join(f"{name}: {r:.2f}" for name, r in correlations.items())
        return "\n".join([*lines, f"\nCorrelation of pairwise similarities. {found}.\n"])


def _encode(encoders: Encoders, data_set: TwoViews, name: str) -> np.ndarray:
    vectors, problems = encoders.photos(data_set.photos, name)
    if problems:
        raise problems[min(problems)]
    return vectors


def _scores(draw: Draw, method: str, options: dict[str, int]) -> np.ndarray:
    return np.array(list(draw.score(draw.similarity(method, **options)).values()))
