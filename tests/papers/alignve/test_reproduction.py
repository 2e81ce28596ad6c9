import json

import pytest
from PIL import Image
from typer.testing import CliRunner

from seesay.cli import app
from seesay.networks.alignve.names import DESIGNS
from seesay.papers.alignve import reproduction
from seesay.papers.alignve.experiments import RunPlan
from seesay.papers.alignve.trainer import TrainingSetup


def test_the_plan_holds_every_model_and_resnet_once():
    runs = RunPlan(TrainingSetup()).runs()
    assert {run.model for run in runs} == set(DESIGNS)
    assert len({run.name for run in runs}) == len(runs) == len(DESIGNS) + 4 + 2


def test_the_command_fills_the_cells_that_it_ran_and_marks_the_rest(snli_ve, tmp_path, monkeypatch):
    def run(*options):
        command = ["reproduce", "alignve", snli_ve, "--out", tmp_path, "--epochs", 2, *options]
        command += ["--vectors", snli_ve / "glove.txt", "--short-epochs", 1]
        command += ["--resnet", "resnet18.a1_in1k", "--sweep", "resnet18.a1_in1k"]
        return CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False)

    first = run("--only", "alignve-grid")
    assert "train: 36 rows on 12 photos" in first.stderr
    assert first.stdout == (tmp_path / "tables.md").read_text()
    rows = [line.split(" | ") for line in first.stdout.splitlines()]
    converged, short, corrected = (row for row in rows if row[0] == "| alignve-grid")
    result = json.loads((tmp_path / "models/alignve-grid_2-epochs/result.json").read_text())
    assert converged[2] == "72.45" and (converged[3][0], short[3][0]) == ("2", "1")
    assert converged[5].startswith(f"{100 * result['test']['accuracy']:.1f} (")
    assert "not run" not in " ".join(corrected)
    assert all("not run" in row for row in rows if row[0] in ("| butd", "| resnet101"))
    for figure in ("curves.png", "alignment.png"):
        assert Image.open(tmp_path / figure).width > 300

    monkeypatch.setattr(reproduction, "carry_out", lambda *_: pytest.fail("trained again"))
    monkeypatch.setattr(reproduction, "_draw", lambda *_: None)
    assert run("--only", "alignve-grid").stdout == first.stdout
    with pytest.raises(pytest.fail.Exception, match="trained again"):
        run("--only", "alignve-grid", "--seed", 1)
