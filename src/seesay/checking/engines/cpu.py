"""Judging through ONNX Runtime. Each step is one core's task, queued after those it waits for."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from cachetools import LRUCache
from onnxruntime import InferenceSession

from seesay.backbones.backbone import Backbone, EncodedPhoto
from seesay.backbones.lexicon import Lexicon, in_a_scene
from seesay.backbones.onnx.cpu import CpuVlm
from seesay.backbones.onnx.runtime import UNREADABLE_GRAPH, open_session
from seesay.backbones.views import PreparedPhoto
from seesay.checking.claims import ClaimText
from seesay.checking.combining import ClaimReading, SeenPhoto, make_verdict
from seesay.checking.engines import CHECKABLE, QUICK_SHARE, REMEMBERED_PHOTOS, Asked
from seesay.checking.engines.graphics import GraphicsDetector
from seesay.checking.folders import (
    ADAPTER_FILE,
    QUICK_HEAD,
    SECOND_HEAD,
    HeadFolder,
    Settings,
    unreadable,
)
from seesay.checking.verdict import Verdict
from seesay.photos import PhotoError, PhotoFile

_REMEMBERED_TEXTS = 8192  # 3 kB each
_REMEMBERED_PASTS = 8  # 4 MB each

Vectors = dict[str, Callable[[], np.ndarray]]


@dataclass(frozen=True, eq=False)
class _Encoded:
    seen: SeenPhoto
    photo: EncodedPhoto
    tokens: np.ndarray | None  # for the second look, if there is to be one


class CpuEngine:
    """With `exact`, every word goes through the text tower, in place of its shipped vector."""

    def __init__(self, model: HeadFolder, settings: Settings, backbone: Backbone) -> None:
        self._backbone, self._views = backbone, model.views(settings)
        self._discerns, self._graphics = model.discerns, GraphicsDetector(model)
        self._lexicon = Lexicon(model.backbone, is_empty=settings.exact)
        self._quick, self._second = _open_head(model, QUICK_HEAD), None
        if config := model.vlm(settings):
            vlm = CpuVlm(config, model.path / ADAPTER_FILE, exact=settings.exact)
            self._second = vlm, _open_head(model, SECOND_HEAD)
        self.texts_a_window = 16 * backbone.threads
        # A second look is slow, and an interrupted program must wait for all that was started.
        self.photos_a_window = (2 if config else 16) * backbone.threads
        self._photos: LRUCache[str, Future[_Encoded]] = LRUCache(REMEMBERED_PHOTOS)
        self._pasts: LRUCache[str, Future[list[np.ndarray]]] = LRUCache(_REMEMBERED_PASTS)
        self._texts: LRUCache[str, Callable[[], np.ndarray]] = LRUCache(_REMEMBERED_TEXTS)
        self._queueing = threading.Lock()

    def start(self, asked: Sequence[Asked]) -> Iterator[Verdict | PhotoError]:
        photos, submit = {one.key: one.photo for one in asked}, self._backbone.pool.submit
        with self._queueing:
            encoded = {k: self._once(self._photos, k, self._encode, p) for k, p in photos.items()}
            vectors = self._start_texts([claim for one in asked for claim in one.claims])
            pasts = {k: self._once(self._pasts, k, self._past, job) for k, job in encoded.items()}
            jobs = [submit(self._judge, a, encoded[a.key], pasts[a.key], vectors) for a in asked]
        return (job.result() for job in jobs)

    def _once(self, memory: LRUCache, key: str, work: Callable, given: Any) -> Future:
        """The task that does this work, or has done it. One that failed is tried again."""
        job = memory.get(key)
        if job is None or (job.done() and job.exception()):
            job = memory[key] = self._backbone.pool.submit(work, given)
        return job

    def _start_texts(self, claims: Sequence[ClaimText]) -> Vectors:
        unlisted = (word for claim in claims for word in claim.words if word not in self._lexicon)
        texts = dict.fromkeys([*(claim.sentence for claim in claims), *map(in_a_scene, unlisted)])
        known = {text: self._texts[text] for text in texts if text in self._texts}
        new = [text for text in texts if text not in known]
        started = dict(zip(new, self._backbone.start_texts(new), strict=True))
        self._texts.update(started)
        return known | started

    def _encode(self, given: PhotoFile | PreparedPhoto) -> _Encoded:
        prepared = self._views.prepare(given)
        [photo] = self._backbone.encode_prepared([prepared])
        seen = self._graphics.see(prepared, photo.vector)
        if self._second is None or seen.is_graphic:
            return _Encoded(seen, photo, None)
        return _Encoded(
            seen, photo, self._second[0].encode_photo(self._views.close_up_of(prepared))
        )

    def _past(self, encoding: Future[_Encoded]) -> list[np.ndarray]:
        tokens = encoding.result().tokens
        return [] if self._second is None or tokens is None else self._second[0].read_photo(tokens)

    def _judge(
        self, asked: Asked, encoding: Future[_Encoded], past: Future[list], vectors: Vectors
    ) -> Verdict | PhotoError:
        if isinstance(error := encoding.exception(), PhotoError):
            return error
        encoded = encoding.result()
        try:
            readings = [self._read(encoded.photo, past.result(), c, vectors) for c in asked.claims]
        except Exception:
            with self._queueing:  # A text's failed task would otherwise fail it for good.
                self._texts.clear()
            raise
        return make_verdict(
            asked.text, encoded.seen, asked.claims, readings, by_sides=self._discerns
        )

    def _read(
        self, photo: EncodedPhoto, past: list[np.ndarray], claim: ClaimText, vectors: Vectors
    ) -> ClaimReading:
        sentence = vectors[claim.sentence]()
        words = [
            self._lexicon.get(word) if word in self._lexicon else vectors[in_a_scene(word)]()
            for word in claim.words
        ]
        inputs = photo.vector, photo.patches, sentence, np.array(words)
        probabilities, faults, alignment, *more = _run(self._quick, *inputs)
        checkable = not self._discerns or bool(more[0] > CHECKABLE)
        reading = ClaimReading(probabilities, faults, alignment, sentence, checkable)
        if self._second is None or not past or not checkable:
            return reading
        vlm, head = self._second
        states = vlm.ask(past, vlm.prompts.question(claim.sentence, claim.words, claim.context))
        second, faults = _run(head, *more[1:], states[:-1], states[-1])
        return replace(reading, probabilities=second * probabilities**QUICK_SHARE, faults=faults)


def _open_head(model: HeadFolder, name: str) -> InferenceSession:
    try:
        return open_session((model.path / f"{name}.onnx").read_bytes())
    except (OSError, *UNREADABLE_GRAPH) as error:
        raise unreadable(model.path, error) from error


def _run(head: InferenceSession, *inputs: np.ndarray) -> list[np.ndarray]:
    names = (own.name for own in head.get_inputs())
    return head.run(None, dict(zip(names, inputs, strict=True)))
