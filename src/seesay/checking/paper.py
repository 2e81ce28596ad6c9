"""Checking with one of the AlignVE paper's models, which run in PyTorch on their own features."""

import threading
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from cachetools import LRUCache
from PIL import Image

from seesay.backbones.views import PreparedPhoto, content_key
from seesay.checking.claims import ClaimText, readable_text, split_claims
from seesay.checking.combining import ClaimReading, SeenPhoto, make_verdict
from seesay.checking.pairs import AnyPhoto, Outcome, PhotoTexts, attempt
from seesay.checking.verdict import Verdict
from seesay.errors import InputError
from seesay.networks.alignve.model import load_model
from seesay.networks.alignve.names import design_of
from seesay.networks.alignve.network import Inputs
from seesay.networks.alignve.ragged import Ragged
from seesay.networks.alignve.regions import GRID, Regions, load_extractor, load_pixels
from seesay.networks.alignve.words import tokenise
from seesay.networks.devices import find_device
from seesay.photos import PhotoFile, capture

_REMEMBERED_PHOTOS = 256  # 150 kB each
_CANVAS = 4 * GRID  # cells along a side of the map on which boxes are painted

_Seen = tuple[Regions, tuple[int, int]]


class PaperChecker:
    def __init__(self, folder: Path, device: str) -> None:
        self._device = find_device(device)
        model = load_model(folder)
        self._network, self._vocabulary = model.network.to(self._device), model.vocabulary
        self._kind = design_of(model.network.name).regions
        self._extractor = None
        if self._kind and model.extractor:
            self._extractor = load_extractor(self._kind, model.extractor, self._device)
        self._photos: LRUCache[str, _Seen] = LRUCache(_REMEMBERED_PHOTOS)
        self._turn = threading.Lock()

    def judge(self, items: Iterator[PhotoTexts]) -> Iterator[list[Outcome]]:
        for photo, texts in items:
            seen = attempt(self._see, photo)
            if isinstance(seen, InputError):
                yield [seen] * len(texts)
            else:
                yield [attempt(partial(self._check, *seen), text) for text in texts]

    @torch.no_grad()
    def _check(self, regions: Regions, size: tuple[int, int], text: str) -> Verdict:
        with self._turn:
            claims = split_claims(text, lambda claim: len(tokenise(claim)), by_layout=False)
            readings = [self._read(regions, readable_text(text), claim) for claim in claims]
        photo = SeenPhoto(regions.features.numpy().mean(0, np.float32), size)
        return make_verdict(text, photo, claims, readings)

    @torch.no_grad()
    def _see(self, given: AnyPhoto) -> _Seen:
        if isinstance(given, PreparedPhoto):
            raise InputError(
                "a model of the AlignVE paper takes the photo itself, not a view of it"
            )
        with self._turn:
            if not isinstance(photo := capture(given), PhotoFile):
                return self._extract(photo)
            if (key := content_key(photo)) not in self._photos:
                self._photos[key] = self._extract(photo)
            return self._photos[key]

    def _extract(self, photo: PhotoFile | Image.Image) -> _Seen:
        pixels, size = load_pixels(photo)
        if self._extractor is None:
            regions = Regions(torch.zeros(1, 1), torch.tensor([[0.0, 0.0, 1.0, 1.0]]))
        else:
            [regions] = self._extractor.extract([pixels])
        return regions, size

    def _read(self, regions: Regions, text: str, claim: ClaimText) -> ClaimReading:
        tokens = tokenise(text[slice(*claim.span)])
        ids = self._vocabulary.ids(tokens)
        starts = np.array([claim.span[0] + token.idx for token in tokens])
        ends = starts + [len(token) for token in tokens]
        spans = np.array(claim.word_spans)
        in_word = (starts < spans[:, 1:]) & (ends > spans[:, :1])  # words x tokens

        # These models judge whole sentences, so a word is blamed as far as leaving it out helps.
        versions = [ids, *(ids if left_out.all() else ids[~left_out] for left_out in in_word)]
        inputs = Inputs(
            Ragged.of([regions.features], self._device),
            torch.zeros(len(versions), dtype=torch.long, device=self._device),
            Ragged.of([self._vocabulary.embed(version) for version in versions], self._device),
        )
        logits, alignment = (output.cpu() for output in self._network(inputs))
        probabilities = logits.double().softmax(1).numpy()
        by_word = in_word @ alignment[0].numpy().T / in_word.sum(1, keepdims=True)
        return ClaimReading(
            probabilities[0],
            probabilities[1:, 0].clip(1e-12),
            _paint(by_word, regions.boxes.numpy(), GRID if self._kind == "grid" else _CANVAS),
            self._vocabulary.embed(ids).float().mean(0).numpy(),
        )


def _paint(values: np.ndarray, boxes: np.ndarray, side: int) -> np.ndarray:
    """Words x regions -> words x cells: the mean over the boxes that hold each cell."""
    centres = (np.arange(side) + 0.5) / side
    left, top, right, bottom = boxes.T[..., None, None]
    across, down = centres[None], centres[:, None]
    holds = (left <= across) & (across < right) & (top <= down) & (down < bottom)
    weakest = values.min(1, keepdims=True)  # what a cell outside every box gets
    painted = np.tensordot(values - weakest, holds / holds.sum(0).clip(1), axes=1)
    return painted.reshape(len(values), -1) + weakest
