"""The start of an audit: its data is opened, and its folder is taken."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from seesay.auditing.store.folder import SAVED_FRAME, AuditRecord, locked
from seesay.datasets.frames import Frame
from seesay.datasets.layouts import Dataset, ReadOptions, expand, open_dataset
from seesay.datasets.tables.encodings import check_encoding
from seesay.datasets.walking import AUDIT_MARKER
from seesay.errors import InputError
from seesay.files import StrPath


def read_options(
    layout: str | None,
    image_column: str | None,
    text_column: str | Sequence[str] | None,
    images: StrPath | None,
    encoding: str | None,
) -> ReadOptions:
    named = [text_column] if isinstance(text_column, str) else text_column
    first, *more = list(dict.fromkeys(map(str, () if named is None else named))) or [""]
    folder = None if images is None else os.path.abspath(images)  # noqa: PTH100
    encoding = encoding and check_encoding(encoding)
    return ReadOptions(layout, image_column, first or None, folder, encoding, more)


@contextmanager
def opened(data: Any, options: ReadOptions, folder: Path) -> Iterator[tuple[Dataset, AuditRecord]]:
    """Data that is refused leaves no folder behind."""
    if isinstance(data, Frame):
        options = replace(options, layout="table", home=str(Path.cwd()))
        data.check_columns(options)
        record = AuditRecord([os.path.abspath(folder / SAVED_FRAME)], options)  # noqa: PTH100
        with _taken(folder, record):
            data.save(folder / SAVED_FRAME)
            yield open_dataset(record.data, options), record
        return
    paths = expand(_as_paths(data))
    if any(path.resolve().is_relative_to(folder.resolve()) for path in paths):
        raise InputError(f"the data lies within {folder}: an audit needs a folder of its own")
    dataset = open_dataset(paths, options)
    record = AuditRecord(list(map(str, paths)), replace(options, layout=dataset.layout.name))
    with _taken(folder, record):
        yield dataset, record


def _as_paths(data: Any) -> list[StrPath]:
    is_several = isinstance(data, Iterable) and not isinstance(data, str | bytes | dict)
    paths = list(data) if is_several else [data]
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError(
            "audit takes paths, a DataFrame, an Arrow table or a Dataset, not this"
            f" {type(data).__name__}: put the rows in a pandas.DataFrame"
        )
    return paths


@contextmanager
def _taken(folder: Path, record: AuditRecord) -> Iterator[None]:
    with locked(folder):
        if not (folder / AUDIT_MARKER).exists():
            record.save(folder)
        AuditRecord.load(folder)  # a later release's folder is refused before it is touched
        yield
