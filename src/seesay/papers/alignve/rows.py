"""Labelled rows as batches for the paper's networks."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch

from seesay.checking import LABELS
from seesay.datasets.labelled import LabelledPair
from seesay.networks.alignve.network import Inputs
from seesay.networks.alignve.ragged import Ragged
from seesay.networks.alignve.words import Vocabulary, tokenise
from seesay.papers.alignve.cache import read_regions

# Up to this many rows of one photo share a batch, and so one pass of the visual encoder.
# All 18 or so together would leave a batch of 64 with only four photos.
TOGETHER = 4


class TokenisedRows:
    """`files` gives each photo's cached regions; it is empty for a model that sees no photo."""

    def __init__(
        self, pairs: Sequence[LabelledPair], vocabulary: Vocabulary, files: Mapping[Path, Path]
    ) -> None:
        self.vocabulary = vocabulary
        numbers = {photo: n for n, photo in enumerate(dict.fromkeys(pair.photo for pair in pairs))}
        self.files = [files[photo] for photo in numbers] if files else []
        self.photos = np.array([numbers[pair.photo] for pair in pairs])
        self.words = [vocabulary.ids(tokenise(pair.text)) for pair in pairs]
        self.labels = torch.tensor([LABELS.index(pair.label) for pair in pairs])  # type: ignore[arg-type]

    def __len__(self) -> int:
        return len(self.words)

    def shuffled(self, generator: np.random.Generator, size: int) -> list[np.ndarray]:
        """Batches that hold every row once."""
        by_photo = np.lexsort((generator.random(len(self)), self.photos))
        photos = self.photos[by_photo]
        place_in_photo = np.arange(len(self)) - np.searchsorted(photos, photos)
        groups = np.cumsum(place_in_photo % TOGETHER == 0) - 1
        order = np.argsort(generator.permutation(groups[-1] + 1)[groups], kind="stable")
        return np.split(by_photo[order], range(size, len(self), size))

    def in_photo_order(self, size: int) -> list[np.ndarray]:
        return np.split(np.argsort(self.photos, kind="stable"), range(size, len(self), size))

    def inputs(self, rows: np.ndarray, device: torch.device) -> Inputs:
        photos, photo_of_row = np.unique(self.photos[rows], return_inverse=True)
        regions = [read_regions(self.files[photo]).features for photo in photos if self.files]
        return Inputs(
            Ragged.of(regions, device) if regions else None,
            torch.from_numpy(photo_of_row).to(device),
            Ragged.of([self.vocabulary.embed(self.words[row]) for row in rows], device),
        )
