import json
import os
import shutil
import socket
import subprocess
import sys

import pytest
from PIL import Image


def seesay(*arguments, **environment):
    command = [sys.executable, "-m", "seesay", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def assert_one_line_error(run, cause):
    assert (run.returncode, run.stdout) == (2, "")
    [line] = run.stderr.splitlines()
    assert cause in line


def test_the_demo_tells_true_from_false():
    lines = seesay("demo").stdout.splitlines()
    labels = [line.split()[0] for line in lines if line.startswith(("supp", "uncl", "contr"))]
    assert [label == "supported" for label in labels] == [True, False] * 4


def test_json_and_heatmap_offline(checker, samples, tmp_path):
    photo, sentences = samples / "chelsea.png", ["A cat.", "A black dog lies on a sofa."]
    arguments = [photo, *sentences, "--json", "--heatmap", tmp_path / "where.png"]
    run = seesay("check", *arguments, HF_HUB_OFFLINE="1")
    expected = [checker.check(photo, sentence).to_dict() for sentence in sentences]
    assert [json.loads(line) for line in run.stdout.splitlines()] == expected
    assert Image.open(tmp_path / "where.png").width > 1000


def test_users_text_stays_text(samples):
    run = seesay("check", samples / "chelsea.png", "A [bold]dog[/red] :cat: \x1b[2J barks.")
    assert "A [bold]dog[/red] :cat:  [2J barks." in run.stdout
    assert "suspect" in run.stdout


def test_checking_loads_no_pytorch_and_turns_telemetry_off(samples):
    script = (
        "import os, sys, seesay; seesay.Checker().check(sys.argv[1], 'A cat.');"
        "print({'torch', 'transformers'} & set(sys.modules), os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    command = [sys.executable, "-c", script, samples / "chelsea.png"]
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    assert subprocess.check_output(command, text=True, env=environment) == "set() 1\n"


def test_no_network_and_no_model(samples, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))  # Never listened on, so it refuses every connection.
        hub = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        empty = {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path), "HF_ENDPOINT": hub}
        run = seesay("check", samples / "chelsea.png", "A cat.", **empty)
    assert_one_line_error(run, "network")


@pytest.mark.parametrize(
    ("content", "text", "cause"),
    [
        (slice(0), "A cat.", "is empty"),
        (slice(9000), "A cat.", "cut off"),
        (None, "A cat.", "No such file"),
        (slice(None), "  ", "blank"),
        (slice(None), "cat " * 5001, "20,000"),
    ],
    ids=["empty", "cut off", "missing", "blank", "long"],
)
def test_bad_input_is_refused_before_any_download(samples, tmp_path, content, text, cause):
    if content:
        (tmp_path / "photo.jpg").write_bytes((samples / "rocket.jpg").read_bytes()[content])
    run = seesay("check", tmp_path / "photo.jpg", text, HF_HOME=str(tmp_path), HF_HUB_OFFLINE="1")
    assert_one_line_error(run, cause)


def test_a_photo_over_the_limit_gets_one_line(tmp_path):
    (tmp_path / "huge.ppm").write_bytes(b"P6 16000 16000 255 ")
    assert_one_line_error(seesay("check", tmp_path / "huge.ppm", "A cat."), "250 megapixels")


def test_the_heatmap_never_replaces_the_photo(samples, tmp_path):
    photo = shutil.copy(samples / "chelsea.png", tmp_path)
    assert_one_line_error(seesay("check", photo, "A cat.", "--heatmap", photo), "is an input")


def test_evaluate(samples, tmp_path):
    (tmp_path / "rows.csv").write_text(
        "Photo;Sentence;Label\nchelsea;A cat looks at the camera.;TRUE\ncoffee.png;A cat.;false\n"
        "coffee;A cup of coffee on a saucer.;true\nchelsea;A cup of coffee on a saucer.;true\n"
    )
    run = seesay("evaluate", tmp_path / "rows.csv", "--images", samples, "--json")
    scores = json.loads(run.stdout)
    assert (scores["rows"], scores["accuracy"], scores["swapped_photo_accuracy"]) == (4, 0.75, 0.25)
    assert scores["confusion"]["supported"] == {"supported": 2, "unclear": 0, "contradicted": 1}
