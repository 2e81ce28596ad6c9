"""Judging on Ray Data. Workers read and score photos; only the driver keeps the verdicts."""

import logging
import marshal
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from seesay.auditing.engines.decoding import Decoders
from seesay.auditing.engines.judging import Job, Judged, Score, judge
from seesay.auditing.engines.ray_cluster import connected
from seesay.backbones.views import Views
from seesay.checking import Checker
from seesay.checking.folders import Settings, open_model
from seesay.datasets.layouts import PhotoRef
from seesay.display.thumbnails import Thumbnail
from seesay.errors import InputError, ModelError, SeesayError
from seesay.files import StrPath

_PHOTOS_A_ROUND = 100_000  # bounds the driver's memory
_PHOTOS_A_TASK = 128  # bounds the work lost with a worker
_CORES_A_WORKER = 4
MOST_TRIES = 8


@dataclass(frozen=True)
class Setup:
    model: str | None
    settings: Settings
    decode_timeout: float
    fingerprint: str
    views: Views

    @classmethod
    def of(cls, model: StrPath | None, settings: Settings, decode_timeout: float) -> "Setup":
        """The driver loads no model, and needs no GPU."""
        if settings.device not in ("cpu", "cuda"):
            raise InputError("with --ray the device is cpu or cuda: Ray gives each worker its GPU")
        name = model and str(Path(model).absolute() if Path(model).is_dir() else model)
        head = open_model(name).as_head("an audit")
        return cls(
            name or None, settings, decode_timeout, head.fingerprint(settings), head.views(settings)
        )


class _Tries:
    """Ray retries a lost task without limit, which never ends if no worker can survive it."""

    def __init__(self, most: int) -> None:
        self._most, self._counts = most, Counter[int]()

    def refusal(self, block: int) -> str | None:
        """Count one more try at a block."""
        self._counts[block] += 1
        is_hopeless = self._counts[block] > self._most
        return (
            f"{self._most} workers died on the same photos: is memory short?"
            if is_hopeless
            else None
        )


class _Worker:
    """Blocks hold plain tuples, marshalled: nothing on the way looks inside them."""

    def __init__(self, setup: Setup, cores: int, environment: dict[str, str], tries: Any) -> None:
        os.environ.update(environment)
        self._setup, self._cores, self._tries = setup, cores, tries
        self._checker: Checker | None = None
        self._decoders = Decoders(cores, setup.decode_timeout, setup.views)

    def __call__(self, block: pa.Table) -> pa.Table:
        numbered = [marshal.loads(item) for item in block["item"].to_pylist()]
        if refusal := self._tries.refusal.remote(numbered[0][0]).future().result():
            raise SeesayError(refusal)
        jobs = [Job(name, PhotoRef(*photo), texts) for _, name, photo, texts in numbered]
        answers: list[Any] = [
            (
                number,
                judged.content_hash,
                judged.thumbnail and tuple(judged.thumbnail),
                [score if isinstance(score, str) else tuple(score) for score in judged.scores],
            )
            for (number, *_), judged in zip(
                numbered, judge(jobs, self._loaded(), self._decoders), strict=True
            )
        ]
        return pa.table({"item": [marshal.dumps(answer) for answer in answers]})

    def _loaded(self) -> Checker:
        """Not in the constructor, whose failures Ray reports only as a dead worker."""
        setup, settings = self._setup, replace(self._setup.settings, threads=self._cores)
        self._checker = self._checker or Checker(setup.model, **asdict(settings))
        if self._checker.fingerprint != setup.fingerprint:
            raise ModelError("a worker has another model: install the same seesay on every node")
        return self._checker


class RayEngine:
    """Connects only once there is something to judge."""

    def __init__(self, address: str, setup: Setup) -> None:
        self._address, self._setup = address, setup
        self._cleanup = ExitStack()
        self._ray: Any = None
        self._environment: dict[str, str] = {}

    def __call__(self, jobs: Iterable[Job]) -> Iterator[Judged]:
        remaining = iter(jobs)
        while batch := list(islice(remaining, _PHOTOS_A_ROUND)):
            if self._ray is None:
                self._ray, self._environment = self._cleanup.enter_context(connected(self._address))
            try:
                yield from self._round(batch)
            except self._ray.exceptions.RayError as error:
                # Ray puts its own advice after a worker's traceback.
                raised = re.findall(r"^[\w.]+Error: (.+)", str(error), re.MULTILINE)
                cause = (raised or str(error).strip().splitlines())[-1]
                raise SeesayError(f"Ray failed ({cause}); the same command carries on") from error

    def close(self) -> None:
        self._cleanup.close()

    def _round(self, jobs: list[Job]) -> Iterator[Judged]:
        data = self._ray.data
        workers, cores = self._share_out()
        size = min(_PHOTOS_A_TASK, -(-len(jobs) // (8 * workers)))
        items = [
            marshal.dumps((n, job.name, tuple(job.photo), job.texts)) for n, job in enumerate(jobs)
        ]
        blocks = [pa.table({"item": items[at : at + size]}) for at in range(0, len(items), size)]
        workers = min(workers, len(blocks))
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        lasting = self._ray.remote(num_cpus=0, max_restarts=-1, max_task_retries=-1)
        tries = lasting(_Tries).remote(MOST_TRIES)
        dataset = data.from_arrow(blocks)
        dataset.context.enable_progress_bars = False
        answers = dataset.map_batches(
            _Worker,
            fn_constructor_args=(self._setup, cores, self._environment, tries),
            batch_size=size,  # Ray refuses num_gpus without one
            batch_format="pyarrow",
            compute=data.ActorPoolStrategy(min_size=1, max_size=workers, initial_size=workers),
            num_cpus=cores,
            num_gpus=int(self._setup.settings.device == "cuda"),
        )
        for block in answers.iter_batches(
            batch_size=None, batch_format="pyarrow", prefetch_batches=0
        ):
            for item in block["item"].to_pylist():
                number, content_hash, thumbnail, scores = marshal.loads(item)
                scores = [score if isinstance(score, str) else Score(*score) for score in scores]
                yield Judged(
                    jobs[number], content_hash, thumbnail and Thumbnail(*thumbnail), scores
                )

    def _share_out(self) -> tuple[int, int]:
        """How many workers to start, and the cores of each."""
        needed = "GPU" if self._setup.settings.device == "cuda" else "CPU"
        nodes = [node["Resources"] for node in self._ray.nodes() if node["Alive"]]
        nodes = [node for node in nodes if min(node.get(needed, 0), node.get("CPU", 0)) >= 1]
        if not nodes:
            raise SeesayError(f"the Ray cluster has no node with a {needed}")
        if needed == "GPU":
            cores = max(1, int(min(node["CPU"] // node["GPU"] for node in nodes)))
            return int(sum(node["GPU"] for node in nodes)), cores
        cores = max(
            range(1, _CORES_A_WORKER + 1),  # the size that leaves the fewest cores idle
            key=lambda size: (-sum(node["CPU"] % size for node in nodes), size),
        )
        return int(sum(node["CPU"] // cores for node in nodes)), cores
