"""Training and scoring any of the paper's models."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from seesay.checking import LABELS
from seesay.datasets.labelled import LabelledPair, digest
from seesay.errors import InputError
from seesay.files import replacing
from seesay.networks.alignve import names
from seesay.networks.alignve.model import FORMAT_VERSION, PaperModel
from seesay.networks.alignve.network import WIDTH, Network
from seesay.networks.alignve.words import Vocabulary
from seesay.networks.devices import find_device
from seesay.papers.alignve.cache import RegionCache, read_regions
from seesay.papers.alignve.rows import TokenisedRows
from seesay.papers.alignve.vocabulary import load_vocabulary
from seesay.training.evaluation import Evaluation, blank_photo, score, swap_photos
from seesay.training.loop import Epoch, Recipe, seed_everything, train
from seesay.training.outputs import (
    CHECKPOINT,
    PASSING_FEATURES,
    claim_folder,
    discard_features,
    say_epoch,
)
from seesay.training.processes import find_accelerator

_SCORING_BATCH = 128


@dataclass(frozen=True)
class TrainingSetup:
    """The defaults are the paper's."""

    recipe: Recipe = field(default_factory=Recipe)
    batch: int = 64
    width: int = WIDTH
    resnet: str = names.RESNET
    detector: str = names.DETECTOR
    bf16: bool = False

    def extractor(self, name: str) -> str | None:
        regions = names.design_of(name).regions
        return {"grid": self.resnet, "roi": self.detector, None: None}[regions]


class Trainer:
    """`cache` is the folder for region features."""

    def __init__(
        self, name: str, settings: TrainingSetup, vocabulary: Vocabulary, cache: Path, device: str
    ) -> None:
        self.name, self.settings, self.vocabulary, self._cache = name, settings, vocabulary, cache
        self._accelerator = find_accelerator(device)
        self._device = self._accelerator.device if self._accelerator else find_device(device)
        self._processes = self._accelerator.num_processes if self._accelerator else 1
        self.rank = self._accelerator.process_index if self._accelerator else 0

    @cached_property
    def identity(self) -> str:
        """All that decides the result, but the rows."""
        settings = self.settings
        decisive = FORMAT_VERSION, settings.recipe, settings.batch, settings.width, settings.bf16
        return f"{self.name} {settings.extractor(self.name)} {decisive} {self.vocabulary.digest}"

    def rows(self, pairs: Sequence[LabelledPair]) -> TokenisedRows:
        """Extracts the features of photos that the cache lacks."""
        kind, extractor = names.design_of(self.name).regions, self.settings.extractor(self.name)
        if not kind or not extractor:
            return TokenisedRows(pairs, self.vocabulary, {})
        cache = RegionCache(self._cache, kind, extractor, self.settings.bf16)
        photos = list(dict.fromkeys(pair.photo for pair in pairs))
        if self._accelerator:
            cache.add(photos[self.rank :: self._processes], self._device)
            self._accelerator.wait_for_everyone()
        return TokenisedRows(pairs, self.vocabulary, cache.add(photos, self._device))

    def new_network(self, rows: TokenisedRows) -> Network:
        channels = read_regions(rows.files[0]).features.shape[1] if rows.files else 0
        seed_everything(self.settings.recipe.seed)
        network = Network(self.name, channels, self.vocabulary.width, self.settings.width)
        return network.to(self._device)

    def fit(
        self, train_pairs: Sequence[LabelledPair], dev_pairs: Sequence[LabelledPair], out: Path
    ) -> tuple[Network, list[Epoch]]:
        """Train, or resume, and save the epoch with the best dev accuracy in `out`."""
        training, dev = self.rows(train_pairs), self.rows(dev_pairs)
        network, settings = self.new_network(training), self.settings
        batch = max(1, settings.batch // self._processes)

        def validate(network: nn.Module) -> tuple[float, float]:
            logits = self.predict(network, dev)
            right = logits.argmax(1) == dev.labels
            return cross_entropy(logits, dev.labels).item(), right.float().mean().item()

        history = train(
            network,
            lambda generator: training.shuffled(generator, batch),
            lambda network, chosen: self.loss(network, training, chosen),
            validate,
            settings.recipe,
            checkpoint=out / CHECKPOINT,
            data=f"{self.identity} {digest(train_pairs)} {digest(dev_pairs)}",
            report=say_epoch,
            accelerator=self._accelerator,
        )
        if self.rank == 0:
            notes = asdict(settings) | {"history": [asdict(epoch) for epoch in history]}
            PaperModel(network, self.vocabulary, settings.extractor(self.name)).save(out, notes)
        return network, history

    def loss(self, network: nn.Module, rows: TokenisedRows, chosen: np.ndarray) -> Tensor:
        labels = rows.labels[torch.from_numpy(chosen)].to(self._device)
        return cross_entropy(self._logits(network, rows, chosen), labels)

    @torch.no_grad()
    def predict(self, network: nn.Module, rows: TokenisedRows) -> Tensor:
        logits = torch.empty(len(rows), 3)
        for chosen in rows.in_photo_order(_SCORING_BATCH):
            logits[torch.from_numpy(chosen)] = self._logits(network, rows, chosen).cpu()
        return logits

    def evaluate(self, network: nn.Module, *splits: Sequence[LabelledPair]) -> list[Evaluation]:
        """What `seesay evaluate` gives for each split. Rows that they share are judged once."""
        blank = self._cache / "blank.png"
        with replacing(blank) as partial:
            partial.write_bytes(blank_photo())
        questions: dict[LabelledPair, int] = {}

        def ask(pairs: Sequence[LabelledPair]) -> list[list[int]]:
            swapped = swap_photos(pairs)
            versions = (
                [
                    LabelledPair(photo, p.text, LABELS[0])
                    for photo in (p.photo, blank, swapped[p.photo])
                ]
                for p in pairs
            )
            return [[questions.setdefault(q, len(questions)) for q in three] for three in versions]

        asked = list(map(ask, splits))
        answers = self.predict(network, self.rows(list(questions))).softmax(1).numpy()
        return [score(pairs, answers[rows]) for pairs, rows in zip(splits, asked, strict=True)]

    def _logits(self, network: nn.Module, rows: TokenisedRows, chosen: np.ndarray) -> Tensor:
        inputs = rows.inputs(chosen, self._device)
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self.settings.bf16):
            return network(inputs)[0].float()


def train_model(
    name: str,
    settings: TrainingSetup,
    training: Sequence[LabelledPair],
    dev: Sequence[LabelledPair],
    out: Path,
    vectors: str,
    *,
    cache: Path | None = None,
    device: str = "cpu",
) -> None:
    """Train one model from nothing, into the folder `out`."""
    if len({pair.label for pair in training}) == 1:
        raise InputError(
            f"{name} needs rows with different labels; only a head learns from captions"
        )
    vocabulary = load_vocabulary(vectors, {pair.text for pair in (*training, *dev)})
    claim_folder(out)
    trainer = Trainer(name, settings, vocabulary, cache or out / PASSING_FEATURES, device)
    trainer.fit(training, dev, out)
    if trainer.rank == 0:
        discard_features(out)
