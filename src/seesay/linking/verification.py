"""The checker's verdict on each photo-text link, with no photo encoded a second time."""

import hashlib
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from seesay.datasets.collection.reading import Collection
from seesay.errors import InputError

if TYPE_CHECKING:
    from seesay.backbones.backbone import Backbone, Towers
    from seesay.checking import Checker

MOST_KEPT = 20_000  # photos, at 300 kB each
_COLUMNS = ["label", "p_supported", "p_unclear", "p_contradicted", "suspect", "error"]


def check_verifiable(left: Collection, right: Collection) -> None:
    if {left.kind, right.kind} != {"photos", "texts"}:
        raise InputError(f"--verify needs photos and texts, not {left.kind} and {right.kind}")


def verdicts(checker: "Checker", photos: pd.Series, texts: pd.Series) -> pd.DataFrame:
    """A row for each photo and text, under their index. A photo's texts are checked together."""
    # By identity, since a PIL image cannot be hashed.
    groups = [group for _, group in texts.groupby(photos.map(id), sort=False)]
    found = checker.check_photos((photos[group.index[0]], group.tolist()) for group in groups)
    index = [row for group in groups for row in group.index]
    return pd.DataFrame(list(map(_row, chain.from_iterable(found))), index, columns=_COLUMNS)


def _row(verdict: Any) -> dict[str, Any]:
    if isinstance(verdict, InputError):
        return {"error": str(verdict)}
    chances = {f"p_{label}": chance for label, chance in verdict.probabilities.items()}
    return {"label": verdict.label, **chances, "suspect": verdict.suspect and verdict.suspect.text}


@contextmanager
def encoding_once(backbone: "Backbone") -> Iterator[None]:
    """Links are known only when every photo is encoded, so the encodings wait on disk till then."""
    towers = backbone.towers
    with tempfile.TemporaryFile(buffering=0) as file:
        backbone.towers = CachedTowers(towers, file)
        try:
            yield
        finally:
            backbone.towers = towers


class CachedTowers:
    """Past `MOST_KEPT` photos, or on a full disk, a photo is just encoded again."""

    def __init__(self, towers: "Towers", file: IO[bytes]) -> None:
        self.name, self.photo_batch = towers.name, towers.photo_batch
        self.text_batch, self._towers, self._file = towers.text_batch, towers, file
        self._offsets: dict[bytes, int] = {}
        self._lock = threading.Lock()

    def encode_texts(self, ids: np.ndarray) -> np.ndarray:
        return self._towers.encode_texts(ids)

    def encode_photos(self, pixels: np.ndarray) -> np.ndarray:
        keys = [hashlib.sha256(photo.tobytes()).digest() for photo in pixels]
        found = {n: self._read(key) for n, key in enumerate(keys) if key in self._offsets}
        if new := [n for n in range(len(keys)) if n not in found]:
            for n, rows in zip(new, self._towers.encode_photos(pixels[new]), strict=True):
                found[n] = rows
                self._keep(keys[n], rows)
        return np.stack([found[n] for n in range(len(keys))])

    def _keep(self, key: bytes, rows: np.ndarray) -> None:
        with self._lock, suppress(OSError):
            if len(self._offsets) < MOST_KEPT:
                offset = self._file.seek(0, 2)
                # At the precision that the backbone gives them, so that no verdict changes.
                np.save(self._file, rows[:1])
                np.save(self._file, rows[1:].astype(np.float16))
                self._offsets[key] = offset

    def _read(self, key: bytes) -> np.ndarray:
        with self._lock:
            self._file.seek(self._offsets[key])
            return np.vstack([np.load(self._file), np.load(self._file)])
