"""Text files in UTF-8, UTF-16, UTF-32 or Windows-1252."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import chardet

from seesay.errors import InputError
from seesay.files import StrPath

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_BLOCK = 1 << 18


def _encoding(sample: bytes) -> str:
    found = chardet.detect(sample, max_bytes=_BLOCK, include_encodings=_ENCODINGS)["encoding"]
    return found or "utf-8"


def _not_text(name: object) -> InputError:
    return InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252: save it as UTF-8")


def decode(data: bytes, name: object) -> str:
    try:
        return data.decode(_encoding(data))
    except UnicodeError as error:
        raise _not_text(name) from error


def read_text(path: StrPath) -> str:
    """A whole text file, with every kind of line end as a newline."""
    with open_text(path, newline=None) as file:
        return file.read()


def bounded_lines(file: TextIO, limit: int) -> Iterator[str]:
    """A line longer than `limit` is cut just past it, so that it never fills the memory."""
    while line := file.readline(limit + 1):
        yield line
        while len(line) > limit and not line.endswith(("\n", "\r")):
            line = file.readline(limit + 1)


@contextmanager
def open_text(path: StrPath, *, newline: str | None = "") -> Iterator[TextIO]:
    """A text file to stream. Line ends are kept, as the csv module needs."""
    path = Path(path)
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(_BLOCK), b"")
        # A long table may have its first accent near the end.
        sample = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
    try:
        with path.open(encoding=_encoding(sample), newline=newline) as text:
            yield text
    except UnicodeError as error:
        raise _not_text(path) from error
