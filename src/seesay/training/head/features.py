"""The backbone's features on disk, so that each photo and text is encoded once, ever."""

import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from seesay.backbones.backbone import Backbone, batches
from seesay.backbones.lexicon import in_a_scene
from seesay.backbones.siglip import REVISION, WIDTH, content_key
from seesay.console import progress
from seesay.photos import PhotoFile


class FeatureCache:
    """Filled a batch at a time, each its own transaction: a killed run loses seconds of work."""

    def __init__(self, folder: Path, backbone: Backbone) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._backbone = backbone
        path = folder / f"{REVISION[:8]}-{backbone.towers.name}.sqlite"
        self._store = sqlite3.connect(path, timeout=600)
        self._store.execute("PRAGMA journal_mode = WAL")
        for table in ("photos", "texts"):
            self._store.execute(f"CREATE TABLE IF NOT EXISTS {table} (key TEXT UNIQUE, value BLOB)")

    def add_photos(self, paths: Sequence[Path]) -> list[str]:
        """Encode the photos that are new, and return each one's key for `photo`."""
        keys = [content_key(PhotoFile(path.read_bytes(), str(path))) for path in paths]
        path_of = dict(zip(keys, paths, strict=True))
        for batch in self._missing("photos", keys):
            encoded = self._backbone.encode_photos(path_of[key] for key in batch)
            self._put("photos", batch, (np.vstack([p.vector, p.patches]) for p in encoded))
        return keys

    def photo(self, key: str) -> np.ndarray:
        """(1 + patches) x WIDTH: the whole photo's vector, then each patch's."""
        return self._get("photos", key).reshape(-1, WIDTH)

    def texts(self, normalised: Sequence[str]) -> np.ndarray:
        """One vector a text, encoding those that are new."""
        for batch in self._missing("texts", normalised):
            self._put("texts", batch, self._backbone.start_texts(batch))
        return np.stack([self._get("texts", text) for text in normalised])

    def words(self, words: Sequence[str]) -> np.ndarray:
        return self.texts([in_a_scene(word) for word in words])

    def _missing(self, table: str, keys: Iterable[str]) -> Iterable[list[str]]:
        known = {key for (key,) in self._store.execute(f"SELECT key FROM {table}")}
        new = [key for key in dict.fromkeys(keys) if key not in known]
        work = list(batches(new, 4 * self._backbone.window))
        return progress(work, f"Encoding {len(new):,} {table}") if work else []

    def _put(self, table: str, keys: list[str], values: Iterable[np.ndarray]) -> None:
        rows = [(k, v.astype(np.float16).tobytes()) for k, v in zip(keys, values, strict=True)]
        with self._store:
            self._store.executemany(f"INSERT OR IGNORE INTO {table} VALUES (?, ?)", rows)

    def _get(self, table: str, key: str) -> np.ndarray:
        [(value,)] = self._store.execute(f"SELECT value FROM {table} WHERE key = ?", (key,))
        return np.frombuffer(value, np.float16)
