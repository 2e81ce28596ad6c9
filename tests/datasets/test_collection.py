import json
import shutil
from pathlib import Path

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
        ("n/a,0.5,-1.5,2.5\n1,2,3,4\n1,2,3,5\n", "row 1: 'n/a'"),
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


WIDE = np.round(np.random.default_rng(0).normal(size=(3, 12)), 3)


def printed(row, form, separator=", ", mark="."):
    return form.format(separator.join(str(number).replace(".", mark) for number in row))


FORMS = [
    ("{}", ","),
    ("{}", ", "),
    ("{}", ";"),
    ("{}", "|"),
    ("{}", " "),
    ("{}", ";", ","),
    ("{}", " ", ","),
    ("[{}]", ","),
    ("[ {}]", "  "),
    ("[{}]", "; ", ","),
    ("[{}]", ", ", ","),
    ("[{}]", " ", ","),
    ("({})", ", "),
    ("{{{}}}", ","),
    ("tensor([{}])", ", "),
    ("tensor([[{}]], device='cuda:0', grad_fn=<DivBackward0>)", ", "),
    ("array([{}], dtype=float32)", ", "),
    ("tf.Tensor([{}], shape=(12,), dtype=float32)", " "),
    ("[np.float32({})]", "), np.float32("),
]


@pytest.mark.parametrize("form", FORMS)
def test_printed_vectors_are_never_taken_for_english(form, tmp_path):
    cells = [printed(row, *form) for row in WIDE]
    pd.DataFrame({"id": IDS, "text": "a b c", "v": cells}).to_csv(tmp_path / "a.csv", index=False)
    for path in (tmp_path / "a.csv", written(tmp_path, "a.txt", "\n".join(cells))):
        assert read_collection(path).items.tolist() == WIDE.tolist()


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (printed(WIDE[0], "[{}]", ",", ","), "row 2: commas seem both"),
        ("tensor([0.1, 0.2, 0.3,  ..., 0.4, 0.5, 0.6])", "row 2: the vector was cut short"),
        ("[0.1, oops, 0.3]", "row 2: 'oops' is not a finite number"),
    ],
)
def test_a_printed_vector_that_cannot_be_read_back_is_named(cell, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_collection(written(tmp_path, "a.csv", f'id,v\na,"{cell}"\n'))


@pytest.mark.parametrize(
    "text", ["Room 12, floor 3\nBus 7, 8 or 9\n", "1984\nCatch 22\n", "[1] A cat\n[2] A dog (3)\n"]
)
def test_texts_with_numbers_stay_texts(text, tmp_path):
    assert read_collection(written(tmp_path, "a.txt", text)).items == text.splitlines()


def test_a_table_of_numbers_may_be_called_txt(tmp_path):
    FRAME.to_csv(tmp_path / "a.txt", index=False)
    found = read_collection(tmp_path / "a.txt")
    assert (found.ids, found.items.tolist()) == (IDS, VECTORS.tolist())


@pytest.mark.parametrize("name", ["a.vec", "a.txt"])
@pytest.mark.parametrize("header", ["", "3 12\n"])
def test_words_may_hold_spaces_or_be_numbers(name, header, tmp_path):
    words = [". . .", "1990", "route 66"]
    lines = [f"{word} {printed(row, '{}', ' ')} \n" for word, row in zip(words, WIDE, strict=True)]
    found = read_collection(written(tmp_path, name, header + "".join(lines)))
    assert (found.ids, found.items.tolist()) == (words, WIDE.tolist())


@pytest.mark.parametrize("index", [True, False])
def test_pandas_default_header_is_no_item(index, tmp_path):
    pd.DataFrame(VECTORS[:, :2] + 0.01).to_csv(tmp_path / "a.csv", index=index)
    pd.Series(["A cat", "A dog"]).to_csv(tmp_path / "b.csv", index=index)
    assert read_collection(tmp_path / "a.csv").items == pytest.approx(VECTORS[:, :2] + 0.01)
    assert read_collection(tmp_path / "b.csv").items == ["A cat", "A dog"]


@pytest.mark.parametrize(
    ("write", "warned"),
    [
        (lambda path, pairs: pd.DataFrame(pairs).to_csv(path, index=False), True),
        (lambda path, pairs: pd.DataFrame(pairs).to_csv(path), False),
        (lambda path, pairs: pd.DataFrame(pairs).to_csv(path, sep=" ", index=False), True),
        (np.savetxt, False),
        (lambda path, pairs: np.savetxt(path, pairs, "%4d", header="left right"), False),
        (lambda path, pairs: path.write_text("right left\n0 2\n2 1\n"), False),
    ],
)
def test_pairs_of_row_numbers_as_programs_write_them(write, warned, tmp_path):
    np.save(tmp_path / "a.npy", VECTORS)
    side, told = read_collection(tmp_path / "a.npy"), []
    write(tmp_path / "pairs.txt", [[2, 0], [1, 2]])
    pairs, _ = read_pairs(tmp_path / "pairs.txt", side, side, tell=told.append)
    assert (pairs.tolist(), bool(told)) == ([[2, 0], [1, 2]], warned)


def test_matlab_structs(tmp_path):
    records = np.array(list(zip(IDS, VECTORS, strict=True)), [("id", object), ("x", object)])
    savemat(tmp_path / "one.mat", {"data": {"set": {"ids": np.array(IDS, object), "X": VECTORS}}})
    savemat(tmp_path / "many.mat", {"items": records})
    for name in ("one.mat", "many.mat"):
        found = read_collection(tmp_path / name)
        assert (found.ids, found.items.tolist()) == (IDS, VECTORS.tolist())


def test_a_matlab_file_that_crashes_its_reader_is_only_refused(tmp_path, capfd):
    savemat(tmp_path / "a.mat", {"X": VECTORS})
    content = bytearray((tmp_path / "a.mat").read_bytes())
    content[176:178] = b"\xff\x7f"  # the numbers' type, with which SciPy indexes a table unchecked
    (tmp_path / "a.mat").write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        read_collection(tmp_path / "a.mat")
    assert capfd.readouterr().err == ""


def test_anndata():
    """anndata 0.12 wrote the file, with VECTORS as a sparse X."""
    path = Path(__file__).with_name("cells.h5ad")
    found = read_collection(path)
    assert (found.ids, found.items.tolist()) == (IDS, VECTORS.tolist())
    found = read_collection(path, column="X_pca", id_column="barcode")
    assert (found.ids, found.items.tolist()) == (["AC", "GT", "TT"], VECTORS[:, :2].tolist())
    with pytest.raises(InputError, match="choose one of X, X_pca"):
        read_collection(path, column="X_umap")
