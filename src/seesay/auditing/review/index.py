"""An audit's rows in SQLite, worst first, so that any page costs the same however many there are.

It holds nothing that results.parquet does not. Each state of that file gets an index of its own
name, since on Windows an index that is open cannot be replaced.
"""

import json
import sqlite3
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import lru_cache
from hashlib import sha256
from itertools import groupby, starmap
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from seesay.auditing.exporting.selection import DROPPED_BY_DEFAULT, is_judged, reason_to_drop
from seesay.auditing.store.decisions import Key, written_text
from seesay.auditing.store.folder import RESULTS
from seesay.auditing.store.results import SCHEMA, Result, read_results, result_batches
from seesay.auditing.store.survey import badness
from seesay.datasets.layouts import PhotoReader
from seesay.datasets.search import folded
from seesay.display.cards import kinds_of
from seesay.errors import SeesayError
from seesay.files import replacing, stamp_of

INDEXES = "review-index*.sqlite"
THRESHOLDS = [percent / 100 for percent in range(101)]


class Sample(NamedTuple):
    """Rows that an export keeps or drops together: in most layouts, one."""

    first_row: int
    size: int
    passes: int  # how many of THRESHOLDS would keep it


# `position` counts from 0, worst first.
_OWN = ["position", "digest", "fallback_digest", *Sample._fields, "kinds", "words"]
_COLUMNS = [*SCHEMA.names, *_OWN]
_RANKED_BY = ["label", "p_supported", "finding", "error", "repair_row"]


class ReviewIndex:
    """`passes[n]` counts the rows that the lowest n thresholds keep and the others drop.

    `counts` has the rows of each kind.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self._path = folder, _index_path(folder)
        try:
            if not self._is_built():
                self._build()
            self._database = sqlite3.connect(self._path, check_same_thread=False)
            self.counts = dict(self._database.execute("SELECT * FROM counts"))
        except sqlite3.DatabaseError as error:
            raise SeesayError(f"cannot index the audit in {folder}: {error}") from error
        self.passes = np.array([self.counts.pop(n, 0) for n in range(len(THRESHOLDS) + 1)])
        self._places: dict[str, list[tuple[int, Sample]]] = {}
        self.matching = lru_cache(8)(self._matching)

    def __len__(self) -> int:
        return int(self.passes.sum())

    @property
    def is_stale(self) -> bool:
        return self._path != _index_path(self._folder)

    def at(self, position: int) -> Result:
        return self._select("position = ?", int(position))[0]

    def row(self, number: int) -> Result | None:
        return next(iter(self._select('"row" = ?', number)), None)

    def places(self, digest: str) -> list[tuple[int, Sample]]:
        """The position and the sample of every row with this photo and caption."""
        if not self._places.get(digest):
            query = f"""SELECT position, {", ".join(Sample._fields)} FROM results
                WHERE digest = ? OR fallback_digest = ?"""
            found = self._database.execute(query, [digest, digest])
            self._places[digest] = sorted((at, Sample(*sample)) for at, *sample in found)
        return self._places[digest]

    def close(self) -> None:
        self._database.close()

    def delete_others(self) -> None:
        for path in set(self._folder.glob(INDEXES)) - {self._path}:
            with suppress(OSError):  # another server has it open
                path.unlink()

    def _matching(self, kind: str, words: Sequence[str]) -> np.ndarray:
        """The positions, in order, of the rows of this kind that have all these words."""
        conditions = " AND ".join(["instr(kinds, ?)", *["instr(words, ?)"] * len(words)])
        query = f"SELECT position FROM results WHERE {conditions}"
        rows = self._database.execute(query, [f" {kind} " if kind else " ", *words])
        return np.sort(np.fromiter((position for (position,) in rows), np.int64))

    def _select(self, condition: str, *values: Any) -> list[Result]:
        rows = self._database.execute(f"SELECT * FROM results WHERE {condition}", values)
        results = (dict(zip(_COLUMNS, row, strict=True)) for row in rows)
        return [result | {"claims": json.loads(result["claims"])} for result in results]

    def _is_built(self) -> bool:
        if self._path.is_file():
            with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(self._path)) as database:
                return database.execute("SELECT * FROM counts").fetchone() is not None
        return False

    def _build(self) -> None:
        batches = result_batches(self._folder, _RANKED_BY)
        order = np.argsort(np.concatenate(list(map(badness, batches))), kind="stable")
        positions, reader, counts = np.argsort(order), PhotoReader(), Counter[int | str]()

        def values(result: Result, sample: Sample) -> tuple[Any, ...]:
            key, kinds = Key.of(result, reader), kinds_of(result)
            counts[sample.passes] += 1
            for kind in kinds:
                counts[kind] += 1
            fallback = key.fallback(result)
            return (
                *map((result | {"claims": json.dumps(result["claims"])}).get, SCHEMA.names),
                int(positions[result["row"]]),
                key.digest,
                fallback and fallback.digest,
                *sample,
                f" {' '.join(kinds)} ",
                searched_text(result),
            )

        names = ", ".join(f'"{name}"' for name in _COLUMNS[1:])
        with replacing(self._path) as partial, closing(sqlite3.connect(partial)) as new:
            new.executescript(f"""
                PRAGMA journal_mode = OFF;
                CREATE TABLE results ("row" INTEGER PRIMARY KEY, {names});
                CREATE TABLE counts (counted, count);
            """)
            new.executemany(
                f"INSERT INTO results VALUES ({', '.join('?' * len(_COLUMNS))})",
                starmap(values, _with_samples(read_results(self._folder))),
            )
            new.executemany("INSERT INTO counts VALUES (?, ?)", counts.items())
            for column in ("position", "digest", "fallback_digest"):
                new.execute(
                    f"CREATE INDEX by_{column} ON results ({column}) WHERE {column} NOTNULL"
                )
            new.commit()


def searched_text(result: Result) -> str:
    return folded(f"{written_text(result)}\n{result['image'] or result['source']}")


def _index_path(folder: Path) -> Path:
    state = sha256(f"{_COLUMNS} {stamp_of(folder / RESULTS)}".encode()).hexdigest()[:12]
    return folder / INDEXES.replace("*", f"-{state}")


def _with_samples(results: Iterable[Result]) -> Iterator[tuple[Result, Sample]]:
    for (_, key), neighbours in groupby(results, itemgetter("source", "sample")):
        for rows in [list(neighbours)] if key is not None else ([row] for row in neighbours):
            sample = Sample(rows[0]["row"], len(rows), min(map(_passes, rows)))
            yield from ((row, sample) for row in rows)


def _passes(result: Result) -> int:
    if reason_to_drop(result, DROPPED_BY_DEFAULT):
        return 0
    return bisect_right(THRESHOLDS, result["p_supported"] if is_judged(result) else 1)
