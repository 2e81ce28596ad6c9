"""ONNX Runtime sessions, and the cache of graphs compiled for this machine."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import onnxruntime
from filelock import FileLock
from onnxruntime.capi.onnxruntime_pybind11_state import (
    Fail,
    InvalidArgument,
    InvalidGraph,
    InvalidProtobuf,
    NoSuchFile,
)
from platformdirs import user_cache_path

from seesay.files import replacing

UNREADABLE_GRAPH = (Fail, InvalidArgument, InvalidGraph, InvalidProtobuf, NoSuchFile)


def cache_folder() -> Path:
    return Path(os.environ.get("SEESAY_CACHE") or user_cache_path("seesay"))


def open_session(graph: Path | bytes) -> onnxruntime.InferenceSession:
    """A single-threaded session: one item a core is much faster than all cores on one item."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # The optimiser costs start-up time, and its SkipLayerNormalization is slower than the parts.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4  # Failures reach the caller as exceptions.
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def cached_session(name: str, compile_graph: Callable[[], bytes]) -> onnxruntime.InferenceSession:
    """Open a compiled graph, compiling it first if it is missing or unreadable."""
    folder = cache_folder() / "graphs"
    path = folder / f"{name}.onnx"
    with suppress(*UNREADABLE_GRAPH):
        return open_session(path)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):  # The system frees it if its holder is killed.
        with suppress(*UNREADABLE_GRAPH):  # Another process may have done the work meanwhile.
            return open_session(path)
        for abandoned in folder.glob(".partial-*"):
            abandoned.unlink()
        with replacing(path) as partial:
            partial.write_bytes(compile_graph())
    return open_session(path)
