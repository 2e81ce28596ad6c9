"""This run's rows, held on disk beside the cache: which need judging, and how each came out."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

from seesay.auditing.engines.judging import Job, Judged
from seesay.auditing.findings import finding_of
from seesay.auditing.store.verdict_cache import VerdictCache
from seesay.datasets.layouts import Pair, PhotoRef
from seesay.datasets.tables.encodings import is_garbled
from seesay.files import StrPath

_TEXTS_A_JOB = 64

_SCHEMA = """
PRAGMA work.journal_mode = MEMORY;
PRAGMA work.synchronous = OFF;
CREATE TABLE work.rows (
    row INTEGER PRIMARY KEY, source TEXT, place TEXT, image TEXT, text TEXT, finding TEXT,
    error TEXT, is_lasting INTEGER, text_key BLOB,  -- null where there is no text to judge
    name TEXT, kind TEXT, path TEXT, stamp TEXT, start INTEGER, size INTEGER, unread_text TEXT,
    text_column TEXT, group_name TEXT, sample TEXT
);
CREATE TABLE work.failures (name TEXT, text_key BLOB, error TEXT, PRIMARY KEY (name, text_key));
CREATE TABLE work.repairs (row INTEGER PRIMARY KEY, partner INTEGER, p_supported REAL);
"""
_JOINED = """work.rows r
    LEFT JOIN photos p ON p.name = r.name AND p.path = r.path AND p.stamp = r.stamp
    LEFT JOIN verdicts v ON v.text_key = r.text_key AND v.hash = p.hash AND r.error IS NULL"""
_PHOTO = "r.name, r.kind, r.path, r.stamp, r.start, r.size"
_PHOTO_FILES = "SELECT DISTINCT path, stamp FROM work.rows WHERE path NOTNULL"
# A verdict from format 1 has no claims, so it serves only while its photo is away.
_UNJUDGED = f"FROM {_JOINED} WHERE r.error IS NULL AND r.text_key NOTNULL AND v.claims IS NULL"


def storable(text: str | None) -> str | None:
    """A file's name need not be valid Unicode, and what is stored must be."""
    return text if not text or text.isascii() else text.encode(errors="backslashreplace").decode()


