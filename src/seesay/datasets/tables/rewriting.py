"""A table in its own format, less some rows and with some cells changed. The rest is untouched."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from seesay.datasets.scratch import DiskDict
from seesay.datasets.tables import arrow, delimited, json_records, parquet
from seesay.datasets.tables.json_scanning import JsonScanner
from seesay.datasets.tables.patches import APPEND, Patch, patched, patched_json, patched_stream
from seesay.datasets.tables.table import Table
from seesay.datasets.tables.text import BYTE_ORDER_MARK, TextFile
from seesay.datasets.tables.workbook_rewriting import rewrite_workbook
from seesay.errors import InputError


@dataclass
class TableEdits:
    """`rows` has, by number, None for a row that goes, or a patch for some of its columns."""

    table: Table
    rows: DiskDict = field(default_factory=DiskDict)
    added: list[dict[int, str]] = field(default_factory=list)  # new rows' cells, by column
    spilt: int | None = None  # the column whose tail a row's surplus cells are
    salvage: bool = False  # whether the file ends where it can no longer be read

    def __bool__(self) -> bool:
        return bool(self.rows or self.added or self.salvage)

    def by_position(self, cells: Mapping[int, Patch]) -> dict[Any, Patch]:
        return {self.table.positions[column]: patch for column, patch in cells.items()}


def rewrite(tables: Sequence[TableEdits], target: Path, tell: Callable[[str], None]) -> None:
    """`tables` are of one file: only a workbook has more than one."""
    edits = tables[0]
    table = edits.table
    if table.sheet is not None:
        sheets = {
            str(each.table.sheet): {n: c and each.by_position(c) for n, c in each.rows.items()}
            for each in tables
        }
        rewrite_workbook(table.path, sheets, target)
    elif table.text is None:
        _rewrite_columnar(edits, target)
    elif table.shape is None:
        write_text(table.text, partial(_delimited, edits, table.text), target, tell)
    else:
        write_text(table.text, partial(_json, edits, table.text, table.shape), target, tell)


def write_text(
    source: TextFile, pieces: Callable[[], Iterable[str]], target: Path, tell: Callable[[str], None]
) -> None:
    """In the source's encoding, unless that lacks a character of a new caption."""

    def write(encoding: str, mark: str) -> None:
        with target.open("w", encoding=encoding, errors="surrogateescape", newline="") as file:
            file.write(mark)
            file.writelines(pieces())

    try:
        write(source.encoding, source.mark())
    except UnicodeEncodeError:
        tell(f"{target.name} is now in UTF-8: {source.encoding} cannot hold a new caption")
        write("utf-8", BYTE_ORDER_MARK)  # Excel needs the mark, and pandas skips it


def patched_document(
    source: TextFile, patch: Mapping[Any, Patch], *, salvage: bool = False
) -> Iterator[str]:
    with source.open() as file:
        scanner = JsonScanner(file, source.path)
        yield scanner.space()
        yield from patched_stream(scanner, patch, escape=_is_narrow(source), salvage=salvage)
        yield scanner.space()


def _is_narrow(source: TextFile) -> bool:
    return not source.encoding.startswith("utf")


def _lines(
    rows: Iterable[tuple[int, str]],
    edits: TableEdits,
    change: Callable[[str, dict[Any, Patch]], str],
    blank: str,
) -> Iterator[str]:
    """`rows` has each row's number and text. A new row is `blank`, changed."""
    last, newline = "\n", ""
    for number, raw in rows:
        newline = newline or raw[len(raw.rstrip("\r\n")) :]
        if (cells := edits.rows.get(number, {})) is not None:
            yield (last := change(raw, edits.by_position(cells)) if cells else raw)
    if edits.added and not last.endswith(("\r", "\n")):
        yield newline or "\n"
    yield from (
        change(blank, edits.by_position(cells)) + (newline or "\n") for cells in edits.added
    )


def _delimited(edits: TableEdits, source: TextFile) -> Iterator[str]:
    table, separator = edits.table, str(edits.table.separator)
    spilt = None if edits.spilt is None else table.positions[edits.spilt]

    def change(raw: str, cells: dict[Any, Patch]) -> str:
        texts = {position: text or "" for position, text in cells.items()}
        return delimited.with_cells(raw, separator, table.width, texts, spilt)

    with source.open() as file:
        rows = ((row.number, row.raw) for row in delimited.parse(file, separator))
        yield from _lines(rows, edits, change, separator * (table.width - 1))


