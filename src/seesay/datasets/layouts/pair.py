"""What every layout is read into."""

import os
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

MAX_CAPTION_BYTES = 1 << 20
UNREADABLE = "unreadable"  # the place of the row that says why a file could not be read


class PhotoRef(NamedTuple):
    """Where a photo's bytes are.

    kind "file": all of `path`. "tar" and "tar.gz": `size` bytes from offset `start`.
    "parquet": row `start` (from 0) of column `size`. "page": the data: address of image `start`.
    """

    kind: str
    path: str
    stamp: str
    start: int = 0
    size: int = 0


class Pair(NamedTuple):
    """One photo and one text. `source` and `place` identify it within its data set.

    `text` is None where there is no caption at all. A pair with no `photo` has a `problem`, and
    `is_lasting` says that the problem is in the source file, so trying again cannot help.
    """

    source: str
    place: str
    image: str | None
    text: str | None
    photo: PhotoRef | None = None
    problem: str | None = None
    is_lasting: bool = True
    is_decorative: bool = False
    others: tuple[list[str], list[Any]] | None = None  # a table's other column names and cells
    is_damaged: bool = False  # stands for a part of a file that no export can copy


@dataclass(frozen=True)
class ReadOptions:
    layout: str | None = None
    image_column: str | None = None
    text_column: str | None = None
    images: str | None = None


def stamp_of(path: str | Path) -> str | None:
    """Changes whenever a file does; None unless it is a regular file, since a pipe would block."""
    try:
        status = os.stat(path)  # noqa: PTH116 (called for every photo, and Path is slow)
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    # The change time catches a replacement that kept the size and the modification time.
    return f"{status.st_size:x}-{status.st_mtime_ns:x}-{status.st_ctime_ns:x}"


def file_ref(path: str) -> PhotoRef | None:
    stamp = stamp_of(path)
    return PhotoRef("file", path, stamp) if stamp else None


def suffix_of(name: str) -> str:
    return name[name.rfind(".") :].lower() if "." in name else ""


def is_clutter(name: str) -> bool:
    """Files and folders that an operating system or tool leaves behind."""
    return name.startswith(("._", "~$", ".partial-")) or name in ("__MACOSX", "node_modules")
