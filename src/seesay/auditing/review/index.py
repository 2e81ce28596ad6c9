"""An audit's rows in SQLite, worst first, so that any page costs the same however many there are.

It holds nothing that results.parquet does not, and is built again whenever that file changes.
"""

import sqlite3
from bisect import bisect_right
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np

from seesay.auditing.exporting.selection import DROPPED_BY_DEFAULT, reason_to_drop
from seesay.auditing.store.decisions import Key
from seesay.auditing.store.folder import RESULTS
from seesay.auditing.store.results import SCHEMA, Result, read_results, result_batches
from seesay.auditing.store.survey import badness
from seesay.datasets.layouts import PhotoReader, stamp_of
from seesay.errors import SeesayError
from seesay.files import replacing

INDEX = "review-index.sqlite"
THRESHOLDS = [percent / 100 for percent in range(101)]
_LAYOUT = 1
# `position` counts from 0, worst first. `passes` is how many of THRESHOLDS would keep the row.
_COLUMNS = [*SCHEMA.names, "position", "digest", "passes"]
_RANKED_BY = ["label", "p_supported", "finding", "error", "repair_row"]


class ReviewIndex:
    """`passes[n]` counts the rows that the lowest n thresholds keep and the others drop."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._stamp = folder, self._stamp_now(folder)
        try:
            if not self._is_built():
                self._build()
            self._database = sqlite3.connect(folder / INDEX, check_same_thread=False)
            counts = dict(self._database.execute("SELECT * FROM passes"))
        except sqlite3.DatabaseError as error:
            raise SeesayError(f"cannot index the audit in {folder}: {error}") from error
        self._database.row_factory = sqlite3.Row
        self.passes = np.array([counts.get(n, 0) for n in range(len(THRESHOLDS) + 1)])
        self._places: dict[Key, list[tuple[int, int]]] = {}

    def __len__(self) -> int:
        return int(self.passes.sum())

    @property
    def is_stale(self) -> bool:
        return self._stamp != self._stamp_now(self._folder)

    def page(self, position: int, count: int) -> list[Result]:
        return self._select("position >= ? ORDER BY position LIMIT ?", position, count)

    def row(self, number: int) -> Result | None:
        return next(iter(self._select('"row" = ?', number)), None)

    def places(self, key: Key) -> list[tuple[int, int]]:
        """The `position` and `passes` of every row with this photo and caption."""
        if key not in self._places:
            rows = self._select("digest = ? ORDER BY position", key.digest)
            self._places[key] = [(row["position"], row["passes"]) for row in rows]
        return self._places[key]

    def close(self) -> None:
        self._database.close()

    def _select(self, condition: str, *values: Any) -> list[Result]:
        query = f"SELECT * FROM results WHERE {condition}"
        return list(map(dict, self._database.execute(query, values)))

    @staticmethod
    def _stamp_now(folder: Path) -> str:
        return f"{_LAYOUT} {stamp_of(folder / RESULTS)}"

    def _is_built(self) -> bool:
        path = self._folder / INDEX
        if path.is_file():
            with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(path)) as database:
                return database.execute("SELECT stamp FROM source").fetchone() == (self._stamp,)
        return False

    def _build(self) -> None:
        batches = result_batches(self._folder, _RANKED_BY)
        order = np.argsort(np.concatenate(list(map(badness, batches))), kind="stable")
        positions, reader, counts = np.argsort(order), PhotoReader(), Counter[int]()

        def values(result: Result) -> tuple[Any, ...]:
            counts[passes := _passes(result)] += 1
            digest = Key.of(result, reader).digest
            return *result.values(), int(positions[result["row"]]), digest, passes

        names = ", ".join(f'"{name}"' for name in _COLUMNS[1:])
        with replacing(self._folder / INDEX) as partial, closing(sqlite3.connect(partial)) as new:
            new.executescript(f"""
                PRAGMA journal_mode = OFF;
                CREATE TABLE results ("row" INTEGER PRIMARY KEY, {names});
                CREATE TABLE passes (passes, count);
                CREATE TABLE source (stamp);
            """)
            new.executemany(
                f"INSERT INTO results VALUES ({', '.join('?' * len(_COLUMNS))})",
                map(values, read_results(self._folder, SCHEMA.names)),
            )
            new.executemany("INSERT INTO passes VALUES (?, ?)", counts.items())
            new.execute("INSERT INTO source VALUES (?)", [self._stamp])
            new.execute("CREATE INDEX by_position ON results (position)")
            new.execute("CREATE INDEX by_digest ON results (digest)")
            new.commit()


def _passes(result: Result) -> int:
    if reason_to_drop(result, DROPPED_BY_DEFAULT):
        return 0
    return bisect_right(THRESHOLDS, result["p_supported"]) if result["label"] else len(THRESHOLDS)
