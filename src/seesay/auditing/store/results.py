"""results.parquet: one row for every input pair."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from seesay.auditing.store.claims import CLAIM_TYPE, unpack_claims
from seesay.auditing.store.folder import FORMAT, RESULTS
from seesay.datasets.layouts import PhotoRef
from seesay.datasets.tables import parquet
from seesay.errors import InputError
from seesay.files import replacing

Result = dict[str, Any]
_GROUP_ROWS = 8192

SCHEMA = pa.schema(
    {
        "row": pa.int64(),
        "image": pa.string(),
        "text": pa.string(),
        "label": pa.string(),
        "p_supported": pa.float64(),
        "p_unclear": pa.float64(),
        "p_contradicted": pa.float64(),
        "suspect": pa.string(),
        "finding": pa.string(),
        "error": pa.string(),
        "repair_image": pa.string(),
        "repair_row": pa.int64(),
        "repair_p_supported": pa.float64(),
        "source": pa.string(),
        "place": pa.string(),
        "suspect_start": pa.int32(),
        "suspect_end": pa.int32(),
        "photo_hash": pa.string(),
        "photo_kind": pa.string(),
        "photo_path": pa.string(),
        "photo_stamp": pa.string(),
        "photo_start": pa.int64(),
        "photo_size": pa.int64(),
        "unread_text": pa.string(),
        "reason": pa.string(),
        "score": pa.float64(),
        "text_column": pa.string(),
        "group_name": pa.string(),
        "sample": pa.string(),
        "claims": pa.list_(CLAIM_TYPE),
    },
    metadata={"seesay.format": str(FORMAT)},
)
# The format in which each column came, if not the first. In an earlier file it is read as null.
_ADDED_IN = dict.fromkeys(
    ["unread_text", "reason", "score", "text_column", "group_name", "sample", "claims"], 2
)


def write_results(folder: Path, rows: sqlite3.Cursor) -> None:
    """The last value of each row is its packed claims."""

    def group() -> list[Any]:
        return [(*row[:-1], unpack_claims(row[-1])) for row in rows.fetchmany(_GROUP_ROWS)]

    write_parquet(folder / RESULTS, SCHEMA, iter(group, []))


def write_parquet(path: Path, schema: pa.Schema, groups: Iterable[list[Any]]) -> None:
    with (
        replacing(path) as partial,
        partial.open("wb") as file,
        pq.ParquetWriter(file, schema, compression="zstd", write_page_checksum=True) as writer,
    ):
        for rows in groups:
            writer.write_batch(pa.record_batch(list(zip(*rows, strict=True)), schema=schema))


def results_format(folder: Path) -> int:
    return _stored_columns(folder)[0]


def _stored_columns(folder: Path) -> tuple[int, list[str]]:
    with _naming_the_cure(), parquet.opened(folder / RESULTS) as file:
        stored, rows = file.schema_arrow, file.metadata.num_rows
    stated = (stored.metadata or {}).get(b"seesay.format", b"")
    version = int(stated) if stated.isdigit() else 0
    if version > FORMAT:
        raise InputError(f"{folder} was written by a later seesay: upgrade to open it")
    fields = [field for field in SCHEMA if _ADDED_IN.get(field.name, 1) <= version]
    with _naming_the_cure():
        if not (rows and version and all(field in list(stored) for field in fields)):
            raise InputError(f"{folder / RESULTS} is not as the audit wrote it")
    return version, [field.name for field in fields]


@contextmanager
def _naming_the_cure() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{error}; delete it and run seesay audit again") from error


def result_batches(folder: Path, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
    """With today's columns, whatever the file's format."""
    names, stored = list(columns or SCHEMA.names), _stored_columns(folder)[1]
    with _naming_the_cure():
        for batch in parquet.batches(folder / RESULTS, [name for name in names if name in stored]):
            arrays = [
                batch[name] if name in stored else pa.nulls(len(batch), SCHEMA.field(name).type)
                for name in names
            ]
            yield pa.record_batch(arrays, names)


def read_results(folder: Path, columns: Sequence[str] | None = None) -> Iterator[Result]:
    for batch in result_batches(folder, columns):
        with parquet.reading(folder / RESULTS):
            rows = batch.to_pylist()
        yield from rows


def pick_results(folder: Path, numbers: Sequence[int]) -> dict[int, Result]:
    """Some rows, by their `row`, reading only the parts of the file that hold them."""
    picked: dict[int, Result] = {}
    with parquet.opened(folder / RESULTS) as file:
        start = 0
        for index in range(file.num_row_groups):
            end = start + file.metadata.row_group(index).num_rows
            if wanted := [number - start for number in numbers if start <= number < end]:
                group = file.read_row_group(index, use_threads=False)
                picked |= {
                    row["row"]: dict.fromkeys(_ADDED_IN) | row
                    for row in group.take(wanted).to_pylist()
                }
            start = end
    return picked


def photo_of(result: Mapping[str, Any]) -> PhotoRef | None:
    """What a PhotoReader needs to fetch a row's photo."""
    fields = [result[f"photo_{name}"] for name in PhotoRef._fields]
    return PhotoRef(*fields) if fields[0] else None
