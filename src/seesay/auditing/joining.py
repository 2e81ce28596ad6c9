"""An audit's results beside the data's own columns, for pandas."""

import re
from contextlib import suppress
from itertools import groupby, takewhile
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from seesay.auditing.exporting.unchanged import unchanged_rows
from seesay.auditing.store.folder import load_finished
from seesay.auditing.store.results import SCHEMA, Result, read_results
from seesay.auditing.trimming import trimming_of
from seesay.datasets.frames import Frame
from seesay.datasets.layouts import Dataset, open_dataset
from seesay.datasets.layouts.table_file import TableFile
from seesay.datasets.pair import UNREADABLE
from seesay.datasets.tables import Table, arrow, parquet
from seesay.errors import InputError
from seesay.files import stamp_of

_SHOWN = (
    *("image", "text", "text_column", "label", "p_supported", "p_unclear", "p_contradicted"),
    *("score", "suspect", "cleaned", "claims", "reason", "finding", "error", "repair_image"),
    *("source", "place"),
)
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+([eE][-+]?\d+)?)?|")  # not 007, or a long id


def joined(folder: Path, frame: Frame | None) -> pd.DataFrame:
    """A column of results whose name the data has too is called `seesay_label`, and so on."""
    record, _ = load_finished(folder)
    if frame:
        if frame.saved_stamp != stamp_of(record.data[0]):
            raise InputError(f"{folder} has had another audit since: audit this table again")
        results = list(read_results(folder))
        own = frame.to_pandas().iloc[[_row_number(result) - 1 for result in results]]
    else:
        dataset = open_dataset(record.data, record.options)
        results = [result for _, result in unchanged_rows(dataset, folder)]
        own = _own_columns(dataset, results)
    shown = [name for name in _SHOWN if not (frame and name in ("image", "source", "place"))]
    ours = {name: _column(name, results) for name in shown}
    if len({result["text_column"] for result in results} - {None}) < 2:
        del ours["text_column"]
    for name in ("image", "text"):  # the data's own column of that name says the same
        if name in own.columns and name in ours and _is_repeated(name, results):
            del ours[name]
    names = {name: f"seesay_{name}" if name in own.columns else name for name in ours}
    return own.assign(**{names[name]: values for name, values in ours.items()})


def _row_number(result: Result) -> int:
    """Of a `place` such as `Sheet1!12#2`."""
    return int(result["place"].rpartition("!")[2].partition("#")[0])


def _column(name: str, results: list[Result]) -> Any:
    if name == "claims":
        return pd.Series([result[name] for result in results], dtype=object).array
    if name == "cleaned":
        trimmed = ((result["text"], trimming_of(result)) for result in results)
        values = [text if trimming is None else trimming.text or "" for text, trimming in trimmed]
        return pa.array(values, pa.string()).to_pandas().array
    return pa.array([result[name] for result in results], SCHEMA.field(name).type).to_pandas().array


def _is_repeated(name: str, results: list[Result]) -> bool:
    if name == "image":
        return True
    return all(r["text_column"] in ("text", None) and "#" not in r["place"] for r in results)


def _own_columns(dataset: Dataset, results: list[Result]) -> pd.DataFrame:
    """A row for each result. Files that are no tables have no columns of their own."""
    files = {part.source: part for part in dataset.parts if isinstance(part, TableFile)}

    def table_of(result: Result) -> Table | None:
        file = files.get(result["source"])
        return file.table_at(result["place"]) if file and result["place"] != UNREADABLE else None

    pieces, done = [], 0
    for table, group in groupby(results, table_of):
        own = list(group)
        if table is None:
            pieces.append(pd.DataFrame(index=range(done, done + len(own))))
        else:
            pieces.append(_rows_of(table, list(map(_row_number, own))))
        done += len(own)
    return pd.concat(pieces)


def _rows_of(table: Table, numbers: list[int]) -> pd.DataFrame:
    """Parquet and Arrow keep their types and index. Other tables hold text and numbers."""
    if table.text is None and table.sheet is None:
        batches = (parquet if table.is_parquet else arrow).batches(table.path)
        with suppress(InputError):  # what can be read of a damaged file is read below
            return pa.Table.from_batches(batches).to_pandas().iloc[[n - 1 for n in numbers]]
    rows = takewhile(lambda row: row.number <= numbers[-1], table.rows(on_error="return"))
    cells, positions = list[Any](), dict[int, int]()
    with suppress(InputError):
        for row in rows:
            positions[row.number] = len(cells)
            cells.append(row.cells)
    frame = pd.DataFrame(cells, columns=table.columns).apply(_typed)
    return frame.iloc[[positions[number] for number in numbers]]


def _typed(cells: pd.Series) -> pd.Series:
    are_numbers = any(cells) and all(isinstance(c, str) and _NUMBER.fullmatch(c) for c in cells)
    return pd.to_numeric(cells) if are_numbers else cells
