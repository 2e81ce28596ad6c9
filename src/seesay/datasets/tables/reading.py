"""Opening a file of any format as a table."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from seesay.datasets.tables import arrow, delimited, json_records, parquet, workbook
from seesay.datasets.tables.cells import Row, cell_text, plain_name
from seesay.datasets.tables.header import find_top, is_data
from seesay.datasets.tables.table import Table
from seesay.datasets.tables.text import TextFile
from seesay.errors import InputError
from seesay.files import StrPath

_DELIMITED = (".csv", ".tsv", ".tab", ".txt", ".token")
_JSON = (".json", ".jsonl", ".ndjson")
_WORKBOOK = (".xlsx", ".xlsm")
_COLUMNAR = (".parquet", ".pq", *arrow.SUFFIXES)
TABLE_SUFFIXES = (*_DELIMITED, *_JSON, *_WORKBOOK, *_COLUMNAR)
_SAMPLE_ROWS = 200


def read_table(
    path: StrPath,
    *,
    names: Iterable[str] = (),
    header: bool | None = True,
    encoding: str | None = None,
) -> Table:
    """Open a CSV, TSV, JSON Lines, JSON, xlsx, Parquet or Arrow file.

    `names` are column names to expect; they tell the header from a title, and the right sheet
    and separator from wrong ones. With header=None the first row is a header only if it holds
    one of `names`, or words above a column of numbers, or pandas' default 0, 1, 2...
    """
    return only_table(read_tables(path, names=names, header=header, encoding=encoding))


def only_table(tables: list[Table]) -> Table:
    if len(tables) > 1:
        path, sheets = tables[0].path, ", ".join(repr(table.sheet) for table in tables)
        raise InputError(f"{path} has tables on several sheets ({sheets}): save one on its own")
    return tables[0]


def read_tables(
    path: StrPath,
    *,
    names: Iterable[str] = (),
    header: bool | None = True,
    encoding: str | None = None,
) -> list[Table]:
    """As `read_table`, but a workbook gives each sheet that holds such a table."""
    path, known = Path(path), set(map(plain_name, names))
    suffix = path.suffix.lower()
    if not path.is_file():
        raise InputError(f"{path} is not a file" if path.exists() else f"{path} does not exist")
    if suffix not in TABLE_SUFFIXES:
        raise InputError(f"{path} is not a table that seesay reads: {', '.join(TABLE_SUFFIXES)}")
    if suffix in _COLUMNAR:
        return [_columnar_table(path)]
    if suffix in _WORKBOOK:
        return _sheets(path, known, header)
    text = TextFile.of(path, encoding)
    if suffix in _JSON:
        return [_json_table(text, known, header)]
    separator = delimited.find_separator(text, known)
    read = partial(delimited.records, text, separator)
    table = _grid_table(path, read, known, header, strict_width=True)
    return [replace(table, separator=separator, text=text)]


def _sheets(path: Path, known: Collection[str], header: bool | None) -> list[Table]:
    tables = [
        replace(_grid_table(path, partial(workbook.records, path, name), known, header), sheet=name)
        for name in workbook.sheet_names(path)
    ]
    if not tables:
        raise InputError(f"{path} has no sheets")

    def promise(table: Table) -> tuple[int, int]:
        return min(len(table.matching(known)), 2), min(len(table.columns), 2)

    best = max(map(promise, tables))
    return [table for table in tables if promise(table) == best]


def _columnar_table(path: Path) -> Table:
    is_parquet = path.suffix.lower() not in arrow.SUFFIXES
    with (parquet if is_parquet else arrow).opened(path) as file:
        columns = (file.schema_arrow if is_parquet else file.schema).names

    def read() -> Iterator[Row]:
        number = 0
        for batch in (parquet if is_parquet else arrow).batches(path):
            with parquet.reading(path, "Parquet" if is_parquet else "Arrow"):
                listed = [column.to_pylist() for column in batch.columns]
            for values in zip(*listed, strict=True):
                number += 1
                yield Row(number, [cell_text(value) for value in values])

    return Table(path, columns, True, read, is_parquet=is_parquet)


def _json_table(text: TextFile, known: Collection[str], header: bool | None) -> Table:
    shape = json_records.find_shape(text, known)
    read_records = partial(json_records.records, text, shape)
    sample = list(islice(read_records(), 5 * _SAMPLE_ROWS))
    keys = dict.fromkeys(k for r in sample if isinstance(r.value, dict) for k in r.value)
    if sample and all(record.problem for record in sample):
        raise InputError(f"{text.path}, row {sample[0].number}: {sample[0].problem}")

    def read_arrays() -> Iterator[Row]:
        for number, value, problem, raw in read_records():
            yield Row(number, value if isinstance(value, list) else [value], problem, raw)

    def read_objects() -> Iterator[Row]:
        for number, value, problem, raw in read_records():
            if not isinstance(value, dict):
                yield Row(number, [""] * len(keys), problem or "not a JSON object", raw)
            elif value:
                extras = tuple((cell_text(k), cell_text(value[k])) for k in value if k not in keys)
                yield Row(number, [cell_text(value.get(key)) for key in keys], problem, raw, extras)

    if keys:
        names = list(map(cell_text, keys))
        table = Table(text.path, names, True, read_objects, positions=list(keys))
    else:
        table = _grid_table(text.path, read_arrays, known, header)
    return replace(table, shape=shape, text=text)


def _grid_table(
    path: Path,
    read_raw: Callable[[], Iterator[Row]],
    known: Collection[str],
    header: bool | None,
    *,
    strict_width: bool = False,
) -> Table:
    """A table from bare rows of cells, among which the header has yet to be found."""

    def filled_rows() -> Iterator[Row]:
        for number, values, problem, raw, _ in read_raw():
            cells = [cell_text(value) for value in values]
            is_fence = len(cells) == 1 and cells[0] == "```"  # pasted from a chat or a README
            if problem or (any(cells) and not is_fence):
                yield Row(number, cells, problem, raw)

    sample = list(islice(filled_rows(), _SAMPLE_ROWS))
    if not sample:
        return Table(path, [], False, lambda: iter(()))
    top, has_header = find_top(sample, known, header)
    if not (first := sample[top]).cells:
        raise InputError(f"{path}, row {first.number}: {first.problem}")
    below = next(iter(sample[top + 1 :]), None)
    above = {row.number for row in sample[:top] if has_header and is_data(row, below)}
    sample = sample[top:]
    width = len(first.cells) if strict_width else max(len(row.cells) for row in sample)
    used = [i for i in range(width) if any(any(row.cells[i : i + 1]) for row in sample)]
    titles = [*first.cells, *[""] * width] if has_header else [""] * width
    columns = [str(titles[index]) or f"column {n}" for n, index in enumerate(used, 1)]
    is_named = has_header and any(plain_name(name) in known for name in columns)
    in_use = set(used)

    def read() -> Iterator[Row]:
        for number, cells, problem, raw, _ in filled_rows():
            if number < first.number + has_header and number not in above:
                continue
            if is_named and cells == first.cells:  # as where two files were joined
                continue
            extras: tuple[tuple[str, str], ...] = ()
            if strict_width and any(cells[width:]):
                problem = f"{len(cells)} cells in {width} columns: are quotes missing round a text?"
            if not len(cells) == width == len(used):
                spare = ((i, cell) for i, cell in enumerate(cells) if cell and i not in in_use)
                extras = tuple((f"column {i + 1}", cell) for i, cell in spare)
                cells = [cells[index] if index < len(cells) else "" for index in used]
            yield Row(number, cells, problem, raw, extras)

    return Table(path, columns, has_header, read, top=first.number, width=width, positions=used)
