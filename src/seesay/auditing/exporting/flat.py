"""Kept rows of any layout as one CSV or Parquet table, a row for each pair."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from seesay.auditing.store.results import SCHEMA, Result, write_parquet
from seesay.auditing.store.worklist import storable
from seesay.datasets.columns import is_rival
from seesay.datasets.layouts import Copy, Dataset, Pair, PhotoReader
from seesay.datasets.layouts.copying import name_by_content
from seesay.datasets.tables import plain_name, write_csv
from seesay.errors import InputError
from seesay.photos import PHOTO_SUFFIXES

_VERDICT = ("text", "label", "p_supported", "p_unclear", "p_contradicted", "finding", "error")
_EMBEDDED = pa.struct({"bytes": pa.binary(), "path": pa.string()})
_GROUP_BYTES = 32 << 20


def write_flat(
    dataset: Dataset, rows: Iterable[tuple[Pair, Result]], path: Path, copy: Copy | None
) -> None:
    """Photos that lie inside other files are embedded in Parquet, and unpacked beside a CSV."""
    other_names: dict[str, None] = {}
    has_packed = False
    for pair in dataset.pairs():
        other_names |= dict.fromkeys(pair.others[0] if pair.others else ())
        has_packed |= pair.photo is not None and pair.photo.kind != "file"
    is_parquet = path.suffix.lower() == ".parquet"
    embeds = is_parquet and has_packed
    reader = PhotoReader()

    def values(pair: Pair, result: Result) -> list[Any]:
        image: Any = result["image"]
        if embeds:
            image = {"bytes": _content(pair, reader), "path": image}
        elif copy:
            image = storable(copy.add_photo(pair) or _unpack(pair, reader, copy) or image)
        others = dict(zip(*pair.others, strict=True)) if pair.others else {}
        verdict = [result[name] for name in (*_VERDICT, "source", "place")]
        return [image, *verdict, *(_as_text(others.get(name)) for name in other_names)]

    fields = [pa.field("image", _EMBEDDED if embeds else pa.string())]
    fields += [SCHEMA.field(name) for name in (*_VERDICT, "source", "place")]
    for name in other_names:
        taken = {plain_name(field.name) for field in fields}
        while plain_name(name) in taken or is_rival(name):
            name = f"{name}_original"
        fields.append(pa.field(name, pa.string()))
    table = (values(pair, result) for pair, result in rows)
    if is_parquet:
        write_parquet(path, pa.schema(fields), _groups(table))
    else:
        write_csv(path, [field.name for field in fields], table)


def _content(pair: Pair, reader: PhotoReader) -> bytes | None:
    if pair.photo and not pair.problem and pair.photo.kind != "file":
        with suppress(InputError):  # the row's error column already says why
            return reader.read(pair.photo)
    if pair.photo and Path(pair.photo.path).suffix.lower() in PHOTO_SUFFIXES:
        return reader.read(pair.photo)
    return None


def _unpack(pair: Pair, reader: PhotoReader, copy: Copy) -> str | None:
    content = _content(pair, reader)
    if content is None:
        return None
    name = name_by_content(content, pair.image)
    copy.target(name).write_bytes(content)
    return name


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
