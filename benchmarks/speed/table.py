"""A row of the speed table, and the machine that it was measured on."""

import os
import platform
from dataclasses import dataclass
from importlib.metadata import version

import numpy as np
import psutil
import torch

_COLUMNS = "feature", "through", "input", "seesay", "peer", "ratio"
HEADER = f"| {' | '.join(_COLUMNS)} |\n{'|---' * len(_COLUMNS)}|"


@dataclass(frozen=True)
class Row:
    """A ratio above 1 means that seesay is better."""

    feature: str
    through: str
    case: str
    unit: str
    ours: float
    peer: str = ""
    theirs: float | None = None

    def __str__(self):
        peer = ratio = ""
        if self.theirs is not None:
            is_cost = self.unit in ("s", "ms", "GB")
            times = self.theirs / self.ours if is_cost else self.ours / self.theirs
            peer, ratio = f"{self._figure(self.theirs)}, {self.peer}", f"{times:.2f}x"
        cells = self.feature, self.through, self.case, self._figure(self.ours)
        return f"| {' | '.join([*cells, peer, ratio])} |"

    def _figure(self, value):
        return f"{np.format_float_positional(value, 3, fractional=False, trim='-')} {self.unit}"


def has_vnni():
    found = torch.cpu.get_capabilities()
    return bool(found.get("avx512_vnni") or found.get("avx_vnni"))


def hardware():
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    name = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
    libraries = ("numpy", "onnxruntime", "torch", "transformers", "pot", "scikit-learn")
    return (
        f"{name} {'with' if has_vnni() else 'without'} VNNI; cores: {cores};"
        f" {psutil.virtual_memory().total / 2**30:.0f} GiB; {platform.system()};"
        f" Python {platform.python_version()}; {', '.join(f'{n} {version(n)}' for n in libraries)}."
    )
