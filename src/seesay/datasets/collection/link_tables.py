"""Known pairs in, links out. Both name items by their ids."""

import codecs
import csv
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

import numpy as np

from seesay.datasets.collection.anchors import Anchors
from seesay.datasets.collection.arrays import id_text
from seesay.datasets.collection.reading import Collection
from seesay.datasets.tables import Row, Table, read_table, spreadsheet_safe, write_csv
from seesay.errors import InputError
from seesay.files import StrPath, replacing

if TYPE_CHECKING:
    import pandas as pd

Tell = Callable[[object], object]  # hears notes, of which those that are a `Warning` matter most
LINK_SUFFIXES = (".csv", ".tsv", ".parquet")
_SIDE_NAMES = (("left", "left_id", "id_left"), ("right", "right_id", "id_right"))
_FLOAT = re.compile(r"\d+\.\d+(e\+\d\d)?")


class IdIndex:
    """Finds an item by its id or, if that is unambiguous, by its text or bare file name."""

    def __init__(self, collection: Collection) -> None:
        self.collection = collection
        self._exact = {name: row for row, name in enumerate(collection.ids)}
        self._other: dict[str, set[int]] = defaultdict(set)
        for row, name in enumerate(collection.ids):
            for alias in self._aliases(row, name):
                self._other[alias.casefold()].add(row)

    def _aliases(self, row: int, name: str) -> Iterable[str]:
        yield name
        if self.collection.files:
            file = PurePosixPath(name)
            yield from (file.name, file.stem, f"{self.collection.path.name}/{name}")
        if self.collection.kind == "texts":
            yield str(self.collection.items[row])

    def find(self, name: str) -> int | None:
        rows = self._other.get(name.replace("\\", "/").casefold(), ())
        if not rows and name not in self._exact and _FLOAT.fullmatch(name):
            # np.savetxt writes whole numbers so, as does pandas in a column with a gap.
            return self._exact.get(id_text(float(name)))
        return self._exact.get(name, next(iter(rows)) if len(rows) == 1 else None)

    def row(self, name: str, where: str) -> int:
        if (found := self.find(name)) is None:
            raise InputError(
                f"{where}: {name[:60]!r} is not an id in {self.collection.path}, "
                f"whose ids run from {self.collection.ids[0]!r} to {self.collection.ids[-1]!r}"
            )
        return found


def read_pairs(
    source: StrPath | Table,
    left: Collection,
    right: Collection | None = None,
    *,
    tell: Tell = lambda _note: None,
) -> tuple[np.ndarray, list[str] | None]:
    """k x 2 row numbers, or k x 1 with no `right`; and the `class` column, if there is one.

    A row with only one id is not yet a pair.
    """
    names = [*_SIDE_NAMES[0], *_SIDE_NAMES[1]]
    table = source if isinstance(source, Table) else read_table(source, names=names, header=None)
    indexes = [IdIndex(side) for side in (left, right) if side]
    rows = list(table.rows())
    if len(table.columns) == 1:
        table, rows = _split_at_spaces(table, rows, indexes)
    if rows and not table.has_header and rows[0].cells in (["0", "1"], ["", "0", "1"]):
        if rows[0].cells[0] and indexes[0].find("0") is not None:
            note = "0,1 is taken for pandas' header. If it is a pair, put left,right above it"
            tell(UserWarning(f"{table}, row {rows[0].number}: {note}"))
        table, rows = replace(table, has_header=True), rows[1:]
    columns = _id_columns(table, rows, indexes) if rows else []
    if rows and not table.has_header and _is_heading(rows[0], columns, indexes):
        rows = rows[1:]
    rows = [row for row in rows if all(row.cells[column] for column in columns)]
    anchors = [
        Anchors(i.collection, n[0], table) for i, n in zip(indexes, _SIDE_NAMES, strict=False)
    ]

    def find(row: Row, side: int) -> int:
        where = f"{table}, row {row.number}"
        found = anchors[side].row(row, where)
        return indexes[side].row(str(row.cells[columns[side]]), where) if found is None else found

    pairs = [[find(row, side) for side in range(len(indexes))] for row in rows]
    named = table.matching(["class"])
    classes = [str(row.cells[named[0]]) for row in rows] if named else None
    return np.array(pairs, np.intp).reshape(-1, len(indexes)), classes


def _split_at_spaces(
    table: Table, rows: list[Row], indexes: list[IdIndex]
) -> tuple[Table, list[Row]]:
    """Two ids a line, as in a bilingual dictionary or from np.savetxt. An id may hold spaces."""
    if len(indexes) == 1 and all(indexes[0].find(str(row.cells[0])) is not None for row in rows):
        return table, rows

    def halves(line: str) -> list[str]:
        cuts = [[line[: gap.start()], line[gap.end() :]] for gap in re.finditer(r"\s+", line)]
        return max(cuts, key=lambda cut: _found(cut, indexes), default=[line, ""])

    split = [Row(row.number, halves(str(row.cells[0]))) for row in rows]
    if not any(row.cells[1] for row in split):
        return table, rows
    heading = halves(table.columns[0]) if table.has_header else split[0].cells
    named = replace(table, columns=heading, has_header=True)
    if table.has_header or all(map(named.matching, _SIDE_NAMES)):
        return named, split if table.has_header else split[1:]
    return replace(table, columns=["column 1", "column 2"]), split


def _found(names: Iterable[object], indexes: list[IdIndex]) -> int:
    sides = zip(indexes, names, strict=False)
    return sum(index.find(str(name)) is not None for index, name in sides)


def _id_columns(table: Table, rows: list[Row], indexes: list[IdIndex]) -> list[int]:
    named = [table.matching(names) for names in _SIDE_NAMES]
    if all(named):
        return [found[0] for found in named]
    columns = list(range(len(table.columns)))
    if table.has_header and len(columns) == 3 and table.columns[0] == "column 1":
        columns = [1, 2]  # after pandas' nameless index
    if not len(indexes) <= len(columns) <= 2:
        raise InputError(
            f"{table} needs two columns of ids, or columns named left and right; "
            f"it has {table.listed()}"
        )

    def found(order: list[int]) -> int:
        return sum(_found((row.cells[n] for n in order), indexes) for row in rows)

    return max(columns, columns[::-1], key=found)


def _is_heading(row: Row, columns: list[int], indexes: list[IdIndex]) -> bool:
    """Names such as photo and caption, above ids that are words too."""
    cells = [str(row.cells[column]) for column in columns]
    return not _found(cells, indexes) and not any(map(str.isdigit, cells))


def check_link_path(path: Path) -> None:
    if path.suffix.lower() not in LINK_SUFFIXES or path.is_dir():
        raise InputError(f"{path} must be a file name ending in {', '.join(LINK_SUFFIXES)}")


def write_links(links: "pd.DataFrame", path: Path | None) -> None:
    """To a .csv, .tsv or .parquet file, or with no path to standard output."""
    if path and path.suffix.lower() == ".parquet":
        with replacing(path) as partial:
            links.to_parquet(partial, index=False)
        return
    rounded = links.round(4)
    rows = rounded.astype(object).where(rounded.notna(), None).itertuples(index=False, name=None)
    if path:
        separator = "\t" if path.suffix.lower() == ".tsv" else ","
        write_csv(path, list(links.columns), rows, separator=separator)
    else:
        writer = csv.writer(codecs.getwriter("utf-8")(sys.stdout.buffer), lineterminator="\n")
        writer.writerows(map(spreadsheet_safe, row) for row in (links.columns, *rows))
