"""Whatever a file holds, the outcome is a result or a seesay error."""

import io
import json
import shutil
import tarfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from seesay import InputError, SeesayError
from seesay.auditing import export
from seesay.auditing.findings import finding_of
from seesay.auditing.review.session import Review
from seesay.datasets.collection.link_tables import read_pairs
from seesay.datasets.collection.reading import read_collection
from seesay.datasets.labelled import read_labelled
from seesay.datasets.layouts import Copy, PhotoReader, ReadOptions, open_dataset
from seesay.datasets.pair import UNREADABLE

pytestmark = pytest.mark.filterwarnings("ignore")
patient = settings(suppress_health_check=[HealthCheck.too_slow])

WORDS = ["image", "caption", "id", "label", "left", "right", "key", "value", "path", "true"]
WORDS += [
    "a.jpg",
    "A.JPG",
    "a dog runs",
    "",
    "1",
    "1,5",
    "-2.5",
    "nan",
    "²",
    "[1, 2]",
    "['a', 'b']",
]
CSV = [*WORDS, *",,,;\t|\"'\r\0é=#", "\n", "\n", "\n", "sep=", "```", "\ufeff"]
HTML = ["<img src=a.jpg alt=x>", "<img ", " src='a.jpg'", ' alt="a dog"', " alt", " src=data:,x"]
HTML += [*"<>\"'\n\r\0 é&;", "<!--", "-->", "<![", "<script>", "&#x", "<base href=b/>", " src=%00"]
MARKDOWN = [
    *HTML[:6],
    *"[]()<>`\\*\n\r\0\t ",
    "![a](a.jpg)",
    "![",
    "][r]",
    "\n\n[r]: a.jpg\n",
    "> ",
]
words = st.sampled_from(WORDS)
values = st.recursive(
    words | st.sampled_from([None, True, 0, 1, 0.5, 1e300, "\ud800", "\0"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=6,
)
photos = st.just("a.jpg") | values
records = st.lists(st.fixed_dictionaries({"image": photos, "caption": values}) | values, max_size=4)
ids = st.integers(0, 1) | values
cocos = st.fixed_dictionaries(
    {
        "images": st.lists(st.fixed_dictionaries({"id": ids, "file_name": photos}) | values),
        "annotations": st.lists(st.fixed_dictionaries({"image_id": ids, "caption": values}) | ids),
    }
)
damage = st.lists(st.tuples(st.integers(0, 99_999), st.binary(min_size=1, max_size=4)), max_size=3)


def made_of(pieces, start=""):
    return st.lists(st.sampled_from(pieces), max_size=30).map(lambda found: start + "".join(found))


def damaged(content, changes):
    content = bytearray(content)
    for place, new in changes:
        place = place * 7919 % len(content)
        content[place : place + len(new)] = new
    return bytes(content)


def read_every_way(shop, name, content, dropping):
    """Also exports the pairs but for one, which must read back as exactly the others."""
    shop.write({"a.jpg": b"photo", name: content})
    path = shop.data / name
    for read in (read_collection, read_labelled, lambda p: read_pairs(p, read_collection(p))):
        with suppress(SeesayError):
            read(path)
    try:
        dataset = open_dataset(path, ReadOptions())
    except SeesayError:
        return
    pairs = list(dataset.pairs())
    for pair in pairs:
        finding_of(pair)
        with suppress(SeesayError):
            pair.photo and PhotoReader().read(pair.photo)
    assert exported(shop, dataset, "whole", []).joinpath(name).read_bytes() == path.read_bytes()
    gone = pairs[dropping : dropping + 1]
    gone += [pair for pair in pairs if gone and pair.sample and pair.sample == gone[0].sample]
    gone += [pair for pair in pairs if pair.place == UNREADABLE]
    try:
        clean = exported(shop, dataset, "clean", gone)
    except InputError as error:
        # What is left of a page may join up into a new tag, and is refused.
        assert name.endswith((".md", ".html")) and "cannot rewrite" in str(error)
        return
    if kept := sound_texts(pair for pair in pairs if pair not in gone):
        assert sound_texts(open_dataset(clean / name, ReadOptions()).pairs()) == kept


def exported(shop, dataset, name, gone):
    (folder := shop.folder / name).mkdir()
    copy = Copy(dataset.files, ReadOptions(), folder, folder)
    for pair in gone:
        copy.record(pair, None)
    dataset.export(copy)
    return folder


def sound_texts(pairs):
    return sorted(pair.text for pair in pairs if pair.photo and pair.text and not pair.problem)


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("a.csv", made_of(CSV)),
        ("a.csv", made_of(CSV, "image,caption\na.jpg,")),
        ("a.txt", made_of([*WORDS, " ", " ", "\t", "\n", "#", " 1 2 3 4 5 6 7 8 9\n"])),
        ("a.json", (records | values).map(json.dumps)),
        ("a.json", cocos.map(json.dumps)),
        ("a.jsonl", records.map(lambda found: "\n".join(map(json.dumps, found)))),
        ("a.html", made_of(HTML)),
        ("a.md", made_of(MARKDOWN)),
    ],
    ids=["csv", "pairs", "txt", "json", "coco", "jsonl", "html", "markdown"],
)
@patient
@given(data=st.data(), dropping=st.integers(0, 3))
def test_text_formats(new_shop, name, texts, data, dropping):
    read_every_way(new_shop(), name, data.draw(texts), dropping)


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["a.jpg", "a.txt", "a.json", "A.png", "b/a.txt", "", "../a.jpg"]),
            st.sampled_from([b"0", b"0", b"0", b"2", b"5", b"L", b"S", b"x", b"g"]),
            st.sampled_from([b"a dog", b"", b"[1]", b"13 mtime=nan\n", b"13 size=-512\n"]),
            st.sampled_from([None] * 6 + [-1, -512, 2**40, 2**80]),
        ),
        max_size=6,
    ),
    st.integers(0, 3),
)
def test_tars_with_any_headers(new_shop, members, dropping):
    tar = b""
    for name, kind, content, size in members:
        header = tarfile.TarInfo(name)
        header.type, header.size = kind, size or len(content)
        tar += header.tobuf(tarfile.GNU_FORMAT) + content + bytes(-len(content) % 512)
    read_every_way(new_shop(), "a.tar", tar + bytes(1024), dropping)


