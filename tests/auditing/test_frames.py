"""Tables in memory as an audit's data, and its results in pandas."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from PIL import Image

from seesay import InputError, audit
from seesay.auditing import export
from seesay.auditing.review.session import Review

COLOURS, TEXTS = ["red", "green", "blue"], ["a red wall", "a red leaf", "a blue sky"]
LABELS = ["supported", "contradicted", "supported"]
CELLS = {
    "name": lambda path: path.name,
    "absolute": str,
    "Path": Path,
    "bytes": Path.read_bytes,
    "hub": lambda path: {"bytes": path.read_bytes(), "path": None},
    "opened": lambda path: Image.open(io.BytesIO(path.read_bytes())),
    "image": lambda path: Image.open(path).convert("RGBA"),
    "array": lambda path: np.asarray(Image.open(path)),
}


@pytest.fixture
def columns(shop, monkeypatch):
    shop.photos(*COLOURS)
    monkeypatch.chdir(shop.data)
    monkeypatch.setattr("seesay.datasets.frames._STEP_ROWS", 2)
    monkeypatch.setattr("seesay.datasets.frames._GROUP_BYTES", 1)
    return lambda kind="name": {
        "id": [7, 8, 9],
        "image": [CELLS[kind](shop.data / f"{colour}.jpg") for colour in COLOURS],
        "caption": TEXTS,
    }


def joined(shop, data, **options):
    shop.audit(data, **options)
    return shop.summary.to_pandas()


@pytest.mark.parametrize("kind", CELLS)
def test_a_dataframe_keeps_its_columns_and_index(shop, columns, kind):
    frame = pd.DataFrame(columns(kind), index=["c", "a", "c"])
    found = joined(shop, frame)
    assert (list(found.label), list(found.index)) == (LABELS, ["c", "a", "c"])
    assert list(found.columns[:3]) == list(frame.columns) == ["id", "image", "caption"]
    assert all(
        ours is theirs or ours == theirs
        for ours, theirs in zip(found.image, frame.image, strict=True)
    )
    assert (found.id.dtype, found.score.dtype, found.claims.iloc[1][0]["suspect"]) == (
        int,
        float,
        "red",
    )


@pytest.mark.parametrize("kind", ["name", "bytes", "image"])
def test_polars(shop, columns, kind):
    polars = pytest.importorskip("polars")
    found = joined(shop, polars.DataFrame(columns(kind)))
    assert (list(found.label), list(found.id)) == (LABELS, [7, 8, 9])


@pytest.mark.parametrize("kind", ["name", "hub"])
def test_arrow(shop, columns, kind):
    assert list(joined(shop, pa.table(columns(kind))).label) == LABELS


@pytest.mark.parametrize("kind", ["absolute", "image"])
def test_a_hugging_face_dataset_in_its_own_order(shop, columns, kind):
    datasets = pytest.importorskip("datasets")
    data = datasets.Dataset.from_dict(columns(kind)).cast_column("image", datasets.Image())
    found = joined(shop, data.select([1, 2]))
    assert (list(found.label), list(found.id)) == (LABELS[1:], [8, 9])
    for other in (datasets.DatasetDict(train=data), data.to_iterable_dataset()):
        with pytest.raises(InputError, match="one split of a Dataset"):
            shop.audit(other)


def test_odd_cells_and_clashing_names(shop, columns):
    frame = pd.DataFrame(
        {
            "image": ["red.jpg", shop.photo("green"), None, np.zeros((0, 0, 3))],
            "text": [["a red wall", "a blue wall"], None, ["a sky"], ["a sea"]],
            "label": [1, 0, 1, 0],
            "notes": [{}] * 4,
            0: [object(), "b", 3, {"a": 1}],
        }
    )
    found = joined(shop, frame)
    assert (list(found.index), list(found.label)) == ([0, 0, 1, 2, 3], [1, 1, 0, 1, 0])
    assert list(found.seesay_label.fillna("")) == ["supported", "contradicted", "", "", ""]
    assert list(found.seesay_text[:2]) == ["a red wall", "a blue wall"]
    assert list(found.error.notna()) == [False, False, True, True, True]


def test_names_mean_what_they_would_in_a_file_in_the_working_folder(shop, columns):
    shop.photos("cyan", folder="more/")
    names = ["more/cyan.jpg", "https://a.invalid/red.jpg", shop.folder / "gone/red.jpg"]
    frame = pd.DataFrame({"image": names, "text": "a wall"})
    assert list(joined(shop, frame).error.isna()) == [True, False, False]
    assert shop.export().keys() == {"table.parquet", "more/cyan.jpg"}


def test_compared_columns_and_an_index_of_file_names(shop, columns):
    shop.checker.splits = True
    frame = pd.DataFrame(columns()).set_index("image").assign(other="A wall. A cyan door.")
    found = joined(shop, frame, text_column=["caption", "other"])
    assert found.loc["green.jpg", ["text_column", "cleaned"]].values.tolist() == [
        ["caption", ""],
        ["other", "A wall."],
    ]


@pytest.mark.parametrize("kind", ["name", "image"])
def test_it_resumes_and_can_be_reviewed_and_exported(shop, columns, kind):
    frame = pd.DataFrame(columns(kind))
    shop.audit(frame)
    first = shop.summary
    assert (list(joined(shop, frame).label), shop.checker.seen) == (LABELS, [])
    frame.iloc[:] = frame.iloc[::-1].to_numpy()
    assert list(first.to_pandas().caption) == TEXTS
    assert (list(joined(shop, frame).id), shop.checker.seen) == ([9, 8, 7], [])
    with pytest.raises(InputError, match="another audit since"):
        first.to_pandas()
    review = Review(shop.out, shop.checker)
    assert Image.open(io.BytesIO(review.photo(review.page(0)[0].result))).size == (32, 24)
    export(shop.out, shop.folder / "clean")
    assert list(pd.read_parquet(shop.folder / "clean/table.parquet").id) == [9, 7]
    assert (
        shop.rows("label", data=shop.folder / "clean", out=shop.folder / "again")
        == [("supported",)] * 2
    )


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pd.DataFrame({"image": ["a.jpg"], "n": [1]}), "the DataFrame has no text column"),
        (pd.DataFrame({"image": [], "text": []}), "has no rows"),
        (pd.DataFrame([["a.jpg", "a", "b"]], columns=["image", "text", "text"]), "rename one"),
        ([("a.jpg", "A dog.")], "put the rows in a pandas.DataFrame"),
        ({"image": ["a.jpg"]}, "not this dict"),
    ],
)
def test_what_is_no_table_of_pairs_is_refused_and_leaves_nothing(shop, data, cause):
    with pytest.raises(InputError, match=cause):
        audit(data, shop.out, checker=shop.checker)
    assert not shop.out.exists()


def test_any_layouts_results_come_beside_its_columns(shop, layout):
    shop.build(layout, list(zip(COLOURS, TEXTS, strict=True)))
    found = joined(shop, None)
    assert (list(found.text), list(found.label)) == (TEXTS, LABELS)
    assert list(found.index) == [0, 1, 2]
    if layout.startswith(("pairs", "metadata", "embedded")):
        assert list(found.key) == ["000000000", "000000001", "000000002"]


def test_files_keep_their_numbers_and_parquet_its_index(shop, columns):
    frame = pd.DataFrame(columns(), index=[30, 20, 10]).assign(price=[1.5, None, 2])
    frame.to_csv("pairs.csv", index=False)
    frame.to_parquet("pairs.parquet")
    for name, expected in (("pairs.csv", frame.reset_index(drop=True)), ("pairs.parquet", frame)):
        pd.testing.assert_frame_equal(joined(shop, name)[list(frame)], expected)