def _json(edits: TableEdits, source: TextFile, shape: json_records.JsonShape) -> Iterator[str]:
    change = partial(patched_json, escape=_is_narrow(source))
    if shape.kind in ("lines", "single"):
        with source.open() as file:
            rows = enumerate(file if shape.kind == "lines" else [file.read()], 1)
            yield from _lines(rows, edits, change, "[]" if edits.table.top else "{}")
        return
    patch: Any = DiskDict()
    for number, cells in edits.rows.items():
        patch[number - 1] = cells and edits.by_position(cells)
    if shape.kind == "columns":
        columns, indexes = json_records.columns_of(source)
        patch = {name: _in_column(name, cells, indexes, patch) for name, cells in columns.items()}
    elif shape.kind == "mapping":
        with json_records.scanning(source) as scanner:
            for position, _ in zip(
                range(max(patch, default=-1) + 1), scanner.children(), strict=False
            ):
                value = scanner.value()[0]
                if cells := patch.get(position):
                    key = cells.pop("key", None)
                    inner = cells if json_records.is_spread(value) else cells.get("value", {})
                    patch[position] = inner if key is None else (key, inner)
    else:
        blank = "[]" if edits.table.top else "{}"
        patch[APPEND] = [json.loads(change(blank, edits.by_position(new))) for new in edits.added]
    whole = {shape.key: patch} if shape.kind == "wrapped" else patch
    yield from patched_document(source, whole, salvage=edits.salvage)


def _in_column(
    name: str, cells: dict[Any, Any], indexes: list[Any], rows: Mapping[int, Patch]
) -> dict[Any, Patch]:
    removed = {indexes[n]: None for n, row in rows.items() if row is None and indexes[n] in cells}
    return removed | {indexes[n]: row[name] for n, row in rows.items() if row and name in row}


def _rewrite_columnar(edits: TableEdits, target: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    path = edits.table.path
    if edits.table.is_parquet:
        with parquet.opened(path) as file:
            schema, batches = file.schema_arrow, parquet.batches(path)
            codec = file.metadata.row_group(0).column(0).compression if file.num_row_groups else ""
        codec = codec if codec in ("GZIP", "BROTLI", "LZ4", "ZSTD", "SNAPPY") else "NONE"
        writer = pq.ParquetWriter(target, schema, compression=codec)
    else:
        with arrow.opened(path) as file:
            schema, batches = file.schema, arrow.batches(path)
        writer = (pa.ipc.new_stream if arrow.is_stream(path) else pa.ipc.new_file)(target, schema)
    with writer:
        first = 1
        try:
            for batch in batches:
                changes = [edits.rows.get(first + index, {}) for index in range(len(batch))]
                first += len(batch)
                if kept := _patched_batches(batch, changes, path):
                    writer.write_table(pa.Table.from_batches(kept).combine_chunks())
        except InputError:
            if not edits.salvage:
                raise
        if edits.added:
            blank = [pa.nulls(len(edits.added), column.type) for column in schema]
            batch = pa.record_batch(blank, schema=schema)
            writer.write_table(pa.Table.from_batches(_patched_batches(batch, edits.added, path)))


def _patched_batches(batch: Any, changes: Sequence[Patch], path: Path) -> list[Any]:
    import pyarrow as pa

    for column in {column for row in changes for column in row or ()}:
        kind, values = batch.schema.field(column), batch.column(column).to_pylist()
        is_list = pa.types.is_list(kind.type) or pa.types.is_large_list(kind.type)
        for index, row in enumerate(changes):
            if row and column in row:
                new = patched(values[index], row[column])
                values[index] = [new] if is_list and isinstance(new, str) else new
        try:
            batch = batch.set_column(column, kind, pa.array(values, kind.type))
        except (pa.ArrowException, TypeError) as error:
            raise InputError(
                f"the column {kind.name!r} of {path} holds {kind.type}, and cannot take the change:"
                " export with --format csv or --format parquet"
            ) from error
    # Slices, because Arrow cannot filter every type.
    gone = [-1, *(index for index, row in enumerate(changes) if row is None), len(batch)]
    return [batch[start + 1 : end] for start, end in pairwise(gone) if end > start + 1]