COLUMNS = [
    pa.array(["a.jpg", None]),
    pa.array(["a.jpg", "a dog"]).dictionary_encode(),
    pa.array(["a.jpg", "a dog"], pa.string_view()),
    pa.array([b"\xff", b"a"]).view(pa.string()),
    pa.array([b"\xff", None]),
    pa.array([None, None]),
    pa.array([0.5, 1.5]),
    pa.array([2**62, 0], pa.timestamp("ms")),
    pa.array([[0.5, 1.0], [1.0, None]]),
    pa.array([[0.5], [1.0]], pa.list_(pa.float32(), 1)),
    pa.array([["a dog", "a cat"], []]),
    pa.array([{"bytes": b"x", "path": "a.jpg"}, None]),
    pa.array([[("a", 1.0)], []], pa.map_(pa.string(), pa.float64())),
]


@given(st.lists(st.sampled_from(COLUMNS), min_size=3, max_size=3), words, st.integers(0, 3))
def test_parquet_with_any_types(new_shop, columns, name, dropping):
    content = io.BytesIO()
    pq.write_table(pa.table(columns, names=["image", "caption", name]), content)
    read_every_way(new_shop(), "a.parquet", content.getvalue(), dropping)


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx", "a.npy", "a.npz", "a.tgz", "a.csv"])
def test_damaged_bytes(new_shop, name):
    frame, shop = pd.DataFrame({"image": ["a.jpg"] * 2, "caption": ["one", "twó"]}), new_shop()
    tar = shop.tar([(f"{n}.{suffix}", "x") for n in "ab" for suffix in ("jpg", "txt")], "w:gz")
    {
        "a.parquet": frame.to_parquet,
        "a.xlsx": frame.to_excel,
        "a.npy": lambda path: np.save(path, np.eye(2)),
        "a.npz": lambda path: np.savez(path, ids=["a", "b"], x=np.eye(2)),
        "a.tgz": lambda path: path.write_bytes(tar[:4] + bytes(4) + tar[8:]),  # without its time
        "a.csv": lambda path: frame.to_csv(path, encoding="utf-16"),
    }[name](shop.data / name)
    whole = (shop.data / name).read_bytes()

    @given(damage)
    def survives(changes):
        shop.write({name: damaged(whole, changes), "a.jpg": b"photo"})
        with suppress(SeesayError):
            read_collection(shop.data / name)
        with suppress(SeesayError):
            list(open_dataset(shop.data / name, ReadOptions()).pairs())

    survives()


@patient
@given(
    st.sampled_from(["results.parquet", "decisions.sqlite", "seesay-audit.json"]),
    damage,
    st.dictionaries(st.sampled_from(["data", "options", "outcome", "format"]), values, max_size=1),
)
def test_a_damaged_audit_folder(new_shop, name, changes, fields):
    shop, here = new_shop(), Path(__file__).parent
    shutil.copytree(here / "stored/format-1", shop.folder, dirs_exist_ok=True)
    shutil.copy(here / "saved/decisions-1.sqlite", shop.out / "decisions.sqlite")
    marker = shop.out / "seesay-audit.json"
    record = json.loads(marker.read_text()) | {"data": [str(shop.data)]}
    marker.write_text(json.dumps(record | (fields if not changes else {})))
    (shop.out / name).write_bytes(damaged((shop.out / name).read_bytes(), changes))
    with suppress(SeesayError):
        export(shop.out, shop.folder / "clean")
    with suppress(SeesayError):
        review = Review(shop.out, shop.checker)
        review.page(review.first_undecided()), review.tally()
