import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.sparse import csr_array
from typer.testing import CliRunner

from seesay import Checker, InputError
from seesay.cli import app
from seesay.linking import link

RANDOM = np.random.default_rng(0)
LEFT = RANDOM.normal(size=(90, 12)) + 2 * RANDOM.normal(size=(6, 12))[np.arange(90) % 6]
RIGHT = (LEFT @ np.linalg.qr(RANDOM.normal(size=(12, 12)))[0])[::-1]
PAIRS = [(n, 89 - n) for n in range(18)]
NAMES = [f"item {n}" for n in range(90)]
CAPTIONS = {"chelsea.png": "A tabby cat.", "coffee.png": "A cup of coffee on a saucer."}


def test_files_give_what_the_command_gives(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("left.npy", LEFT)
    np.save("right.npy", RIGHT)
    np.savetxt("pairs.txt", PAIRS)
    command = "match left.npy right.npy --pairs pairs.txt --out command.csv"
    CliRunner().invoke(app, command.split(), catch_exceptions=False)
    links = link("left.npy", tmp_path / "right.npy", "pairs.txt", out="python.csv")
    assert (tmp_path / "python.csv").read_text() == (tmp_path / "command.csv").read_text()
    assert links.equals(link(LEFT, RIGHT, PAIRS))
    assert links.attrs["quality"]["reliable"] is True


@pytest.mark.parametrize("left", [LEFT.tolist(), list(LEFT), csr_array(LEFT), pd.DataFrame(LEFT)])
@pytest.mark.parametrize("pairs", [np.array(PAIRS), dict(PAIRS), pd.DataFrame(PAIRS)])
def test_items_without_ids_go_by_row_number(left, pairs):
    links = link(left, RIGHT, pairs, one_to_one=True)
    assert (links["left"] + links["right"] == 89).sum() == 90


@pytest.mark.parametrize(
    "left",
    [
        dict(zip(NAMES, LEFT, strict=True)),
        pd.Series(list(LEFT), NAMES),
        pd.DataFrame(LEFT, NAMES),
        pd.DataFrame(LEFT, NAMES).assign(label=1),
        pd.DataFrame({"sku": NAMES, "embedding": list(LEFT)}, index=range(1, 91)),
    ],
)
def test_keys_an_index_or_a_column_are_the_ids(left):
    links = link(left, RIGHT, [(NAMES[ours], theirs) for ours, theirs in PAIRS], top=1)
    assert links["left"].tolist() == NAMES
    assert links["right"].tolist() == list(range(89, -1, -1))


def test_an_unreliable_match_warns():
    with pytest.warns(UserWarning, match="do not trust"):
        link(LEFT, np.random.default_rng(1).normal(size=(90, 12)), PAIRS)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"left": []}, "left has no items"),
        ({"left": 3}, "left must be a path"),
        ({"left": [[1, 2], [3]]}, "all of one length"),
        ({"left": [1.0, 2.0]}, "no 2-D array"),
        ({"right": RIGHT * np.nan}, "right, row 0: NaN"),
        ({"pairs": [1, 2]}, "pairs of a left and a right id"),
        ({"pairs": [(0, 90)]}, "'90' is not an id in right"),
        ({"left_column": "x"}, "no columns"),
        ({"top": 0}, "top must be"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        link(**{"left": LEFT, "right": RIGHT, "pairs": PAIRS} | change)


def test_lists_of_photos_and_texts(samples):
    paths, texts = [samples / name for name in CAPTIONS], [None, *reversed(CAPTIONS.values())]
    links = link(paths, texts, top=1)
    assert links[["left", "right"]].to_numpy().tolist() == [[str(paths[0]), 2], [str(paths[1]), 1]]
    links = link(CAPTIONS.values(), [Image.open(path) for path in paths], top=1)
    assert links["left"].tolist() == links["right"].tolist() == [0, 1]


@pytest.mark.parametrize("quick", [True, False])
def test_verifying_encodes_each_photo_once(quick, samples, tmp_path, monkeypatch):
    checker = Checker(quick=quick)
    for name in CAPTIONS:  # Large JPEGs, which are decoded at the size that a model needs.
        Image.open(samples / name).resize((1600, 1600)).save(tmp_path / f"{name}.jpg")
    towers, encoded = type(checker.backbone.towers), []
    encode = towers.encode_photos

    def counted(self, pixels):
        encoded.append(len(pixels))
        return encode(self, pixels)

    monkeypatch.setattr(towers, "encode_photos", counted)
    links = link(list(CAPTIONS.values()), tmp_path, abstain=False, verify=True, quick=quick)
    assert (len(links), sum(encoded)) == (4, 2)
    for row in links.itertuples():
        alone = checker.check(tmp_path / row.right, row.left_text)
        assert row.p_supported == pytest.approx(alone.probabilities["supported"], abs=1e-4)