class Worklist:
    def __init__(self, cache: VerdictCache) -> None:
        self._cache, self._database = cache, cache.database

    def add(self, pairs: Iterable[Pair]) -> None:
        rows = (self._row(number, pair) for number, pair in enumerate(pairs))
        self._database.executemany(f"INSERT INTO work.rows VALUES (?{', ?' * 18})", rows)
        self._recall_offline_photos()

    def has_any(self, column: str) -> bool:
        return bool(self._value(f"SELECT 1 FROM work.rows WHERE {column} NOTNULL"))

    def first_error(self) -> str | None:
        return self._value("SELECT error FROM work.rows WHERE error NOTNULL")

    def photos_to_recognise(self) -> tuple[int, Iterator[tuple[str, PhotoRef]]]:
        """New or touched files with a caption seen before: their content may be known too."""
        count, rows = self._set_aside(
            "unknown",
            f"""SELECT DISTINCT {_PHOTO} {_UNJUDGED} AND p.name IS NULL
            AND EXISTS (SELECT 1 FROM verdicts seen WHERE seen.text_key = r.text_key)
            ORDER BY r.path, r.start""",
        )
        return count, ((name, PhotoRef(*photo)) for name, *photo in rows)

    def jobs(self) -> tuple[int, Iterator[Job]]:
        """How many different pairs need judging; and those by photo, in their order on disk."""
        query = f"""SELECT {_PHOTO}, r.text, r.text_key, count(*) AS copies {_UNJUDGED}
            GROUP BY r.name, r.text ORDER BY r.path, r.start, r.name, min(r.row)"""
        count, rows = self._set_aside("todo", query)
        return count, group_jobs((row[0], PhotoRef(*row[1:6]), row[6]) for row in rows)

    def rows_judged(self) -> int:
        """Once the jobs are done."""
        query = """SELECT sum(copies) FROM work.todo
            LEFT JOIN work.failures USING (name, text_key) WHERE error IS NULL"""
        return self._value(query) or 0

    def record(self, judged: Judged) -> None:
        self._cache.record(judged)
        for text, score in zip(judged.job.texts, judged.scores, strict=True):
            if isinstance(score, str):
                self._database.execute(
                    "INSERT OR REPLACE INTO work.failures VALUES (?, ?, ?)",
                    (judged.job.name, self._cache.text_key(text), storable(score)),
                )

    def doubtful(self) -> Iterator[tuple[Any, ...]]:
        """Row, text, hash, photo name and PhotoRef of each row whose caption may be misplaced."""
        query = f"""SELECT r.row, r.text, p.hash, {_PHOTO} FROM {_JOINED}
            WHERE v.vectors NOTNULL AND coalesce(r.finding, 'offline') = 'offline' ORDER BY r.row"""
        return self._set_aside("doubtful", query)[1]

    def propose(self, row: int, partner: int, p_supported: float) -> None:
        query = "INSERT INTO work.repairs VALUES (?, ?, ?)"
        self._database.execute(query, (row, partner, p_supported))

    def results(self) -> sqlite3.Cursor:
        """Every row, with the columns of `results.SCHEMA`."""
        return self._database.execute(
            f"""SELECT r.row, r.image, r.text,
                v.label, v.p_supported, v.p_unclear, v.p_contradicted,
                substr(r.text, v.suspect_start + 1, v.suspect_end - v.suspect_start),
                coalesce(r.finding, v.reason),
                iif(v.label IS NULL, coalesce(r.error, f.error), NULL),
                partner.image, partner.row, repair.p_supported, r.source, r.place,
                v.suspect_start, v.suspect_end, nullif(lower(hex(p.hash)), ''),
                r.kind, r.path, r.stamp, r.start, r.size, r.unread_text, v.reason,
                v.score, r.text_column, r.group_name, r.sample, v.claims
            FROM {_JOINED}
            LEFT JOIN work.failures f ON f.name = r.name AND f.text_key = r.text_key
            LEFT JOIN work.repairs repair ON repair.row = r.row
            LEFT JOIN work.rows partner ON partner.row = repair.partner
            ORDER BY r.row"""
        )

    def photos(self) -> Iterator[tuple[str, str]]:
        """The path and stamp of each file that held a photo when the rows were read."""
        return self._database.execute(f"{_PHOTO_FILES} ORDER BY path")

    def watch_photos(self) -> None:
        """Note the photos for the next run to look over."""
        self._database.execute("DELETE FROM watched")
        self._database.execute(f"INSERT INTO watched {_PHOTO_FILES} ORDER BY path")
        self._database.commit()

    def failures(self) -> Iterator[tuple[Any, ...]]:
        """The rows that the next run must try again."""
        return self._database.execute(
            """SELECT name, text_key, error FROM work.failures UNION ALL
            SELECT name, text_key, error FROM work.rows WHERE NOT is_lasting ORDER BY 1, 2, 3"""
        )

    def _row(self, number: int, pair: Pair) -> tuple[Any, ...]:
        source, place, image, text, photo, error, is_lasting, skip, *_ = pair
        if photo and storable(photo.path) != photo.path:
            photo, error = None, "the file's name is not valid UTF-8: rename it"
        if skip:
            error = None
        elif not text and not error:
            error = "the photo has no caption" if text is None else "the caption is empty"
        elif text and not error and is_garbled(text):
            error = "the caption is garbled, as if it was once read in a wrong encoding"
        name = f"{source}\n{(photo.start, photo.size) if photo and photo.kind != 'file' else image}"
        return (
            number,
            *map(storable, (source, place, image)),
            text,
            finding_of(pair),
            storable(error),
            is_lasting or pair.problem is None,
            self._cache.text_key(text) if text and not skip else None,
            storable(pair.photo_name or name),
            *(photo or (None,) * 5),
            pair.unread_text,
            pair.text_column,
            storable(pair.group),
            storable(pair.sample),
        )

    def _recall_offline_photos(self) -> None:
        """A photo whose whole folder is away, as on an unplugged disk, keeps its verdicts."""
        self._database.create_function("folder_is_away", 1, _folder_checker())
        self._database.execute(
            """UPDATE work.rows AS r SET error = NULL, finding = coalesce(finding, 'offline'),
                kind = 'file', path = p.path, stamp = p.stamp, start = 0, size = 0
            FROM photos p WHERE r.path IS NULL AND p.name = r.name AND folder_is_away(p.path)
            AND EXISTS (SELECT 1 FROM verdicts WHERE text_key = r.text_key AND hash = p.hash)"""
        )

    def _value(self, query: str) -> Any:
        found = self._database.execute(f"{query} LIMIT 1").fetchall()
        return found[0][0] if found else None

    def _set_aside(self, name: str, query: str) -> tuple[int, Iterator[tuple[Any, ...]]]:
        """A query's rows, to be read a page at a time while the cache is being written."""
        self._database.execute(f"CREATE TABLE work.{name} AS {query}")
        count = self._value(f"SELECT max(rowid) FROM work.{name}") or 0
        page = f"SELECT * FROM work.{name} WHERE rowid > ? ORDER BY rowid LIMIT 1000"
        pages = (self._database.execute(page, [at]).fetchall() for at in range(0, count, 1000))
        return count, (row for rows in pages for row in rows)


def group_jobs(questions: Iterable[tuple[str, PhotoRef, str]]) -> Iterator[Job]:
    """Neighbouring (name, photo, text) that share a photo, so that it is decoded once."""
    for (name, photo), group in groupby(questions, lambda question: question[:2]):
        texts: list[str] = []
        for *_, text in group:
            if len(texts) == _TEXTS_A_JOB:
                yield Job(name, photo, texts)
                texts = []
            texts.append(text)
        yield Job(name, photo, texts)


def _folder_checker() -> Any:
    @lru_cache(maxsize=1024)
    def is_away(folder: StrPath) -> bool:
        with suppress(OSError), os.scandir(folder) as entries:
            return next(entries, None) is None  # a mount point with nothing mounted is empty
        return True

    return lambda path: is_away(path.rpartition(os.sep)[0])


@contextmanager
def open_worklist(folder: Path, cache: VerdictCache) -> Iterator[Worklist]:
    path = folder / ".partial-work.sqlite"  # the next run clears it if this one is killed
    try:
        cache.database.execute("ATTACH ? AS work", [os.fsencode(path)])
        cache.database.executescript(_SCHEMA)
        yield Worklist(cache)
    finally:
        with suppress(sqlite3.Error):
            cache.database.commit()
            cache.database.execute("DETACH work")
        with suppress(OSError):
            path.unlink()
