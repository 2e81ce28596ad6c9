"""Real clusters on this machine's loopback, with the real model."""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from ipaddress import ip_address
from pathlib import Path

import pandas as pd
import psutil
import pytest
from PIL import Image

from seesay import InputError, SeesayError, audit

pytest.importorskip("ray")

# Kills one worker when the first answer arrives, and says what was listening at that moment.
SCRIPT = """
import sys, psutil
from seesay import audit
from seesay.auditing.plan import Plan

data, out, address, node = sys.argv[1:]
record = Plan.record

def record_first(plan, judged):
    Plan.record = record
    family = psutil.Process(int(node) or None).children(recursive=True)
    sockets = [c for p in family if p.status() != "zombie" for c in p.net_connections()]
    print(*{c.laddr.ip for c in sockets if c.status == "LISTEN"})
    if int(node):
        next(p for p in family if p.name().startswith("ray::MapWorker")).kill()
    record(plan, judged)

Plan.record = record_first
audit(data, out, ray=address, progress=False)
"""


@pytest.fixture(scope="module")
def plain(new_shop, samples, checker):
    """A tar and a Parquet file of real photos, some bad, and what a run without Ray makes of it."""
    shop = new_shop()
    subjects = {
        "chelsea.png": "A cat.",
        "coffee.png": "A cup of coffee.",
        "rocket.jpg": "A rocket.",
    }
    texts, members = list(subjects.values()), [("bad.jpg", "no photo"), ("bad.txt", "A dog.")]
    for number, name in enumerate(list(subjects) * 14):
        Image.open(samples / name).resize((200 + number, 200)).save(shop.folder / "photo.jpg")
        text = texts[{0: 1, 1: 0}.get(number, number % 3)]
        members += [
            (f"{number}.jpg", (shop.folder / "photo.jpg").read_bytes()),
            (f"{number}.txt", text),
        ]
    shop.write({"a.tar": shop.tar(members[:40]), "b.tar.gz": shop.tar(members[40:], "w:gz")})
    audit(shop.data, shop.out, checker=checker, progress=False)
    return shop


@pytest.fixture
def cluster(tmp_path):
    """Two nodes, started as docs/audit-ray.md says: the address, the second node, the settings."""
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    settings = os.environ | {
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(16),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "",
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
    }
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def start(name, *options):
        command = [sys.executable, "-m", "ray.scripts.scripts", "start", "--block", "--num-cpus=1"]
        command += ["--node-ip-address=127.0.0.1", "--object-store-memory=100000000", *options]
        log = stack.enter_context((tmp_path / f"{name}.log").open("w"))
        environment = settings | {"HOME": str(tmp_path), "PYTHONUNBUFFERED": "1"}
        node = stack.enter_context(
            subprocess.Popen(
                command, env=environment, stdout=log, stderr=log, start_new_session=True
            )
        )
        stack.callback(stop, node)
        deadline = time.monotonic() + 120
        while "block forever" not in (said := Path(log.name).read_text()):
            assert node.poll() is None and time.monotonic() < deadline, said
            time.sleep(0.2)
        return node

    def stop(node):
        family = psutil.Process(node.pid).children(recursive=True) if node.poll() is None else []
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        node.kill()

    with ExitStack() as stack:
        scratch = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        start(
            "head", "--head", f"--port={port}", "--include-dashboard=false", f"--temp-dir={scratch}"
        )
        second = start(
            "second", f"--address=127.0.0.1:{port}", "--min-worker-port=0", "--max-worker-port=0"
        )
        yield f"127.0.0.1:{port}", second.pid, settings


def assert_same_as_plain(plain, out, address, node=0, settings=None):
    command = [sys.executable, "-c", SCRIPT, plain.data, out, address, str(node)]
    run = subprocess.run(command, env=settings, capture_output=True, text=True, timeout=400)
    assert run.returncode == 0, run.stderr
    listening = [ip_address(host.removeprefix("::ffff:")) for host in run.stdout.split()]
    assert listening and all(host.is_loopback for host in listening)
    pd.testing.assert_frame_equal(
        *(pd.read_parquet(f / "results.parquet") for f in (out, plain.out))
    )
    assert plain.results().label.notna().sum() == 42


def test_two_nodes_lose_a_worker_and_give_a_plain_runs_rows(plain, cluster, checker, tmp_path):
    assert_same_as_plain(plain, tmp_path / "audit", *cluster)
    assert audit(plain.data, tmp_path / "audit", checker=checker, progress=False).judged == 0


def test_a_local_cluster_gives_a_plain_runs_rows(plain, tmp_path):
    assert_same_as_plain(plain, tmp_path / "audit", "local")


def test_a_wrong_address_is_refused_at_once(plain, tmp_path):
    with pytest.raises(InputError, match="HOST:PORT"):
        audit(plain.data, tmp_path / "audit", ray="head", progress=False)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(SeesayError, match="no Ray cluster answers"):
            audit(plain.data, tmp_path / "audit", ray=f"127.0.0.1:{deaf.getsockname()[1]}")
