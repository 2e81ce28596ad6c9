"""Going through an audit by hand, worst row first."""

import re
import threading
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from seesay.auditing.engines.decoding import hash_of
from seesay.auditing.engines.judging import Scorer
from seesay.auditing.review.entries import Entry
from seesay.auditing.review.index import THRESHOLDS, ReviewIndex, searched_text
from seesay.auditing.store.decisions import Decision, Decisions, DecisionStep, Key, written_text
from seesay.auditing.store.folder import load_finished
from seesay.auditing.store.results import Result, photo_of
from seesay.backbones.views import Views
from seesay.checking.verdict import LABELS
from seesay.datasets.layouts import PhotoReader
from seesay.datasets.search import has_words, search_words
from seesay.datasets.tables import cell_text
from seesay.errors import InputError
from seesay.files import StrPath

Choice = Literal["keep", "drop", "edit", "trim", "repair"]
Positions = Sequence[int] | np.ndarray
_CONTROLS = re.compile(r"[\0-\x08\x0b-\x1f]")  # among them the \r that a browser adds to each \n
_CHANGED = "the photo has changed since the audit: run seesay audit again"


@dataclass
class Tally:
    """`kept[n]` is the number of rows that an export keeps at a threshold of n percent."""

    rows: int
    decided: int
    kept: list[int]
    counts: dict[str, int]  # of each kind of row


