import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest


def run(*arguments, folder):
    command = [sys.executable, "-m", "seesay", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.fixture
def folder(samples, tmp_path):
    (tmp_path / "data").mkdir()
    captions = {"chelsea.png": "A cat.", "coffee.png": "Two men ride horses on a beach.\x1b[2J"}
    for name, caption in captions.items():
        shutil.copy(samples / name, tmp_path / "data")
        (tmp_path / "data" / name).with_suffix(".txt").write_text(caption)
    return tmp_path


def test_audit_resume_and_export_with_the_real_model(folder):
    first = run("audit", "data", "--out", "audit", "--fail-on", "placeholder,error", folder=folder)
    assert first.returncode == 0, first.stderr
    assert "2 rows (sidecar), 2 judged" in first.stdout
    results = pd.read_parquet(folder / "audit" / "results.parquet")
    assert list(results.label) == ["supported", "contradicted"]

    again = run(
        "audit", "data", "--out", "audit", "--json", "--fail-on", "contradicted", folder=folder
    )
    assert (again.returncode, json.loads(again.stdout)["judged"]) == (1, 0)
    assert "Failed on 1 contradicted" in again.stderr
    assert 'contradicted: coffee.png: "Two men ride' in again.stderr
    assert "\x1b" not in again.stderr

    export = run("export", "audit", "--out", "clean", "--fail-on", "contradicted", folder=folder)
    assert export.returncode == 1
    assert "dropped coffee.png" in export.stdout
    assert "\x1b" not in export.stdout
    names = sorted(path.name for path in (folder / "clean").iterdir())
    assert names == ["chelsea.png", "chelsea.txt", "seesay-dropped.csv"]


def test_a_long_list_of_faults_is_cut_and_an_export_says_that_it_kept_them(folder):
    (folder / "pairs.csv").write_text("image,text\n" + "gone.png,A dog.\n" * 21)
    audit = run("audit", "pairs.csv", "--out", "audit", "--fail-on", "error", folder=folder)
    assert audit.stderr.count("error: gone.png: the photo was not found") == 20
    assert "The rest are in" in audit.stderr
    export = run("export", "audit", "--out", "clean", folder=folder)
    assert "21 error. To drop them: --drop contradicted,error" in export.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("audit nowhere --out audit", "nowhere does not exist"),
        ("audit data --out data", "not empty"),
        ("audit data --out audit --fail-on wrong", "--fail-on takes supported"),
        ("export data --out clean", "not the folder of an audit"),
    ],
)
def test_bad_input_is_one_line_and_leaves_nothing(folder, arguments, cause):
    refused = run(*arguments.split(), folder=folder)
    assert (refused.returncode, refused.stdout, refused.stderr.count("\n")) == (2, "", 1)
    assert cause in refused.stderr
    assert [path.name for path in folder.iterdir()] == ["data"]
