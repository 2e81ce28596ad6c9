"""The benchmarks still fit the code. Nothing here looks at a time."""

import json
import pkgutil
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("torch", reason="needs the dev extra")

ROOT = Path(__file__).parents[1]


def run(*arguments):
    done = subprocess.run([sys.executable, *arguments], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_every_benchmark_imports():
    folders = {"benchmarks": ROOT / "benchmarks"}
    for name in ("accuracy", "accuracy/check", "peers", "speed"):
        folders[f"benchmarks.{name.replace('/', '.')}"] = ROOT / "benchmarks" / name
    modules = [f"{p}.{m.name}" for p, path in folders.items() for m in pkgutil.iter_modules([path])]
    assert len(modules) > 25
    run("-c", f"import {', '.join(modules)}")


def test_the_accuracy_table_from_start_to_end(samples, tmp_path):
    (tmp_path / "coco").mkdir()
    shutil.copy(samples / "chelsea.png", tmp_path / "coco")
    row = {"image": "chelsea.png", "split": "test", "true": "A cat.", "false": "A bus."}
    (tmp_path / "coco" / "valse.jsonl").write_text(json.dumps(row))
    options = "--parts", "valse", "--judges", "quick", "cosine", "--cache", tmp_path / "answers"
    table = run("-m", "benchmarks.accuracy.check", tmp_path, *options)
    assert table.splitlines()[-1] == "| VALSE | 1.000 | 1.000 |"
