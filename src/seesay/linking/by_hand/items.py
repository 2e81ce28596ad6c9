"""The items of one side, as the Match page names, shows and searches them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from seesay.datasets.collection.anchors import anchor_of
from seesay.datasets.collection.reading import Collection
from seesay.datasets.search import folded, has_words
from seesay.files import stamp_of

Side = Literal["left", "right"]


@dataclass(frozen=True)
class Item:
    """All that a person pairs it by. Its `row` in its collection is no part of that."""

    side: Side
    row: int = field(repr=False, compare=False)
    id: str
    kind: str
    content: str  # its text, or else something that changes with its photo or vector
    partners: tuple[str, ...]  # their ids
    is_skipped: bool


class Catalogue:
    def __init__(self, side: Side, collection: Collection) -> None:
        self.side, self.collection = side, collection
        self.rows = {name: row for row, name in enumerate(collection.ids)}

    def item(self, row: int, partners: Sequence[str], is_skipped: bool) -> Item:
        name, kind = self.collection.ids[row], self.collection.kind
        content = anchor_of(self.collection, row)
        content = f"{stamp_of(content)}" if kind == "photos" else content
        return Item(self.side, int(row), name, kind, content, tuple(partners), is_skipped)

    def has(self, row: int, words: Sequence[str]) -> bool:
        return not words or has_words(self.searched[row], words)

    @cached_property
    def searched(self) -> list[str]:
        """Each item's id and text, in the form that is searched."""
        ids, is_texts = self.collection.ids, self.collection.kind == "texts"
        texts = self.collection.items if is_texts else [""] * len(ids)
        return [folded(f"{name}\n{text}\n") for name, text in zip(ids, texts, strict=True)]
