import shlex
import subprocess
import sys

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from seesay.cli import app


def walk(command, *path):
    yield path, command
    for name, child in getattr(command, "commands", {}).items():
        yield from walk(child, *path, name)


COMMANDS = dict(walk(get_command(app)))


@pytest.mark.parametrize("path", COMMANDS, ids=" ".join)
def test_help_shows_examples_that_parse(path):
    shown = CliRunner().invoke(app, [*path, "--help"]).output
    assert " ".join(["Example: seesay", *path]) in shown
    for example in COMMANDS[path].help.split("Example: seesay")[1:]:
        words = shlex.split(example)
        named = max((known for known in COMMANDS if tuple(words[: len(known)]) == known), key=len)
        COMMANDS[named].make_context("seesay", words[len(named) :])


def test_help_loads_nothing_slow():
    command = [sys.executable, "-X", "importtime", "-m", "seesay", "train", "--help"]
    lines = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert "typer" in loaded
    assert not loaded & {"numpy", "PIL", "pyarrow", "onnxruntime", "huggingface_hub", "fastapi"}
