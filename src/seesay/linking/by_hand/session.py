"""The questions of the Match page, and the answers to them."""

import threading
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from seesay.datasets.collection.reading import Collection
from seesay.datasets.search import has_words, search_words
from seesay.errors import InputError
from seesay.files import StrPath
from seesay.linking.by_hand.fits import Fits, Standing
from seesay.linking.by_hand.items import Catalogue, Item, Side
from seesay.linking.by_hand.saved import RowPair, SavedPairs
from seesay.linking.linker import Linker
from seesay.matching.steering import OFFERS

Move = Literal["pair", "remove", "skip"]


class PairingStep(NamedTuple):
    """`place` is where the pair stands, or stood, in the file."""

    move: Move
    left: Item
    right: Item | None
    place: int


@dataclass
class Offer:
    """`item` is None when none is left. Unless `is_ranked`, `partners` are in their own order."""

    item: Item | None
    partners: list[Item]
    is_ranked: bool
    more: int | None  # the `start` of the following partners, if there are any


class Pairing:
    """Two collections, paired by hand into `out`. It may be shared between threads."""

    def __init__(
        self,
        left: Collection,
        right: Collection,
        out: StrPath,
        linker: Linker,
        *,
        known: StrPath | None = None,
    ) -> None:
        left, right = _in_memory(left), _in_memory(right)
        self._saved = SavedPairs(left, right, out, known)
        self.out, self._fits = self._saved.out, Fits(left, right, linker)
        self._sides = {"left": Catalogue("left", left), "right": Catalogue("right", right)}
        self._queue: list[int] = []
        self.skipped: set[int] = set()
        self._partners, self._lock = self._partner_ids(), threading.RLock()
        # Each a move, the left row, the right row and a place. Undo reaches into earlier sessions.
        self._steps: list[tuple[Move, int, int | None, int]] = [
            ("pair", *pair, place) for place, pair in enumerate(self._saved.pairs)
        ]
        self.refit()

    def item(self, side: Side, row: int) -> Item:
        is_skipped = side == "left" and row in self.skipped
        return self._sides[side].item(row, self._partners.get((side, row), ()), is_skipped)

    def find(self, side: Side, name: str) -> Item | None:
        row = self._sides[side].rows.get(name)
        return None if row is None else self.item(side, row)

    def photo(self, item: Item) -> Path:
        if item.kind != "photos":
            raise InputError(f"the {item.side} items are not photos")
        return Path(self._sides[item.side].collection.items[item.row])

    def question(self, search: str = "", *, start: int = 0, count: int = OFFERS) -> Offer:
        """The next item, and its likeliest partners among those that have the words of `search`."""
        if (row := self._next()) is None:
            return Offer(None, [], False, None)
        (order, is_ranked), right = self._fits.partners(row), self._sides["right"]
        words, named = search_words(search), right.rows.get(search.strip())
        found = chain(
            [] if named is None else [named],  # "1" finds item 1, however many ids have a 1 in them
            (other for other in order.tolist() if other != named and right.has(other, words)),
        )
        rows = list(islice(found, start, start + count + 1))
        partners = [self.item("right", other) for other in rows[:count]]
        more = start + count if len(rows) > count else None
        return Offer(self.item("left", row), partners, is_ranked, more)

    def pairs(self, search: str = "") -> list[RowPair]:
        """Latest first: those whose two items have the words of `search` between them."""
        pairs, (left, right) = self._saved.pairs[::-1], self._sides.values()
        if not (words := search_words(search)):
            return pairs
        return [(a, b) for a, b in pairs if has_words(left.searched[a] + right.searched[b], words)]

    def answer(self, move: Move, left: Item, right: Item | None = None) -> None:
        """Pair two items, remove their pair, or skip the left one until the next start."""
        with self._lock:
            pairs, other = self._saved.pairs, right.row if right else None
            is_paired = (left.row, other) in pairs
            if (other is None) != (move == "skip") or is_paired != (move == "remove"):
                raise InputError(f"cannot {move}: these are {'' if is_paired else 'not '}a pair")
            place = (
                pairs.index((left.row, other)) if other is not None and is_paired else len(pairs)
            )
            self._apply(move, left.row, other, place)
            self._steps.append((move, left.row, other, place))

    def latest(self) -> PairingStep | None:
        with self._lock:
            if not self._steps:
                return None
            move, left, right, place = self._steps[-1]
            partner = None if right is None else self.item("right", right)
            return PairingStep(move, self.item("left", left), partner, place)

    def undo(self) -> None:
        with self._lock:
            self._apply(*self._steps[-1], backwards=True)
            self._steps.pop()

    def redo(self, step: PairingStep) -> None:
        self.answer(step.move, step.left, step.right)

    def refit(self) -> Standing:
        """Fit to the pairs so far, if they have changed. Pairing can go on meanwhile."""
        return self._fits.refit(self._saved.pairs)

    def _apply(
        self, move: Move, left: int, right: int | None, place: int, *, backwards: bool = False
    ) -> None:
        pairs = self._saved.pairs
        if right is None:
            (self.skipped.discard if backwards else self.skipped.add)(left)
        elif (move == "pair") != backwards:
            self._saved.save([*pairs[:place], (left, right), *pairs[place:]])
        else:
            self._saved.save([*pairs[:place], *pairs[place + 1 :]])
        self._partners = self._partner_ids()
        if left in self._fits.readable[0]:
            self._queue.insert(0, left)  # it is asked about next, if it is now without an answer

    def _partner_ids(self) -> dict[tuple[Side, int], list[str]]:
        partners: dict[tuple[Side, int], list[str]] = defaultdict(list)
        left, right = (side.collection.ids for side in self._sides.values())
        for ours, theirs in self._saved.pairs:
            partners["left", ours].append(right[theirs])
            partners["right", theirs].append(left[ours])
        return partners

    def _next(self) -> int | None:
        with self._lock:
            done = self.skipped | {left for left, _ in self._saved.pairs}
            waiting = [row for row in self._queue if row not in done]
            self._queue = waiting or self._fits.worth_asking(done)
            return self._queue[0] if self._queue else None


def _in_memory(collection: Collection) -> Collection:
    """An array that is mapped from its file would change if that were saved during a session."""
    is_array = collection.kind == "vectors"
    return replace(collection, items=np.array(collection.items)) if is_array else collection
