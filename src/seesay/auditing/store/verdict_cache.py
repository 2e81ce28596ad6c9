"""What earlier runs learned, kept so that nothing is judged twice.

A verdict is filed under its model, caption and photo content, never under a row. It therefore
outlives any reordering or renaming, and recording it twice does no harm.
"""

import hashlib
import heapq
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from seesay.auditing.engines.judging import Judged, Score
from seesay.datasets.pair import PhotoRef
from seesay.display.thumbnails import Thumbnail
from seesay.errors import SeesayError
from seesay.files import stamp_of

VERDICTS = "verdicts.sqlite"
_COMMIT_SECONDS = 1.0
_KEPT_THUMBNAILS = 2000

_SCHEMA = """
PRAGMA locking_mode = EXCLUSIVE;  -- lets the write-ahead log work without shared memory, as on NFS
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA cache_size = -16000;
CREATE TABLE IF NOT EXISTS photos (
    name TEXT PRIMARY KEY, path TEXT, stamp TEXT, hash BLOB
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS verdicts (
    text_key BLOB, hash BLOB, label TEXT, p_supported REAL, p_unclear REAL, p_contradicted REAL,
    suspect_start INTEGER, suspect_end INTEGER, heat BLOB, vectors BLOB, reason TEXT,
    score REAL, claims TEXT, UNIQUE (text_key, hash)
);
CREATE TABLE IF NOT EXISTS thumbnails (
    hash BLOB PRIMARY KEY, jpeg BLOB, width INTEGER, height INTEGER
);
CREATE TABLE IF NOT EXISTS watched (path TEXT, stamp TEXT);  -- the photos of the last finished run
"""


class VerdictCache:
    def __init__(self, database: sqlite3.Connection, model: str) -> None:
        self.database = database
        self._model = hashlib.blake2b(f"{model}\n".encode(), digest_size=16)
        self._committed = time.monotonic()
        self._worst: list[float] = []  # minus the p_supported of the photos whose thumbnail is kept

    def text_key(self, text: str) -> bytes:
        key = self._model.copy()
        key.update(text.encode())
        return key.digest()

    def record(self, judged: Judged) -> None:
        job, content_hash, thumbnail, scores = judged
        if content_hash is None:
            return
        good = [(t, s) for t, s in zip(job.texts, scores, strict=True) if isinstance(s, Score)]
        self.database.executemany(
            f"INSERT OR REPLACE INTO verdicts VALUES (?, ?{', ?' * len(Score._fields)})",
            [(self.text_key(text), content_hash, *score) for text, score in good],
        )
        supports = [score.p_supported for _, score in good if not score.reason]
        if thumbnail and supports and self._is_among_worst(min(supports)):
            self.keep_thumbnail(content_hash, thumbnail)
        self.record_photo(job.name, job.photo, content_hash)

    def record_photo(self, name: str, photo: PhotoRef, content_hash: bytes) -> None:
        self.database.execute(
            "INSERT OR REPLACE INTO photos VALUES (?, ?, ?, ?)",
            (name, photo.path, photo.stamp, content_hash),
        )
        if time.monotonic() - self._committed > _COMMIT_SECONDS:
            self.database.commit()
            self._committed = time.monotonic()

    def score(self, text: str, content_hash: bytes) -> Score | None:
        found = self.database.execute(
            "SELECT * FROM verdicts WHERE text_key = ? AND hash = ?",
            (self.text_key(text), content_hash),
        ).fetchone()
        return Score(*found[2:]) if found else None

    def thumbnail(self, content_hash: bytes) -> Thumbnail | None:
        query = "SELECT jpeg, width, height FROM thumbnails WHERE hash = ?"
        found = self.database.execute(query, [content_hash]).fetchone()
        return Thumbnail(*found) if found else None

    def keep_thumbnail(self, content_hash: bytes, thumbnail: Thumbnail) -> None:
        query = "INSERT OR IGNORE INTO thumbnails VALUES (?, ?, ?, ?)"
        self.database.execute(query, (content_hash, *thumbnail))

    def watched_photos(self) -> Iterator[tuple[str, str | None]]:
        """The last finished run's photo files, each with the stamp that it has now."""
        paths = self.database.execute("SELECT path FROM watched ORDER BY rowid")
        return ((path, stamp_of(path)) for (path,) in paths)

    def _is_among_worst(self, p_supported: float) -> bool:
        """The report shows the worst rows, and a large photo is slow to decode a second time."""
        if len(self._worst) < _KEPT_THUMBNAILS:
            heapq.heappush(self._worst, -p_supported)
            return True
        return heapq.heappushpop(self._worst, -p_supported) != -p_supported


@contextmanager
def open_verdict_cache(folder: Path, model: str) -> Iterator[VerdictCache]:
    try:
        with closing(sqlite3.connect(folder / VERDICTS, check_same_thread=False)) as database:
            database.executescript(_SCHEMA)
            stored = [row[1] for row in database.execute("PRAGMA table_info(verdicts)")]
            for name in (name for name in Score._fields if name not in stored):  # from format 1
                database.execute(f"ALTER TABLE verdicts ADD COLUMN {name}")
            try:
                yield VerdictCache(database, model)
            finally:
                database.commit()  # every statement stands on its own, so Ctrl-C loses nothing
    except sqlite3.DatabaseError as error:
        if isinstance(error, sqlite3.OperationalError):
            advice = "free some space there and in the temporary folder, then run the same command"
        else:
            advice = f"delete {VERDICTS} to judge every row afresh"
        raise SeesayError(f"cannot keep verdicts in {folder} ({error}): {advice}") from error
