"""Frozen SigLIP2 on any device: photos and texts as unit vectors in one space."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import Protocol, TypeVar

import numpy as np
from joblib import cpu_count

from seesay.backbones.siglip import WIDTH, PreparedPhoto, fetch, prepare
from seesay.backbones.tokens import Tokenizer, normalise
from seesay.errors import InputError, needs_extra
from seesay.photos import Photo

T = TypeVar("T")


class Towers(Protocol):
    name: str
    photo_batch: int
    text_batch: int

    def encode_photos(self, pixels: np.ndarray) -> np.ndarray:
        """n x SIDE x SIDE x 3 bytes -> n x (1 + patches) x WIDTH: the whole photo, each patch."""

    def encode_texts(self, ids: np.ndarray) -> np.ndarray:
        """n x POSITIONS token ids -> n x WIDTH."""


@dataclass(frozen=True, eq=False)
class EncodedPhoto:
    """All that the model needs of a photo; `size` is its upright width and height."""

    vector: np.ndarray  # WIDTH
    patches: np.ndarray  # patches x WIDTH, row by row, in float16 to halve what is kept
    size: tuple[int, int]


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


class Backbone:
    """`threads` is the number of cores to use: by default, all that this process may."""

    def __init__(
        self, *, device: str = "cpu", exact: bool = False, threads: int | None = None
    ) -> None:
        if threads is not None and threads < 1:
            raise InputError(f"threads must be at least 1, not {threads}")
        self.threads = threads or cpu_count()
        self.towers = _load_towers(str(device), exact)
        self.tokenizer = Tokenizer()
        self._pools: dict[int, ThreadPoolExecutor] = {}

    @property
    def pool(self) -> ThreadPoolExecutor:
        """This process's workers: a forked child inherits a pool, but none of its threads."""
        return self._pools.setdefault(os.getpid(), ThreadPoolExecutor(self.threads, "seesay"))

    @property
    def window(self) -> int:
        """How many items to take at once, so that every worker stays busy."""
        return max(16 * self.threads, 2 * self.towers.photo_batch)

    def start_photos(self, photos: Sequence[PreparedPhoto]) -> Iterator[EncodedPhoto]:
        """Begin encoding at once; the iterator waits for each result in turn."""
        return self._start(self._encode_photos, photos, self.towers.photo_batch)

    def start_texts(self, normalised: Sequence[str]) -> Iterator[np.ndarray]:
        """Like `start_photos`, for normalised texts. Only the first 63 tokens of each are read."""
        share = max(1, len(normalised) // self.threads)
        ids = self.tokenizer.encode(normalised)
        order = np.count_nonzero(ids, axis=1).argsort()  # Texts of like length can share a pass.
        size = min(share, self.towers.text_batch)
        started = self._start(lambda rows: self.towers.encode_texts(ids[rows]), order, size)

        def in_given_order() -> Iterator[np.ndarray]:
            vectors = list(started)
            yield from (vectors[place] for place in order.argsort())

        return in_given_order()

    def encode_photos(self, photos: Iterable[Photo | PreparedPhoto]) -> Iterator[EncodedPhoto]:
        for window in batches(photos, self.window):
            yield from self.start_photos(list(self.pool.map(prepare, window)))

    def photo_vectors(self, photos: Iterable[Photo | PreparedPhoto]) -> np.ndarray:
        vectors = (photo.vector for photo in self.encode_photos(photos))
        return np.fromiter(vectors, (np.float32, WIDTH))

    def text_vectors(self, texts: Iterable[str]) -> np.ndarray:
        """One vector a text, from its first 63 tokens."""
        windows = batches(map(normalise, texts), 4 * self.window)
        vectors = (vector for window in windows for vector in self.start_texts(window))
        return np.fromiter(vectors, (np.float32, WIDTH))

    def _start(
        self, encode: Callable[[list], Iterable[T]], items: Iterable, size: int
    ) -> Iterator[T]:
        jobs: list[Future] = [self.pool.submit(encode, batch) for batch in batches(items, size)]
        return (result for job in jobs for result in job.result())

    def _encode_photos(self, photos: list[PreparedPhoto]) -> list[EncodedPhoto]:
        encoded = self.towers.encode_photos(np.stack([photo.pixels for photo in photos]))
        return [
            EncodedPhoto(rows[0].copy(), rows[1:].astype(np.float16), photo.size)
            for rows, photo in zip(encoded, photos, strict=True)
        ]


def _load_towers(device: str, exact: bool) -> Towers:
    if device == "cpu":
        from seesay.backbones.onnx.cpu import CpuTowers

        return CpuTowers(exact=exact)
    if device.partition(":")[0] not in ("cuda", "mps"):
        raise InputError(f"unknown device {device!r}: choose cpu, cuda, cuda:N or mps")
    with needs_extra("torch", f"The {device} device"):
        from seesay.backbones.torch_towers import TorchTowers
        from seesay.networks.devices import find_device
    found = find_device(device)
    fetch("config.json")
    return TorchTowers(fetch("model.safetensors").parent, found, exact=exact)
