import json
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from seesay import InputError
from seesay.datasets.collection.link_tables import read_pairs, write_links
from seesay.datasets.collection.reading import read_collection

VECTORS = np.array([[0.5, -1.25, 3], [2, 0.125, 4], [1e-3, 7, 5.5]])
IDS = ["007", "b", "é"]
FRAME = pd.DataFrame(VECTORS, columns=["x", "y", "z"]).assign(id=IDS)[["id", "x", "y", "z"]]
LISTS = pd.DataFrame({"id": IDS, "caption": ["a b c"] * 3, "embedding": VECTORS.tolist()})
WRITERS = {
    "a.npz": lambda path: np.savez(path, ids=IDS, vectors=VECTORS),
    "a.mat": lambda path: savemat(path, {"ids": np.array(IDS, object), "X": VECTORS, "n": 3}),
    "a.csv": lambda path: FRAME.to_csv(path, index=False),
    "indexed.csv": lambda path: FRAME.assign(label=[1, 2, 1]).to_csv(path),
    "german.CSV": lambda path: FRAME.to_csv(
        path, sep=";", decimal=",", index=False, encoding="utf-16"
    ),
    "bare.tsv": lambda path: FRAME.to_csv(path, sep="\t", index=False, header=False),
    "lists.csv": lambda path: LISTS.to_csv(path, index=False),
    "lists.jsonl": lambda path: LISTS.to_json(path, orient="records", lines=True),
    "lists.parquet": LISTS.to_parquet,
    "wide.parquet": FRAME.to_parquet,
}


