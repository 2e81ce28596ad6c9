import json

import pytest

from seesay import InputError
from seesay.datasets.labelled import LabelledPair, read_labelled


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
