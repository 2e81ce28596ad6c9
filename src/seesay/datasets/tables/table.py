"""A table in any format: its columns, and its rows as a stream."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from seesay.datasets.tables import delimited, json_records, parquet, workbook
from seesay.datasets.tables.cells import Row, cell_text, plain_name
from seesay.datasets.tables.header import find_top
from seesay.errors import InputError
from seesay.files import StrPath

_DELIMITED = (".csv", ".tsv", ".tab", ".txt")
_JSON = (".json", ".jsonl", ".ndjson")
_WORKBOOK = (".xlsx", ".xlsm")
_PARQUET = (".parquet", ".pq")
TABLE_SUFFIXES = (*_DELIMITED, *_JSON, *_WORKBOOK, *_PARQUET)
_SAMPLE_ROWS = 200


@dataclass
class Table:
    """Rows hold one cell for each of `columns`. A column with no name is "column N".

    Scalar cells are trimmed text in NFC. Title, comment and empty rows are left out.
    """

    path: Path
    columns: list[str]
    has_header: bool
    _read: Callable[[], Iterator[Row]]
    sheet: str | None = None
    separator: str | None = None
    shape: json_records.JsonShape | None = None
    is_parquet: bool = False
    top: int = 0  # the number of the first row, in a format that can have a title above it
    positions: Sequence[Any] = ()  # each column's index or key in the file's own records

    def __str__(self) -> str:
        return f"{self.path} (sheet {self.sheet})" if self.sheet else str(self.path)

    def rows(self, *, on_error: Literal["raise", "return"] = "raise") -> Iterator[Row]:
        """Stream the rows. With on_error="return" a malformed row comes with its `problem`."""
        for row in self._read():
            if row.problem and on_error == "raise":
                raise InputError(f"{self}, row {row.number}: {row.problem}")
            yield row

    def matching(self, names: Iterable[str]) -> list[int]:
        """The indexes of the columns that have one of `names`, in any case and spacing."""
        wanted = set(map(plain_name, names))
        return [index for index, name in enumerate(self.columns) if plain_name(name) in wanted]

    def column(
        self, names: Sequence[str], *, what: str, option: str = "", chosen: str | None = None
    ) -> int:
        """The index of the `chosen` column, or else of the only one with one of `names`."""
        if chosen is not None and self.columns.count(chosen) == 1:
            return self.columns.index(chosen)
        found = self.matching(names if chosen is None else [chosen])
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(self.has_several(found, what, option))
        raise InputError(self.lacks(names, what, option, chosen))

    def has_several(self, found: Iterable[int], what: str, option: str) -> str:
        return f"{self} has several {what} columns ({self.listed(found)}): {_advice(option)}"

    def lacks(self, names: Sequence[str], what: str, option: str, chosen: str | None) -> str:
        if not self.columns:
            return f"{self} has no rows"
        usual = f"{what} column such as {', '.join(names[:4])}"
        sought = usual if chosen is None else f"column named {chosen!r}"
        return f"{self} has no {sought}; its columns are {self.listed()}: {_advice(option)}"

    def listed(self, indexes: Iterable[int] | None = None) -> str:
        names = self.columns if indexes is None else [self.columns[index] for index in indexes]
        return ", ".join(repr(name[:40]) for name in names[:20]) + (", ..." if names[20:] else "")


def _advice(option: str) -> str:
    return f"choose one with {option}" if option else "rename one"


def read_table(path: StrPath, *, names: Iterable[str] = (), header: bool | None = True) -> Table:
    """Open a CSV, TSV, JSON Lines, JSON, xlsx or Parquet file.

    `names` are column names to expect; they tell the header from a title, and the right sheet
    and separator from wrong ones. With header=None the first row is a header only if it holds
    one of `names`, or words above a column of numbers, or pandas' default 0, 1, 2...
    """
    return only_table(read_tables(path, names=names, header=header))


def only_table(tables: list[Table]) -> Table:
    if len(tables) > 1:
        path, sheets = tables[0].path, ", ".join(repr(table.sheet) for table in tables)
        raise InputError(f"{path} has tables on several sheets ({sheets}): save one on its own")
    return tables[0]


def read_tables(
    path: StrPath, *, names: Iterable[str] = (), header: bool | None = True
) -> list[Table]:
    """As `read_table`, but a workbook gives each sheet that holds such a table."""
    path, known = Path(path), set(map(plain_name, names))
    suffix = path.suffix.lower()
    if not path.is_file():
        raise InputError(f"{path} is not a file" if path.exists() else f"{path} does not exist")
    if suffix in _PARQUET:
        return [_parquet_table(path)]
    if suffix in _JSON:
        return [_json_table(path, known, header)]
    if suffix in _DELIMITED:
        separator = delimited.find_separator(path, known)
        read = partial(delimited.records, path, separator)
        table = _grid_table(path, read, known, header, strict_width=True)
        table.separator = separator
        return [table]
    if suffix in _WORKBOOK:
        return _sheets(path, known, header)
    raise InputError(f"{path} is not a table that seesay reads: {', '.join(TABLE_SUFFIXES)}")


def _sheets(path: Path, known: Collection[str], header: bool | None) -> list[Table]:
    tables = []
    for name in workbook.sheet_names(path):
        tables.append(_grid_table(path, partial(workbook.records, path, name), known, header))
        tables[-1].sheet = name
    if not tables:
        raise InputError(f"{path} has no sheets")

    def promise(table: Table) -> tuple[int, int]:
        return min(len(table.matching(known)), 2), min(len(table.columns), 2)

    best = max(map(promise, tables))
    return [table for table in tables if promise(table) == best]


def _parquet_table(path: Path) -> Table:
    with parquet.opened(path) as file:
        columns = file.schema_arrow.names

    def read() -> Iterator[Row]:
        number = 0
        for batch in parquet.batches(path):
            with parquet.reading(path):
                listed = [column.to_pylist() for column in batch.columns]
            for values in zip(*listed, strict=True):
                number += 1
                yield Row(number, [cell_text(value) for value in values])

    return Table(path, columns, True, read, is_parquet=True)


def _json_table(path: Path, known: Collection[str], header: bool | None) -> Table:
    shape = json_records.find_shape(path, known)
    read_records = partial(json_records.records, path, shape)
    sample = list(islice(read_records(), 5 * _SAMPLE_ROWS))
    keys = list(dict.fromkeys(k for r in sample if isinstance(r.value, dict) for k in r.value))
    if sample and all(record.problem for record in sample):
        raise InputError(f"{path}, row {sample[0].number}: {sample[0].problem}")

    def read_arrays() -> Iterator[Row]:
        for number, value, problem in read_records():
            yield Row(number, value if isinstance(value, list) else [value], problem)

    def read_objects() -> Iterator[Row]:
        for number, value, problem in read_records():
            if not isinstance(value, dict):
                yield Row(number, [""] * len(keys), problem or "not a JSON object")
            elif value:
                yield Row(number, [cell_text(value.get(key)) for key in keys])

    if keys:
        table = Table(path, [cell_text(key) for key in keys], True, read_objects, positions=keys)
    else:
        table = _grid_table(path, read_arrays, known, header)
    table.shape = shape
    return table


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
        for number, values, problem in read_raw():
            cells = [cell_text(value) for value in values]
            is_fence = len(cells) == 1 and cells[0] == "```"  # pasted from a chat or a README
            if problem or (any(cells) and not is_fence):
                yield Row(number, cells, problem)

    sample = list(islice(filled_rows(), _SAMPLE_ROWS))
    if not sample:
        return Table(path, [], False, lambda: iter(()))
    top, has_header = find_top(sample, known, header)
    first, sample = sample[top], sample[top:]
    width = len(first.cells) if strict_width else max(len(row.cells) for row in sample)
    used = [i for i in range(width) if any(any(row.cells[i : i + 1]) for row in sample)]
    titles = [*first.cells, *[""] * width] if has_header else [""] * width
    columns = [str(titles[index]) or f"column {n}" for n, index in enumerate(used, 1)]

    def read() -> Iterator[Row]:
        for number, cells, problem in filled_rows():
            if number < first.number + has_header:
                continue
            if strict_width and any(cells[width:]):
                problem = f"{len(cells)} cells in {width} columns: are quotes missing round a text?"
            cells += [""] * (width - len(cells))
            yield Row(number, [cells[index] for index in used], problem)

    return Table(path, columns, has_header, read, top=first.number, positions=used)
