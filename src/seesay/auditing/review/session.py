"""Going through an audit by hand, worst row first."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Literal

import numpy as np

from seesay.auditing.engines.decoding import hash_of
from seesay.auditing.engines.judging import Scorer
from seesay.auditing.review.index import THRESHOLDS, ReviewIndex
from seesay.auditing.store.decisions import Decision, Decisions, Key
from seesay.auditing.store.folder import load_finished
from seesay.auditing.store.results import Result, photo_of
from seesay.backbones.siglip import prepare
from seesay.checking.verdict import LABELS
from seesay.datasets.layouts import PhotoReader
from seesay.datasets.tables import cell_text
from seesay.errors import InputError
from seesay.files import StrPath

Choice = Literal["keep", "drop", "edit", "repair"]
_CONTROLS = re.compile(r"[\0-\x08\x0b-\x1f]")  # among them the \r that a browser adds to each \n
_CHANGED = "the photo has changed since the audit: run seesay audit again"


@dataclass
class Entry:
    """A row of results.parquet, with its `position` and `digest`, and what was decided."""

    result: Result
    decision: Decision | None
    partner: Result | None  # the row whose photo is proposed for this caption
    is_repaired: bool


@dataclass
class Tally:
    """`kept[n]` is the number of rows that an export keeps at a threshold of n percent."""

    rows: int
    decided: int
    kept: list[int]


class Review:
    """An audit's folder, open for review. It may be shared between threads.

    A row is named by its number and its digest together, so that a decision made on a page from
    before a new audit run cannot land on another row.
    """

    def __init__(self, folder: StrPath, checker: Scorer) -> None:
        self.folder, self._checker = Path(folder), checker
        record, _ = load_finished(self.folder)
        self.name = Path(record.data[0]).name
        self._decisions = Decisions(self.folder)
        self._decisions.current()  # a file that cannot be used is refused now
        self._index = ReviewIndex(self.folder)
        self._reader, self._lock = PhotoReader(), threading.RLock()

    def page(self, position: int, size: int = 8) -> list[Entry]:
        """The rows from a position on. A position past the end gives the last row."""
        with self._state() as (index, decided):
            results = index.page(max(min(position, len(index) - 1), 0), size)
            by_digest = {key.digest: decision for key, decision in decided.items()}
            entries = []
            for result in results:
                number = result["repair_row"]
                partner = None if number is None else index.row(number)
                theirs = by_digest.get(partner["digest"]) if partner else None
                is_repaired = theirs is not None and theirs.caption == result["text"]
                entries.append(Entry(result, by_digest.get(result["digest"]), partner, is_repaired))
            return entries

    def first_undecided(self) -> int:
        """Where to carry on. A row that only received a caption has yet to be looked at."""
        with self._state() as (index, decided):
            own = [key for key, decision in decided.items() if decision.action != "received"]
            done = {position for key in own for position, _ in index.places(key)}
            return next(position for position in count() if position not in done)

    def tally(self) -> Tally:
        with self._state() as (index, decided):
            passes, rows = index.passes.copy(), 0
            for key, decision in decided.items():
                for _, undecided in index.places(key):
                    passes[undecided] -= 1
                    passes[len(THRESHOLDS) if decision.keeps else 0] += 1
                    rows += 1
            return Tally(len(index), rows, np.cumsum(passes[::-1])[::-1][1:].tolist())

    def photo(self, result: Result) -> bytes:
        """The file of a row's photo, if it is still the one that the row was indexed with."""
        photo = photo_of(result)
        # A photo with a caption and no verdict may be one that hangs its decoder.
        if photo is None or (result["text"] and not result["label"]):
            raise InputError("this row has no photo that can be read")
        with self._lock:
            content = self._reader.read(photo)
        if Key(hash_of(content).hex(), result["text"] or "").digest != result["digest"]:
            raise InputError(_CHANGED)
        return content

    def decide(self, row: int, digest: str, choice: Choice, caption: str = "") -> int:
        """Store a decision, and return its row's position. An edited caption is checked first."""
        with self._state() as (index, decided):
            result = index.row(row)
            if result is None or result["digest"] != digest:
                raise InputError("the audit has been run again since this row was shown: reload")
            key = self._key(result)
            earlier = decided.get(key)
            if choice == "edit":
                step = {key: self._edited(result, cell_text(_CONTROLS.sub("", caption)))}
            elif choice == "repair":
                step = self._repaired(result, key, decided)
            elif choice == "keep" and earlier and earlier.caption is not None:
                step = {key: earlier._replace(action="edit")}  # keeps the caption that is shown
            else:
                step = {key: Decision(choice)}
            if any(decided.get(key) != decision for key, decision in step.items()):
                self._decisions.record(step)
            return int(result["position"])

    def undo(self) -> int | None:
        """Take back the latest decision; return its row's position, if the audit still has it."""
        with self._state() as (index, _):
            key = self._decisions.undo()
            if key is None:
                raise InputError("there is nothing to undo")
            return next((position for position, _ in index.places(key)), None)

    def _key(self, result: Result) -> Key:
        key = Key.of(result, self._reader)
        if key.digest != result["digest"]:
            raise InputError(_CHANGED)
        return key

    def _edited(self, result: Result, caption: str) -> Decision:
        if caption == result["text"]:
            return Decision("keep")
        pair = prepare(self.photo(result)), caption
        [verdict] = self._checker.check_many([pair], on_error="return")
        if isinstance(verdict, InputError):
            raise verdict
        suspect = verdict.suspect.text if verdict.suspect else None
        supported, unclear, contradicted = (verdict.probabilities[label] for label in LABELS)
        return Decision("edit", caption, verdict.label, supported, unclear, contradicted, suspect)

    def _repaired(
        self, result: Result, key: Key, decided: dict[Key, Decision]
    ) -> dict[Key, Decision]:
        partner = None if result["repair_row"] is None else self._index.row(result["repair_row"])
        if partner is None:
            raise InputError("no repair is proposed for this row")
        theirs = decided.get(their_key := self._key(partner))
        if theirs is None:
            theirs = self._edited(partner, result["text"])
            theirs = theirs._replace(action="received") if theirs.caption else theirs
        elif not theirs.keeps:
            theirs = self._edited(partner, result["text"])
        elif theirs.caption != result["text"]:
            raise InputError(
                f"the proposed photo's own row, number {partner['position'] + 1:,}, is kept"
                " with another caption: drop that row first"
            )
        ours = decided.get(key)
        # The caption leaves. If the row has been given another, it stays with that one.
        ours = ours._replace(action="edit") if ours and ours.caption else Decision("moved")
        return {key: ours, their_key: theirs}

    @contextmanager
    def _state(self) -> Iterator[tuple[ReviewIndex, dict[Key, Decision]]]:
        with self._lock:
            if self._index.is_stale:
                old, self._index = self._index, ReviewIndex(self.folder)
                old.close()
            yield self._index, self._decisions.current()
