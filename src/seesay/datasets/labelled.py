"""Tables of photo, sentence and label: SNLI-VE's own files, and users' tables like them."""

import hashlib
import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from seesay.datasets.layouts.locating import MISSING, Locator
from seesay.datasets.tables import Table, plain_name, read_table
from seesay.errors import InputError
from seesay.files import StrPath

# SNLI-VE's `sentence1` describes the photo and its `pairID` ends in the label: neither is read.
_PHOTO = ("image", "photo", "file_name", "Flickr30K_ID", "image_path", "image_id", "path", "file")
_TEXT = ("sentence", "text", "caption", "captions", "sentence2", "hypothesis")
_LABEL = ("label", "gold_label", "verdict")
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
    """Photos are named by a path under `images` (by default the table's folder), or by a stem.

    With `captions`, the table has no labels and every sentence is true of its photo. With None,
    that is so if it has no third column, which could be labels under another name.
    """
    table = read_table(path, names=[*_PHOTO, *_TEXT, *_LABEL])
    if captions is None and len(table.columns) > 2 and not _is_labelled(table):
        raise InputError(
            f"{table} has no label column; its columns are {table.listed()}:"
            " rename one, or pass --captions if every sentence is true"
        )
    captions = len(table.columns) == 2 if captions is None else captions
    columns = _columns(table, captions)
    find = _photo_finder(Path(path).parent if images is None else Path(images))
    pairs = []
    for row in table.rows():
        name, text, label = (*(row.cells[column] for column in columns), "true")[:3]
        try:
            for sentence in text if captions and isinstance(text, list) else [text]:
                if not all(isinstance(cell, str) and cell for cell in (name, sentence, label)):
                    raise InputError("the photo, sentence and label must each be a piece of text")
                if label != _NO_CONSENSUS:
                    pairs.append(LabelledPair(find(name), sentence, parse_label(label)))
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


def _is_labelled(table: Table) -> bool:
    return bool(table.matching(_LABEL)) or _is_snli_ve_2(table)


def _columns(table: Table, captions: bool) -> list[int]:
    if captions and _is_labelled(table):
        raise InputError(
            f"{table} has a label column, so its sentences cannot all be taken as true"
        )
    if _is_snli_ve_2(table):
        return [3, 5, 0]
    columns = [table.column(_PHOTO, what="photo"), table.column(_TEXT, what="sentence")]
    return columns if captions else [*columns, table.column(_LABEL, what="label")]


def parse_label(spelling: str) -> str:
    # Numbers are refused: data sets disagree on what 0, 1 and 2 stand for.
    if plain_name(spelling) not in _LABELS:
        raise InputError(f"the label {spelling[:40]!r} is not one of {', '.join(_LABELS)}")
    return _LABELS[plain_name(spelling)]


def _photo_finder(folder: Path) -> Callable[[str], Path]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder of photos")
    locator, home = Locator(), str(folder.resolve())

    @cache
    def find(name: str) -> Path:
        name = caption[1] if (caption := _CAPTION_ID.match(name)) else name
        photo, problem, _ = locator.find(name, home)
        if photo is None:
            cause = "" if problem == MISSING else f" ({problem})"
            raise InputError(f"there is no photo {name[:200]} in {folder}{cause}")
        return Path(photo.path)

    return find
