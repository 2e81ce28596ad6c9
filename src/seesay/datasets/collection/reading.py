"""One side of a match: items with ids, from an array file, a table, a text file or a folder."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile
from pathlib import Path
from typing import Any

import numpy as np

from seesay.datasets.collection import printed, vectors
from seesay.datasets.collection.arrays import ARRAY_SUFFIXES, read_arrays
from seesay.datasets.collection.roles import (
    HEADINGS,
    ItemKind,
    find_roles,
    has_default_header,
    has_numbers_for_header,
)
from seesay.datasets.filenames import names_a_photo, suffix_of
from seesay.datasets.locating import PhotoFinder
from seesay.datasets.tables import TABLE_SUFFIXES, Table, cell_text, read_table, read_text
from seesay.datasets.walking import walk
from seesay.datasets.word_vectors import file_lines
from seesay.errors import InputError
from seesay.files import StrPath


@dataclass
class Collection:
    """`items` is a 2-D array, photos or texts. Where a file has no ids, they count from 0."""

    path: Path
    kind: ItemKind
    ids: list[str]
    items: np.ndarray | Sequence[Any]
    notes: list[str] = field(default_factory=list)
    files: Sequence[Path] = ()  # those that were read, besides `path`
    has_ids: bool = True  # or else `ids` only count the rows

    @classmethod
    def of(cls, path: Path, kind: ItemKind, items: Any, ids: list[str]) -> "Collection":
        return cls(path, kind, ids or list(map(str, range(len(items)))), items, has_ids=bool(ids))

    def __str__(self) -> str:
        width = f" of {self.items.shape[1]:,} numbers" if isinstance(self.items, np.ndarray) else ""
        return "; ".join([f"{self.path}: {len(self.ids):,} {self.kind}{width}", *self.notes])


def read_collection(
    path: StrPath, *, column: str | None = None, id_column: str | None = None
) -> Collection:
    """`column` and `id_column` name a table's columns, or the arrays of a file that has several."""
    path = Path(path)
    suffix = path.suffix.lower()
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if (column or id_column) and (path.is_dir() or suffix in (".npy", ".vec")):
        raise InputError(f"{path} has no columns to choose from")
    if path.is_dir():
        found = _folder(path)
    elif suffix in ARRAY_SUFFIXES:
        found = Collection.of(path, "vectors", *read_arrays(path, column, id_column))
    elif suffix == ".vec":
        found = Collection.of(path, "vectors", *vectors.read_words(file_lines(path), path))
    elif suffix == ".txt" and not (column or id_column):
        found = _lines(path)
    elif suffix in TABLE_SUFFIXES:
        found = _table(path, column, id_column)
    else:
        known = ", ".join((*ARRAY_SUFFIXES, ".vec", *TABLE_SUFFIXES))
        raise InputError(
            f"{path} is not a collection: give a folder of photos or texts, or {known}"
        )
    return checked(found)


def checked(found: Collection) -> Collection:
    if not found.ids:
        raise InputError(f"{found.path} has no items")
    [(commonest, times)] = Counter(found.ids).most_common(1)
    if times > 1:
        raise InputError(
            f"{found.path} has {times} items with the id {commonest!r}: ids must differ"
        )
    return found


def _folder(folder: Path) -> Collection:
    names = sorted((name for name in walk(folder) if Path(name).name[0] != "."), key=Path)
    photos = list(filter(names_a_photo, names))
    names = photos or [name for name in names if suffix_of(name) == ".txt"]
    if not names:
        raise InputError(f"{folder} holds no photos and no .txt files")
    paths, ids = [folder / name for name in names], list(map(cell_text, names))
    if photos:
        return Collection(folder, "photos", ids, paths, files=paths)
    found = filled(folder, "texts", list(map(read_text, paths)), ids)
    found.files = paths
    return found


def _lines(path: Path) -> Collection:
    numbered = enumerate(map(cell_text, read_text(path).split("\n")), 1)
    lines = [(number, line) for number, line in numbered if line]
    body = list(dropwhile(lambda line: line[1].startswith("#"), lines))
    if found := vectors.read_lines(body, path):
        return Collection.of(path, "vectors", *found)
    is_tabbed = len(lines) > 1 and all("\t" in line for _, line in lines)
    if is_tabbed or vectors.are_delimited_numbers(body):
        return _table(path, None, None)
    texts = Collection.of(path, "texts", [line for _, line in lines], [])
    texts.notes.append("ids count the filled lines from 0")
    return texts


def _table(path: Path, column: str | None, id_column: str | None) -> Collection:
    names = [*HEADINGS, *filter(None, (column, id_column))]
    table = read_table(path, names=names, header=None)
    if has_default_header(table):
        table = read_table(path)
    elif has_numbers_for_header(table):
        table = read_table(path, header=False)
    return from_table(table, column, id_column)


def from_table(table: Table, column: str | None, id_column: str | None) -> Collection:
    roles = find_roles(table, column, id_column)
    if roles.kind == "vectors":
        array, ids = vectors.read_columns(table, roles.values, roles.id)
        end = len(array) - vectors.summary_rows(array, ids)
        found = Collection.of(table.path, "vectors", array[:end], ids[:end])
        found.notes += [f"the summary row {name!r} is left out" for name in ids[end:]]
    else:
        rows = list(table.rows())
        ids = [vectors.id_of(table, row, roles.id) for row in rows] if roles.id is not None else []
        cells = [row.cells[roles.values[0]] for row in rows]
        texts = [" ".join(map(str, cell)) if isinstance(cell, list) else cell for cell in cells]
        found = filled(table.path, roles.kind, texts, ids)
        if roles.kind == "photos":
            found.items = found.files = _photos(table.path, map(str, found.items))
    found.notes[:0] = roles.notes(table)
    return found


def _photos(table: Path, names: Iterable[str]) -> list[Path]:
    """One that is not found keeps its name, for the message when it is opened."""
    finder = PhotoFinder(table)
    found = ((name, finder.find(name).photo) for name in names)
    return [Path(photo.path) if photo else table.parent / name for name, photo in found]


def filled(path: Path, kind: ItemKind, texts: list[str], ids: list[str]) -> Collection:
    """Without the empty texts. Those that are kept keep their ids."""
    texts = [cell_text(str(text)) for text in texts]
    found = Collection.of(path, kind, texts, ids)
    if 2 * sum(map(printed.is_vector, texts[:20])) > len(texts[:20]):
        raise InputError(
            f"{path} holds vectors printed as text: give them as an array, or in one table"
        )
    if empty := [name for name, text in zip(found.ids, texts, strict=True) if not text]:
        found.notes.append(f"{len(empty):,} empty left out, such as {empty[0]!r}")
        found.ids = [name for name, text in zip(found.ids, texts, strict=True) if text]
        found.items = list(filter(None, texts))
    return found
