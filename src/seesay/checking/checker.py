"""The checker: pairs in, verdicts out, with each photo and text encoded once."""

import hashlib
import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal, overload

import numpy as np
from cachetools import LRUCache
from PIL import Image

from seesay.checking.claims import ClaimText, split_claims
from seesay.checking.combining import make_verdict
from seesay.checking.head import Head, find_model, is_paper_model
from seesay.checking.verdict import Verdict
from seesay.encoders.backbone import Backbone, EncodedPhoto
from seesay.encoders.lexicon import Lexicon
from seesay.encoders.siglip import PreparedPhoto, content_key, prepare
from seesay.errors import InputError, needs_extra
from seesay.files import StrPath
from seesay.photos import Photo, PhotoError, PhotoFile, capture

AnyPhoto = Photo | PhotoFile | PreparedPhoto
Pair = tuple[AnyPhoto, str]

_REMEMBERED_PHOTOS = 1024  # 300 kB each
_REMEMBERED_TEXTS = 8192  # 3 kB each
_WINDOW_BYTES = 256 * 1024**2


@dataclass(frozen=True, eq=False)
class _Question:
    key: str
    photo: PhotoFile | PreparedPhoto
    text: str
    claims: list[ClaimText]


class Checker:
    """Is this sentence true of this photo? One checker may be shared between threads.

    Args:
        model: "default", "snli-ve" for that benchmark's conventions, or a model folder.
        device: "cpu", or through PyTorch "cuda", "cuda:N" or "mps".
        exact: Run the backbone in fp32, which is slower and gives nearly the same answers.
        threads: How many cores to use; by default, all that this process may.
    """

    def __init__(
        self,
        model: StrPath | None = None,
        *,
        device: str = "cpu",
        exact: bool = False,
        threads: int | None = None,
    ) -> None:
        self._load_backbone = partial(Backbone, device=device, exact=exact, threads=threads)
        self._paper = None
        if is_paper_model(folder := find_model(model)):
            with needs_extra("train", "A model of the AlignVE paper"):
                from seesay.checking.paper import PaperChecker
            self._paper = PaperChecker(folder, str(device))
            self.fingerprint = self._paper.digest[:16]
            return
        self._head = Head(folder)
        self.backbone = self._load_backbone()
        self._lexicon = None if exact else Lexicon()
        self._photos: LRUCache[str, EncodedPhoto] = LRUCache(_REMEMBERED_PHOTOS)
        self._texts: LRUCache[str, np.ndarray] = LRUCache(_REMEMBERED_TEXTS)
        self._memory = threading.Lock()
        identity = f"{self._head.digest} {'exact' if exact else 'fast'}"
        self.fingerprint = hashlib.sha256(identity.encode()).hexdigest()[:16]

    @cached_property
    def backbone(self) -> Backbone:
        """A paper's model has its own features, so with one this is loaded only if asked for."""
        return self._load_backbone()

    def check(self, photo: AnyPhoto, text: str) -> Verdict:
        """Judge a text against a photo: a path, bytes, a PIL image or an array."""
        return next(self.check_many([(photo, text)]))

    @overload
    def check_many(
        self, pairs: Iterable[Pair], *, on_error: Literal["raise"] = "raise"
    ) -> Iterator[Verdict]: ...
    @overload
    def check_many(
        self, pairs: Iterable[Pair], *, on_error: Literal["return"]
    ) -> Iterator[Verdict | InputError]: ...
    def check_many(
        self, pairs: Iterable[Pair], *, on_error: str = "raise"
    ) -> Iterator[Verdict | InputError]:
        """Judge (photo, text) pairs lazily and in order, on all cores.

        A bad pair raises InputError when its turn comes, and the iterator can be used again after
        that. With `on_error="return"` the error is yielded in the verdict's place.
        """
        if on_error not in ("raise", "return"):
            raise InputError(f"on_error is 'raise' or 'return', not {on_error!r}")
        results = map(self._ask_paper, pairs) if self._paper else self._results(iter(pairs))
        # Unlike a generator, `map` survives an exception.
        return results if on_error == "return" else map(_verdict_or_raise, results)

    def _ask_paper(self, pair: Pair) -> Verdict | InputError:
        assert self._paper is not None
        try:
            return self._paper.check(*_unpack(pair))
        except InputError as error:
            return error

    def _results(self, pairs: Iterator[Pair]) -> Iterator[Verdict | InputError]:
        size = self.backbone.threads  # Small at first, so that the first verdict comes at once.
        while questions := self._take(pairs, size):
            yield from self._answer(questions)
            size = min(2 * size, 2 * self.backbone.window)

    def _take(self, pairs: Iterator[Pair], size: int) -> list[_Question | InputError]:
        """Each photo is captured as it arrives: the caller may reuse its file or buffer."""
        questions: list[_Question | InputError] = []
        held_bytes = 0
        for pair in pairs:
            try:
                photo, text = _unpack(pair)
                claims = split_claims(text, self.backbone.tokenizer.count)
                taken = photo if isinstance(photo, PreparedPhoto) else capture(photo)
                taken = prepare(taken) if isinstance(taken, Image.Image) else taken
            except InputError as error:
                questions.append(error)
            else:
                held_bytes += len(taken.content) if isinstance(taken, PhotoFile) else 0
                questions.append(_Question(content_key(taken), taken, text, claims))
            if len(questions) == size or held_bytes > _WINDOW_BYTES:
                break
        return questions

    def _answer(self, questions: list[_Question | InputError]) -> Iterator[Verdict | InputError]:
        asked = [question for question in questions if isinstance(question, _Question)]
        claims = [claim for question in asked for claim in question.claims]
        texts = dict.fromkeys(text for claim in claims for text in (claim.sentence, *claim.words))
        encoded, vectors = self._encode({q.key: q.photo for q in asked}, texts)

        def judge(question: _Question | InputError) -> Verdict | InputError:
            if isinstance(question, InputError):
                return question
            photo = encoded[question.key]
            if isinstance(photo, PhotoError):
                # Two bad files can be alike, and each pair's message must name its own.
                return PhotoError(getattr(question.photo, "name", photo.name), photo.problem)
            readings = [
                self._head.read(photo, vectors[c.sentence], np.stack([vectors[w] for w in c.words]))
                for c in question.claims
            ]
            return make_verdict(question.text, photo, question.claims, readings)

        return self.backbone.pool.map(judge, questions)

    def _encode(
        self, photos: Mapping[str, PhotoFile | PreparedPhoto], texts: Iterable[str]
    ) -> tuple[dict[str, EncodedPhoto | PhotoError], dict[str, np.ndarray]]:
        with self._memory:
            encoded: dict[str, EncodedPhoto | PhotoError] = {
                key: self._photos[key] for key in photos if key in self._photos
            }
            vectors = {t: vector for t in texts if (vector := self._recall(t)) is not None}
        # Texts are started before photos are waited for, so that no core stands idle.
        decoding = {
            key: self.backbone.pool.submit(prepare, photo)
            for key, photo in photos.items()
            if key not in encoded
        }
        new_texts = [text for text in texts if text not in vectors]
        text_results = self.backbone.start_texts(new_texts)
        prepared = {}
        for key, job in decoding.items():
            try:
                prepared[key] = job.result()
            except PhotoError as error:
                encoded[key] = error
        photo_results = self.backbone.start_photos(list(prepared.values()))
        new_photos = dict(zip(prepared, photo_results, strict=True))
        new_vectors = dict(zip(new_texts, text_results, strict=True))
        with self._memory:
            self._photos.update(new_photos)
            self._texts.update(new_vectors)
        return encoded | new_photos, vectors | new_vectors

    def _recall(self, text: str) -> np.ndarray | None:
        shipped = self._lexicon.get(text) if self._lexicon else None
        return self._texts.get(text) if shipped is None else shipped


def _unpack(pair: Pair) -> Pair:
    try:
        photo, text = pair
    except (TypeError, ValueError) as error:
        raise InputError(f"each item must be a (photo, text) pair: {error}") from error
    return photo, text


def _verdict_or_raise(result: Verdict | InputError) -> Verdict:
    if isinstance(result, InputError):
        raise result
    return result
