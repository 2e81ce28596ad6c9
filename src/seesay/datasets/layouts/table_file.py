"""One file of tables that name or hold photos."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from seesay.datasets.captions import caption_text, captions_in, cell_patch
from seesay.datasets.columns import (
    PairColumns,
    pair_columns,
    photo_name,
    read_pair_tables,
    unpack_image,
)
from seesay.datasets.filenames import names_a_photo
from seesay.datasets.layouts import hub
from seesay.datasets.layouts.copying import Copy
from seesay.datasets.locating import Found, PhotoFinder
from seesay.datasets.pair import UNREADABLE, Companion, Pair, PhotoRef, ReadOptions
from seesay.datasets.tables import Row, Table, cell_text, delimited
from seesay.datasets.tables.patches import Patch, put
from seesay.datasets.tables.rewriting import TableEdits, rewrite
from seesay.errors import InputError
from seesay.files import stamp_of

_LONGEST_UNREAD = 10_000


class _Sheet(NamedTuple):
    table: Table
    columns: PairColumns


class _Caption(NamedTuple):
    """A pair, and where in its row its text is: the column, and the index in that cell's list."""

    pair: Pair
    column: int
    item: int | None


class TableFile:
    def __init__(self, path: Path, source: str, options: ReadOptions, photos: PhotoFinder) -> None:
        self.path, self.source, self._photos = path, source, photos
        chosen = list(filter(None, [options.image_column, *options.text_columns]))
        self._sheets = [
            _Sheet(table, pair_columns(table, photos.finds, options))
            for table in read_pair_tables(path, chosen, options.encoding)
        ]
        self._are_rivals = bool(options.more_text_columns)
        self._added: list[dict[int, str]] = []

    def notes(self) -> Iterator[str]:
        """What was chosen, so that a wrong choice shows."""
        table, (photo, texts, _) = self._sheets[0]
        yield f"columns: {table.listed([photo])} for photos, {table.listed(texts)} for text"
        if table.text and not table.text.encoding.startswith("utf"):
            yield f"encoding: {table.text.encoding}; if that is wrong, choose with --encoding"

    def stamps(self) -> Iterator[object]:
        yield self.source, stamp_of(self.path)

    def pairs(self) -> Iterator[Pair]:
        for sheet in self._sheets:
            yield from (caption.pair for _, captions in self._rows(sheet) for caption in captions)

    def table_at(self, place: str) -> Table:
        """Only in a workbook of several sheets does a place name one."""
        named = (table for table, _ in self._sheets if table.sheet == place.rpartition("!")[0])
        return next(named, self._sheets[0].table)

    def add_row(self, photo: str, text: str) -> None:
        """For the next export."""
        columns = self._sheets[0].columns
        self._added.append({columns.photo: photo, columns.texts[0]: text})

    def export(self, copy: Copy) -> None:
        edits = [self._edits(sheet, copy) for sheet in self._sheets]
        edits[0].added, self._added = self._added, []
        copy.keep(self.source)
        if any(edits):
            rewrite(edits, copy.target(self.source), copy.notes.append)
            hub.update_fingerprint(self.source, copy)

    def _edits(self, sheet: _Sheet, copy: Copy) -> TableEdits:
        edits = TableEdits(sheet.table, spilt=sheet.columns.texts[0])
        try:
            for row, captions in self._rows(sheet):
                if any(copy.keeps(caption.pair) for caption in captions):
                    patch = self._text_patch(sheet, row, captions, copy)
                    if self._add_photos(sheet, row, captions[0].pair, patch, copy):
                        edits.rows[row.number] = patch
                else:
                    edits.rows[row.number] = None
                    copy.release_photos(captions[0].pair)
        except InputError as error:
            edits.salvage = copy.drops(self.source, UNREADABLE)
            if edits and (not edits.salvage or sheet.table.sheet):
                raise unreadable(error) from error
        return edits

    def _text_patch(
        self, sheet: _Sheet, row: Row, captions: list[_Caption], copy: Copy
    ) -> dict[int, Patch]:
        changes: dict[int, dict[int | None, str | None]] = {}
        for pair, column, item in captions:
            if (text := copy.new_caption(pair)) or not copy.keeps(pair):
                changes.setdefault(column, {})[item] = text
        patch = {column: cell_patch(row.cells[column], new) for column, new in changes.items()}
        # Karpathy's files list each photo's sentences a second time, by id.
        for column in sheet.table.matching(["sentids"]) if changes else ():
            if isinstance(ids := row.cells[column], list) and len(ids) == len(captions):
                patch[column] = {n: None for n, c in enumerate(captions) if not copy.keeps(c.pair)}
        return patch

    def _add_photos(
        self, sheet: _Sheet, row: Row, pair: Pair, patch: dict[int, Patch], copy: Copy
    ) -> dict[int, Patch]:
        """Keep a row's photos, and add to `patch` any name that would no longer lead to its own."""
        named = list(pair.companions)
        if pair.photo and pair.photo.kind == "file":
            keys = next(_names_in(row.cells[sheet.columns.photo]))[0]
            named.append(Companion((sheet.columns.photo, *keys), pair.image or "", pair.photo.path))
        for keys, name, path in named:
            if new := copy.keep_named(name, path, self._photos.home):
                put(patch, keys, new)
                if keys[0] == sheet.columns.photo and sheet.columns.folder is not None:
                    patch[sheet.columns.folder] = ""
        return patch

    def _rows(self, sheet: _Sheet) -> Iterator[tuple[Row, list[_Caption]]]:
        table, (photo_column, text_columns, _) = sheet
        prefix = f"{table.sheet}!" if len(self._sheets) > 1 else ""
        stamp, used = stamp_of(self.path) or "", (photo_column, *text_columns)
        names = [None if index in used else name for index, name in enumerate(table.columns)]
        rest = [index for index, name in enumerate(names) if name is not None]
        for row in table.rows(on_error="return"):
            image, (photo, fault, is_lasting) = self._photo(row, sheet, stamp)
            others = names, row.cells
            if row.extras:
                more_names, more_cells = zip(*row.extras, strict=True)
                others = [*names, *more_names], [*row.cells, *more_cells]
            companions = self._companions(row, rest if photo else [photo_column, *rest])
            unread = _unread_text(sheet, row) if row.problem else None
            slots = [(c, *item) for c in text_columns for item in captions_in(row.cells[c]).items()]
            captions: list[_Caption] = []
            for number, (column, item, value) in enumerate(slots, 1):
                is_last = number == len(slots) and not captions
                if text_columns[1:] and value == "" and not (is_last or self._are_rivals):
                    continue  # a photo with fewer captions
                problem = row.problem or fault
                try:
                    text = None if row.problem else caption_text(value)
                except InputError as error:
                    text, problem = None, str(error)
                place = f"{prefix}{row.number}" + f"#{number}" * (
                    item is not None or len(slots) > 1
                )
                fields = photo, problem, is_lasting, None, unread, None, others, companions
                pair = Pair(self.source, place, image, text, *fields, table.columns[column])
                captions.append(_Caption(pair, column, item))
            yield row, captions

    def _photo(self, row: Row, sheet: _Sheet, stamp: str) -> tuple[str | None, Found]:
        cell = row.cells[sheet.columns.photo]
        name, content = (cell, None) if isinstance(cell, str) else unpack_image(cell)
        if content is not None:
            kind = "parquet" if sheet.table.is_parquet else "arrow"
            photo = PhotoRef(kind, str(self.path), stamp, row.number - 1, sheet.columns.photo)
            return name or f"{self.source}#{row.number}", Found(photo)
        if name is None and cell:
            return None, Found(None, "the cell does not hold exactly one photo")
        name = photo_name(row.cells, sheet.columns, self._photos.finds)
        return name[:1000] or None, self._photos.find(name)

    def _companions(self, row: Row, columns: list[int]) -> list[Companion]:
        return [
            Companion((column, *keys), name, photo.path)
            for column in columns
            for keys, name in _names_in(row.cells[column])
            if names_a_photo(name) and (photo := self._photos.find(name).photo)
        ]


def unreadable(error: InputError) -> InputError:
    return InputError(
        f"{error}. Rows cannot be taken out of it without losing the part that cannot be read:"
        " mend it, or give that part up with --drop contradicted,error"
    )


def _names_in(cell: Any) -> Iterator[tuple[tuple[Any, ...], str]]:
    """Each text in a cell that could name a file, with the keys that lead to it."""
    if isinstance(cell, str):
        yield (), cell
    elif isinstance(cell, dict) and not cell.get("bytes") and isinstance(cell.get("path"), str):
        yield ("path",), cell["path"]
    elif isinstance(cell, list) and cell and isinstance(cell[0], str | dict):
        for index, item in enumerate(cell):
            yield from (((index, *keys), name) for keys, name in _names_in(item))


def _unread_text(sheet: _Sheet, row: Row) -> str | None:
    table, column = sheet.table, sheet.columns.texts[0]
    text = row.cells[column] or row.raw
    if table.separator and row.cells[column]:
        position = table.positions[column]
        typed = delimited.typed_cells(row.raw, table.separator, table.width, position)
        text = typed[position] if row.extras and typed[position:] else text
    return str(cell_text(str(text)[:_LONGEST_UNREAD])) or None
