"""Kept rows of any layout as one CSV or Parquet table, a row for each pair."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from seesay.auditing.store.results import SCHEMA, Result, write_parquet
from seesay.auditing.store.worklist import storable
from seesay.datasets.columns import is_rival
from seesay.datasets.frames import EMBEDDED
from seesay.datasets.layouts import Copy, Dataset, Pair, PhotoReader
from seesay.datasets.layouts.copying import name_by_content
from seesay.datasets.tables import plain_name, write_csv
from seesay.datasets.tables.encodings import is_garbled
from seesay.datasets.tables.patches import patched, put
from seesay.datasets.tables.text import UNDECODED
from seesay.errors import InputError

_OWN = (
    "label",
    "p_supported",
    "p_unclear",
    "p_contradicted",
    "score",
    "suspect",
    "finding",
    "error",
    "source",
    "place",
)
_GROUP_BYTES = 32 << 20


def write_flat(
    dataset: Dataset, rows: Iterable[tuple[Pair, Result]], path: Path, copy: Copy | None
) -> None:
    """Photos that lie inside other files are embedded in Parquet, and unpacked beside a CSV."""
    other_columns: dict[tuple[str, int], Any] = {}
    has_packed, text_columns = False, set()
    for pair in dataset.pairs():
        other_columns |= _other_cells(pair, {})
        text_columns.add(pair.text_column)
        has_packed |= pair.photo is not None and pair.photo.kind != "file"
    own = (*_OWN, "text_column") if len(text_columns - {None}) > 1 else _OWN
    is_parquet = path.suffix.lower() == ".parquet"
    embeds, reader = is_parquet and has_packed, PhotoReader()

    def values(pair: Pair, result: Result) -> list[Any]:
        image, renamed = result["image"], dict[int, Any]()
        content = _packed_content(pair, reader) if embeds or copy else None
        if copy and pair.photo and pair.photo.kind == "file":
            image = _kept_name(pair.photo.path, copy)
        elif copy and content and not embeds:
            copy.target(image := name_by_content(content, pair.image)).write_bytes(content)
        for keys, _, file in pair.companions if copy else ():
            put(renamed, keys, copy and _kept_name(file, copy))
        others = _other_cells(pair, renamed)
        return [
            {"bytes": content, "path": image} if embeds else image,
            _sound_text(pair, result),
            *(result[name] for name in own),
            *(_as_text(others.get(column)) for column in other_columns),
        ]

    fields = [pa.field("image", EMBEDDED if embeds else pa.string())]
    fields += [SCHEMA.field(name) for name in ("text", *own)]
    taken = {plain_name(field.name) for field in fields}
    for name, _ in other_columns:
        while plain_name(name) in taken or is_rival(name):
            name = f"{name}_original"
        taken.add(plain_name(name))
        fields.append(pa.field(name, pa.string()))
    table = (values(pair, result) for pair, result in rows)
    if is_parquet:
        write_parquet(path, pa.schema(fields), _groups(table))
    else:
        write_csv(path, [field.name for field in fields], table)


def _other_cells(pair: Pair, patch: dict[int, Any]) -> dict[tuple[str, int], Any]:
    """By the column's name, and which of the columns of that name it is."""
    cells, seen = {}, Counter[str]()
    for index, (name, cell) in enumerate(zip(*pair.others or ((), ()), strict=True)):
        if name is not None:
            cells[name, seen[name]] = patched(cell, patch[index]) if index in patch else cell
            seen[name] += 1
    return cells


def _sound_text(pair: Pair, result: Result) -> str | None:
    """A caption that spilt over several cells is whole again. A garbled one is not passed on."""
    is_spilt = pair.image and pair.problem != UNDECODED
    text = result["text"] if result["text"] is not None or not is_spilt else pair.unread_text
    return None if text and result["error"] and is_garbled(text) else text


def _kept_name(path: str, copy: Copy) -> str | None:
    place, top = copy.keep_photo(path), copy.place("")
    return storable((place.relative_to(top) if place.is_relative_to(top) else place).as_posix())


def _packed_content(pair: Pair, reader: PhotoReader) -> bytes | None:
    if pair.photo and pair.photo.kind != "file":
        with suppress(InputError):  # the row's error column already says why
            return reader.read(pair.photo)
    return None


def _as_text(cell: Any) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell
    return json.dumps(cell, default=lambda v: v.hex() if isinstance(v, bytes) else str(v))


def _groups(rows: Iterable[list[Any]]) -> Iterator[list[list[Any]]]:
    group, size = [], 0
    for row in rows:
        group.append(row)
        size += 2000 + (len(row[0]["bytes"] or b"") if isinstance(row[0], dict) else 0)
        if size > _GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group
