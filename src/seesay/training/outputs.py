"""The folder that a training run writes to, and how the run tells of its progress."""

import shutil
from pathlib import Path

from seesay.console import notes
from seesay.errors import InputError
from seesay.training.loop import Epoch

CHECKPOINT = "checkpoint.safetensors"
# Kept only until the run ends: they tell of the user's photos and texts, and a model gets shared.
PASSING_FEATURES = ".features"
_MARK = ".seesay-training"


def claim_folder(folder: Path) -> None:
    """Make sure that a run writes over nothing but an earlier run's files."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file: the output is a folder")
    if folder.exists() and any(folder.iterdir()) and not (folder / _MARK).exists():
        raise InputError(f"{folder} holds other files: choose a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARK).touch()


def discard_features(folder: Path) -> None:
    shutil.rmtree(folder / PASSING_FEATURES, ignore_errors=True)


def say(text: str) -> None:
    notes.print(text)


def say_epoch(epoch: Epoch) -> None:
    say(
        f"epoch {epoch.number}: training loss {epoch.training_loss:.3f},"
        f" dev loss {epoch.loss:.3f}, dev accuracy {epoch.accuracy:.1%}"
    )
