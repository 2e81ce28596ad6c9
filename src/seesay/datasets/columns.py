"""The one list of column names, and which of a table's columns hold its photos and its texts."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from seesay.datasets.filenames import AUXILIARY, names_a_photo
from seesay.datasets.pair import ReadOptions
from seesay.datasets.tables import Table, cell_text, plain_name, read_tables
from seesay.datasets.tables.cells import is_number
from seesay.errors import InputError
from seesay.files import StrPath

# Likeliest first. Two columns of one rank are a doubt; a lower rank is only a fallback.
PHOTO_RANKS = (
    (
        *("image", "file_name", "image_path", "photo", "img", "images", "picture", "jpg", "png"),
        *("file", "path", "file_path", "image_file", "image_name", "img_path", "photo_path", "src"),
    ),
    ("image_src",),
    ("url", "image_url", "img_url", "photo_url", "image_link"),
    ("image_id", "img_id", "photo_id", "Flickr30K_ID"),
    ("id",),
)
TEXT_RANKS = (
    ("caption", "captions", "text", "texts", "sentence", "sentences", "alt", "alt_text", "txt"),
    ("description", "prompt", "sentence2", "hypothesis", "comment", "raw", "image_caption"),
    ("conversations", "conversation", "messages"),
    ("image_alt_text", "image_alt", "image_description"),
    ("title", "product_title", "product_name", "headline"),
    ("tags",),
)
PHOTO_NAMES = tuple(name for rank in PHOTO_RANKS for name in rank)
TEXT_NAMES = tuple(name for rank in TEXT_RANKS for name in rank)
ID_NAMES = ("id", "ids", "key", "uid", "uuid", "sku", "barcode", "index", "__index_level_0__")
LABEL_NAMES = ("label", "gold_label", "verdict")
CLASS_NAMES = ("label", "labels", "class", "category", "target", "cluster", "split", "batch")
_FOLDER_NAMES = ("file_path", "path", "folder", "subfolder", "dir", "directory")
_SERIES = ("caption", "text", "sentence", "description", "prompt")
_NUMBERED = re.compile(rf"({'|'.join(_SERIES)})\d+")
_SAMPLE_ROWS = 20


class NotPairsError(InputError):
    """A table with no photo or no text column: in a folder, it is about something else."""


class ColumnDoubtError(InputError):
    """A table of pairs in which several columns could be the photo or the text."""


class PairColumns(NamedTuple):
    """Indexes into a table's columns. `folder` holds the first part of each photo's path."""

    photo: int
    texts: list[int]
    folder: int | None = None


def read_pair_tables(
    path: StrPath, names: Sequence[str] = (), encoding: str | None = None
) -> list[Table]:
    """A file's tables, with or without a header. `names` are further columns to expect."""
    series = [f"{name}{number}" for name in _SERIES for number in (0, 1)]
    tables = read_tables(
        path, names=[*PHOTO_NAMES, *TEXT_NAMES, *series, *names], encoding=encoding
    )
    starts_with_data = tables[0].top and any(map(names_a_photo, tables[0].columns))
    return read_tables(path, header=False, encoding=encoding) if starts_with_data else tables


def pair_columns(
    table: Table,
    is_photo: Callable[[str], bool],
    chosen: ReadOptions | None = None,
) -> PairColumns:
    """`is_photo` says whether a name leads to a photo.

    `chosen` has the values of --image-column and --text-column, in a command that has them.
    """
    rows = islice(table.rows(on_error="return"), _SAMPLE_ROWS)
    sample = [row.cells for row in rows if not row.problem]
    cells = [[row[index] for row in sample if row[index]] for index in range(len(table.columns))]
    files = [i for i, found in enumerate(cells) if 2 * sum(map(names_a_photo, found)) > len(found)]
    photo_name, text_names = (chosen.image_column, chosen.text_columns) if chosen else (None, [])

    def has_photos(index: int) -> bool:
        return index in files or any(isinstance(c, str) and is_photo(c) for c in cells[index])

    photos = next(filter(None, _photo_candidates(table, cells, files, has_photos)), [])
    if photo_name:
        photos = _named(table, photo_name)
    folders = [i for i in table.matching(_FOLDER_NAMES) if i not in files and files]
    folders = [i for i in folders if [i] != photos and not has_photos(i)]
    photos = [index for index in photos if index not in folders]
    # A title says little: without real photos beside it, the table lists articles or products.
    usual = table.matching(PHOTO_RANKS[0] + PHOTO_RANKS[1])
    is_sure = any(i in usual or has_photos(i) for i in photos)
    texts = next(filter(None, _text_candidates(table, cells, photos, is_sure)), [])
    is_series = all(_NUMBERED.fullmatch(plain_name(table.columns[index])) for index in texts)
    choices: dict[str | None, list[int]] = {name: _named(table, name) for name in text_names}
    choices = choices or {None: texts}
    texts = list(dict.fromkeys(index for found in choices.values() for index in found))

    options = ("--image-column", "--text-column") if chosen else ("", "")
    if not photos:
        raise NotPairsError(table.lacks(PHOTO_NAMES, "photo", options[0], photo_name))
    for name, found in choices.items():
        if not found:
            raise NotPairsError(table.lacks(TEXT_NAMES, "text", options[1], name))
    if photos[1:]:
        raise ColumnDoubtError(table.has_several(photos, "photo", options[0]))
    for name, found in choices.items():
        if found[1:] and (name or not is_series):
            raise ColumnDoubtError(table.has_several(found, "text", options[1]))
    if photos[0] in texts:
        raise ColumnDoubtError(f"{table.listed(photos)} cannot be both the photo and the text")
    return PairColumns(photos[0], texts, folders[0] if folders else None)