def written(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


@pytest.mark.parametrize("name", WRITERS)
def test_vectors_with_ids_in_every_form(name, tmp_path):
    WRITERS[name](tmp_path / name)
    found = read_collection(tmp_path / name)
    assert (found.kind, found.ids) == ("vectors", IDS)
    assert found.items == pytest.approx(VECTORS)


def test_rows_without_ids_count_from_zero(tmp_path):
    np.save(tmp_path / "a.npy", VECTORS)
    np.savetxt(tmp_path / "a.txt", VECTORS)
    np.savetxt(tmp_path / "a.csv", VECTORS, delimiter=",")
    pd.DataFrame(VECTORS).to_csv(tmp_path / "b.csv")
    for path in tmp_path.iterdir():
        found = read_collection(path)
        assert found.ids == ["0", "1", "2"]
        assert np.asarray(found.items) == pytest.approx(VECTORS)


def test_texts_from_lines_columns_and_folders(tmp_path):
    lines = read_collection(written(tmp_path, "a.txt", "A cat, asleep.\n\nA dog, awake.\n"))
    assert (lines.ids, lines.items) == (["0", "1"], ["A cat, asleep.", "A dog, awake."])
    shop = written(tmp_path, "a.csv", "SKU,price,Description,brand\nx,1.5,A hat,Ace\ny,2,,Bo\n")
    assert (read_collection(shop).ids, read_collection(shop).items) == (["x"], ["A hat"])
    assert read_collection(shop, column="brand").items == ["Ace", "Bo"]
    assert read_collection(tmp_path).ids == ["a.txt"]


def test_photos_from_folders_and_columns(tmp_path, samples):
    (tmp_path / "in").mkdir()
    for name in ("in/Cat.PNG", "._cat.png"):
        shutil.copy(samples / "chelsea.png", tmp_path / name)
    listed = written(tmp_path, "list.csv", "id,file\n7,in\\cat.png\n")
    assert read_collection(tmp_path).ids == ["in/Cat.PNG"]
    assert read_collection(listed).items == [tmp_path / "in/Cat.PNG"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,x,y\na,1,2\nb,nan,3\nc,1,2\n", "row 3: 'nan' is not a finite number"),
        ("id,x,y\na,1,2\nb,,3\nc,1,2\n", "row 3: a number is missing"),
        ("id,x,y\na,1,2\nb,n/a,3\nc,1,2\n", "row 3: 'n/a'"),
        ("id,x,y\na,1,2\na,2,3\n", "2 items with the id 'a'"),
        ("id,x,y\na,1,2\n,2,3\n", "row 3: the id is missing"),
        ("id;x;y\na;1,250;2\nb;2;3\n", "decimals or thousands"),
        ('id,v\na,"[1, 2]"\nb,"[1, 2, 3]"\n', "row 3: 3 numbers, not 2"),
        ("id,text,caption\na,b,c\n", "--left-column"),
        ("", "no rows"),
    ],
)
def test_bad_tables_are_named(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_collection(written(tmp_path, "a.csv", text))


def test_bad_arrays_are_named(tmp_path):
    np.savez(tmp_path / "two.npz", a=VECTORS, b=VECTORS[:2])
    np.savez(tmp_path / "pickled.npz", a=VECTORS, ids=np.array(IDS, object))
    np.savez(tmp_path / "nan.npz", a=VECTORS * [[1], [np.nan], [1]], ids=IDS)
    for name in ("text.npy", "text.mat"):
        written(tmp_path, name, "not an array")
    for name, message in {
        "two.npz": "several arrays",
        "pickled.npz": "not safe to load",
        "nan.npz": r"row 1 \(id 'b'\)",
        "text.npy": "damaged",
        "text.mat": "damaged",
    }.items():
        with pytest.raises(InputError, match=message):
            read_collection(tmp_path / name)
    assert len(read_collection(tmp_path / "two.npz", column="b").ids) == 2


@pytest.fixture
def sides(tmp_path):
    left = read_collection(written(tmp_path, "l.csv", "id,x\nann,1\nbob,2\n"))
    return left, read_collection(written(tmp_path, "r.txt", "a cat\na dog\n"))


@pytest.mark.parametrize(
    "text",
    [
        "left,right\nann,1\nbob,0\n",
        "ann,1\nbob,0\n",
        "Known so far\n\nperson;pet\nANN;1.0\nbob;a cat\n",
        "pet,person\n1,ann\n0,bob\n",
        "Right,note,Left\n1,sure,ann\n,to do,ann\n0,,bob\n",
    ],
)
def test_pairs_as_people_write_them(text, sides, tmp_path):
    assert read_pairs(written(tmp_path, "p.csv", text), *sides)[0].tolist() == [[0, 1], [1, 0]]


def test_an_unknown_id_names_its_row(sides, tmp_path):
    with pytest.raises(InputError, match="row 3: 'cy' is not an id"):
        read_pairs(written(tmp_path, "p.csv", "left,right\nann,1\ncy,0\n"), *sides)


def test_links_stay_text_in_a_spreadsheet(tmp_path, capsys):
    links = pd.DataFrame({"left": ["=1+1"], "right": [None], "confidence": [1 / 3]})
    write_links(links, None)
    write_links(links, tmp_path / "links.csv")
    expected = "left,right,confidence\n'=1+1,,0.3333\n"
    assert capsys.readouterr().out == (tmp_path / "links.csv").read_text() == expected


@pytest.mark.parametrize(
    ("last", "ids"),
    [
        ("Total,4,6.01\n", ["a", "b"]),
        ("Sum:,4,6\nAverage,2,3\n", ["a", "b"]),
        ("total,0.5,-1\n", ["a", "b", "total"]),
        ("c,4,6\n", ["a", "b", "c"]),
    ],
)
def test_a_spreadsheets_totals_are_no_items(tmp_path, last, ids):
    found = read_collection(written(tmp_path, "a.csv", f"id,x,y\na,1,2\nb,3,4\n{last}"))
    assert (found.ids, len(found.items)) == (ids, len(ids))
    assert ("left out" in str(found)) == (len(ids) == 2)


def test_vectors_under_their_ids_or_a_comment(tmp_path):
    wide = np.hstack([VECTORS] * 4)
    lines = [" ".join(map(str, [name, *row])) for name, row in zip(IDS, wide, strict=True)]
    np.savetxt(tmp_path / "comment.txt", wide, header="made today")
    for path, ids in [
        (written(tmp_path, "a.json", json.dumps(dict(zip(IDS, wide.tolist(), strict=True)))), IDS),
        (written(tmp_path, "glove.txt", "\n".join(lines)), IDS),
        (written(tmp_path, "word2vec.txt", "\n".join(["3 12", *lines])), IDS),
        (tmp_path / "comment.txt", ["0", "1", "2"]),
    ]:
        found = read_collection(path)
        assert (found.ids, found.items.tolist()) == (ids, wide.tolist())
