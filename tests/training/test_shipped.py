from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import seesay
from seesay.checking.head import SHIPPED

NAMES = sorted(folder.name for folder in SHIPPED.iterdir())


def test_what_ships_is_small_and_names_no_machine():
    package = Path(seesay.__file__).parent
    weights = [*package.rglob("*.safetensors"), *package.rglob("*.onnx")]
    assert 0 < sum(file.stat().st_size for file in weights) < 40e6
    assert not any(b"site-packages" in file.read_bytes() for file in weights)


@pytest.mark.parametrize("name", NAMES)
def test_training_and_checking_compute_the_same(name, samples, tmp_path):
    pytest.importorskip("torch", reason="needs the train extra")
    from seesay.training.head.examples import SUPPORTED, Example
    from seesay.training.head.features import FeatureCache
    from seesay.training.head.model_folder import load_head
    from seesay.training.head.objective import predict
    from seesay.training.head.rows import tabulate

    checker, network = seesay.Checker(name), load_head(SHIPPED / name)
    texts = ["Cat", "A red cup of tea.", "A cup of coffee with a spoon on a saucer."]
    examples = [Example(samples / "coffee.png", text, SUPPORTED, "test") for text in texts]
    rows = tabulate(examples, FeatureCache(tmp_path, checker.backbone), network.evidence)
    verdicts = checker.check_many((example.premise, example.text) for example in examples)
    checked = np.array([list(verdict.probabilities.values()) for verdict in verdicts])
    assert predict(network.reader, rows).softmax(1).numpy() == pytest.approx(checked, abs=0.03)


def test_a_plan_trains_calibrates_and_resumes(checker, samples, tmp_path):
    torch = pytest.importorskip("torch", reason="needs the train extra")
    pytest.importorskip("wordfreq", reason="needs the train extra")
    from seesay.training.head.calibration import calibrate
    from seesay.training.head.examples import CONTRADICTED, SUPPORTED, Example
    from seesay.training.head.features import FeatureCache
    from seesay.training.head.model_folder import load_head
    from seesay.training.head.objective import predict, score
    from seesay.training.head.rows import tabulate
    from seesay.training.head.stand_ins import tabulate_stand_ins
    from seesay.training.shipped.__main__ import Plan, train_head

    subjects = {"chelsea.png": "a cat", "coffee.png": "a cup", "rocket.jpg": "a rocket"}
    examples = [
        Example(samples / name, text, SUPPORTED if text == own else CONTRADICTED, "snli")
        for name, own in subjects.items()
        for text in subjects.values()
    ]
    features, evidence = (
        FeatureCache(tmp_path, checker.backbone),
        load_head(SHIPPED / "default").evidence,
    )
    rows = tabulate(examples, features, evidence)
    stand_ins = tabulate_stand_ins([("a cat", "a cat", "supported")], features, evidence)
    plan = Plan({"snli": 50, "stand-in": 2}, epochs=6)
    first, resumed = (train_head(plan, evidence, rows, stand_ins, rows, tmp_path) for _ in range(2))
    assert score(first.reader, rows)[1] == 1
    assert torch.equal(predict(first.reader, rows), predict(resumed.reader, rows))

    # Told that a contradicted sentence is a true caption, calibration stops contradicting it.
    dev = tabulate([*examples, replace(examples[1], kind="caption")], features, evidence)
    calibrate(first.reader, dev, false_alarms=0)
    logits = predict(first.reader, dev)[-1].tolist()
    assert logits[2] == pytest.approx(max(logits[:2]), abs=1e-3)
