import json
import signal
import socket
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pytest
from typer.testing import CliRunner

from seesay import SeesayError
from seesay.cli import app

pytest.importorskip("fastapi", reason="needs the web extra")


def test_it_prints_its_address_answers_and_stops_quietly(tmp_path, monkeypatch):
    monkeypatch.delenv("SEESAY_TOKEN", raising=False)
    np.save(tmp_path / "a.npy", np.random.default_rng(0).normal(size=(9, 4)))
    command = [sys.executable, "-m", "seesay", "serve", "--port", "0"]
    command += ["--match", "a.npy", "a.npy", "--out", "pairs.csv"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A test run in the background would hand down an ignored Ctrl-C.
    pipes["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as server:
        try:
            address, fetch = server.stdout.readline().strip(), build_opener(ProxyHandler({})).open
            assert address.startswith("http://127.0.0.1:")
            assert b"Which one goes with it?" in fetch(address).read()
            assert json.load(fetch(address.replace("match", "api/health")))["status"] == "ok"
        finally:
            server.send_signal(signal.SIGINT)
        assert (server.wait(30), "Traceback" in server.stderr.read()) == (0, False)


def test_what_cannot_work_is_refused_before_the_model_loads(tmp_path, monkeypatch):
    monkeypatch.delenv("SEESAY_TOKEN", raising=False)
    monkeypatch.setattr("seesay.checking.Checker", None)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for options, why in [
            (["--allow-host", "lab.example"], "needs a token"),
            ([str(tmp_path)], "not the folder of an audit"),
            (["--match", "a.npy", "b.npy"], "--out PAIRS.csv"),
            (["--port", str(taken.getsockname()[1])], "cannot listen"),
        ]:
            with pytest.raises(SeesayError, match=why):
                CliRunner().invoke(app, ["serve", *options], catch_exceptions=False)
