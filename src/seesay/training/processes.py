"""Joining and leaving the group of processes that `accelerate launch` or `torchrun` starts."""

import atexit
import os
from functools import cache
from typing import TYPE_CHECKING

# Its functions take the current group as a default argument. Imported later, as an optimiser would,
# it keeps the group's threads alive into the interpreter's exit, where they can abort the process.
import torch.distributed.nn  # noqa: F401

if TYPE_CHECKING:
    from accelerate import Accelerator


@cache
def find_accelerator(device: str) -> "Accelerator | None":
    """The group that this process belongs to, or None if it is alone."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        return None
    from accelerate import Accelerator

    accelerator = Accelerator(cpu=device == "cpu", mixed_precision="no")
    atexit.register(_leave, accelerator)
    return accelerator


def _leave(accelerator: "Accelerator") -> None:
    accelerator.free_memory()  # Its wrapped models hold the group too.
    accelerator.state.destroy_process_group()
