"""Tables that name or hold photos, among them Hugging Face imagefolder's metadata files."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

from seesay.datasets.layouts.captions import TEXT_NAMES, as_list, caption_text, with_caption
from seesay.datasets.layouts.copying import Copy
from seesay.datasets.layouts.locating import Found, Locator, usual_folders
from seesay.datasets.layouts.pair import Pair, PhotoRef, ReadOptions, stamp_of, suffix_of
from seesay.datasets.tables import Row, Table, cell_text, plain_name, read_tables
from seesay.datasets.tables.rewriting import Edits, rewrite
from seesay.errors import InputError
from seesay.photos import PHOTO_SUFFIXES

IMAGE_NAMES = (
    (
        *("image", "file_name", "image_path", "photo", "img", "images", "picture", "jpg", "png"),
        *("file", "path", "file_path", "image_file", "image_name", "img_path", "photo_path", "src"),
    ),
    ("url", "image_url", "img_url", "photo_url", "image_link"),
    ("image_id", "img_id", "photo_id", "Flickr30K_ID"),
    ("id",),
)


class NotPairsError(InputError):
    """A table with no photo or no text column: in a folder, it is about something else."""


class ColumnDoubtError(InputError):
    """A table of pairs in which several columns could be the photo or the text."""


class _Sheet(NamedTuple):
    table: Table
    image: int
    text: int


class Photos:
    """Where the photos that one table names are looked for."""

    def __init__(self, table: Path, root: Path, options: ReadOptions, locator: Locator) -> None:
        self._home = options.images or str(table.parent)
        self._is_chosen = options.images is not None
        self._others = partial(usual_folders, table, root)
        self._known_others: tuple[str, ...] | None = None
        self._locator = locator

    def find(self, name: str) -> Found:
        found = self._locator.find(name, self._home)
        if found.photo or found.is_lasting:
            return found
        if self._is_chosen:  # the table may spell out where they lay on another machine
            is_absolute = name.startswith("/") or name[1:3] in (":\\", ":/")
            last_part = name.replace("\\", "/").rpartition("/")[2]
            return self._locator.find(last_part, self._home) if is_absolute else found
        self._known_others = self._known_others or self._others()
        return self._locator.find(name, self._home, self._known_others)


class TableFile:
    def __init__(self, path: Path, source: str, options: ReadOptions, photos: Photos) -> None:
        self.path, self.source, self._photos = path, source, photos
        names = [name for rank in (*IMAGE_NAMES, *TEXT_NAMES) for name in rank]
        names += filter(None, [options.image_column, options.text_column])
        tables = read_tables(path, names=names)
        if _starts_with_data(tables[0]):
            tables = read_tables(path, header=False)
        self._sheets = [_choose_columns(table, options) for table in tables]

    def columns(self) -> str:
        table, image, text = self._sheets[0]
        return f"columns: {table.columns[image]!r} for photos, {table.columns[text]!r} for text"

    def stamps(self) -> Iterator[object]:
        yield self.source, stamp_of(self.path)

    def pairs(self) -> Iterator[Pair]:
        for sheet in self._sheets:
            yield from (pair for _, pair in self._numbered_pairs(sheet))

    def export(self, copy: Copy) -> None:
        edits = [(sheet.table, self._edits(sheet, copy)) for sheet in self._sheets]
        rewrite(edits, copy.target(self.source))

    def _edits(self, sheet: _Sheet, copy: Copy) -> Edits:
        edits: dict[int, Any] = {}
        for number, group in groupby(self._numbered_pairs(sheet), lambda item: item[0]):
            pairs = [pair for _, pair in group]
            kept = [copy.keeps(pair) for pair in pairs]
            if not any(kept):
                edits[number] = None
                continue
            name = copy.add_named_photo(pairs[0])
            if name is None and sheet.table.separator and (pairs[0].image or " ")[0] in "=+-@":
                name = f"./{pairs[0].image}"  # the same file, and no formula
            if name:
                edits.setdefault(number, {})[sheet.image] = partial(_renamed, name)
            texts = [copy.new_caption(pair) for pair in pairs]
            if not all(kept) or any(texts):
                edits.setdefault(number, {})[sheet.text] = partial(_recaptioned, kept, texts)
        return edits

    def _numbered_pairs(self, sheet: _Sheet) -> Iterator[tuple[int, Pair]]:
        prefix = f"{sheet.table.sheet}!" if len(self._sheets) > 1 else ""
        stamp = stamp_of(self.path) or ""
        rest = [i for i in range(len(sheet.table.columns)) if i not in (sheet.image, sheet.text)]
        rest_names = [sheet.table.columns[index] for index in rest]
        for row in sheet.table.rows(on_error="return"):
            image, found = self._photo(row, sheet, stamp)
            others = rest_names, [row.cells[index] for index in rest]
            captions = as_list(row.cells[sheet.text])
            for index, caption in enumerate(captions or [row.cells[sheet.text] or ""], 1):
                place = f"{prefix}{row.number}#{index}" if captions else f"{prefix}{row.number}"
                photo, problem, is_lasting = found
                try:
                    text = None if row.problem else caption_text(caption)
                except InputError as error:
                    text, problem = None, str(error)
                pair = Pair(
                    self.source,
                    place,
                    image,
                    text,
                    photo,
                    row.problem or problem,
                    is_lasting,
                    others=others,
                    is_damaged=bool(sheet.table.separator and row.problem and not any(row.cells)),
                )
                yield row.number, pair

    def _photo(self, row: Row, sheet: _Sheet, stamp: str) -> tuple[str | None, Found]:
        cell = row.cells[sheet.image]
        if isinstance(cell, str):
            return cell[:1000] or None, self._photos.find(cell)
        name, content = unpack_image(cell)
        if content is not None:
            photo = PhotoRef("parquet", str(self.path), stamp, row.number - 1, sheet.image)
            return name or f"{self.source}#{row.number}", Found(photo)
        if name is None and cell:
            return None, Found(None, "the cell does not hold exactly one photo")
        return name, self._photos.find(name or "")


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
    return name.endswith("filename") or name in map(plain_name, (*IMAGE_NAMES[0], *TEXT_NAMES[0]))


def _renamed(name: str, cell: Any) -> Any:
    if isinstance(cell, list):
        return [_renamed(name, cell[0])]
    return {**cell, "path": name} if isinstance(cell, dict) else name


def _recaptioned(kept: Sequence[bool], texts: Sequence[str | None], cell: Any) -> Any:
    if (listed := as_list(cell)) is None:
        return with_caption(cell, str(texts[0]))
    captions = [
        caption if text is None else with_caption(caption, text)
        for caption, keep, text in zip(listed or [""], kept, texts, strict=True)
        if keep
    ]
    return captions if isinstance(cell, list) else json.dumps(captions, ensure_ascii=False)


def _names_a_photo(cell: Any) -> bool:
    return isinstance(cell, str) and suffix_of(cell) in PHOTO_SUFFIXES


def _starts_with_data(table: Table) -> bool:
    return bool(table.top) and any(map(_names_a_photo, table.columns))


def _choose_columns(table: Table, options: ReadOptions) -> _Sheet:
    sample = [row.cells for row in islice(table.rows(on_error="return"), 8) if not row.problem]
    everything = range(len(table.columns))
    embedded = [i for i in everything if any(unpack_image(cells[i])[1] for cells in sample)]
    files = [i for i in everything if sample and all(_names_a_photo(cells[i]) for cells in sample)]
    file_names = [n for n in table.columns if plain_name(n).endswith("filename")]
    by_content = [[table.columns[index] for index in indexes] for indexes in (embedded, files)]
    named_embedded = [table.columns[i] for i in table.matching(IMAGE_NAMES[0]) if i in embedded]
    is_imagefolder = table.path.stem.lower() == "metadata"
    image_ranks = [
        named_embedded,
        file_names if is_imagefolder else [],
        [*IMAGE_NAMES[0], *file_names],
        *by_content,
        *IMAGE_NAMES[1:],
    ]
    text_ranks: list[Sequence[str]] = [*TEXT_NAMES]
    # With one column besides the photos and no name to go by, as in {"a.jpg": "A dog"}.
    has_no_names = not table.has_header or (table.shape and table.shape.kind == "mapping")
    if len(table.columns) == 2 and len(files) == 1 and (has_no_names or is_imagefolder):
        text_ranks.append([n for n in [table.columns[1 - files[0]]] if plain_name(n) != "label"])

    choices = [
        (image_ranks, IMAGE_NAMES[0], "photo", "--image-column", options.image_column),
        (text_ranks, TEXT_NAMES[0], "text", "--text-column", options.text_column),
    ]
    columns, doubt = [], None
    for ranks, usual, what, option, chosen in choices:
        names = next((rank for rank in ranks if table.matching(rank)), usual)
        try:
            columns.append(table.column(names, what=what, option=option, chosen=chosen))
        except InputError as error:
            if not table.matching([chosen] if chosen else names):
                raise NotPairsError(str(error)) from None
            doubt = doubt or ColumnDoubtError(str(error))
    if doubt:
        raise doubt
    if columns[0] == columns[1]:
        raise ColumnDoubtError(
            f"{table.columns[columns[0]]!r} cannot be both the photo and the text"
        )
    return _Sheet(table, *columns)
