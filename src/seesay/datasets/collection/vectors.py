"""Vectors and their ids, from tables and from lines of numbers."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from seesay.datasets.collection.printed import FEW_COLUMNS, NUMBER, is_vector, unpack
from seesay.datasets.tables import Cell, Row, Table, cell_text, parquet
from seesay.datasets.tables.cells import is_number
from seesay.datasets.word_vectors import Line, split_words, width_of
from seesay.errors import InputError

_SUMMARY = re.compile(r"((grand )?totals?|sum|summe|gesamt|average|avg|mean)\W*", re.IGNORECASE)
_BITS = {"true": "1", "false": "0"}


def id_of(table: Table, row: Row, column: int) -> str:
    if not (cell := row.cells[column]):
        raise InputError(f"{table}, row {row.number}: the id is missing")
    return str(cell)


def read_columns(
    table: Table, columns: Sequence[int], id_column: int | None
) -> tuple[np.ndarray, list[str]]:
    """Vectors from columns of numbers, or from one column of lists, and ids if there are any."""
    if table.is_parquet:
        with parquet.opened(table.path) as file:
            if found := _whole_columns(file.read(), columns, id_column):
                return found
    ids: list[str] = []

    def rows() -> Iterator[tuple[int, list[Cell]]]:
        for row in table.rows():
            if id_column is not None:
                ids.append(id_of(table, row, id_column))
            cells = [row.cells[index] for index in columns]
            if len(cells) == 1:
                cells = _unpacked(cells[0], f"{table}, row {row.number}")
            yield row.number, cells

    return to_numbers(rows(), table), ids


def _whole_columns(
    whole: Any, columns: Sequence[int], id_column: int | None
) -> tuple[np.ndarray, list[str]] | None:
    """Parquet without a Python object for each number; None if a row needs looking at."""
    import pyarrow as pa

    parts = []
    for index in columns:
        values, width = whole.column(index).combine_chunks(), 1
        if hasattr(values, "value_lengths") and not pa.types.is_map(values.type):
            widths = values.value_lengths().unique().to_pylist()
            values, width = values.flatten(), widths[0] if len(widths) == 1 else 0
        if not width or values.null_count or not pa.types.is_floating(values.type):
            return None
        parts.append(values.to_numpy().reshape(-1, width))
    matrix = np.hstack(parts)
    ids = [] if id_column is None else whole.column(id_column).to_pylist()
    ids = [str(cell_text(value)) for value in ids]
    return (matrix, ids) if all(ids) and np.isfinite(matrix).all() else None


def summary_rows(array: np.ndarray, ids: Sequence[str]) -> int:
    """How many of the last rows are a spreadsheet's totals or means, by both name and value."""
    named = sum(1 for _ in takewhile(_SUMMARY.fullmatch, reversed(ids[1:])))
    for count in range(min(named, 4), 0, -1):
        total = array[:-count].sum(axis=0, dtype=np.float64)
        summaries = np.array([total, total / (len(array) - count)])
        errors = np.abs(array[-count:, None] - summaries).max(axis=2)  # rows x summaries
        if (errors <= 0.02 * np.abs(summaries).max(axis=1)).any(axis=1).all():  # as rounded
            return count
    return 0


def read_lines(lines: list[Line], path: Path) -> tuple[np.ndarray, list[str]] | None:
    """Vectors as np.savetxt, print or word2vec writes them; None if the lines are other."""
    sample = lines[:20]
    words = [line.split() for _, line in sample]
    if not sample:
        return None
    are_spaced = [len(row) > 1 or "," not in row[0] for row in words]
    is_counted = len(words[0]) == 2 and words[1:] and len(words[1]) - 1 == _number(words[0][1])
    if any(are_spaced) and all(all(map(is_number, row)) for row in words) and not is_counted:
        return to_numbers(((number, line.split()) for number, line in lines), path), []
    if is_counted or width_of(sample) > FEW_COLUMNS:
        return read_words(lines, path)
    if _most(line.endswith((")", "]", "}", ">")) and is_vector(line) for _, line in sample):
        return to_numbers(((n, unpack(line, f"{path}, row {n}")) for n, line in lines), path), []
    return None


def read_words(lines: Iterable[Line], path: Path) -> tuple[np.ndarray, list[str]]:
    """Word vectors, with the words as their ids."""
    ids: list[str] = []

    def rows() -> Iterator[tuple[int, list[Cell]]]:
        for number, word, cells in split_words(lines, path):
            ids.append(word)
            yield number, cells

    return to_numbers(rows(), path), ids


def are_delimited_numbers(lines: list[Line]) -> bool:
    """Whether the lines are a table of numbers, perhaps with a header or a column of ids."""
    rows = [re.split(r'"?\s*[,;|]\s*"?', line) for _, line in lines[:20]]
    return _most(
        len(cells) > 1 and _most(NUMBER.fullmatch(cell.strip('[]()"-')) for cell in cells)
        for cells in rows
    )


def _most(findings: Iterable[object]) -> bool:
    found = list(map(bool, findings))
    return 2 * sum(found) > len(found)


def _unpacked(cell: Cell, where: str) -> list[Cell]:
    if isinstance(cell, str) and is_vector(cell):
        return unpack(cell, where)
    return cell if isinstance(cell, list) else [cell]


def to_numbers(rows: Iterable[tuple[int, list[Cell]]], source: object) -> np.ndarray:
    """Numbered rows of cells as an array. A comma is a decimal mark unless that is in doubt."""
    vectors: list[np.ndarray] = []
    comma: tuple[int, str] | None = None
    surely_decimal = has_point = False
    for number, cells in rows:
        line = "\t".join(map(str, cells))
        has_point = has_point or "." in line
        if "," in line:
            with_comma = [cell for cell in line.split("\t") if "," in cell]
            comma = comma or (number, with_comma[0])
            surely_decimal = surely_decimal or not all(
                re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell) for cell in with_comma
            )
        words = line.replace(",", ".").replace("\u2212", "-").split("\t")
        try:
            vector = np.array(words, np.float64)
        except ValueError:
            vector = np.array([_number(word) for word in words])
        if not (finite := np.isfinite(vector)).all():
            cell = line.split("\t")[finite.argmin()]
            problem = f"{cell[:40]!r} is not a finite number" if cell else "a number is missing"
            raise InputError(f"{source}, row {number}: {problem}")
        if vectors and len(vector) != len(vectors[0]):
            raise InputError(
                f"{source}, row {number}: {len(vector)} numbers, not {len(vectors[0])}"
            )
        vectors.append(vector)
    if comma and (has_point or not surely_decimal):
        raise InputError(
            f"{source}, row {comma[0]}: the comma in {comma[1]!r} may mark decimals or thousands: "
            "save the numbers with decimal points and no separators"
        )
    return np.array(vectors)


def _number(word: str) -> float:
    try:
        return float(_BITS.get(word.lower(), word))
    except ValueError:
        return np.nan
