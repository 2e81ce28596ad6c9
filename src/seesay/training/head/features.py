"""The backbones' features on disk, so that each photo and text is encoded once, ever."""

import sqlite3
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from seesay.backbones.backbone import Backbone, batches
from seesay.backbones.lexicon import in_a_scene
from seesay.backbones.views import content_key
from seesay.console import progress
from seesay.photos import PhotoFile


class ArrayStore:
    """Filled a batch at a time, each its own transaction: a killed run loses seconds of work.

    Each value is rows of `width` numbers, kept in float16.
    """

    def __init__(self, path: Path, width: int, batch: int) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._store, self._width, self._batch = sqlite3.connect(path, timeout=600), width, batch
        self._store.execute("PRAGMA journal_mode = WAL")

    def fill(
        self, table: str, keys: Iterable[str], compute: Callable[[list[str]], Iterable[np.ndarray]]
    ) -> None:
        self._store.execute(f"CREATE TABLE IF NOT EXISTS {table} (key TEXT UNIQUE, value BLOB)")
        known = {key for (key,) in self._store.execute(f"SELECT key FROM {table}")}
        new = [key for key in dict.fromkeys(keys) if key not in known]
        for own in progress(batches(new, self._batch), f"Encoding {table}", len(new), size=len):
            values = [value.astype(np.float16).tobytes() for value in compute(own)]
            with self._store:
                insert = f"INSERT OR IGNORE INTO {table} VALUES (?, ?)"
                self._store.executemany(insert, zip(own, values, strict=True))

    def fill_photos(
        self, paths: Sequence[Path], compute: Callable[[list[Path]], Iterable[np.ndarray]]
    ) -> list[str]:
        """Each photo's key in the table "photos"."""
        keys = [content_key(PhotoFile(path.read_bytes(), str(path))) for path in paths]
        path_of = dict(zip(keys, paths, strict=True))
        self.fill("photos", keys, lambda own: compute([path_of[key] for key in own]))
        return keys

    def get(self, table: str, key: str) -> np.ndarray:
        [(value,)] = self._store.execute(f"SELECT value FROM {table} WHERE key = ?", (key,))
        return np.frombuffer(value, np.float16).reshape(-1, self._width)

    def close(self) -> None:
        self._store.close()


class FeatureCache(ArrayStore):
    """What the quick look reads."""

    def __init__(self, folder: Path, backbone: Backbone) -> None:
        path = folder / f"{backbone.towers.name}.sqlite"
        super().__init__(path, backbone.config.width, 4 * backbone.window)
        self._backbone = backbone

    def add_photos(self, paths: Sequence[Path]) -> list[str]:
        """Encode the photos that are new, and return each one's key for `photo`."""
        encode = self._backbone.encode_photos
        return self.fill_photos(
            paths, lambda own: (np.vstack([p.vector, p.patches]) for p in encode(own))
        )

    def photo(self, key: str) -> np.ndarray:
        """(1 + patches) x width: the whole photo's vector, then each patch's."""
        return self.get("photos", key)

    def texts(self, normalised: Sequence[str]) -> np.ndarray:
        """One vector a text, encoding those that are new."""
        start = self._backbone.start_texts
        self.fill("texts", normalised, lambda own: (wait() for wait in start(own)))
        return np.concatenate([self.get("texts", text) for text in normalised])

    def words(self, words: Sequence[str]) -> np.ndarray:
        return self.texts([in_a_scene(word) for word in words])
