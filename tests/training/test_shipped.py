from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("torch", reason="needs the train extra")

import torch

import seesay
from seesay.checking.engines.networks import (
    load_adapter,
    load_quick_head,
    load_second_head,
)
from seesay.checking.folders import open_model
from seesay.training.head.calibration import calibrate
from seesay.training.head.examples import CONTRADICTED, SUPPORTED, Example, twins
from seesay.training.head.features import FeatureCache
from seesay.training.head.objective import after_quick_look, predict, reading, score
from seesay.training.head.rows import tabulate
from seesay.training.head.stand_ins import tabulate_stand_ins
from seesay.training.head.states import StateReader
from seesay.training.shipped import second_look
from seesay.training.shipped.mixtures import Mixture, thin
from seesay.training.shipped.quick_look import train_reader

MODEL = open_model(None)
SUBJECTS = {"chelsea.png": "a cat", "coffee.png": "a cup of coffee", "rocket.jpg": "a rocket"}


@pytest.fixture(scope="module")
def features(checker, tmp_path_factory):
    return FeatureCache(tmp_path_factory.mktemp("features"), checker.backbone)


@pytest.fixture(scope="module")
def states(checker, tmp_path_factory):
    return StateReader(MODEL.second_look, checker.backbone, tmp_path_factory.mktemp("vlm"), "cpu")


@pytest.fixture(scope="module")
def rows(samples, features):
    examples = [
        Example(samples / name, text, SUPPORTED if text == own else CONTRADICTED, "snli")
        for name, own in SUBJECTS.items()
        for text in SUBJECTS.values()
    ]
    return tabulate(examples, features, load_quick_head(MODEL).evidence)


def checked(checker, rows):
    verdicts = checker.check_many((example.premise, example.text) for example in rows.examples)
    return np.array([list(verdict.probabilities.values()) for verdict in verdicts])


def test_what_ships_is_small_and_names_no_machine():
    package = Path(seesay.__file__).parent
    weights = [*package.rglob("*.safetensors"), *package.rglob("*.onnx")]
    assert 0 < sum(file.stat().st_size for file in weights) < 60e6
    assert not any(b"site-packages" in file.read_bytes() for file in weights)


def test_training_and_checking_compute_the_same_quick_look(quick_checker, rows):
    trained = predict(reading(load_quick_head(MODEL).reader, rows), rows).softmax(1)
    assert trained.numpy() == pytest.approx(checked(quick_checker, rows), abs=0.03)


def test_training_and_checking_compute_the_same_second_look(checker, rows, states):
    read = states.tabulate(
        after_quick_look(load_quick_head(MODEL).reader, rows), load_adapter(MODEL, states.device)
    )
    trained = predict(reading(load_second_head(MODEL, MODEL.second_look).reader, read), read)
    assert trained.softmax(1).numpy() == pytest.approx(checked(checker, rows), abs=0.08)


def test_a_reader_trains_resumes_and_is_calibrated(rows, features, tmp_path):
    evidence = load_quick_head(MODEL).evidence
    stand_ins = tabulate_stand_ins([("a cat", "a cat", "supported")], features, evidence)
    mixture = Mixture({"snli": 50, "stand-in": 2}, epochs=6)
    first, resumed = (train_reader(mixture, [rows, stand_ins], rows, tmp_path) for _ in range(2))
    logits = predict(reading(first, rows), rows)
    assert score(logits, rows.allowed)[1] == 1
    assert torch.equal(logits, predict(reading(resumed, rows), rows))

    # Told that a contradicted sentence is a true caption, calibration stops contradicting it.
    dev = tabulate([*rows.examples, replace(rows.examples[1], kind="caption")], features, evidence)
    calibrate(first, predict(reading(first, dev), dev), dev, ["snli"], false_alarms=0)
    last = predict(reading(first, dev), dev)[-1].tolist()
    assert last[2] == pytest.approx(max(last[:2]), abs=1e-3)


def test_the_second_look_trains_its_adapter_and_resumes(rows, states, tmp_path, monkeypatch):
    monkeypatch.setattr(second_look, "_CHECKPOINTS", 1)
    looks = []
    for _ in range(2):
        looks.append(
            second_look.SecondLook.starting_from(load_quick_head(MODEL).reader, states, rows)
        )
        looks[-1].fit(rows, rows, tmp_path)
    first, resumed = (look.adapter_tensors() for look in looks)
    assert all(first[name].any() and torch.equal(first[name], resumed[name]) for name in first)


@given(st.floats(0, 1), st.floats(0, 1))
def test_thinning_keeps_sources_and_a_small_share_lies_within_a_large_one(one, other):
    examples = [e for n in range(30) for e in twins(Path(f"{n}"), "a cat", "a dog", kind="rival")]
    few, many = (thin(examples, {"rival": share}) for share in sorted([one, other]))
    assert set(few) <= set(many)
    assert {e.premise for e in few if e.source} == {e.premise for e in few if not e.source}
