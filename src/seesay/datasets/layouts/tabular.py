"""Tables that name or hold photos, among them Hugging Face imagefolder's metadata files."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from seesay.datasets.captions import as_list, caption_text, with_caption
from seesay.datasets.columns import pair_columns, read_pair_tables, unpack_image
from seesay.datasets.layouts.copying import Copy
from seesay.datasets.locating import Found, PhotoFinder
from seesay.datasets.pair import Pair, PhotoRef, ReadOptions
from seesay.datasets.tables import Row, Table
from seesay.datasets.tables.rewriting import Edits, rewrite
from seesay.errors import InputError
from seesay.files import stamp_of


class _Sheet(NamedTuple):
    table: Table
    image: int
    text: int


class TableFile:
    def __init__(self, path: Path, source: str, options: ReadOptions, photos: PhotoFinder) -> None:
        self.path, self.source, self._photos = path, source, photos
        chosen = options.image_column, options.text_column
        self._sheets = []
        for table in read_pair_tables(path, list(filter(None, chosen))):
            columns = pair_columns(table, photos.finds, chosen)
            self._sheets.append(_Sheet(table, columns.photo, columns.texts[0]))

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
