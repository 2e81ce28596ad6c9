import subprocess
import sys

import numpy as np
import pytest

from seesay.backbones.onnx.graph_builder import saturation_graph
from seesay.backbones.onnx.runtime import cached_session

FIRST_RUN = """
import os, signal, sys, time
from pathlib import Path
from seesay.backbones.onnx.graph_builder import saturation_graph
from seesay.backbones.onnx.runtime import cached_session

def compile_graph():
    print("compiled")
    time.sleep(1)
    return saturation_graph().SerializeToString()

def write_half_and_die(path, content):
    with path.open("wb") as file:
        file.write(content[: len(content) // 2])
    os.kill(os.getpid(), signal.SIGKILL)

if "die" in sys.argv:
    Path.write_bytes = write_half_and_die
cached_session("graph", compile_graph)
"""


@pytest.fixture
def graphs(tmp_path, monkeypatch):
    monkeypatch.setenv("SEESAY_CACHE", str(tmp_path))
    return tmp_path / "graphs"


def assert_the_cache_works(graphs):
    session = cached_session("graph", lambda: saturation_graph().SerializeToString())
    assert (session.run(None, {"levels": np.ones((16, 64), np.uint8)})[0] == 64 * 127).all()
    assert [file.name for file in graphs.glob("*.onnx")] == ["graph.onnx"]


def test_two_first_runs_at_once_compile_once(graphs):
    command = [sys.executable, "-c", FIRST_RUN]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert sorted(run.communicate()[0] for run in runs) == ["", "compiled\n"]
    assert [run.returncode for run in runs] == [0, 0]
    assert_the_cache_works(graphs)


def test_a_kill_half_way_leaves_a_working_cache(graphs):
    assert subprocess.run([sys.executable, "-c", FIRST_RUN, "die"]).returncode == -9
    assert list(graphs.glob(".partial-*"))
    assert_the_cache_works(graphs)


@pytest.mark.parametrize("kept", [0, 100])
def test_a_damaged_graph_is_compiled_again(graphs, kept):
    graphs.mkdir()
    (graphs / "graph.onnx").write_bytes(saturation_graph().SerializeToString()[:kept])
    assert_the_cache_works(graphs)
