"""Joining a Ray cluster, or starting one that nothing else can reach and that reaches nothing."""

import logging
import os
import secrets
import site
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from importlib import import_module
from pathlib import Path
from typing import Any

from joblib import cpu_count

from seesay.auditing.engines.environment import environment
from seesay.errors import InputError, SeesayError, needs_extra

_QUIET: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
_HOME_VARIABLES = ("HOME", "USERPROFILE")  # Windows reads only the second
_TOKEN = secrets.token_hex(32)  # Ray reads it once in the life of a process


@contextmanager
def connected(address: str) -> Iterator[tuple[Any, dict[str, str]]]:
    """The `ray` module, connected, and the environment that its workers must restore."""
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")  # it logs a false alarm for each worker
    with needs_extra("ray", "--ray"):
        import ray
        import ray.data
    if ray.is_initialized():
        if address != "auto":
            raise InputError("this process is already connected to Ray: pass ray='auto' to use it")
        yield ray, {}
        return
    _check_address(address)
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))  # Ray prints when a worker is lost
        homes = dict.fromkeys(_HOME_VARIABLES, str(Path.home())) if address == "local" else {}
        try:
            if address == "local":
                _start(ray, stack)
            else:
                stack.callback(ray.shutdown)
                ray.init(address, **_QUIET)
        except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            raise SeesayError(
                f"cannot use Ray at {address}: {' '.join(str(error).split())}"
            ) from error
        yield ray, homes


def _check_address(address: str) -> None:
    """Ray itself would try a dead address for minutes."""
    if address in ("local", "auto"):
        return
    host, _, port = address.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535 or "://" in host:
        raise InputError(f"--ray takes local, auto or the head node's HOST:PORT, not {address!r}")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except OSError as error:
        raise SeesayError(f"no Ray cluster answers at {address}: {error}") from error


def _start(ray: Any, stack: ExitStack) -> None:
    # Even with usage statistics off, Ray asks the cloud providers' metadata addresses where it is
    # running, unless it finds this file in its home folder. So it gets a home of its own.
    home = stack.enter_context(tempfile.TemporaryDirectory(prefix="seesay-ray-"))
    Path(home, "ray_bootstrap_config.yaml").write_text("{}")
    # Other users of this machine can reach its loopback, and Ray runs whatever it is sent.
    token = os.environ.get("RAY_AUTH_TOKEN") or _TOKEN
    stack.enter_context(environment(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=token))
    # Otherwise Ray listens on the address that faces the network.
    stack.enter_context(environment(RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"))
    constants = import_module("ray._private.ray_constants")
    stack.callback(setattr, constants, "ENABLE_RAY_CLUSTER", constants.ENABLE_RAY_CLUSTER)
    vars(constants)["ENABLE_RAY_CLUSTER"] = False
    stack.callback(ray.shutdown)
    private = {
        **dict.fromkeys(_HOME_VARIABLES, home),
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "",
    }
    with environment(**private):
        ray.init(
            "local",
            num_cpus=cpu_count(),
            resources={"TPU": 0},  # looking for TPUs can also ask a metadata address
            include_dashboard=False,
            object_store_memory=256 << 20,
            **_QUIET,
        )
