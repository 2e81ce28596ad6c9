import json

import pytest

from seesay import InputError
from seesay.datasets.labelled import LabelledPair, describe
from seesay.datasets.published.snli_ve import read_snli_ve

E_SNLI_VE = (
    ",pairID,Flickr30kID,hypothesis,gold_label,explanation\n"
    '0,{0}.jpg#1r1e,{0}.jpg,"A dog, wet.",neutral,Why.\n'
)
SNLI_VE_2 = (
    "a\tb\tc\td\te\tf\tg\n"
    "neutral\tA premise .\tA dog , wet .\t{0}.jpg#1\tA premise.\tA dog, wet.\t{0}.jpg#1r1e\n"
)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "images").mkdir()
    for number, split in enumerate(("train", "dev", "test")):
        (tmp_path / "images" / f"{number}.jpg").write_text(split)
        row = {"Flickr30K_ID": str(number), "sentence2": "A dog.", "gold_label": "entailment"}
        (tmp_path / f"snli_ve_{split}.jsonl").write_text(json.dumps(row))
    return tmp_path


@pytest.mark.parametrize(
    ("name", "table"), [("esnlive_test.csv", E_SNLI_VE), ("e_vsnli_test.tsv", SNLI_VE_2)]
)
def test_corrected_tables_are_read_and_must_keep_to_their_split(folder, name, table):
    (folder / name).write_text(table.format(2))
    expected = LabelledPair(folder / "images" / "2.jpg", "A dog, wet.", "unclear")
    assert read_snli_ve(folder)["corrected test"] == [expected]
    (folder / name).write_text(table.format(0))
    with pytest.raises(InputError, match=r"0\.jpg is in both train and test"):
        read_snli_ve(folder)


def test_a_copy_of_a_photo_is_the_same_photo(folder):
    (folder / "images" / "1.jpg").write_text("train")
    with pytest.raises(InputError, match=r"0\.jpg is in both train and dev \(as 1\.jpg\)"):
        read_snli_ve(folder)


def test_the_real_subset_has_its_documented_counts(shared_data):
    splits = read_snli_ve(shared_data / "snli_ve")
    assert describe(splits["train"]) == "9,529 rows on 4,424 photos"
    assert len(splits["corrected test"]) == 4155
