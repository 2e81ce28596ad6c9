"""Pairing by hand: ask about the items most worth it, save each answer, and fit again."""

import threading
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from seesay.datasets.collection.link_tables import read_pairs
from seesay.datasets.collection.reading import Collection
from seesay.datasets.layouts import stamp_of
from seesay.datasets.tables import read_table, write_csv
from seesay.errors import InputError
from seesay.files import StrPath, refuse_to_overwrite
from seesay.linking.linker import Linker, share_a_space
from seesay.matching import Matcher, suggest
from seesay.matching.fitting import FEWEST_PAIRS
from seesay.matching.quality import Quality

Side = Literal["left", "right"]
_HEADER = ("left", "right")
_SUGGESTED_AT_ONCE = 20


class Item(NamedTuple):
    """`row` is its place in its collection. Only an item of texts has a `text`."""

    side: Side
    row: int
    id: str
    kind: str
    text: str | None


@dataclass
class Question:
    """`item` is None when none is left. Until there is a fit, `partners` are in no useful order."""

    item: Item | None
    partners: list[Item]
    is_ranked: bool
    more: int | None  # the `start` of the following partners, if there are any


@dataclass
class Standing:
    """`history` has the quality at each number of pairs that was fitted; `links`, the surest."""

    pairs: int
    history: dict[int, Quality]
    links: list[tuple[Item, Item, float]]
    likely: int  # how many unpaired left items have a link more likely right than wrong
    waiting: str | None = None  # why there is no fit yet


