"""From a photo and its captions to what an audit keeps of each verdict."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from seesay.auditing.engines.decoding import Decoded, Decoders
from seesay.auditing.store.claims import pack_claims
from seesay.backbones.views import Views
from seesay.checking.verdict import LABELS, Verdict
from seesay.datasets.layouts import PhotoRef
from seesay.display.thumbnails import Thumbnail
from seesay.errors import InputError

# Below this p_supported a caption may belong to another photo, so its vectors are kept for repair.
DOUBTFUL = 0.3
HEAT_SIDE = 14  # of the heat that is stored, whatever the model's own grid


class Scorer(Protocol):
    """What an audit and its review need of a Checker."""

    fingerprint: str

    @property
    def views(self) -> Views | None: ...

    def check_photos(
        self, photos: Iterable[tuple[Any, Sequence[str]]]
    ) -> Iterator[list[Verdict | InputError]]: ...

    def check_many(
        self, pairs: Iterable[Any], *, on_error: Literal["return"]
    ) -> Iterator[Verdict | InputError]: ...


class Job(NamedTuple):
    """`name` is how the verdict cache knows the photo."""

    name: str
    photo: PhotoRef
    texts: list[str]


class Score(NamedTuple):
    label: str
    p_supported: float
    p_unclear: float
    p_contradicted: float
    suspect_start: int | None
    suspect_end: int | None
    heat: bytes | None  # the suspect word's, HEAT_SIDE squared
    vectors: bytes | None  # the text's and the photo's, see `unpack_vectors`
    reason: str | None  # why it was left unclear without being judged
    score: float | None  # None, like `claims`, in a verdict from an audit of format 1
    claims: str | None  # see `pack_claims`


class Judged(NamedTuple):
    """`scores` has, for each of the job's texts, a Score or why there is none."""

    job: Job
    content_hash: bytes | None
    thumbnail: Thumbnail | None
    scores: list[Score | str]


Engine = Callable[[Iterable[Job]], Iterator[Judged]]


def judge(jobs: Iterable[Job], scorer: Scorer, decoders: Decoders) -> Iterator[Judged]:
    waiting: deque[tuple[Job, Decoded]] = deque()

    def photos() -> Iterator[tuple[Any, list[str]]]:
        for job, decoded in decoders.map(jobs, attrgetter("photo")):
            waiting.append((job, decoded._replace(photo=None)))
            yield decoded.photo or InputError(decoded.error), job.texts

    for verdicts in scorer.check_photos(photos()):
        job, decoded = waiting.popleft()
        scores = [str(each) if isinstance(each, InputError) else _score(each) for each in verdicts]
        yield Judged(job, decoded.content_hash, decoded.thumbnail, scores)


def _score(verdict: Verdict) -> Score:
    supported, unclear, contradicted = (float(verdict.probabilities[name]) for name in LABELS)
    start = end = heat = vectors = None
    if word := verdict.suspect:
        start, end = word.start, word.end
        heat = (verdict.heatmap(word, size=(HEAT_SIDE, HEAT_SIDE)) * 255).astype(np.uint8).tobytes()
    if (supported < DOUBTFUL and not verdict.reason) or verdict.label == "contradicted":
        both = np.stack([sum(claim.vector for claim in verdict.claims), verdict.photo_vector])
        vectors = both.astype("<f2").tobytes()
    details = heat, vectors, verdict.reason, float(verdict.score), pack_claims(verdict)
    return Score(verdict.label, supported, unclear, contradicted, start, end, *details)


def unpack_vectors(packed: Iterable[bytes]) -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors of the texts and of the photos, a row for each item."""
    both = np.stack([np.frombuffer(item, "<f2").reshape(2, -1) for item in packed])  # n x 2 x width
    both = both.astype(np.float32)
    both /= np.linalg.norm(both, axis=2, keepdims=True).clip(1e-9)
    return both[:, 0], both[:, 1]
