from dataclasses import asdict, replace

import pytest
import torch

from seesay import Checker, InputError
from seesay.backbones.views import Views
from seesay.datasets.published.snli_ve import read_snli_ve
from seesay.papers.alignve import cache, trainer
from seesay.papers.alignve.trainer import Trainer, TrainingSetup, train_model
from seesay.papers.alignve.vocabulary import load_vocabulary
from seesay.training.evaluation import evaluate
from seesay.training.loop import Recipe

SETTINGS = TrainingSetup(Recipe(rate=3e-3, epochs=14), batch=6, width=12, resnet="resnet18.a1_in1k")


@pytest.fixture(scope="module")
def splits(snli_ve):
    return read_snli_ve(snli_ve)


@pytest.fixture(scope="module")
def fit(snli_ve, splits):
    def fit(out, training=splits["train"], settings=SETTINGS):
        vectors, features = str(snli_ve / "glove.txt"), snli_ve / "features"
        train_model("alignve-grid", settings, training, splits["dev"], out, vectors, cache=features)
        return out

    return fit


@pytest.fixture(scope="module")
def folder(fit, tmp_path_factory):
    return fit(tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="module")
def paper_checker(folder):
    return Checker(folder)


def test_the_checker_scores_a_saved_model_as_training_does(snli_ve, splits, folder, paper_checker):
    scores = evaluate(paper_checker, splits["test"])
    assert scores.accuracy > 0.9 and scores.no_photo_accuracy <= 2 / 3
    vocabulary = load_vocabulary(str(snli_ve / "glove.txt"), ["wall"])
    again = Trainer("alignve-grid", SETTINGS, vocabulary, snli_ve / "features", "cpu")
    network, _ = again.fit(splits["train"], splits["dev"], folder)
    [own] = again.evaluate(network, splits["test"])
    assert own.calibration_error == pytest.approx(scores.calibration_error, abs=1e-3)
    assert asdict(replace(own, calibration_error=scores.calibration_error)) == asdict(scores)


def test_a_verdict_has_all_its_parts(splits, paper_checker):
    text = "A red wall.  It isn't\na blue wall."
    verdict = paper_checker.check(splits["test"][0].photo, text)
    assert [text[word.start : word.end] for word in verdict.words][3:5] == ["It", "isn't"]
    assert len(verdict.claims) == 2 and verdict.claims[0].label == "supported"
    assert verdict.heatmap("red").shape == verdict.photo_size[::-1]
    assert paper_checker.check(splits["test"][0].photo, "blue").words[0].text == "blue"


def test_a_bad_pair_does_not_end_the_others(splits, paper_checker):
    photo = splits["test"][0].photo
    pairs = [(b"junk", "A wall."), (photo, " "), None, (photo, "A red wall.")]
    *errors, verdict = paper_checker.check_many(pairs, on_error="return")
    assert [isinstance(error, InputError) for error in errors] == [True] * 3
    assert verdict.label == "supported"
    with pytest.raises(InputError, match="the photo itself"):
        paper_checker.check(Views().prepare(photo), "A red wall.")


def test_a_killed_run_resumes_to_the_same_model_with_no_new_features(
    fit, folder, tmp_path, monkeypatch
):
    def kill(epoch):
        if epoch.number == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(cache, "load_extractor", lambda *_: pytest.fail("extracted again"))
    monkeypatch.setattr(trainer, "say_epoch", kill)
    with pytest.raises(KeyboardInterrupt):
        fit(tmp_path)
    resumed, whole = ((out / "model.safetensors").read_bytes() for out in (fit(tmp_path), folder))
    assert resumed == whole


def test_features_that_a_kill_cut_short_come_out_the_same(splits, tmp_path):
    regions = cache.RegionCache(tmp_path, "grid", SETTINGS.resnet)
    photos = [pair.photo for pair in splits["train"]]
    file = regions.add(photos, torch.device("cpu"))[photos[0]]
    whole = file.read_bytes()
    file.unlink()
    regions.add(photos, torch.device("cpu"))
    assert file.read_bytes() == whole


def test_nothing_but_the_same_run_is_written_over(fit, folder, splits, tmp_path):
    relabelled = [replace(splits["train"][0], label="unclear"), *splits["train"][1:]]
    with pytest.raises(InputError, match="differs in its data"):
        fit(folder, relabelled)
    (tmp_path / "config.json").write_text("mine")
    with pytest.raises(InputError, match="holds other files"):
        fit(tmp_path)
    assert (tmp_path / "config.json").read_text() == "mine"


def test_a_run_from_an_earlier_format_is_neither_resumed_nor_written_over(fit, folder, monkeypatch):
    before = (folder / "model.safetensors").read_bytes()
    monkeypatch.setattr(trainer, "FORMAT_VERSION", trainer.FORMAT_VERSION + 1)
    with pytest.raises(InputError, match="choose another output"):
        fit(folder)
    assert (folder / "model.safetensors").read_bytes() == before


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_cuda_gives_the_cpus_answer(splits, folder, paper_checker):
    pair = splits["test"][0].photo, "A red wall."
    on_cpu, on_gpu = paper_checker.check(*pair), Checker(folder, device="cuda").check(*pair)
    assert on_gpu.probabilities == pytest.approx(on_cpu.probabilities, abs=0.02)
