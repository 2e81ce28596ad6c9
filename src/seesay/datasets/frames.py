"""A table in memory, saved as Parquet so that it is read like any other.

pandas, Polars, Arrow and Hugging Face's are told apart by their methods, so none is imported.
"""

import filecmp
import io
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from seesay.datasets.columns import pair_columns
from seesay.datasets.locating import PhotoFinder
from seesay.datasets.pair import ReadOptions
from seesay.datasets.tables import Row, Table, cell_text
from seesay.errors import InputError
from seesay.files import replacing, stamp_of
from seesay.photos import open_photo

EMBEDDED = pa.struct({"bytes": pa.binary(), "path": pa.string()})
_STEP_ROWS = 32  # a cell may hold a whole photo
_GROUP_BYTES = 32 << 20
_Column = Callable[[int, int], Any]  # some rows of it, by start and count, as an Arrow array


def is_frame(data: object) -> bool:
    return hasattr(data, "columns") or hasattr(data, "column_names")


class Frame:
    def __init__(self, data: Any) -> None:
        kind = type(data).__name__
        if not hasattr(data, "__len__") or isinstance(data, dict):
            raise InputError(
                f"a {kind} is not one table in memory: pass a DataFrame, an Arrow table, or one"
                " split of a Dataset"
            )
        if not len(data):
            raise InputError(f"the {kind} has no rows")
        # Its rows must stay as they are, even if the caller changes the original.
        self.data = data.copy() if hasattr(data, "iloc") else data
        self._name = f"the {kind}"
        self.saved_stamp: str | None = None
        self._columns = None if hasattr(data, "with_format") else _columns(data)

    def to_pandas(self) -> Any:
        return self.data if hasattr(self.data, "iloc") else self.data.to_pandas()

    def check_columns(self, options: ReadOptions) -> None:
        """Raise any doubt about them now, before a large table is saved."""
        first = next(self._pieces())
        if len(set(first.column_names)) < first.num_columns:
            raise InputError(f"{self._name} has several columns of one name: rename one")
        cells = zip(*(map(cell_text, column.to_pylist()) for column in first.columns), strict=True)
        rows = [Row(number, list(row)) for number, row in enumerate(cells, 1)]
        table = Table(Path(self._name), first.column_names, True, lambda: iter(rows))
        pair_columns(table, PhotoFinder(self._name, options.images).finds, options)

    def save(self, path: Path) -> None:
        """A file with the same content is left alone, so that nothing seems to have changed."""
        self._write(new := path.with_name(f".partial-{path.name}"))
        if path.is_file() and filecmp.cmp(path, new, shallow=False):
            new.unlink()
        else:
            new.replace(path)
        self.saved_stamp = stamp_of(path)

    def _write(self, path: Path) -> None:
        with (
            replacing(path) as partial,
            partial.open("wb") as file,
            pq.ParquetWriter(file, next(self._pieces()).schema) as writer,
        ):
            group, size = list[pa.Table](), 0
            for piece in self._pieces():
                if size > _GROUP_BYTES:
                    writer.write_table(pa.concat_tables(group))
                    group, size = [], 0
                group.append(piece)
                size += piece.nbytes
            writer.write_table(pa.concat_tables(group))

    def _pieces(self) -> Iterator[pa.Table]:
        if self._columns is None:  # As Arrow, a Dataset leaves its images undecoded.
            yield from self.data.with_format("arrow").iter(_STEP_ROWS)
            return
        names = [name for name, _ in self._columns]
        for start in range(0, len(self.data), _STEP_ROWS):
            yield pa.table([column(start, _STEP_ROWS) for _, column in self._columns], names)


def _columns(data: Any) -> list[tuple[str, _Column]]:
    if hasattr(data, "column_names"):
        return [(name, data.column(n).slice) for n, name in enumerate(data.column_names)]
    if hasattr(data, "get_columns"):
        return [
            (
                own.name,
                _from_python(own.to_list()) if own.dtype.is_object() else own.to_arrow().slice,
            )
            for own in data.get_columns()
        ]
    levels = [name for name in data.index.names if name is not None and name not in data.columns]
    named = [*((name, data.index.get_level_values(name)) for name in levels), *data.items()]
    return [(str(name), _from_python(values)) for name, values in named]


def _from_python(values: Any) -> _Column:
    if getattr(values, "dtype", object) == object:  # noqa: E721 (a dtype is no type)
        values = [os.fspath(cell) if isinstance(cell, os.PathLike) else cell for cell in values]
        if any(map(_holds_photo, values)):
            return lambda start, count: pa.array(
                [_embedded(cell, n) for n, cell in enumerate(values[start : start + count], start)],
                EMBEDDED,
            )
    try:
        array = pa.array(values, from_pandas=True)
        pq.write_table(pa.table({"trial": array[:1]}), io.BytesIO())
        return array.slice
    except (pa.ArrowException, ValueError, TypeError, OverflowError):  # no type that Parquet has
        return pa.array([str(cell_text(cell)) for cell in values]).slice


def _holds_photo(cell: Any) -> bool:
    if isinstance(cell, dict):
        return isinstance(cell.get("bytes"), bytes)
    if isinstance(cell, bytes | bytearray):
        return b"\0" in cell[:1000]  # a caption or an id may be bytes too
    is_grey = getattr(cell, "ndim", 0) == 2 and str(cell.dtype).endswith("uint8")
    return isinstance(cell, Image.Image) or getattr(cell, "ndim", 0) == 3 or is_grey


def _embedded(cell: Any, position: int) -> dict[str, Any] | None:
    if isinstance(cell, dict):
        return {"bytes": cell.get("bytes"), "path": cell.get("path")}
    if isinstance(cell, str | bytes | bytearray):
        return {"path": cell} if isinstance(cell, str) else {"bytes": bytes(cell)}
    if not _holds_photo(cell):
        return None
    # An image that is not decoded yet is still exactly its file.
    if getattr(cell, "format", None) in ("JPEG", "PNG") and cell.tile and cell.fp:
        with suppress(OSError, ValueError):
            cell.fp.seek(0)
            return {"bytes": cell.fp.read(), "path": os.fsdecode(cell.filename) or None}
    content = io.BytesIO()
    try:
        open_photo(cell).save(content, "TIFF")  # without loss, and far faster than PNG
    except InputError:
        content.write(b"\0")  # its row then gets the error of any damaged photo
    return {"bytes": content.getvalue(), "path": f"{position}.tiff"}
