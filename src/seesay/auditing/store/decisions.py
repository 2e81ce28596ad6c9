"""decisions.sqlite: what a person decided about an audit's rows, stored as each is made."""

import re
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from seesay.auditing.engines.decoding import hash_of
from seesay.auditing.findings import finding_of
from seesay.auditing.store.results import Result, photo_of
from seesay.datasets.layouts import Pair, PhotoReader
from seesay.errors import InputError, SeesayError

DECISIONS = "decisions.sqlite"
FORMAT = 1
# A repair is two decisions in one step: one row's caption has "moved", and another "received" it.
Action = Literal["keep", "drop", "edit", "moved", "received"]

_IS_LATEST = "step = (SELECT max(step) FROM decisions)"
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS decisions (
    step INTEGER NOT NULL, photo TEXT NOT NULL, text TEXT NOT NULL, action TEXT NOT NULL,
    caption TEXT, label TEXT, p_supported REAL, p_unclear REAL, p_contradicted REAL, suspect TEXT,
    made TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE INDEX IF NOT EXISTS by_step ON decisions (step);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


def written_text(result: Result) -> str:
    """A row's caption or, for a malformed row, what stands in its place."""
    return result["text"] or result.get("unread_text") or ""


class Key(NamedTuple):
    """What a decision is about: the SHA-256 of the photo's file, and the original caption."""

    photo: str
    text: str

    @classmethod
    def of(cls, result: Result, reader: PhotoReader) -> "Key":
        photo = result["photo_hash"]
        if photo is None and (file := photo_of(result)):  # an audit reads only what it judges
            with suppress(InputError):
                photo = hash_of(reader.read(file)).hex()
        name = result["image"] or f"{result['source']}, {result['place']}"
        return cls(photo or f"unread: {name}", written_text(result))

    @property
    def digest(self) -> str:
        return hash_of(f"{self.photo}\0{self.text}".encode()).hex()[:24]

    def fallback(self, result: Result) -> "Key | None":
        """An audit without `unread_text` files a malformed row under its photo alone."""
        return self._replace(text="") if self.text and not result["text"] else None


class Decision(NamedTuple):
    """`caption` replaces the row's own; the fields after it are the verdict on that caption.

    There is no verdict where the photo cannot be read, or the model declines to judge.
    """

    action: Action
    caption: str | None = None
    label: str | None = None
    p_supported: float | None = None
    p_unclear: float | None = None
    p_contradicted: float | None = None
    suspect: str | None = None

    @property
    def keeps(self) -> bool:
        return self.action not in ("drop", "moved")

    def applied_to(self, result: Result) -> Result:
        """The row with its new caption and that caption's verdict, if it has been given one."""
        if self.caption is None:
            return result
        word = self.suspect and re.search(rf"(?<!\w){re.escape(self.suspect)}(?!\w)", self.caption)
        start, end = word.span() if word else (None, None)
        return (result | self._asdict()) | {
            "text": self.caption,
            "finding": finding_of(Pair("", "", result["image"], self.caption)),
            "error": None if self.label else result["error"],
            "reason": None,
            "score": None,
            "claims": None,
            "suspect_start": start,
            "suspect_end": end,
        }


class DecisionStep(NamedTuple):
    """What one action decided, about one row or two, and the decisions that it `replaced`."""

    number: int
    decided: dict[Key, Decision]
    replaced: dict[Key, Decision]


class Decisions:
    """A log of steps, in which the latest decision about a row holds. Reading creates no file."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / DECISIONS

    def current(self) -> dict[Key, Decision]:
        return {key: decision for _, key, decision in self._select("true")}

    def history(self, key: Key) -> list[Decision]:
        """Every decision about one row, oldest first."""
        return [decision for *_, decision in self._select("photo = ? AND text = ?", *key)]

    def latest(self) -> DecisionStep | None:
        if not (rows := self._select(_IS_LATEST)):
            return None
        decided = {key: decision for _, key, decision in rows}
        replaced = {key: earlier for key in decided for earlier in self.history(key)[:-1]}
        return DecisionStep(rows[0][0], decided, replaced)

    def finder(self) -> Callable[[Result], Decision | None]:
        """A function from a row of results.parquet to the decision about it, as of now."""
        decided, reader = self.current(), PhotoReader()
        texts = {key.text for key in decided}  # spares reading the photos of all other rows

        def find(result: Result) -> Decision | None:
            if texts.isdisjoint([written_text(result), result["text"] or ""]):
                return None
            key = Key.of(result, reader)
            return decided.get(key) or decided.get(key.fallback(result) or key)

        return find

    def record(self, step: Mapping[Key, Decision]) -> None:
        """All of the step is on disk when this returns, or none of it."""
        with self._opened() as database:
            database.execute("BEGIN IMMEDIATE")
            [last] = database.execute("SELECT coalesce(max(step), 0) FROM decisions").fetchone()
            database.executemany(
                "INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, CURRENT_TIMESTAMP)",
                [(last + 1, *key, *decision) for key, decision in step.items()],
            )

    def undo(self) -> None:
        """Take back the latest step."""
        with self._opened() as database:
            database.execute(f"DELETE FROM decisions WHERE {_IS_LATEST}")

    def _select(self, condition: str, *values: str) -> list[tuple[int, Key, Decision]]:
        if not self.path.exists():
            return []
        columns = ", ".join(["step", *Key._fields, *Decision._fields])
        query = f"SELECT {columns} FROM decisions WHERE {condition} ORDER BY step, rowid"
        with self._opened() as database:
            rows = database.execute(query, values).fetchall()
            # An action that is not known would count as keeping the row.
            if not {row[3] for row in rows} <= set(get_args(Action)):
                raise sqlite3.DatabaseError("it is damaged")
        return [(row[0], Key(*row[1:3]), Decision(*row[3:])) for row in rows]

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        # The default journal leaves one whole file after each step, which is safe to copy.
        try:
            with closing(sqlite3.connect(self.path)) as database, database:
                [version] = database.execute("PRAGMA user_version").fetchone()
                if version > FORMAT:
                    raise InputError(f"{self.path} is from a later seesay: upgrade to open it")
                if version == 0:
                    database.executescript(_SCHEMA)
                yield database
        except (sqlite3.DatabaseError, UnicodeError) as error:
            raise SeesayError(f"cannot use the decisions in {self.path}: {error}") from error
