"""The one walk over a folder of users' files."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from seesay.datasets.filenames import is_clutter
from seesay.errors import InputError

AUDIT_MARKER = "seesay-audit.json"
DROPPED_LIST, TRIMMED_LIST = LISTS = "seesay-dropped.csv", "seesay-trimmed.csv"


def walk(folder: Path, on_unreadable: Callable[[str], None] | None = None) -> Iterator[str]:
    """The files under `folder`, as relative names with forward slashes, in no fixed order.

    It follows links and visits each folder once. It leaves out hidden folders, an operating
    system's leftovers and what seesay wrote. A folder that cannot be read is an error, unless
    `on_unreadable` takes the message.
    """
    visited: set[Path] = set()

    def visit(folder: Path, prefix: str) -> Iterator[str]:
        subfolders = []
        try:
            # By path, since some network and cloud drives give every folder the same inode.
            if (real := folder.resolve()) in visited or (prefix and is_output(folder)):
                return
            visited.add(real)
            with os.scandir(folder) as entries:
                for entry in entries:
                    if is_clutter(entry.name) or entry.name in LISTS:
                        continue
                    if not is_folder(entry):
                        yield prefix + entry.name
                    elif not entry.name.startswith("."):
                        subfolders.append((entry.is_symlink(), entry.name))
        except OSError as error:
            message = f"{folder} cannot be read: {error.strerror}"
            if on_unreadable is None:
                raise InputError(message) from error
            on_unreadable(message)
        for _, name in sorted(subfolders):
            yield from visit(folder / name, f"{prefix}{name}/")

    return visit(folder, "")


def is_output(folder: Path) -> bool:
    """Whether an audit or an export wrote this folder."""
    return any(os.path.lexists(folder / name) for name in (AUDIT_MARKER, DROPPED_LIST))


def is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link that leads to itself
        return False
