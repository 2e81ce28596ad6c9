import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from seesay import InputError
from seesay.datasets.published.two_views import read_wikipedia
from seesay.matching.methods import ssm
from seesay.papers.ssm.protocol import Draw, summarise
from seesay.papers.ssm.reproduction import Experiment


@pytest.fixture
def wikipedia(tmp_path):
    """Made-up pairs in the Wikipedia set's layout, whose features and words show the class."""
    folder, random = tmp_path / "wiki", np.random.default_rng(0)
    (folder / "texts").mkdir(parents=True)
    (folder / "categories.list").write_text("art\nbiology\nsport\n")
    rows = [f"t{n}\tp{n}\t{n % 3 + 1}\n" for n in range(60)]
    (folder / "trainset_txt_img_cat.list").write_text("".join(rows[:40]))
    (folder / "testset_txt_img_cat.list").write_text("".join(rows[40:]))
    photos, texts = (np.eye(10)[np.arange(60) % 3] + random.normal(0, 0.1, (60, 10)) for _ in "IT")
    parts = {"I_tr": photos[:40], "I_te": photos[40:], "T_tr": texts[:40], "T_te": texts[40:]}
    savemat(folder / "raw_features.mat", parts)
    for n in range(60):
        (folder / f"texts/t{n}.xml").write_text(f"<document><text>w{n} &amp;</text></document>")
    (tmp_path / "glove.txt").write_text(
        "".join(f"w{n} {' '.join(map(str, row + 1))}\n" for n, row in enumerate(texts))
    )
    return folder


def test_the_command_writes_tables_and_plots_without_pytorch(wikipedia, tmp_path):
    script = (
        "import sys; from seesay.cli import app; app(standalone_mode=False); "
        "assert 'torch' not in sys.modules"
    )
    options = ["--pairs", "6,12", "--draws", "3", "--text-encoder", f"sif:{tmp_path}/glove.txt"]
    command = [
        sys.executable,
        "-c",
        script,
        "reproduce",
        "ssm",
        tmp_path,
        "--out",
        tmp_path / "out",
    ]
    shown = subprocess.run([*command, *options], check=True, capture_output=True, text=True).stdout
    results = pd.read_csv(tmp_path / "out/results.csv")
    assert "wiki (SIFT, SIF)" in shown
    assert set(results["method"]) == {"cm", "sm", "ssm", "structure"}
    assert (results.query("pairs == 12")["mean"] > 0.8).all()
    assert len(pd.read_csv(tmp_path / "out/draws.csv")) == 4 * 2 * 3
    assert {p.name for p in tmp_path.glob("out/*.png")} == {"wiki-map.png", "wiki-correlation.png"}


def test_a_stopped_run_goes_on_from_its_finished_draws(wikipedia, tmp_path, monkeypatch):
    experiment, similarity, fits = Experiment(["cm", "ssm"], [6], 3), Draw.similarity, []
    whole = experiment.run(wikipedia, tmp_path / "whole")

    def stop_at_the_fourth(draw, method, **options):
        fits.append(method)
        if len(fits) == 4:
            raise KeyboardInterrupt
        return similarity(draw, method, **options)

    monkeypatch.setattr(Draw, "similarity", stop_at_the_fourth)
    with pytest.raises(KeyboardInterrupt):
        experiment.run(wikipedia, tmp_path / "out")
    assert experiment.run(wikipedia, tmp_path / "out") == whole
    assert len(fits) == 2 * 3 + 1
    assert not list((tmp_path / "out").glob(".*"))


def test_ssm_selects_its_references_from_the_known_pairs(wikipedia, tmp_path, monkeypatch):
    choose, selections = ssm.choose_references, []

    def watched(between, *rest):
        selections.append((len(between), len(chosen := choose(between, *rest))))
        return chosen

    monkeypatch.setattr(ssm, "choose_references", watched)
    Experiment(["ssm"], [10, 20], 2).run(wikipedia, tmp_path / "out")
    assert set(selections) == {(10, 8), (20, 16)}


def test_what_cannot_run_is_refused_before_any_work(wikipedia, tmp_path):
    with pytest.raises(InputError, match="3 to 30 known pairs"):
        Experiment().run(wikipedia, tmp_path / "out")
    with pytest.raises(InputError, match="no photos to encode"):
        Experiment(pair_counts=[6], photo_encoder="resnet18").run(wikipedia, tmp_path / "out")
    with pytest.raises(InputError, match="no Pascal Sentences"):
        Experiment().run(wikipedia / "texts", tmp_path / "out")


def test_intervals_are_students():
    draws = pd.DataFrame({"method": "a", "draw": range(3), "mean": [1.0, 2, 3]})
    [row] = summarise(draws, ["method"]).to_dict("records")
    assert (row["mean"], row["mean_ci"]) == pytest.approx((2, 4.3027 / 3**0.5), abs=1e-3)


def test_reads_the_real_wikipedia_set(shared_data):
    found = read_wikipedia(shared_data / "wikipedia")
    assert [view.shape for view in found.features] == [(2866, 128), (2866, 10)]
    assert len(set(found.classes)) == 10
