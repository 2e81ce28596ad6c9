"""Each stored model's expected.json is the answer of the release that saved it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from seesay import Checker
from seesay.errors import ModelError
from seesay.networks.alignve.model import FORMAT_VERSION, digest_of

STORED = Path(__file__).with_name("stored")


def changed_copy(tmp_path, file, change):
    copy = shutil.copytree(STORED / "format-1-grid", tmp_path / "model")
    (copy / file).write_bytes(change((copy / file).read_bytes()))
    return copy


@pytest.mark.parametrize("name", ["format-1-grid", "format-1-roi", f"format-{FORMAT_VERSION}-roi"])
def test_a_stored_model_still_gives_its_answers(name):
    expected = json.loads((STORED / name / "expected.json").read_text())
    red = np.full((64, 64, 3), (220, 30, 30), np.uint8)
    verdict = Checker(STORED / name).check(red, "A red wall.")
    assert verdict.probabilities == pytest.approx(expected, abs=2e-3)
    assert verdict.heatmap("red").shape == (64, 64)


@pytest.mark.parametrize(
    ("file", "damage", "cause"),
    [
        ("config.json", lambda old: old.replace(b'version": 1', b'version": 99'), "newer seesay"),
        ("config.json", lambda old: old.replace(b'"width": 12', b'"width": 6'), "size mismatch"),
        ("model.safetensors", lambda old: old[:-9], "cannot open"),
        ("words.json", lambda old: b"[]", "does not belong"),
    ],
)
def test_a_damaged_model_is_named(tmp_path, file, damage, cause):
    with pytest.raises(ModelError, match=cause):
        Checker(changed_copy(tmp_path, file, damage))


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [("config.json", b"resnet18.a1", b"resnet18.a2"), ("words.json", b"red", b"tan")],
)
def test_the_fingerprint_covers_more_than_the_weights(tmp_path, file, old, new):
    changed = changed_copy(tmp_path, file, lambda content: content.replace(old, new))
    assert digest_of(changed) != digest_of(STORED / "format-1-grid")
