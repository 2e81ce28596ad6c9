"""A first run, against a stand-in for the hub on this machine's loopback."""

import json
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from safetensors.numpy import save

COMMIT = "0" * 40
FILES = {"config.json": json.dumps({}).encode(), "model.safetensors": save({"w": np.ones(2)})}
FIRST_RUN = f"""
from seesay import SeesayError
from seesay.backbones.checkpoints import Checkpoint
try:
    print(Checkpoint("some/model", "{COMMIT}").weights()["w"])
except SeesayError as error:
    print(error)
"""


@pytest.fixture
def hub():
    """Answers with the statuses in `refusals` first, and then with the files."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            content = FILES[self.path.rpartition("/")[2]]
            self.send_response(server.refusals.pop() if server.refusals else 200)
            headers = {
                "X-Repo-Commit": COMMIT,
                "ETag": len(content),
                "Content-Length": len(content),
            }
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.refusals, server.address = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


@pytest.fixture
def first_run(hub, tmp_path):
    def run(**changes):
        plain = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        own = {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path), "HF_ENDPOINT": hub.address}
        command = [sys.executable, "-c", FIRST_RUN]
        return subprocess.run(
            command, env=plain | own | changes, capture_output=True, text=True
        ).stdout

    return run


def test_a_busy_hub_is_asked_again_and_a_gpus_config_comes_too(hub, first_run, tmp_path):
    hub.refusals += [429, 429]
    assert first_run() == first_run(HF_HUB_OFFLINE="1") == "[1. 1.]\n"
    assert list(tmp_path.rglob("config.json"))


def test_each_failure_names_its_own_cause(hub, first_run):
    assert "HF_HUB_OFFLINE" in first_run(HF_HUB_OFFLINE="1")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        closed = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        assert "the proxy in HTTP_PROXY" in first_run(HTTP_PROXY=closed)
        assert "network connection" in first_run(HF_ENDPOINT=closed)
    hub.refusals += [401] * 9
    assert "401: it refused your token" in first_run()


def test_a_damaged_checkpoint_says_which_file_to_delete(first_run, tmp_path):
    first_run()
    [stored] = (path.resolve() for path in tmp_path.rglob("model.safetensors"))
    stored.write_bytes(stored.read_bytes()[:-3])
    assert f"delete {stored}" in first_run()
    stored.unlink()
    assert first_run() == "[1. 1.]\n"
