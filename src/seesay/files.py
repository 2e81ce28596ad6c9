"""Writing a file so that a reader never sees a part of it, and telling when a file has changed."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from seesay.errors import InputError

StrPath = str | os.PathLike[str]


@contextmanager
def replacing(target: StrPath) -> Iterator[Path]:
    """Yield a temporary path with the target's suffix; move it into place if the block succeeds."""
    target = Path(target)
    if target.exists() and not target.is_file():  # moving a file over /dev/null would destroy it
        raise InputError(f"{target} is not a regular file: choose another name for the output")
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".partial-{secrets.token_hex(6)}{target.suffix}")
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        with suppress(OSError):  # a private file stays private
            shutil.copymode(target, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def refuse_to_overwrite(output: StrPath, inputs: Iterable[StrPath]) -> None:
    """Raise if `output` is one of the user's input files, under any name."""
    output = Path(output)
    if output.exists() and any(Path(path).exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output} is an input: choose another name for the output")


def stamp_of(path: StrPath) -> str | None:
    """Changes whenever a file does; None unless it is a regular file, since a pipe would block."""
    try:
        status = os.stat(path)  # noqa: PTH116 (called for every photo, and Path is slow)
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    # The change time catches a replacement that kept the size and the modification time.
    return f"{status.st_size:x}-{status.st_mtime_ns:x}-{status.st_ctime_ns:x}"
