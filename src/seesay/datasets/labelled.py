"""Tables of photo, sentence and label: SNLI-VE's own files, and users' tables like them."""

import hashlib
import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from seesay.datasets.captions import caption_text, captions_in
from seesay.datasets.columns import (
    LABEL_NAMES,
    PairColumns,
    pair_columns,
    photo_name,
    read_pair_tables,
)
from seesay.datasets.locating import PhotoFinder
from seesay.datasets.tables import Table, only_table, plain_name
from seesay.errors import InputError
from seesay.files import StrPath

_SPELLINGS = {
    "supported": ("supported", "entailment", "true", "yes"),
    "unclear": ("unclear", "neutral"),
    "contradicted": ("contradicted", "contradiction", "false", "no"),
}
_LABELS = {spelling: label for label, spellings in _SPELLINGS.items() for spelling in spellings}
_NO_CONSENSUS = "-"  # SNLI's mark for a row on which its labellers disagreed
_HELD_OUT = 0.15
_CAPTION_ID = re.compile(r"(\d+\.jpg)#\d")  # a Flickr30k photo, and which of its captions


@dataclass(frozen=True)
class LabelledPair:
    photo: Path
    text: str
    label: str


def read_labelled(
    path: StrPath, images: StrPath | None = None, *, captions: bool | None = False
) -> list[LabelledPair]:
    """Photos are named as in an audit: under `images`, or else near the table.

    With `captions`, the table has no labels and every sentence is true of its photo. With None,
    that is so if it has no third column, which could be labels under another name.
    """
    table = only_table(read_pair_tables(path, LABEL_NAMES))
    if images is not None and not Path(images).is_dir():
        raise InputError(f"{images} is not a folder of photos")
    photos = PhotoFinder(path, images and Path(images).resolve())
    columns, label_column = _columns(table, photos, captions)
    find, pairs = cache(photos.path), []
    for row in table.rows():
        label = "true" if label_column is None else row.cells[label_column]
        cells = [row.cells[column] for column in columns.texts]
        try:
            name = photo_name(row.cells, columns, photos.finds)
            texts = [text for cell in cells for text in captions_in(cell).values() if text]
            if not (name and texts and label and isinstance(label, str)):
                raise InputError("the photo, sentence and label must each be a piece of text")
            if label != _NO_CONSENSUS:
                photo, label = find(name), parse_label(label)
                pairs += [LabelledPair(photo, caption_text(text), label) for text in texts]
        except InputError as error:
            raise InputError(f"{table}, row {row.number}: {error}") from error
    if not pairs:
        raise InputError(f"{table} has no labelled rows")
    return pairs


def describe(pairs: Sequence[LabelledPair]) -> str:
    return f"{len(pairs):,} rows on {len({pair.photo for pair in pairs}):,} photos"


def digest(pairs: Sequence[LabelledPair]) -> str:
    """Changes with any row or any photo's content, but not with where the photos are kept."""
    content = cache(_digest_of_photo)
    rows = [(content(pair.photo), pair.text, pair.label) for pair in pairs]
    return hashlib.sha256(json.dumps(rows).encode()).hexdigest()


def refuse_shared_photos(splits: Mapping[str, Sequence[LabelledPair]]) -> None:
    """A score on a photo that was trained on means nothing. A copy under another name counts."""
    seen: dict[str, tuple[str, Path]] = {}
    for split, pairs in splits.items():
        for photo in dict.fromkeys(pair.photo for pair in pairs):
            first_split, first = seen.setdefault(_digest_of_photo(photo), (split, photo))
            if first_split != split:
                alias = "" if first == photo else f" (as {photo.name})"
                raise InputError(
                    f"the photo {first.name} is in both {first_split} and {split}{alias}:"
                    " split the rows by photo"
                )


def read_splits(
    train: StrPath, dev: StrPath | None, images: StrPath | None, *, captions: bool | None = None
) -> tuple[list[LabelledPair], list[LabelledPair]]:
    """Training and dev rows that share no photo. Without a dev table, some photos are set aside."""
    pairs = read_labelled(train, images, captions=captions)
    if dev is not None:
        held_out = read_labelled(dev, images, captions=captions)
        refuse_shared_photos({"the training rows": pairs, "the dev rows": held_out})
        return pairs, held_out
    content = cache(_digest_of_photo)
    photos = sorted({content(pair.photo) for pair in pairs})  # Digests sort in a random order.
    if len(photos) < 2:
        raise InputError(f"{train} has only one photo: training needs some to hold out")
    aside = set(photos[: math.ceil(_HELD_OUT * len(photos))])
    held_out = [pair for pair in pairs if content(pair.photo) in aside]
    return [pair for pair in pairs if content(pair.photo) not in aside], held_out


def _digest_of_photo(photo: Path) -> str:
    return hashlib.sha256(photo.read_bytes()).hexdigest()


def _is_snli_ve_2(table: Table) -> bool:
    """SNLI-VE-2.0's tables are known by their columns' order, as in its authors' code."""
    first = next(table.rows(), None)
    cells = [str(cell) for cell in first.cells] if first else []
    return bool(cells[5:] and cells[0] in _LABELS and _CAPTION_ID.match(cells[3]))


def _columns(
    table: Table, photos: PhotoFinder, captions: bool | None
) -> tuple[PairColumns, int | None]:
    """The columns of photos and sentences, and that of labels unless every sentence is true."""
    if captions and (table.matching(LABEL_NAMES) or _is_snli_ve_2(table)):
        raise InputError(
            f"{table} has a label column, so its sentences cannot all be taken as true"
        )
    if _is_snli_ve_2(table):
        return PairColumns(3, [5]), 0
    columns = pair_columns(table, photos.finds)
    # SNLI-VE's `sentence1` describes the photo and its `pairID` ends in the label: neither is read.
    texts = sorted({*columns.texts, *table.matching(["hypothesis", "sentence2"])})
    if texts != columns.texts:
        raise InputError(table.has_several(texts, "sentence", ""))
    others = set(range(len(table.columns))) - {columns.photo, columns.folder, *texts}
    if captions or (captions is None and not others):
        return columns, None
    if captions is None and not table.matching(LABEL_NAMES):
        raise InputError(
            f"{table} has no label column; its columns are {table.listed()}:"
            " rename one, or pass --captions if every sentence is true"
        )
    return columns, table.column(LABEL_NAMES, what="label")


def parse_label(spelling: str) -> str:
    # Numbers are refused: data sets disagree on what 0, 1 and 2 stand for.
    if plain_name(spelling) not in _LABELS:
        raise InputError(f"the label {spelling[:40]!r} is not one of {', '.join(_LABELS)}")
    return _LABELS[plain_name(spelling)]
