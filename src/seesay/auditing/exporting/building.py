"""An export's folder, which appears only once it is whole."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from seesay.auditing.store.folder import locked
from seesay.datasets.walking import DROPPED_LIST
from seesay.files import replacing

_WORK = ".partial-export"
_MOVING = "moving.json"  # the names that are on their way into the target


@contextmanager
def building(target: Path) -> Iterator[Path]:
    """Yield a hidden folder that becomes `target`, which is new or empty, if the block succeeds."""
    # An existing folder may be a mount point or someone's working folder, so it is filled instead.
    exists = target.exists()
    work = target / _WORK if exists else target.with_name(f"{_WORK}-{target.name[:50]}")
    files = work / "files"
    with locked(work, target):
        try:
            shutil.rmtree(files, ignore_errors=True)  # a killed run's
            files.mkdir()
            yield files
            if exists:
                _move_up(files, target)
            else:
                files.rename(target)
        finally:
            _remove_moved(target)
            shutil.rmtree(work, ignore_errors=True)
    with suppress(OSError):  # on Windows its lock file could not go while it was held
        work.rmdir()


def take_back(target: Path) -> None:
    """Empty a folder that a killed export had begun to fill."""
    if (target / _WORK / _MOVING).is_file():
        with locked(target / _WORK, target):
            _remove_moved(target)


def _move_up(files: Path, target: Path) -> None:
    names = sorted((path.name for path in files.iterdir()), key=DROPPED_LIST.__eq__)
    with replacing(target / _WORK / _MOVING) as partial:
        partial.write_text(json.dumps(names), "ascii")
    for name in names:
        (files / name).rename(target / name)
    (target / _WORK / _MOVING).unlink()


def _remove_moved(target: Path) -> None:
    moving = target / _WORK / _MOVING
    if moving.is_file():
        files = target / _WORK / "files"
        names = set(json.loads(moving.read_bytes())) - {path.name for path in files.iterdir()}
        for path in [path for path in target.iterdir() if path.name in names]:
            path.rename(files / path.name)
        moving.unlink()
