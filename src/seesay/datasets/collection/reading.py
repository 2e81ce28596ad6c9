"""One side of a match: items with ids, from an array file, a table, a text file or a folder."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from seesay.datasets.collection import vectors
from seesay.datasets.collection.arrays import ARRAY_SUFFIXES, read_arrays
from seesay.datasets.collection.roles import HEADINGS, Plan, plan_columns
from seesay.datasets.tables import TABLE_SUFFIXES, Table, cell_text, read_table, read_text
from seesay.errors import InputError
from seesay.files import StrPath

Kind = Literal["vectors", "photos", "texts"]


@dataclass
class Collection:
    """`items` is a 2-D array, photo paths or texts. Where a file has no ids, they count from 0."""

    path: Path
    kind: Kind
    ids: list[str]
    items: np.ndarray | Sequence[Path] | Sequence[str]
    notes: list[str] = field(default_factory=list)
    files: Sequence[Path] = ()  # those that were read, besides `path`
    has_ids: bool = True  # or else `ids` only count the rows

    def __str__(self) -> str:
        width = f" of {self.items.shape[1]:,} numbers" if isinstance(self.items, np.ndarray) else ""
        return "; ".join([f"{self.path}: {len(self.ids):,} {self.kind}{width}", *self.notes])


def read_collection(
    path: StrPath, *, column: str | None = None, id_column: str | None = None
) -> Collection:
    """`column` and `id_column` name a table's columns, or the arrays of an .npz or .mat file."""
    path = Path(path)
    suffix = path.suffix.lower()
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if (column or id_column) and (path.is_dir() or suffix == ".npy"):
        raise InputError(f"{path} has no columns to choose from")
    if path.is_dir():
        found = _folder(path)
    elif suffix in ARRAY_SUFFIXES:
        array, ids = read_arrays(path, column, id_column)
        found = Collection(path, "vectors", ids or _counted(len(array)), array, has_ids=bool(ids))
    elif suffix == ".txt" and not (column or id_column):
        found = _lines(path)
    elif suffix in TABLE_SUFFIXES:
        names = [*HEADINGS, *filter(None, (column, id_column))]
        table = read_table(path, names=names, header=None)
        found = _from_table(table, plan_columns(table, column, id_column))
    else:
        known = ", ".join((*ARRAY_SUFFIXES, *TABLE_SUFFIXES))
        raise InputError(
            f"{path} is not a collection: give a folder of photos or texts, or {known}"
        )
    if not found.ids:
        raise InputError(f"{path} has no items")
    [(commonest, times)] = Counter(found.ids).most_common(1)
    if times > 1:
        raise InputError(f"{path} has {times} items with the id {commonest!r}: ids must differ")
    return found


def _counted(count: int) -> list[str]:
    return list(map(str, range(count)))


def _folder(folder: Path) -> Collection:
    from seesay.photos import PHOTO_SUFFIXES

    files = {
        cell_text(name.as_posix()): folder / name
        for name in sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
        if not any(part.startswith((".", "__MACOSX")) for part in name.parts)
    }
    if photos := {name: p for name, p in files.items() if p.suffix.lower() in PHOTO_SUFFIXES}:
        paths = list(photos.values())
        return Collection(folder, "photos", list(photos), paths, files=paths)
    files = {name: path for name, path in files.items() if path.suffix.lower() == ".txt"}
    if not files:
        raise InputError(f"{folder} holds no photos and no .txt files")
    found = _filled(folder, "texts", list(files), [read_text(path) for path in files.values()])
    found.files = list(files.values())
    return found


def _lines(path: Path) -> Collection:
    lines = [line for line in map(cell_text, read_text(path).split("\n")) if line]
    if found := vectors.read_lines(lines, path):
        array, ids = found
        return Collection(path, "vectors", ids or _counted(len(array)), array, has_ids=bool(ids))
    if len(lines) > 1 and all("\t" in line for line in lines):
        table = read_table(path, names=HEADINGS, header=None)
        return _from_table(table, plan_columns(table, None, None))
    notes = ["ids count the filled lines from 0"]
    return Collection(path, "texts", _counted(len(lines)), lines, notes, has_ids=False)


def _from_table(table: Table, plan: Plan) -> Collection:
    if plan.kind == "vectors":
        array, ids = vectors.read_columns(table, plan.values, plan.id)
        end = len(array) - vectors.summary_rows(array, ids)
        found = Collection(table.path, "vectors", ids[:end] or _counted(end), array[:end])
        found.notes += [f"the summary row {name!r} is left out" for name in ids[end:]]
    else:
        rows = list(table.rows())
        ids = [vectors.id_of(table, row, plan.id) for row in rows] if plan.id is not None else []
        cells = [row.cells[plan.values[0]] for row in rows]
        texts = [" ".join(map(str, cell)) if isinstance(cell, list) else cell for cell in cells]
        found = _filled(table.path, plan.kind, ids or _counted(len(rows)), texts)
        if plan.kind == "photos":
            found.items = found.files = _photos(table.path.parent, map(str, found.items))
    found.has_ids = plan.id is not None
    found.notes[:0] = plan.notes(table)
    return found


def _photos(folder: Path, names: Iterable[str]) -> list[Path]:
    """One that is not found keeps its name, for the message when it is opened."""
    from seesay.datasets.layouts.locating import Locator

    locator, home = Locator(), str(folder.absolute())
    found = ((name, locator.find(name, home).photo) for name in names)
    return [Path(photo.path) if photo else folder / name for name, photo in found]


def _filled(path: Path, kind: Kind, ids: list[str], texts: list[str]) -> Collection:
    texts = [cell_text(str(text)) for text in texts]
    kept = [name for name, text in zip(ids, texts, strict=True) if text]
    notes = []
    if len(kept) < len(ids):
        notes.append(f"{len(ids) - len(kept):,} empty left out, such as {ids[texts.index('')]!r}")
    return Collection(path, kind, kept, list(filter(None, texts)), notes)