class Pairing:
    """Two collections, encoded once. It may be shared between threads.

    `out` is written after every change, and read first if it exists. `known` is only read.
    """

    def __init__(
        self,
        left: Collection,
        right: Collection,
        out: StrPath,
        linker: Linker,
        *,
        known: StrPath | None = None,
    ) -> None:
        self.collections: dict[Side, Collection] = {"left": left, "right": right}
        self.out, self._linker = Path(out), linker
        if self.out.suffix.lower() != ".csv":
            raise InputError(f"{out} must be a file name ending in .csv")
        inputs: list[StrPath] = [left.path, right.path, *left.files, *right.files]
        refuse_to_overwrite(out, [*inputs, known] if known else inputs)
        given = read_pairs(known, left, right)[0].tolist() if known else []
        self._stamp, saved = stamp_of(self.out), self._read_saved()
        self._pairs = list(dict.fromkeys(map(tuple, given + saved)))
        self._prior = share_a_space(left, right)
        self._sides = linker.encode(left, right, prior=self._prior)
        self._rows = [np.flatnonzero(side.readable) for side in self._sides]
        self._queue: list[int] = []
        self._skipped: list[int] = []
        self._matcher: Matcher | None = None
        self._fitted: list[tuple[int, ...]] | None = None
        self._progress = Standing(0, {}, [], 0)
        self._lock, self._fitting = threading.Lock(), threading.Lock()
        self.refit()

    def item(self, side: Side, row: int) -> Item:
        collection = self.collections[side]
        if not 0 <= row < len(collection.ids):
            raise InputError(f"there is no {side} item {row}")
        text = str(collection.items[row]) if collection.kind == "texts" else None
        return Item(side, int(row), collection.ids[row], collection.kind, text)

    def photo(self, side: Side, row: int) -> Path:
        if self.item(side, row).kind != "photos":
            raise InputError(f"the {side} items are not photos")
        return Path(self.collections[side].items[row])

    def question(self, search: str = "", *, start: int = 0, count: int = 6) -> Question:
        """The next item, and its likeliest partners among those whose id or text has `search`."""
        with self._lock:
            row, matcher = self._next(), self._matcher
        if row is None:
            return Question(None, [], False, None)
        order = self._rows[1]
        if matcher:
            closeness = matcher.similarity(left=self._sides[0].places(np.array([row])))[0]
            order = order[np.argsort(-closeness, kind="stable")]
        sought = search.strip().casefold()
        items = (self.item("right", int(other)) for other in order)
        found = (item for item in items if sought in f"{item.id}\n{item.text or ''}".casefold())
        partners = list(islice(found, start + count + 1))
        ids = self.collections["right"].ids
        if search.strip() in ids:  # "1" must find item 1, however many ids have a 1 in them
            exact = self.item("right", ids.index(search.strip()))
            partners = [exact, *(item for item in partners if item != exact)]
        more = start + count if len(partners) > start + count else None
        return Question(self.item("left", row), partners[start:][:count], matcher is not None, more)

    def pair(self, left: int, right: int) -> None:
        pair = self.item("left", left).row, self.item("right", right).row
        with self._lock:
            if pair not in self._pairs:
                self._save([*self._pairs, pair])

    def skip(self, left: int) -> None:
        with self._lock:
            self._skipped.append(self.item("left", left).row)

    def undo(self) -> None:
        """Take back the latest pair, and ask about its left item again."""
        with self._lock:
            if not self._pairs:
                raise InputError("there is nothing to undo")
            left = self._pairs[-1][0]
            self._save(self._pairs[:-1])
            self._queue[:0] = [left] if left in self._rows[0] else []

    def refit(self) -> Standing:
        """Fit to the pairs so far, if they have changed. Pairing can go on meanwhile."""
        with self._fitting:
            if (pairs := self._pairs) != self._fitted:
                self._matcher, self._progress = self._fit(pairs)
                self._fitted = pairs
            return self._progress

    def _fit(self, pairs: list[tuple[int, ...]]) -> tuple[Matcher | None, Standing]:
        history = {n: quality for n, quality in self._progress.history.items() if n < len(pairs)}
        matcher, known = Matcher(), np.array(pairs, np.intp).reshape(-1, 2)
        if not self._prior and len(pairs) < FEWEST_PAIRS:
            return None, Standing(len(pairs), {}, [], 0, f"a fit needs {FEWEST_PAIRS} pairs")
        try:
            self._linker.fit_encoded(self._sides, known, matcher, prior=self._prior)
        except InputError as error:  # as when several of the first pairs share an item
            return None, Standing(len(pairs), history, [], 0, str(error))
        links = matcher.links(top=1).query("not known").dropna(subset="right")
        surest = [
            (
                self.item("left", self._rows[0][link.left]),
                self.item("right", self._rows[1][link.right]),
                float(link.confidence),
            )
            for link in links.nlargest(8, "confidence").itertuples()
        ]
        likely = int((links["confidence"] > 0.5).sum())
        history |= {len(pairs): matcher.quality_} if pairs else {}
        return matcher, Standing(len(pairs), history, surest, likely)

    def _next(self) -> int | None:
        done = {*self._skipped, *(left for left, _ in self._pairs)}
        self._queue = [row for row in self._queue if row not in done]
        if not self._queue:
            taken = self._sides[0].places(np.array(list(done), np.intp))
            chosen = suggest(self._sides[0].vectors, _SUGGESTED_AT_ONCE, taken)
            self._queue = [row for row in self._rows[0][chosen].tolist() if row not in done]
        return self._queue[0] if self._queue else None

    def _read_saved(self) -> list[list[int]]:
        """Only a file that could be written again with nothing lost is carried on with."""
        if not self.out.exists():
            return []
        table = read_table(self.out, names=_HEADER)
        if tuple(table.columns) != _HEADER or not all(all(row.cells) for row in table.rows()):
            raise InputError(
                f"{self.out} holds more than whole pairs under left and right:"
                " give it as --pairs, and choose a new name for --out"
            )
        return read_pairs(self.out, *self.collections.values())[0].tolist()

    def _save(self, pairs: list[tuple[int, ...]]) -> None:
        if stamp_of(self.out) not in (self._stamp, None):
            raise InputError(f"another program has changed {self.out}: start seesay serve again")
        left, right = (collection.ids for collection in self.collections.values())
        write_csv(self.out, _HEADER, ((left[ours], right[theirs]) for ours, theirs in pairs))
        self._pairs, self._stamp = pairs, stamp_of(self.out)
