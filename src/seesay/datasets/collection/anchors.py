"""Where a file has no ids, a saved pair finds its items by their content, wherever they now stand.

Beside `left` and `right`, a table of pairs may have `left_text` or `right_text`, with the item's
text, and `left_hash` or `right_hash`, with a digest of its vector.
"""

import hashlib
from collections import defaultdict

import numpy as np

from seesay.datasets.collection.reading import Collection
from seesay.datasets.tables import Row, Table, cell_text
from seesay.errors import InputError

_COLUMNS = {"texts": "text", "vectors": "hash"}


def anchor_column(collection: Collection, side: str) -> str | None:
    """None for items with ids of their own, which need no anchor."""
    if collection.has_ids or collection.kind not in _COLUMNS:
        return None
    return f"{side}_{_COLUMNS[collection.kind]}"


def anchor_of(collection: Collection, row: int) -> str:
    item = collection.items[row]
    if collection.kind != "vectors":
        return str(item)
    # The letter keeps a spreadsheet from reading the digest as a number.
    return "v" + hashlib.sha256(np.asarray(item, "<f4").tobytes()).hexdigest()[:12]


class Anchors:
    """Finds one side's items for the rows of a table of pairs."""

    def __init__(self, collection: Collection, side: str, table: Table) -> None:
        name = anchor_column(collection, side)
        self._collection, self._ids = collection, table.matching([side])
        self._columns = table.matching([name]) if name else []
        self._rows: dict[str, list[int]] = defaultdict(list)
        for row in range(len(collection.ids)) if self._columns else ():
            self._rows[anchor_of(collection, row)].append(row)

    def row(self, pair: Row, where: str) -> int | None:
        """None if the table gives no anchor for this pair, so that its id must serve."""
        anchor = cell_text(pair.cells[self._columns[0]]) if self._columns else ""
        if not anchor:
            return None
        if anchor not in self._rows:
            raise InputError(
                f"{where}: {self._collection.path} has no ids, and no longer holds the item"
                f" {anchor[:60]!r}: put that right, delete the pair, or empty that cell to go by"
                " the row number"
            )
        # Of several equal items, the one that has kept its place.
        ids, rows = self._collection.ids, self._rows[anchor]
        names = [str(pair.cells[column]) for column in self._ids]
        return next((row for row in rows if ids[row] in names), rows[0])
