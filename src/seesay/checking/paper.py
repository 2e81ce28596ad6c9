"""Checking with one of the AlignVE paper's models, which run in PyTorch on their own features."""

import threading
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from cachetools import LRUCache
from PIL import Image

from seesay.backbones.backbone import EncodedPhoto
from seesay.backbones.siglip import PreparedPhoto, content_key
from seesay.checking.claims import ClaimText, readable_text, split_claims
from seesay.checking.combining import make_verdict
from seesay.checking.head import Reading
from seesay.checking.pairs import AnyPhoto, Pair, attempt
from seesay.checking.verdict import Verdict
from seesay.errors import InputError, ModelError
from seesay.networks.alignve.model import digest_of, load_model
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
        self.digest = digest_of(folder)
        self._network, self._vocabulary = model.network.to(self._device), model.vocabulary
        self._kind = design_of(model.network.name).regions
        self._extractor = None
        if self._kind and model.extractor:
            self._extractor = load_extractor(self._kind, model.extractor, self._device)
        self._photos: LRUCache[str, _Seen] = LRUCache(_REMEMBERED_PHOTOS)
        self._turn = threading.Lock()

    def judge(self, pairs: Iterator[Pair]) -> Iterator[Verdict | InputError]:
        return map(partial(attempt, self._check), pairs)

    @torch.no_grad()
    def _check(self, photo: AnyPhoto, text: str) -> Verdict:
        if isinstance(photo, PreparedPhoto):
            raise ModelError(
                "a model of the AlignVE paper cannot audit, which needs SigLIP2's photos and"
                " vectors: use the shipped head, or one adapted from it by seesay train"
            )
        with self._turn:
            claims = split_claims(text, lambda claim: len(tokenise(claim)))
            regions, size = self._see(capture(photo))
            readings = [self._read(regions, readable_text(text), claim) for claim in claims]
        features = regions.features.numpy()
        encoded = EncodedPhoto(features.mean(0, np.float32), features, size)
        return make_verdict(text, encoded, claims, readings)

    def _see(self, photo: PhotoFile | Image.Image) -> _Seen:
        if not isinstance(photo, PhotoFile):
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

    def _read(self, regions: Regions, text: str, claim: ClaimText) -> Reading:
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
        return Reading(
            probabilities[0],
            probabilities[1:, 0].clip(1e-12),
            _paint(by_word, regions.boxes.numpy(), GRID if self._kind == "grid" else _CANVAS),
            self._vocabulary.embed(ids).float().mean(0).numpy(),
        )


def _paint(values: np.ndarray, boxes: np.ndarray, side: int) -> np.ndarray:
    """Words x regions -> words x side x side: the mean over the boxes that hold each cell."""
    centres = (np.arange(side) + 0.5) / side
    left, top, right, bottom = boxes.T[..., None, None]
    across, down = centres[None], centres[:, None]
    holds = (left <= across) & (across < right) & (top <= down) & (down < bottom)
    weakest = values.min(1, keepdims=True)  # what a cell outside every box gets
    painted = np.tensordot(values - weakest, holds / holds.sum(0).clip(1), axes=1)
    return (painted + weakest[..., None]).astype(np.float32)
