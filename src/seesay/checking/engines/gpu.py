"""Judging through PyTorch: a window's batches stay on the device, from pixels to probabilities.

The pool decodes the next window's photos while one thread keeps the device busy with this one.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import cast

import numpy as np
import torch
from cachetools import LRUCache
from torch import Tensor

from seesay.backbones.backbone import Backbone, batches
from seesay.backbones.lexicon import Lexicon, in_a_scene
from seesay.backbones.torch_towers import TorchTowers
from seesay.backbones.torch_vlm import TorchVlm
from seesay.backbones.views import PreparedPhoto
from seesay.checking.claims import ClaimText
from seesay.checking.combining import ClaimReading, SeenPhoto, make_verdict
from seesay.checking.engines import CHECKABLE, QUICK_SHARE, REMEMBERED_PHOTOS, Asked
from seesay.checking.engines.graphics import GraphicsDetector
from seesay.checking.engines.networks import load_adapter, load_quick_head, load_second_head
from seesay.checking.folders import HeadFolder, Settings
from seesay.checking.verdict import Verdict
from seesay.networks.head import to_chances
from seesay.photos import PhotoError

_CLAIMS_A_BATCH = 512  # Each holds its photo's patches in float32: 600 kB.
_CLOSE_UPS_A_BATCH = 32


@dataclass(frozen=True, eq=False)
class _OnDevice:
    seen: SeenPhoto
    vector: Tensor
    patches: Tensor
    tokens: Tensor | None  # for the second look


class GpuEngine:
    photos_a_window, texts_a_window = 128, 512

    def __init__(self, model: HeadFolder, settings: Settings, backbone: Backbone) -> None:
        self._backbone, self._views = backbone, model.views(settings)
        self._towers = towers = cast(TorchTowers, backbone.towers)
        self._discerns, self._graphics = model.discerns, GraphicsDetector(model)
        self._lexicon = Lexicon(model.backbone, is_empty=settings.exact)
        self._quick, self._vlm = load_quick_head(model).to(towers.device), None
        if config := model.vlm(settings):
            self._vlm = TorchVlm(config, towers.device, towers.dtype)
            self._adapter = load_adapter(model, towers.device)
            self._second = load_second_head(model, config).reader.to(towers.device)
        self._photos: LRUCache[str, _OnDevice] = LRUCache(REMEMBERED_PHOTOS)
        self._device_thread = ThreadPoolExecutor(1, "seesay-device")

    def start(self, asked: Sequence[Asked]) -> Iterator[Verdict | PhotoError]:
        new = {one.key: one.photo for one in asked if one.key not in self._photos}
        decoding = {k: self._backbone.pool.submit(self._views.prepare, p) for k, p in new.items()}
        job = self._device_thread.submit(self._read_window, asked, decoding)

        def verdicts() -> Iterator[Verdict | PhotoError]:
            photos, readings = job.result()
            for one in asked:
                if isinstance(photo := photos[one.key], PhotoError):
                    yield photo
                else:
                    own = [next(readings) for _ in one.claims]
                    yield make_verdict(
                        one.text, photo.seen, one.claims, own, by_sides=self._discerns
                    )

        return verdicts()

    @torch.no_grad()
    def _read_window(
        self, asked: Sequence[Asked], decoding: dict[str, Future[PreparedPhoto]]
    ) -> tuple[dict[str, _OnDevice | PhotoError], Iterator[ClaimReading]]:
        photos: dict[str, _OnDevice | PhotoError] = {}
        prepared: dict[str, PreparedPhoto] = {}
        for key, given in {one.key: one.photo for one in asked}.items():
            try:
                if key in self._photos:
                    photos[key] = self._photos[key]
                else:  # It may have been forgotten since the window was started.
                    job = decoding.get(key)
                    prepared[key] = job.result() if job else self._views.prepare(given)
            except PhotoError as error:
                photos[key] = error
        with self._towers.turn:
            encoded = dict(zip(prepared, self._encode(list(prepared.values())), strict=True))
            self._photos.update(encoded)
            photos |= encoded
            claims = [
                (photo, claim)
                for one in asked
                if isinstance(photo := photos[one.key], _OnDevice)
                for claim in one.claims
            ]
            work = batches(claims, _CLAIMS_A_BATCH)
            return photos, iter(
                [r for batch in work for r in self._read(*zip(*batch, strict=True))]
            )

    def _encode(self, photos: list[PreparedPhoto]) -> list[_OnDevice]:
        if not photos:
            return []
        rows = self._towers.photos_on_device(np.stack([photo.pixels for photo in photos]))
        seen = [
            self._graphics.see(photo, vector)
            for vector, photo in zip(rows[:, 0].cpu().numpy().copy(), photos, strict=True)
        ]
        tokens: dict[int, Tensor] = {}
        pictures = [number for number, own in enumerate(seen) if not own.is_graphic]
        for numbers in batches(pictures, _CLOSE_UPS_A_BATCH):
            if self._vlm:
                close_ups = np.stack([self._views.close_up_of(photos[n]) for n in numbers])
                tokens.update(zip(numbers, self._vlm.encode_photos(close_ups), strict=True))
        parts = zip(seen, rows[:, 0].clone(), rows[:, 1:].half(), strict=True)
        return [_OnDevice(*own, tokens.get(number)) for number, own in enumerate(parts)]

    def _read(self, photos: Sequence[_OnDevice], claims: Sequence[ClaimText]) -> list[ClaimReading]:
        sentences, words = self._vectors(claims)
        lengths = torch.tensor([len(claim.words) for claim in claims])
        vectors = torch.stack([photo.vector for photo in photos])
        patches = torch.stack([photo.patches for photo in photos])
        chances, faults, alignment, gate, of_words, of_sentences = self._quick.in_batch(
            vectors, patches, sentences, words, lengths
        )
        checkable = (gate.cpu() > CHECKABLE) | (not self._discerns)
        again = checkable & torch.tensor([photo.tokens is not None for photo in photos])
        if self._vlm and again.any():
            chosen = again.nonzero()[:, 0].tolist()
            states = self._states(
                self._vlm, [photos[n] for n in chosen], [claims[n] for n in chosen]
            )
            longest = states[0].shape[1]
            evidence = of_words[chosen, :longest], of_sentences[chosen]
            second, of_words = to_chances(*self._second(*evidence, *states, lengths[again]))
            chances[chosen] = second * chances[chosen] ** QUICK_SHARE
            faults[chosen, :longest] = of_words
        on_host = (own.cpu().numpy() for own in (chances, faults, alignment.half(), sentences))
        rows = zip(*on_host, checkable.tolist(), lengths.tolist(), strict=True)
        return [ClaimReading(p, f[:n], a[:n], s.copy(), ok) for p, f, a, s, ok, n in rows]

    def _vectors(self, claims: Sequence[ClaimText]) -> tuple[Tensor, Tensor]:
        """Each claim's vector, and its words', padded."""
        distinct = dict.fromkeys(word for claim in claims for word in claim.words)
        listed = [word for word in distinct if word in self._lexicon]
        unlisted = [word for word in distinct if word not in self._lexicon]
        texts = list(dict.fromkeys([*(c.sentence for c in claims), *map(in_a_scene, unlisted)]))
        encode, size = self._backbone.tokenizer.encode, self._towers.text_batch
        table = [self._towers.texts_on_device(encode(own)) for own in batches(texts, size)]
        if listed:
            shipped = np.array([self._lexicon.get(word) for word in listed])
            table.append(torch.from_numpy(shipped).to(self._towers.device))
        of_text = {text: row for row, text in enumerate(texts)}
        of_word = {word: of_text[in_a_scene(word)] for word in unlisted}
        of_word |= {word: len(texts) + row for row, word in enumerate(listed)}
        rows = np.zeros((len(claims), 1 + max(len(claim.words) for claim in claims)), np.int64)
        for own, claim in zip(rows, claims, strict=True):
            own[: 1 + len(claim.words)] = [
                of_text[claim.sentence],
                *(of_word[w] for w in claim.words),
            ]
        vectors = torch.cat(table)[torch.from_numpy(rows).to(self._towers.device)]
        return vectors[:, 0], vectors[:, 1:]

    def _states(
        self, vlm: TorchVlm, photos: Sequence[_OnDevice], claims: Sequence[ClaimText]
    ) -> tuple[Tensor, Tensor]:
        places = {photo: place for place, photo in enumerate(dict.fromkeys(photos))}
        past = vlm.read_photos(torch.stack([cast(Tensor, photo.tokens) for photo in places]))
        questions = [vlm.prompts.question(c.sentence, c.words, c.context) for c in claims]
        return vlm.ask(past, [places[photo] for photo in photos], questions, self._adapter)
