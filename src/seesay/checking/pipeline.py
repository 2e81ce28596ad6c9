"""Judging a stream of pairs with a head, on all cores, with each photo and text encoded once."""

import hashlib
import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from cachetools import LRUCache
from PIL import Image

from seesay.backbones.backbone import Backbone, EncodedPhoto
from seesay.backbones.lexicon import Lexicon, in_a_scene
from seesay.backbones.siglip import PreparedPhoto, content_key, prepare
from seesay.checking.claims import ClaimText, split_claims
from seesay.checking.combining import make_verdict
from seesay.checking.head import Head
from seesay.checking.pairs import AnyPhoto, Pair, attempt
from seesay.checking.photo_memory import PhotoMemory
from seesay.checking.verdict import Verdict
from seesay.errors import InputError
from seesay.photos import PhotoError, PhotoFile, capture

_REMEMBERED_TEXTS = 8192  # 3 kB each
_WINDOW_BYTES = 256 * 1024**2


@dataclass(frozen=True, eq=False)
class _Question:
    key: str
    photo: PhotoFile | PreparedPhoto
    text: str
    claims: list[ClaimText]


class Pipeline:
    """With `exact`, every word goes through the text tower, in place of its shipped vector."""

    def __init__(self, head: Head, backbone: Backbone, *, exact: bool) -> None:
        self._head, self.backbone = head, backbone
        self._lexicon: Lexicon | dict[str, np.ndarray] = {} if exact else Lexicon()
        self._photos = PhotoMemory(backbone)
        self._texts: LRUCache[str, np.ndarray] = LRUCache(_REMEMBERED_TEXTS)
        self._memory = threading.Lock()
        identity = f"{head.digest} {'exact' if exact else 'fast'}"
        self.digest = hashlib.sha256(identity.encode()).hexdigest()

    def judge(self, pairs: Iterator[Pair]) -> Iterator[Verdict | InputError]:
        size = self.backbone.threads  # Small at first, so that the first verdict comes at once.
        while questions := self._take(pairs, size):
            yield from self._answer(questions)
            size = min(2 * size, 2 * self.backbone.window)

    def _take(self, pairs: Iterator[Pair], size: int) -> list[_Question | InputError]:
        questions: list[_Question | InputError] = []
        held_bytes = 0
        for pair in pairs:
            questions.append(question := attempt(self._question, pair))
            if isinstance(question, _Question) and isinstance(question.photo, PhotoFile):
                held_bytes += len(question.photo.content)
            if len(questions) == size or held_bytes > _WINDOW_BYTES:
                break
        return questions

    def _question(self, photo: AnyPhoto, text: str) -> _Question:
        """The photo is captured at once: the caller may reuse its file or buffer."""
        claims = split_claims(text, self.backbone.tokenizer.count)
        taken = photo if isinstance(photo, PreparedPhoto) else capture(photo)
        taken = prepare(taken) if isinstance(taken, Image.Image) else taken
        return _Question(content_key(taken), taken, text, claims)

    def _answer(self, questions: list[_Question | InputError]) -> Iterator[Verdict | InputError]:
        asked = [question for question in questions if isinstance(question, _Question)]
        claims = [claim for question in asked for claim in question.claims]
        words = {word: self._lexicon.get(word) for claim in claims for word in claim.words}
        unlisted = [word for word, vector in words.items() if vector is None]
        texts = dict.fromkeys([*(claim.sentence for claim in claims), *map(in_a_scene, unlisted)])
        encoded, vectors = self._encode({q.key: q.photo for q in asked}, texts)
        words |= {word: vectors[in_a_scene(word)] for word in unlisted}

        def answer(question: _Question | InputError) -> Verdict | InputError:
            if isinstance(question, InputError):
                return question
            photo = encoded[question.key]
            if isinstance(photo, PhotoError):
                # Two bad files can be alike, and each pair's message must name its own.
                return PhotoError(getattr(question.photo, "name", photo.name), photo.problem)
            readings = [
                self._head.read(photo, vectors[c.sentence], np.array([words[w] for w in c.words]))
                for c in question.claims
            ]
            return make_verdict(question.text, photo, question.claims, readings)

        return self.backbone.pool.map(answer, questions)

    def _encode(
        self, photos: Mapping[str, PhotoFile | PreparedPhoto], texts: Iterable[str]
    ) -> tuple[dict[str, EncodedPhoto | PhotoError], dict[str, np.ndarray]]:
        with self._memory:
            vectors = {text: self._texts[text] for text in texts if text in self._texts}
        # Texts are started before photos are waited for, so that no core stands idle.
        new_texts = [text for text in texts if text not in vectors]
        text_results = self.backbone.start_texts(new_texts)
        encoded = self._photos.encode(photos)
        new_vectors = dict(zip(new_texts, text_results, strict=True))
        with self._memory:
            self._texts.update(new_vectors)
        return encoded, vectors | new_vectors
