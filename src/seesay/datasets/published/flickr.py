"""The folder that the shipped models are built from: SNLI-VE rows and Flickr8k captions."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from seesay.datasets.labelled import LabelledPair, parse_label, read_labelled
from seesay.datasets.tables import read_table


def snli_pairs(folder: Path, split: str) -> list[LabelledPair]:
    return read_labelled(folder / f"snli_ve_{split}.jsonl", _images(folder))


def captions(folder: Path, split: str) -> dict[Path, list[str]]:
    rows = _cells(folder / "captions.jsonl", "Flickr30K_ID", "split", "captions")
    images = _images(folder)
    return {images / f"{name}.jpg": texts for name, of, texts in rows if of == split}


def rows_without_photo(folder: Path) -> list[tuple[str, str, str]]:
    """Training rows as (a caption of the missing photo, sentence, label)."""
    rows = _cells(folder / "train_without_photo.jsonl", "sentence1", "sentence2", "gold_label")
    return [(caption, text, parse_label(label)) for caption, text, label in rows if caption]


def _images(folder: Path) -> Path:
    """Resolved, so that a photo has one path whichever file names it."""
    return (folder / "images").resolve()


def _cells(path: Path, *names: str) -> Iterator[list[Any]]:
    table = read_table(path, names=names)
    columns = [table.column([name], what=name) for name in names]
    return ([row.cells[column] for column in columns] for row in table.rows())
