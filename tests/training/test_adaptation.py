import json
from functools import partial

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

pytest.importorskip("torch", reason="needs the train extra")

from seesay import Checker, InputError
from seesay.checking.claims import split_claims
from seesay.checking.engines.networks import load_quick_head
from seesay.checking.folders import open_model
from seesay.cli import app
from seesay.datasets.labelled import LabelledPair
from seesay.training import adaptation
from seesay.training.head.examples import NOT_SUPPORTED, SUPPORTED

SUBJECTS = {"chelsea.png": "cat", "coffee.png": "cup"}
split = partial(split_claims, count_tokens=lambda text: len(text.split()))


@pytest.fixture(scope="module")
def crops(samples, tmp_path_factory):
    """Four crops each of a cat and of a cup, as (photo, subject)."""
    folder, found = tmp_path_factory.mktemp("crops"), []
    for shift in range(4):
        for name, subject in SUBJECTS.items():
            found.append((folder / f"{subject}{shift}.png", subject))
            Image.open(samples / name).crop((20 * shift, 0, 380, 300)).save(found[-1][0])
    return found


def test_the_command_teaches_a_house_rule_that_holds_on_new_photos(crops, tmp_path, checker):
    """In this team's labels only tableware counts, so a cat is never true."""
    rows = [
        f"{photo},A {word}.,{word == subject == 'cup'}\n"
        for photo, subject in crops[:6]
        for word in ("cat", "cup")
    ]
    for name, part in (("pairs.csv", rows[:8]), ("dev.csv", rows[8:])):
        (tmp_path / name).write_text("image,sentence,label\n" + "".join(part))
    command = ["train", "--train", tmp_path / "pairs.csv", "--out", tmp_path / "model"]
    command += ["--dev", tmp_path / "dev.csv", "--epochs", 30]
    result = CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False)
    assert "train: 8 rows on 4 photos" in result.stderr and not result.stdout

    (cat, _), (cup, _) = crops[6:]
    for model, accepts_cats in ((checker, True), (Checker(tmp_path / "model"), False)):
        verdicts = model.check_many([(cat, "A cat."), (cat, "A cup."), (cup, "A cup.")])
        assert [v.label == "supported" for v in verdicts] == [accepts_cats, False, True]
    assert not any(
        b"a cup" in f.read_bytes() for f in (tmp_path / "model").rglob("*") if f.is_file()
    )
    config = (tmp_path / "model" / "config.json").read_text()
    assert json.loads(config)["adapted"]["epoch"] > 0 and str(tmp_path) not in config


def test_a_head_that_only_gets_worse_is_saved_unchanged(crops, tmp_path, monkeypatch):
    def pairs(photos, right, wrong):
        return [
            LabelledPair(photo, f"A {word}.", right if word == subject else wrong)
            for photo, subject in photos
            for word in SUBJECTS.values()
        ]

    saved = []
    monkeypatch.setattr(adaptation, "save_model", lambda _, network, *rest: saved.append(network))
    upside_down = pairs(crops[:2], "contradicted", "supported")
    dev = pairs(crops[2:4], "supported", "contradicted")
    assert adaptation.adapt(upside_down, dev, tmp_path, epochs=3).epoch == 0
    shipped = load_quick_head(open_model(None)).state_dict()
    assert all(np.array_equal(saved[0].state_dict()[name], shipped[name]) for name in shipped)


def test_lone_captions_yield_false_sentences_and_identical_ones_an_error(tmp_path):
    texts = [
        f"A {colour} {animal} sits on a {place}."
        for colour in ("black", "white", "brown")
        for animal in ("dog", "cat", "goat")
        for place in ("sofa", "rock")
    ]
    pairs = [LabelledPair(tmp_path / text, text, "supported") for text in texts]
    examples, _ = adaptation._examples(pairs, pairs, split, 0)
    made = [example for example in examples if example.allowed != SUPPORTED]
    assert {example.kind for example in made} == {"replaced", "nearby", "elsewhere"}
    assert all(e.text.lower().strip(".") not in e.premise.name.lower() and e.faults for e in made)
    alike = [LabelledPair(pair.photo, "A dog.", "supported") for pair in pairs]
    with pytest.raises(InputError, match="too few or too alike"):
        adaptation._examples(alike, alike, split, 0)


def test_false_means_not_supported_and_a_long_true_text_is_learnt_by_claim(tmp_path):
    rows = (
        ("A dog. It is wet.", "supported"),
        ("A cat.", "contradicted"),
        ("cat " * 50, "contradicted"),
    )
    pairs = [LabelledPair(tmp_path, *row) for row in rows]
    examples, _ = adaptation._examples(pairs, pairs, split, 0)
    assert [example.allowed for example in examples] == [SUPPORTED, SUPPORTED, NOT_SUPPORTED]


def test_the_model_to_start_from_is_never_written_over():
    with pytest.raises(InputError, match="the model to start from"):
        adaptation.adapt([], [], open_model(None).path)
