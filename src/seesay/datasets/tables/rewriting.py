"""A copy of a table in its own format, with some rows left out and some cells changed."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, TextIO

from seesay.datasets.tables import delimited, json_records, parquet, workbook
from seesay.datasets.tables.table import Table
from seesay.datasets.tables.text import open_text
from seesay.datasets.tables.writing import write_csv

# By row number: None to leave the row out, or a change for each of some columns, by index.
Edits = Mapping[int, Mapping[int, Callable[[Any], Any]] | None]


def rewrite(tables: Sequence[tuple[Table, Edits]], target: Path) -> None:
    """`tables` are of one file: only a workbook has more than one."""
    table, edits = tables[0]
    if table.sheet is not None:
        _rewrite_workbook(tables, target)
    elif table.separator is not None:
        _rewrite_delimited(table, table.separator, edits, target)
    elif table.shape is not None:
        _rewrite_json(table, table.shape, edits, target)
    else:
        _rewrite_parquet(table, edits, target)


def write_json_object(target: Path, members: Mapping[str, Any]) -> None:
    """Members that are iterators are streamed as arrays."""
    with target.open("w", encoding="utf-8") as file:
        file.write("{")
        for index, (key, value) in enumerate(members.items()):
            file.write(f"{',' * bool(index)}\n{_json(key)}: ")
            _write_json(file, value)
        file.write("\n}\n")


def _json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, default=float)  # ijson gives Decimals
    return text.encode(errors="backslashreplace").decode()  # half a surrogate pair stays escaped


def _write_json(file: TextIO, value: Any) -> None:
    if not isinstance(value, Iterator):
        file.write(_json(value))
        return
    file.write("[")
    file.writelines(f"{',' * bool(index)}\n{_json(item)}" for index, item in enumerate(value))
    file.write("\n]")


def _edited(table: Table, edits: Edits, records: Any) -> Iterator[Any]:
    for number, record, *_ in records:
        changes = edits.get(number, {})
        if changes is not None:
            for column, change in changes.items():
                position: Any = table.positions[column]
                if isinstance(record, dict):  # a blank cell may be left out altogether
                    record.setdefault(position, None)
                else:
                    record = [*record, *[None] * (position + 1 - len(record))]
                record[position] = change(record[position])
            yield record


def _rewrite_delimited(table: Table, separator: str, edits: Edits, target: Path) -> None:
    with open_text(table.path) as source:
        # A file that was not plain UTF-8 is probably Excel's, which needs the byte-order mark.
        encoding = "utf-8" if source.encoding.lower() in ("utf-8", "ascii") else "utf-8-sig"
    records = (row for row in delimited.records(table.path, separator) if row.number >= table.top)
    rows = _edited(table, edits, records)
    write_csv(target, next(rows, []), rows, separator=separator, encoding=encoding)


def _rewrite_workbook(tables: Sequence[tuple[Table, Edits]], target: Path) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    def as_cell(sheet: Any, value: Any) -> Any:
        cell = WriteOnlyCell(sheet, value)
        if isinstance(value, str):
            cell.data_type = "s"  # openpyxl would make a formula of text that starts with =
        return cell

    book = openpyxl.Workbook(write_only=True)
    by_sheet = {table.sheet: (table, edits) for table, edits in tables}
    for name in workbook.sheet_names(tables[0][0].path):
        table, edits = by_sheet.get(name, (tables[0][0], {}))
        sheet = book.create_sheet(name)
        for values in _edited(table, edits, workbook.records(table.path, name)):
            sheet.append([as_cell(sheet, value) for value in values])
    book.save(target)


def _rewrite_json(table: Table, shape: json_records.JsonShape, edits: Edits, target: Path) -> None:
    if shape.kind == "lines":
        _rewrite_lines(table, edits, target)
        return
    kept = _edited(table, edits, json_records.records(table.path, shape))
    if shape.kind == "array":
        with target.open("w", encoding="utf-8") as file:
            _write_json(file, kept)
    elif shape.kind == "wrapped":
        others = dict(json_records.top_level(table.path, skip=(shape.key,)))
        write_json_object(target, {**others, shape.key: kept})
    elif shape.kind == "mapping":
        members = {r.pop("key"): r["value"] if list(r) == ["value"] else r for r in kept}
        write_json_object(target, members)
    else:
        records, columns = list(kept), {}
        for name, old in json_records.top_level(table.path):
            values = [record[name] for record in records]
            columns[name] = dict(enumerate(values)) if isinstance(old, dict) else values
        write_json_object(target, columns)


def _rewrite_lines(table: Table, edits: Edits, target: Path) -> None:
    with open_text(table.path, newline=None) as lines, target.open("w", encoding="utf-8") as file:
        for number, line in enumerate(lines, 1):
            if number not in edits:
                file.write(line)
            elif edits[number] is not None:
                file.write(_json(next(_edited(table, edits, [(number, json.loads(line))]))) + "\n")


def _rewrite_parquet(table: Table, edits: Edits, target: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with parquet.opened(table.path) as file:
        schema = file.schema_arrow
    first = 1
    with pq.ParquetWriter(target, schema) as writer:
        for batch in parquet.batches(table.path):
            changes = [edits.get(first + index, {}) for index in range(len(batch))]
            first += len(batch)
            for column in {column for row in changes for column in row or ()}:
                field = schema.field(column)
                is_list = pa.types.is_list(field.type) or pa.types.is_large_list(field.type)
                values = [
                    row[column]([] if value is None and is_list else value)
                    if row and column in row
                    else value
                    for row, value in zip(changes, batch.column(column).to_pylist(), strict=True)
                ]
                batch = batch.set_column(column, field, pa.array(values, field.type))
            # Slices, because Arrow cannot filter every type.
            gone = [-1, *(index for index, row in enumerate(changes) if row is None), len(batch)]
            kept = [batch[start + 1 : end] for start, end in pairwise(gone) if end > start + 1]
            if kept:
                writer.write_table(pa.Table.from_batches(kept))