def photo_name(cells: list[Any], columns: PairColumns, is_photo: Callable[[str], bool]) -> str:
    """The name that a row gives its photo, after its folder's if that is where the photo lies."""
    cell = cells[columns.photo]
    name = cell if isinstance(cell, str) else unpack_image(cell)[0] or ""
    joined = "" if columns.folder is None else f"{cells[columns.folder] or '.'}/{name}"
    return joined if joined and is_photo(joined) else name


def unpack_image(cell: Any) -> tuple[str | None, bytes | None]:
    """The name and content in a cell such as the hub's {"bytes": ..., "path": ...}."""
    if isinstance(cell, list) and len(cell) == 1:
        cell = cell[0]
    name, content = (
        (cell.get("path"), cell.get("bytes")) if isinstance(cell, dict) else (cell, cell)
    )
    return (
        cell_text(name) if isinstance(name, str) else None,
        content if isinstance(content, bytes) else None,
    )


def is_rival(column: str) -> bool:
    """Whether a column of this name would put those called `image` and `text` in doubt."""
    name = plain_name(column)
    return name.endswith("filename") or name in map(plain_name, (*PHOTO_RANKS[0], *TEXT_RANKS[0]))


def _named(table: Table, name: str) -> list[int]:
    return [table.columns.index(name)] if table.columns.count(name) == 1 else table.matching([name])


def _photo_candidates(
    table: Table, cells: list[list[Any]], files: list[int], has_photos: Callable[[int], bool]
) -> Iterator[list[int]]:
    def main(indexes: list[int]) -> list[int]:
        return [i for i in indexes if not re.match(AUXILIARY, names[i])] or indexes

    names = list(map(plain_name, table.columns))
    embedded = [i for i, found in enumerate(cells) if any(unpack_image(c)[1] for c in found)]
    file_names = main([index for index, name in enumerate(names) if name.endswith("filename")])
    usual = table.matching(PHOTO_RANKS[0])
    yield [index for index in usual if index in embedded]
    if _is_metadata(table):
        yield file_names
    yield main(sorted({*usual, *file_names}))
    yield main(embedded)
    yield table.matching(PHOTO_RANKS[1])
    yield main(files)
    yield from map(table.matching, PHOTO_RANKS[2:])
    # Bare stems, as in kohya's {"0001": {"caption": ...}}
    yield [0] if cells and has_photos(0) else []


def _text_candidates(
    table: Table, cells: list[list[Any]], photos: list[int], is_sure: bool
) -> Iterator[list[int]]:
    series = [i for i, name in enumerate(table.columns) if _NUMBERED.fullmatch(plain_name(name))]
    yield table.matching(TEXT_RANKS[0])
    yield series if series[2:] else []  # SNLI's sentence1 and sentence2 are no series
    yield table.matching(TEXT_RANKS[1])
    yield series
    if not is_sure:
        return
    for rank in TEXT_RANKS[2:]:
        yield [index for index in table.matching(rank) if cells[index]]
    is_nameless = not table.has_header or (table.shape and table.shape.kind == "mapping")
    if len(cells) == 2 and len(photos) == 1 and (is_nameless or _is_metadata(table)):
        other = 1 - photos[0]
        is_wordy = any(not is_number(str(c)) and not names_a_photo(c) for c in cells[other])
        yield [other] if is_wordy and other not in table.matching(CLASS_NAMES + ID_NAMES) else []


def _is_metadata(table: Table) -> bool:
    return table.path.stem.lower() == "metadata"
