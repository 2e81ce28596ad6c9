"""Which of a table's columns hold a collection's ids, and which its vectors, texts or photos."""

import re
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from seesay.datasets.collection.printed import FEW_COLUMNS, NUMBER, is_vector
from seesay.datasets.columns import CLASS_NAMES, ID_NAMES, PHOTO_RANKS, TEXT_RANKS
from seesay.datasets.filenames import names_a_photo
from seesay.datasets.tables import Cell, Table, plain_name
from seesay.datasets.tables.cells import is_number
from seesay.errors import InputError

ItemKind = Literal["vectors", "photos", "texts"]
HEADINGS = (*ID_NAMES, *PHOTO_RANKS[0], *TEXT_RANKS[0], "description", "name", "title")
_NOT_FEATURES = (*CLASS_NAMES, *ID_NAMES, "unnamed: 0")


@dataclass(frozen=True)
class ColumnRoles:
    kind: ItemKind
    values: list[int]
    id: int | None

    def notes(self, table: Table) -> list[str]:
        """What was chosen, so that a wrong choice shows."""
        notes = [f"from column {table.listed(self.values)}"] if len(self.values) == 1 else []
        notes.append(
            "ids count the rows from 0" if self.id is None else f"ids in {table.listed([self.id])}"
        )
        unused = set(range(len(table.columns))) - {*self.values, self.id}
        if unused and len(self.values) > 1:
            notes.append(f"not used: {table.listed(sorted(unused))}")
        return notes


def has_default_header(table: Table) -> bool:
    """pandas names one or two columns 0 and 1, which the table reader takes for an item."""
    rows = [row.cells for row in islice(table.rows(on_error="return"), 20)]
    if (
        table.has_header
        or not rows
        or rows[0] not in (["0"], ["", "0"], ["0", "1"], ["", "0", "1"])
    ):
        return False
    # It is a header if a column under it never holds a whole number, or if it has an index.
    columns = zip(*rows[1:], strict=False)
    is_whole = (any(str(cell).lstrip("-").isdigit() for cell in cells) for cells in columns)
    return rows[0][0] == "" or (not all(is_whole) and rows[1][0] != "1")


def has_numbers_for_header(table: Table) -> bool:
    """One bad cell makes the table reader take a first row of numbers for the header."""
    decimals = [name for name in table.columns if NUMBER.fullmatch(name) and not name.isdigit()]
    others = [name for name in table.columns if not NUMBER.fullmatch(name)]
    # Wavelengths and the like are real headers, but they are in order.
    values = [float(name.replace(",", ".")) for name in decimals if is_number(name)]
    is_ordered = sorted(values) in (values, values[::-1])
    return bool(table.top and len(others) < len(decimals) and not is_ordered)


def find_roles(table: Table, column: str | None, id_column: str | None) -> ColumnRoles:
    rows = [row.cells for row in islice(table.rows(), 200)]
    if not rows:
        raise InputError(f"{table} has no rows")
    cells = [[cell for cell in values if cell != ""] for values in zip(*rows, strict=True)]
    holds = [_what_it_holds(values) for values in cells]
    chosen = table.column([], what="item", chosen=column) if column else None
    if id_column:
        id_index: int | None = table.column([], what="id", chosen=id_column)
    else:
        id_index = _find_ids(table, cells, holds, chosen)
    if chosen is None:
        kind, values = _find_items(table, holds, id_index)
    else:
        kind, values = holds[chosen], [chosen]
    if kind == "photos":
        return ColumnRoles("photos", values, values[0] if id_index is None else id_index)
    return ColumnRoles("vectors" if kind in ("numbers", "lists") else "texts", values, id_index)


def _what_it_holds(cells: list[Cell]) -> str:
    """By the majority, so that one bad cell is reported and does not hide its column."""

    def holds(cell: Cell) -> str:
        if isinstance(cell, list):
            return "prose" if cell and isinstance(cell[0], str) else "lists"
        if not isinstance(cell, str):
            return "other"
        if is_vector(cell):
            return "lists"
        if NUMBER.fullmatch(cell) or cell.lower() in ("true", "false"):
            return "numbers"
        if names_a_photo(cell):
            return "photos"
        return "prose" if cell.count(" ") > 1 else "words"

    found = list(map(holds, cells[:20]))
    return max(sorted(set(found)), key=found.count, default="other")


def _find_ids(
    table: Table, cells: list[list[Cell]], holds: list[str], chosen: int | None
) -> int | None:
    for name in ID_NAMES:
        if found := table.matching([name]):
            return found[0]
    first = cells[0]
    if len(cells) == 1 or chosen == 0 or holds[0] not in ("words", "photos", "numbers"):
        return None
    named = re.search(r"([\W_][iI][dD]|[a-z]I[dD])$", table.columns[0])
    distinct = len(set(map(str, first))) == len(first)
    if holds[0] != "numbers" or named:
        return 0 if distinct else None
    # Whole numbers that all differ are ids, unless the next column is just the same.
    whole = [all(str(cell).isdigit() for cell in values) for values in cells[:2]]
    alike = whole[1] and len(set(cells[1])) == len(cells[1])
    return 0 if distinct and whole[0] and not alike else None


def _find_items(table: Table, holds: list[str], id_index: int | None) -> tuple[str, list[int]]:
    def holding(*kinds: str) -> list[int]:
        return [index for index, kind in enumerate(holds) if kind in kinds and index != id_index]

    skipped = {*map(plain_name, _NOT_FEATURES)}
    numbers = [n for n in holding("numbers") if plain_name(table.columns[n]) not in skipped]
    if id_index and table.has_header and table.columns[0] == "column 1":
        numbers = [n for n in numbers if n]  # pandas' nameless index
    named = ([n for n in table.matching(rank) if holds[n] != "lists"] for rank in TEXT_RANKS[:2])
    texts = next(filter(None, named), holding("prose"))
    candidates = [
        ("lists", holding("lists")),
        ("prose", texts if len(numbers) <= FEW_COLUMNS else []),
        ("photos", holding("photos") if len(numbers) <= FEW_COLUMNS else []),
        ("numbers", numbers),
        ("words", holding("words")),
        ("photos", [index for index, kind in enumerate(holds) if kind == "photos"]),
    ]
    for kind, found in candidates:
        if len(found) == 1 or (found and kind == "numbers"):
            return kind, found
        if found:
            raise InputError(
                f"{table} has several columns that could be the items ({table.listed(found)}): "
                "choose one with --left-column or --right-column"
            )
    raise InputError(f"{table} has no column of numbers, texts or photos, only {table.listed()}")
