"""The SSM paper's data sets, Pascal Sentences and Wikipedia: photo-text pairs with classes."""

import html
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from seesay.datasets.collection.arrays import choose_matrix, read_arrays
from seesay.datasets.collection.containers import load_arrays
from seesay.datasets.tables import read_table, read_text
from seesay.errors import InputError

_PASCAL_FEATURES = ("image_dinov2_small.npy", "text_minilm.npy")
_WIKIPEDIA_LISTS = ("trainset_txt_img_cat.list", "testset_txt_img_cat.list")


@dataclass(frozen=True)
class TwoViews:
    """Row i of each field is one pair. `features` are those that came with the data, if any."""

    name: str
    classes: np.ndarray
    photos: list[Path]
    texts: list[list[str]] | None
    features: tuple[np.ndarray, np.ndarray] | None
    feature_names: str


def find_data_sets(folder: Path) -> list[TwoViews]:
    """The data set in `folder`, or else those in the folders directly inside it."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    readers = {"pairs.jsonl": read_pascal, _WIKIPEDIA_LISTS[0]: read_wikipedia}
    for places in ([folder], sorted(folder.iterdir())):
        found = [read(p) for p in places for mark, read in readers.items() if (p / mark).is_file()]
        if found:
            return found
    raise InputError(
        f"{folder} has no Pascal Sentences (pairs.jsonl) or Wikipedia ({_WIKIPEDIA_LISTS[0]})"
    )


def read_pascal(folder: Path) -> TwoViews:
    names = ("image", "class", "sentences")
    table = read_table(folder / "pairs.jsonl", names=names)
    image, label, sentences = (table.column([name], what=name) for name in names)
    rows = [row.cells for row in table.rows()]
    features = None
    if all((folder / name).is_file() for name in _PASCAL_FEATURES):
        photos, texts = (read_arrays(folder / name, None, None)[0] for name in _PASCAL_FEATURES)
        features = _one_row_each(photos, texts, len(rows), folder)
    return TwoViews(
        folder.resolve().name,
        np.array([row[label] for row in rows]),
        [folder / row[image] for row in rows],
        [np.atleast_1d(row[sentences]).tolist() for row in rows],
        features,
        "DINOv2-small, MiniLM",
    )


def read_wikipedia(folder: Path) -> TwoViews:
    lines = [line for name in _WIKIPEDIA_LISTS for line in read_text(folder / name).splitlines()]
    rows = [line.split() for line in lines if line.strip()]
    categories = dict(enumerate(read_text(folder / "categories.list").split(), 1))
    for row in rows:
        if len(row) != 3 or not row[2].isdigit() or int(row[2]) not in categories:
            raise InputError(f"{folder}: {' '.join(row)!r} is not a text, a photo and a category")
    classes = [categories[int(number)] for *_, number in rows]
    features, texts = None, None
    if (matrices := folder / "raw_features.mat").is_file():
        arrays = load_arrays(matrices, None, None)
        sift, lda = (
            np.vstack([choose_matrix(arrays, matrices, f"{view}_{p}")[0] for p in ("tr", "te")])
            for view in "IT"
        )
        features = _one_row_each(sift, lda, len(rows), folder)
    if (folder / "texts").is_dir():
        texts = [[_article(folder / "texts" / f"{row[0]}.xml")] for row in rows]
    photos = [folder / "images" / c / f"{row[1]}.jpg" for c, row in zip(classes, rows, strict=True)]
    return TwoViews(folder.resolve().name, np.array(classes), photos, texts, features, "SIFT, LDA")


def _article(path: Path) -> str:
    # Only the words matter here, so the file need not be well-formed XML.
    content = read_text(path)
    body = re.search(r"<text>(.*)</text>", content, re.DOTALL)
    return html.unescape(body[1] if body else content)


def _one_row_each(
    photos: np.ndarray, texts: np.ndarray, count: int, folder: Path
) -> tuple[np.ndarray, np.ndarray]:
    if not len(photos) == len(texts) == count:
        raise InputError(f"{folder} has {count} pairs but {len(photos)} and {len(texts)} features")
    return photos, texts