class Review:
    """An audit's folder, open for review. It may be shared between threads.

    A row is named by the digest of its photo and caption. Its position serves only for paging.
    """

    def __init__(self, folder: StrPath, checker: Scorer) -> None:
        self.folder, self._checker = Path(folder), checker
        record, _ = load_finished(self.folder)
        self.name = Path(record.data[0]).name
        self._decisions = Decisions(self.folder)
        self._decisions.current()  # a file that cannot be used is refused now
        self._index = ReviewIndex(self.folder)
        self._index.delete_others()
        self._reader, self._lock = PhotoReader(), threading.RLock()

    def matching(self, kind: str = "", search: str = "") -> Positions:
        """The rows that the audit found of this kind, with these words in a caption or name."""
        with self._state() as (index, decided):
            words = search_words(search)
            if not words:
                return index.matching(kind, ()) if kind else range(len(index))
            edited = (
                decision.applied_to(index.at(position))
                for digest, (_, decision) in decided.items()
                if decision.caption
                for position, _ in index.places(digest)
            )
            found = {
                row["position"]
                for row in edited
                if kind in ("", *row["kinds"].split()) and has_words(searched_text(row), words)
            }
            matches = index.matching(kind, words)
            more = np.setdiff1d(np.fromiter(found, np.int64), matches, assume_unique=True)
            return np.sort(np.concatenate([matches, more]))

    def position_of(self, digest: str, near: int = 0) -> int | None:
        """Of duplicate rows, the one nearest to `near`. None if the audit has no such row."""
        with self._lock:
            positions = [position for position, _ in self._fresh_index().places(digest)]
        return min(positions, key=lambda position: abs(position - near), default=None)

    def page(self, position: int, size: int = 8, among: Positions | None = None) -> list[Entry]:
        """The row at a position, or the last if that is past the end, and those that follow."""
        with self._state() as (index, decided):
            among = range(len(index)) if among is None else among
            position = max(min(position, len(index) - 1), 0)
            following = among[bisect_right(among, position) :][: size - 1]
            entries = [self._entry(index.at(n), decided) for n in (position, *following)]
            for entry in entries:
                number = entry.result["repair_row"]
                if number is not None and (partner := index.row(number)):
                    entry.partner = self._entry(partner, decided)
            return entries

    def entry(self, digest: str, near: int = 0) -> Entry | None:
        with self._lock:
            position = self.position_of(digest, near)
            return None if position is None else self.page(position, 1)[0]

    def first_undecided(self, among: Positions | None = None) -> int:
        """Where to carry on. A row that only received a caption has yet to be looked at."""
        with self._state() as (index, decided):
            among = range(len(index)) if among is None else among
            own = [digest for digest, (_, made) in decided.items() if made.action != "received"]
            done = {position for digest in own for position, _ in index.places(digest)}
            return int(next((n for n in among if n not in done), among[-1]))

    def tally(self) -> Tally:
        with self._state() as (index, decided):
            passes = index.passes.copy()
            rows = {place: made for d, (_, made) in decided.items() for place in index.places(d)}
            dropped = {sample for (_, sample), made in rows.items() if not made.keeps}
            for sample in {sample for _, sample in rows}:
                passes[sample.passes] -= sample.size
                passes[0 if sample in dropped else len(THRESHOLDS)] += sample.size
            kept = np.cumsum(passes[::-1])[::-1][1:].tolist()
            return Tally(len(index), len(rows), kept, index.counts)

    def photo(self, result: Result) -> bytes:
        """The file of a row's photo, if it is still the one that the row was indexed with."""
        photo = photo_of(result)
        # What hung or crashed the audit's decoder would do the same to the server.
        if photo is None or "decod" in (result["error"] or ""):
            raise InputError("this row has no photo that can be read")
        with self._lock:
            content = self._reader.read(photo)
        if Key(hash_of(content).hex(), written_text(result)).digest != result["digest"]:
            raise InputError(_CHANGED)
        return content

    def decide(self, entry: Entry, choice: Choice, caption: str | None = None) -> None:
        """Store one step. To keep a row with a `caption` is to edit it; that is checked first."""
        with self._lock:
            if choice == "repair":
                step = entry.repaired(self._edited)
            elif choice == "trim":
                if not (trimmed := entry.trimmed):
                    raise InputError("this caption cannot be trimmed: keep, edit or drop it")
                step = [(entry.result, trimmed)]
            elif choice == "drop":
                step = [(entry.result, Decision("drop"))]
            elif choice == "keep" and caption is None:
                step = [(entry.result, entry.kept())]
            else:
                step = [(entry.result, self._edited(entry.result, caption or ""))]
            self._decisions.record({self._key(result): decision for result, decision in step})

    def latest(self) -> DecisionStep | None:
        return self._decisions.latest()

    def undo(self) -> None:
        self._decisions.undo()

    def redo(self, step: DecisionStep) -> None:
        self._decisions.record(step.decided)

    def _entry(self, result: Result, decided: dict[str, tuple[Key, Decision]]) -> Entry:
        if not (found := decided.get(result["digest"]) or decided.get(result["fallback_digest"])):
            return Entry(result, None, None)
        key, decision = found
        earlier = [decision] if decision.keeps else self._decisions.history(key)
        kept = next((made for made in reversed(earlier) if made.keeps), decision)
        return Entry(result, decision, kept if kept.caption else None)

    def _key(self, result: Result) -> Key:
        key = Key.of(result, self._reader)
        if key.digest != result["digest"]:
            raise InputError(_CHANGED)
        return key

    def _edited(self, result: Result, typed: str) -> Decision:
        if not (caption := cell_text(_CONTROLS.sub("", typed))):
            raise InputError("the caption is empty: type one, or drop the row")
        if caption == result["text"]:
            return Decision("keep")
        try:
            photo, views = self.photo(result), self._checker.views
            prepared = (views or Views()).prepare(photo)
        except InputError:
            if result["label"]:
                raise
            return Decision("edit", caption)  # the audit could not read it either
        [[verdict]] = self._checker.check_photos([(prepared if views else photo, [caption])])
        if isinstance(verdict, InputError):
            raise verdict
        if verdict.reason:
            return Decision("edit", caption)
        suspect = verdict.suspect.text if verdict.suspect else None
        supported, unclear, contradicted = (verdict.probabilities[label] for label in LABELS)
        return Decision("edit", caption, verdict.label, supported, unclear, contradicted, suspect)

    def _fresh_index(self) -> ReviewIndex:
        if self._index.is_stale:
            old, self._index = self._index, ReviewIndex(self.folder)
            old.close()
            self._index.delete_others()
        return self._index

    @contextmanager
    def _state(self) -> Iterator[tuple[ReviewIndex, dict[str, tuple[Key, Decision]]]]:
        """The index, and the decisions by their rows' digests."""
        with self._lock:
            decided = {key.digest: (key, made) for key, made in self._decisions.current().items()}
            yield self._fresh_index(), decided
