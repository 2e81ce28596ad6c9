"""A head folder as format version 1 wrote it, with sparse random weights so that it packs small."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from seesay import Checker
from seesay.checking.folders import open_model


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    shutil.unpack_archive(Path(__file__).with_name("head-format-1.zip"), folder)
    return folder


def assert_it_answers_as_it_did(model, stored, samples):
    checker = Checker(model, exact=True)
    for text, expected in json.loads((stored / "expected.json").read_text()).items():
        verdict = checker.check(samples / "coffee.png", text)
        figures = [*verdict.probabilities.values(), *(word.support for word in verdict.words)]
        assert figures == pytest.approx(expected, abs=0.005)


def test_it_opens(stored, samples):
    assert_it_answers_as_it_did(stored, stored, samples)


def test_its_weights_open_for_further_training(stored, samples, tmp_path):
    pytest.importorskip("onnxscript", reason="needs the train extra")
    from seesay.checking.engines.networks import load_quick_head
    from seesay.training.head.model_folder import save_model

    model = open_model(stored)
    save_model(replace(model, path=tmp_path), load_quick_head(model), None, {}, {})
    assert_it_answers_as_it_did(tmp_path, stored, samples)
