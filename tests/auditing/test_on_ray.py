"""Real clusters on this machine's loopback, with the real model."""

import os
import secrets
import socket
import subprocess
import sys
from ipaddress import ip_address
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from seesay import InputError, SeesayError, audit

pytest.importorskip("ray")

CLUSTER = """
import sys
from ray.cluster_utils import Cluster

cluster = Cluster()
for _ in range(2):
    cluster.add_node(
        num_cpus=1, num_gpus=1,  # only declared
        resources={"TPU": 0}, include_dashboard=False, object_store_memory=10**8
    )
print(cluster.address, flush=True)
sys.stdin.read()
cluster.shutdown()
"""

# Kills one worker when the first answer arrives, and says what was listening at that moment.
SCRIPT = """
import sys, psutil
from seesay import audit
from seesay.auditing.store.worklist import Worklist

data, out, address, node = sys.argv[1:]
record = Worklist.record

def record_first(plan, judged):
    Worklist.record = record
    family = psutil.Process(int(node) or None).children(recursive=True)
    sockets = [c for p in family if p.status() != "zombie" for c in p.net_connections()]
    print(*{c.laddr.ip for c in sockets if c.status == "LISTEN"}, file=sys.__stdout__)
    if int(node):
        assert sum(p.name() == "raylet" for p in family) == 2
        next(p for p in family if p.name().startswith("ray::MapWorker")).kill()
    record(plan, judged)

Worklist.record = record_first
audit(data, out, ray=address, progress=False)
"""

# On the CPU every worker dies as it starts to judge. On a GPU it says whether Ray gave it one.
FAILING = """
import os, sys, ray
from seesay import SeesayError, audit
from seesay.auditing.engines import on_ray

class Failing(on_ray._Worker):
    def _loaded(self):
        if ray.get_gpu_ids():
            raise SeesayError(f"given GPU {ray.get_gpu_ids()}")
        os._exit(1)

data, out, address, device = sys.argv[1:]
on_ray._Worker, on_ray.MOST_TRIES = Failing, 2
audit(data, out, ray=address, device=device, progress=False)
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
    """Two nodes: their address, the process that they descend from, and the settings to join."""
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")  # see ray_cluster.py
    settings = os.environ | {
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(16),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "",
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
    }
    with subprocess.Popen(
        [sys.executable, "-c", CLUSTER],
        env=settings | {"HOME": str(tmp_path)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as nodes:
        yield nodes.stdout.readline().strip(), nodes.pid, settings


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


@pytest.mark.parametrize(
    ("device", "cause"), [("cpu", "2 workers died on the same photos"), ("cuda", "given GPU")]
)
def test_a_worker_that_cannot_judge_ends_the_run(plain, cluster, tmp_path, device, cause):
    address, _, settings = cluster
    command = [sys.executable, "-c", FAILING, plain.data, tmp_path / "audit", address, device]
    run = subprocess.run(command, env=settings, capture_output=True, text=True, timeout=400)
    assert cause in run.stderr.splitlines()[-1]


def test_a_wrong_address_is_refused_at_once(plain, tmp_path):
    with pytest.raises(InputError, match="HOST:PORT"):
        audit(plain.data, tmp_path / "audit", ray="127.0.0.2", progress=False)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(SeesayError, match="no Ray cluster answers"):
            audit(plain.data, tmp_path / "audit", ray=f"127.0.0.1:{deaf.getsockname()[1]}")
