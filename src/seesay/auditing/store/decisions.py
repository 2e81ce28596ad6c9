"""decisions.sqlite: what a person decided about an audit's rows, stored as each is made."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from seesay.auditing.engines.decoding import hash_of
from seesay.auditing.store.results import Result, photo_of
from seesay.datasets.layouts import PhotoReader
from seesay.errors import InputError, SeesayError

DECISIONS = "decisions.sqlite"
FORMAT = 1
# A repair is two decisions in one step: one row's caption has "moved", and another "received" it.
Action = Literal["keep", "drop", "edit", "moved", "received"]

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
        return cls(photo or f"unread: {name}", result["text"] or "")

    @property
    def digest(self) -> str:
        return hash_of(f"{self.photo}\0{self.text}".encode()).hex()[:24]


class Decision(NamedTuple):
    """`caption` replaces the row's own; the fields after it are the verdict on that caption."""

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
        return result | self._asdict() | {"text": self.caption, "finding": None, "error": None}


class Decisions:
    """A log of steps, in which the latest decision about a row holds. Reading creates no file."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / DECISIONS

    def current(self) -> dict[Key, Decision]:
        if not self.path.exists():
            return {}
        query = f"SELECT photo, text, {', '.join(Decision._fields)} FROM decisions ORDER BY step"
        with self._opened() as database:
            decided = {Key(*row[:2]): Decision(*row[2:]) for row in database.execute(query)}
            # An action that is not known would count as keeping the row.
            if not {decision.action for decision in decided.values()} <= set(get_args(Action)):
                raise sqlite3.DatabaseError("it is damaged")
            return decided

    def finder(self) -> Callable[[Result], Decision | None]:
        """A function from a row of results.parquet to the decision about it, as of now."""
        decided, reader = self.current(), PhotoReader()
        texts = {key.text for key in decided}  # spares reading the photos of all other rows
        return lambda row: (
            decided.get(Key.of(row, reader)) if (row["text"] or "") in texts else None
        )

    def record(self, step: Mapping[Key, Decision]) -> None:
        """All of the step is on disk when this returns, or none of it."""
        with self._opened() as database:
            database.execute("BEGIN IMMEDIATE")
            [last] = database.execute("SELECT coalesce(max(step), 0) FROM decisions").fetchone()
            database.executemany(
                "INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, CURRENT_TIMESTAMP)",
                [(last + 1, *key, *decision) for key, decision in step.items()],
            )

    def undo(self) -> Key | None:
        """Take back the latest step, and return the first row that it was about."""
        with self._opened() as database:
            database.execute("BEGIN IMMEDIATE")
            query = "SELECT step, photo, text FROM decisions ORDER BY step DESC, rowid LIMIT 1"
            if last := database.execute(query).fetchone():
                database.execute("DELETE FROM decisions WHERE step = ?", last[:1])
            return Key(*last[1:]) if last else None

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
