import json

import pytest

from seesay import InputError
from seesay.datasets.labelled import LabelledPair, read_labelled, read_splits


def test_snli_ve_rows_give_up_nothing_but_photo_hypothesis_and_label(tmp_path):
    (tmp_path / "0042.jpg").touch()
    row = {"Flickr30K_ID": "0042", "sentence1": "A premise.", "sentence2": "A dog.", "pairID": "1e"}
    lines = [json.dumps(row | {"gold_label": label}) for label in ("entailment", "-", "neutral")]
    (tmp_path / "rows.jsonl").write_text("\n".join(lines))
    assert read_labelled(tmp_path / "rows.jsonl") == [
        LabelledPair(tmp_path / "0042.jpg", "A dog.", label) for label in ("supported", "unclear")
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a.jpg,A dog.,1", "row 2: the label '1'"),
        ("b.jpg,A dog.,true", "row 2: there is no photo b.jpg"),
        ("a,A dog.,true", "could be a.jpg or a.png"),
        ("a.jpg,,true", "row 2: the photo, sentence and label"),
        ("", "no labelled rows"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, cause):
    for name in ("a.jpg", "a.png"):
        (tmp_path / name).touch()
    (tmp_path / "rows.csv").write_text(f"image,text,label\n{row}\n")
    with pytest.raises(InputError, match=cause):
        read_labelled(tmp_path / "rows.csv")


def test_captions_are_true_only_where_no_column_could_say_otherwise(tmp_path):
    (tmp_path / "a.jpg").touch()
    table = tmp_path / "rows.jsonl"
    row = {"image": "a.jpg", "captions": ["A dog.", "A pup."]}
    table.write_text(json.dumps(row))
    expected = [LabelledPair(tmp_path / "a.jpg", text, "supported") for text in row["captions"]]
    assert read_labelled(table, captions=None) == expected
    table.write_text(json.dumps(row | {"is_right": False}))
    with pytest.raises(InputError, match="pass --captions"):
        read_labelled(table, captions=None)
    assert read_labelled(table, captions=True) == expected
    table.write_text(json.dumps({"image": "a.jpg", "text": "A cat.", "label": False}))
    assert read_labelled(table, captions=None)[0].label == "contradicted"
    with pytest.raises(InputError, match="has a label column"):
        read_labelled(table, captions=True)


def test_rows_are_held_out_by_photo_and_copies_stay_together(tmp_path):
    for number in range(40):
        (tmp_path / f"{number}.jpg").write_text(str(number % 20))
    rows = "".join(f"{number},A dog.,true\n" for number in list(range(40)) * 2)
    (tmp_path / "rows.csv").write_text(f"image,text,label\n{rows}")
    training, dev = read_splits(tmp_path / "rows.csv", None, None)
    assert (len(training), len(dev)) == (68, 12)
    assert {p.photo.read_text() for p in dev}.isdisjoint(p.photo.read_text() for p in training)
    with pytest.raises(InputError, match="is in both"):
        read_splits(tmp_path / "rows.csv", tmp_path / "rows.csv", None)


@pytest.mark.parametrize("header", ["img,caption", "image,alt", "filepath,title"])
def test_a_table_that_an_audit_reads_is_read_for_training(tmp_path, header):
    (tmp_path / "images").mkdir()
    (tmp_path / "images/a.jpg").touch()
    (tmp_path / "rows.csv").write_text(f"{header}\nA.JPG,A dog.\n")
    expected = [LabelledPair(tmp_path / "images/a.jpg", "A dog.", "supported")]
    assert read_labelled(tmp_path / "rows.csv", captions=None) == expected


def test_a_premise_is_not_taken_for_the_sentence(tmp_path):
    (tmp_path / "rows.csv").write_text("image,caption,hypothesis,label\na.jpg,A dog.,A cat.,no\n")
    with pytest.raises(InputError, match="several sentence columns"):
        read_labelled(tmp_path / "rows.csv")
