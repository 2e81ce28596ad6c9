import shutil

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from seesay import InputError, Matcher
from seesay.cli import app

CAPTIONS = {
    "chelsea.png": "A tabby cat looks at the camera.",
    "coffee.png": "A cup of coffee on a saucer.",
    "astronaut.png": "An astronaut in an orange suit smiles.",
    "rocket.jpg": "A rocket stands on a launch pad.",
}


def run(command):
    return CliRunner().invoke(app, command.split(), catch_exceptions=False)


@pytest.fixture(autouse=True)
def vectors(tmp_path, monkeypatch):
    """Item ln of left.npz goes with item rn of right.csv, and with none of noise.npz."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    hidden = random.normal(size=(90, 12)) + 2 * random.normal(size=(6, 12))[np.arange(90) % 6]
    np.savez("left.npz", ids=[f"l{n}" for n in range(90)], vectors=hidden)
    ids = [f"r{n}" for n in range(90)]
    right = pd.DataFrame(hidden @ np.linalg.qr(random.normal(size=(12, 12)))[0], ids)
    right.sample(frac=1, random_state=0).to_csv("right.csv")
    np.savez("noise.npz", ids=ids, vectors=random.normal(size=(90, 12)))
    rows = [f"l{n},r{n},{n % 6}\n" for n in range(18)]
    (tmp_path / "pairs.csv").write_text("left,right,class\n" + "".join(rows))


@pytest.fixture
def photos(tmp_path, samples):
    (tmp_path / "photos").mkdir()
    for name in CAPTIONS:
        shutil.copy(samples / name, "photos")
    (tmp_path / "photos/broken.jpg").write_text("not a photo")
    (tmp_path / "captions.txt").write_text("\n".join(CAPTIONS.values()))


def test_links_vectors_by_id():
    result = run("match left.npz right.csv --pairs pairs.csv --one-to-one --out l.csv --save m.npz")
    links = pd.read_csv("l.csv")
    assert (links["left"].str[1:] == links["right"].str[1:]).mean() > 0.95
    assert "reliable: on 18 held-out pairs" in result.stderr
    assert Matcher.load("m.npz").quality_.reliable


def test_warns_of_unrelated_spaces():
    result = run("match left.npz noise.npz --pairs pairs.csv")
    assert "UNRELIABLE" in result.stderr and "do not trust" in result.stderr
    assert result.stdout.startswith("left,right,rank,confidence,known\nl0,r0,1,1.0,True\n")


@pytest.mark.parametrize("method", ["sm", "ssm --option references=9 --option ranking=euclidean"])
def test_other_methods(method):
    run(f"match left.npz right.csv --pairs pairs.csv --top 1 --out l.parquet --method {method}")
    links = pd.read_parquet("l.parquet").dropna()
    assert (
        np.mean(links["left"].str[1:].astype(int) % 6 == links["right"].str[1:].astype(int) % 6)
        > 0.9
    )


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("match left.npz right.csv", "too few known pairs: 0"),
        ("match left.npz right.csv --pairs pairs.csv --out pairs.csv", "is an input"),
        ("match left.npz right.csv --pairs pairs.csv --save left.npz", "is an input"),
        ("match left.npz right.csv --pairs pairs.csv --verify", "needs photos and texts"),
        ("match left.npz left.npz --pairs pairs.csv", "row 2: 'r0' is not an id"),
        ("match left.npz right.csv --method best", "unknown method"),
        ("suggest left.npz --out pairs.csv", "pairs made by hand"),
    ],
)
def test_refusals(command, message):
    with pytest.raises(InputError, match=message):
        run(command)


def test_suggest_then_pair_then_suggest_again():
    first = run("suggest left.npz -n 4 --out sheet.csv").stdout.split()
    sheet = pd.read_csv("sheet.csv")
    assert sheet["left"].tolist() == first
    sheet.assign(right=["r1", "r2", "r3", None]).to_csv("sheet.csv", index=False)
    second = run("suggest left.npz -n 3 --pairs sheet.csv").stdout.split()
    assert second[0] == first[3]
    assert len({int(name[1:]) % 6 for name in first + second}) == 6


def test_photos_and_captions_need_no_pairs(photos):
    result = run("match photos captions.txt --top 2 --verify --quick --out l.csv")
    links = pd.read_csv("l.csv")
    first, second = (links[links["rank"] == rank] for rank in (1, 2))
    assert dict(zip(first["left"], first["right_text"], strict=True)) == CAPTIONS
    assert first["p_supported"].mean() > second["p_supported"].mean() + 0.3
    assert "left out" in result.stderr and "broken.jpg" in result.stderr


def test_other_encoders_with_a_pair_whose_photo_is_broken(photos, tmp_path):
    pytest.importorskip("timm")
    pytest.importorskip("sentence_transformers")
    (tmp_path / "known.csv").write_text("chelsea,0\ncoffee,1\nbroken,3\nastronaut,2\n")
    run(
        "match photos captions.txt --pairs known.csv --no-prior --one-to-one --out l.csv "
        "--photo-encoder resnet18.a1_in1k@layer3 "
        "--text-encoder sentence-transformers/all-MiniLM-L6-v2"
    )
    links = pd.read_csv("l.csv")
    assert dict(zip(links["left"], links["right_text"], strict=True)) == CAPTIONS
    assert links["known"].sum() == 3


def test_a_sheet_that_is_not_filled_in_is_named():
    run("suggest left.npz -n 3 --out sheet.csv")
    done = run("match left.npz right.csv --pairs sheet.csv --pairs pairs.csv --method sm")
    assert "sheet.csv holds no pair yet" in done.stderr
    assert done.stdout.count("True") == 18
