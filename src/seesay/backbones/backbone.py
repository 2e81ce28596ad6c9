"""Frozen SigLIP2 on any device: photos and texts as unit vectors in one space."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Protocol, TypeVar

import numpy as np
from joblib import cpu_count

from seesay.backbones.configs import SIGLIP2, BackboneConfig
from seesay.backbones.tokens import Tokenizer, normalise
from seesay.backbones.views import PreparedPhoto, Views
from seesay.errors import InputError, needs_extra
from seesay.photos import Photo

T = TypeVar("T")


class Towers(Protocol):
    name: str
    photo_batch: int
    text_batch: int

    def encode_photos(self, pixels: np.ndarray) -> np.ndarray:
        """n x side x side x 3 bytes -> n x (1 + patches) x width: the whole photo, each patch."""

    def encode_texts(self, ids: np.ndarray) -> np.ndarray:
        """n x positions token ids -> n x width."""


@dataclass(frozen=True, eq=False)
class EncodedPhoto:
    """All that the model needs of a photo; `size` is its upright width and height."""

    vector: np.ndarray  # width
    patches: np.ndarray  # patches x width, row by row, in float16 to halve what is kept
    size: tuple[int, int]


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


class Backbone:
    """`threads` is the number of cores to use: by default, all that this process may."""

    def __init__(
        self,
        config: BackboneConfig = SIGLIP2,
        *,
        device: str = "cpu",
        exact: bool = False,
        threads: int | None = None,
    ) -> None:
        if threads is not None and threads < 1:
            raise InputError(f"threads must be at least 1, not {threads}")
        self.config, self.threads = config, threads or cpu_count()
        self.towers = _load_towers(config, str(device), exact)
        self.tokenizer = Tokenizer(config)
        self._pools: dict[int, ThreadPoolExecutor] = {}

    @property
    def pool(self) -> ThreadPoolExecutor:
        """This process's workers: a forked child inherits a pool, but none of its threads."""
        return self._pools.setdefault(os.getpid(), ThreadPoolExecutor(self.threads, "seesay"))

    @property
    def window(self) -> int:
        """How many items to take at once, so that every worker stays busy."""
        return max(16 * self.threads, 2 * self.towers.photo_batch)

    def start_texts(self, normalised: Sequence[str]) -> list[Callable[[], np.ndarray]]:
        """Begin encoding at once; each function waits for its text's vector."""
        ids = self.tokenizer.encode(normalised)
        order = np.count_nonzero(ids, axis=1).argsort()  # Texts of like length can share a pass.
        size = min(max(1, len(normalised) // self.threads), self.towers.text_batch)
        jobs = [
            self.pool.submit(self.towers.encode_texts, ids[own]) for own in batches(order, size)
        ]
        return [partial(_row_of, jobs[place // size], place % size) for place in order.argsort()]

    def encode_photos(self, photos: Iterable[Photo | PreparedPhoto]) -> Iterator[EncodedPhoto]:
        for window in batches(photos, self.window):
            prepared = self.pool.map(Views(self.config.side).prepare, window)
            groups = batches(prepared, self.towers.photo_batch)
            yield from chain.from_iterable(self.pool.map(self.encode_prepared, groups))

    def photo_vectors(self, photos: Iterable[Photo | PreparedPhoto]) -> np.ndarray:
        vectors = (photo.vector for photo in self.encode_photos(photos))
        return np.fromiter(vectors, (np.float32, self.config.width))

    def text_vectors(self, texts: Iterable[str]) -> np.ndarray:
        """One vector a text, from its first 63 tokens."""
        windows = batches(map(normalise, texts), 4 * self.window)
        vectors = (wait() for window in windows for wait in self.start_texts(window))
        return np.fromiter(vectors, (np.float32, self.config.width))

    def encode_prepared(self, photos: list[PreparedPhoto]) -> list[EncodedPhoto]:
        encoded = self.towers.encode_photos(np.stack([photo.pixels for photo in photos]))
        return [
            EncodedPhoto(rows[0].copy(), rows[1:].astype(np.float16), photo.size)
            for rows, photo in zip(encoded, photos, strict=True)
        ]


def _row_of(job: Future[np.ndarray], row: int) -> np.ndarray:
    return job.result()[row]


def _load_towers(config: BackboneConfig, device: str, exact: bool) -> Towers:
    if device == "cpu":
        from seesay.backbones.onnx.cpu import CpuTowers

        return CpuTowers(config, exact=exact)
    if device.partition(":")[0] not in ("cuda", "mps"):
        raise InputError(f"unknown device {device!r}: choose cpu, cuda, cuda:N or mps")
    with needs_extra("torch", f"The {device} device"):
        from seesay.backbones.torch_towers import TorchTowers
        from seesay.networks.devices import find_device
    return TorchTowers(config, find_device(device), exact=exact)
