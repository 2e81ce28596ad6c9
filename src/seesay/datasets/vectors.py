"""Vectors and their ids, from .npy, .npz and .mat files and from tables."""

import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from seesay.datasets.columns import ID_NAMES
from seesay.datasets.tables import Cell, Row, Table, cell_text, parquet
from seesay.errors import InputError

ARRAY_SUFFIXES = (".npy", ".npz", ".mat")
MAX_NUMBERS = 2_000_000_000
_BITS = {"true": "1", "false": "0"}


def read_arrays(path: Path, name: str | None, id_name: str | None) -> tuple[np.ndarray, list[str]]:
    """The file's one matrix, or the one called `name`, and its ids if the file has any."""
    arrays = _load(path)
    listed = ", ".join(f"{key!r} {getattr(a, 'shape', '')}" for key, a in arrays.items()) or "none"
    if missing := [key for key in (name, id_name) if key and key not in arrays]:
        raise InputError(f"{path} has no array named {missing[0]!r}; its arrays: {listed}")
    id_name = id_name or next((k for k in arrays if k.lower() in (*ID_NAMES, "names")), None)
    found = [name] if name else [k for k, a in arrays.items() if k != id_name and _is_matrix(a)]
    if len(found) > 1:
        found = [key for key in found if min(arrays[key].shape) > 1] or found
    if len(found) > 1:
        raise InputError(
            f"{path} holds several arrays ({listed}): name one with --left-column or --right-column"
        )
    if not found or not _is_matrix(matrix := arrays[found[0]]):
        raise InputError(f"{path} has no 2-D array of numbers with a row an item; it has {listed}")
    if matrix.shape[0] * matrix.shape[1] > MAX_NUMBERS:
        raise InputError(f"{path} holds more than {MAX_NUMBERS:,} numbers")
    ids = [_id_text(value) for value in np.ravel(arrays[id_name])] if id_name else []
    if id_name and len(ids) != matrix.shape[0]:
        raise InputError(f"{path} has {len(ids):,} {id_name!r} for {matrix.shape[0]:,} rows")
    matrix = matrix.toarray() if hasattr(matrix, "toarray") else np.asarray(matrix)
    if not (finite := np.isfinite(matrix).all(axis=1)).all():
        row = int(finite.argmin())
        raise InputError(
            f"{path}, row {row}{f' (id {ids[row]!r})' if ids else ''}: NaN or infinity"
        )
    return matrix, ids


def _load(path: Path) -> dict[str, Any]:
    from scipy.io import matlab

    try:
        if path.suffix.lower() == ".mat":
            return {k: v for k, v in matlab.loadmat(path).items() if not k.startswith("__")}
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {"array": loaded}
        with loaded:
            if sum(member.file_size for member in loaded.zip.infolist()) <= 8 * MAX_NUMBERS:
                return {key: np.asarray(array) for key, array in loaded.items()}
    except NotImplementedError as error:
        raise InputError(f"{path} is a MATLAB 7.3 file: save it with -v7") from error
    except (
        *(EOFError, IndexError, OSError, TypeError, ValueError),
        *(matlab.MatReadError, zipfile.BadZipFile, zlib.error),
    ) as error:
        if re.search("Object arrays|Python objects", str(error)):
            raise InputError(
                f"{path} holds Python objects, which are not safe to load: "
                "save numbers as floats, and ids with .astype(str)"
            ) from error
        raise InputError(f"{path} is damaged, or is not a {path.suffix} file") from error
    raise InputError(f"{path} holds more than {MAX_NUMBERS:,} numbers")


def _is_matrix(array: Any) -> bool:
    return array.ndim == 2 and array.dtype.kind in "biuf"


def _id_text(value: Any) -> str:
    # MATLAB wraps each text of a cell array in an array, and stores whole numbers as floats.
    value = np.ravel(value)[0].item() if np.size(value) else ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return cell_text(value.decode(errors="replace") if isinstance(value, bytes) else str(value))


def id_of(table: Table, row: Row, column: int) -> str:
    if not (cell := row.cells[column]):
        raise InputError(f"{table}, row {row.number}: the id is missing")
    return str(cell)


def read_columns(
    table: Table, columns: Sequence[int], id_column: int | None
) -> tuple[np.ndarray, list[str]]:
    """Vectors from columns of numbers, or from one column of lists, and ids if there are any."""
    if table.path.suffix.lower() in (".parquet", ".pq") and (
        found := _whole_columns(table, columns, id_column)
    ):
        return found
    ids: list[str] = []

    def rows() -> Iterator[tuple[int, list[Cell]]]:
        for row in table.rows():
            if id_column is not None:
                ids.append(id_of(table, row, id_column))
            cells = [row.cells[index] for index in columns]
            yield row.number, _unpacked(cells[0]) if len(cells) == 1 else cells

    return to_numbers(rows(), table), ids


def _whole_columns(
    table: Table, columns: Sequence[int], id_column: int | None
) -> tuple[np.ndarray, list[str]] | None:
    """Parquet without a Python object for each number; None if a row needs looking at."""
    import pyarrow as pa

    with parquet.opened(table.path) as file:
        whole = file.read()
    parts = []
    for index in columns:
        values, width = whole.column(index).combine_chunks(), 1
        if pa.types.is_nested(values.type):
            widths = values.value_lengths().unique().to_pylist()
            values, width = values.flatten(), widths[0] if len(widths) == 1 else 0
        if not width or values.null_count or not pa.types.is_floating(values.type):
            return None
        parts.append(values.to_numpy().reshape(-1, width))
    matrix = np.hstack(parts)
    ids = [] if id_column is None else whole.column(id_column).to_pylist()
    ids = [str(cell_text(value)) for value in ids]
    return (matrix, ids) if all(ids) and np.isfinite(matrix).all() else None


def _unpacked(cell: Cell) -> list[Cell]:
    if isinstance(cell, str) and cell.startswith("["):
        return cell.strip("[]").replace(",", " ").split()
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
