"""Text files in any encoding."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import NamedTuple, TextIO

from seesay.datasets.tables.encodings import SAMPLE_BYTES, encoding_of
from seesay.errors import InputError
from seesay.files import StrPath

BYTE_ORDER_MARK = "\ufeff"
UNDECODED = "not text in UTF-8 or any evident encoding: save it as UTF-8, or audit with --encoding"
_HEAD_BYTES = 4096  # where a page declares its charset


class TextFile(NamedTuple):
    path: Path
    encoding: str

    @classmethod
    def of(cls, path: StrPath, encoding: str | None = None) -> "TextFile":
        """`encoding` is for a file that is not plainly Unicode, and declares no charset."""
        with Path(path).open("rb") as file:
            head = file.read(_HEAD_BYTES)
            block, is_plain = file.read(SAMPLE_BYTES), head.isascii() and b"\0" not in head
            # A long table may have its first accent near the end.
            while is_plain and block and block.isascii():
                block = file.read(SAMPLE_BYTES)
            return cls(Path(path), encoding_of(head + block + file.readline(1000), encoding))

    @contextmanager
    def open(self, errors: str = "surrogateescape", newline: str | None = "") -> Iterator[TextIO]:
        """Past any byte-order mark. A byte that cannot be decoded becomes a lone surrogate."""
        try:
            with self.path.open(encoding=self.encoding, errors=errors, newline=newline) as file:
                if file.read(1) != BYTE_ORDER_MARK:
                    file.seek(0)
                yield file
        except UnicodeDecodeError as error:
            raise InputError(f"{self.path} is {UNDECODED}") from error

    def mark(self) -> str:
        with self.path.open(encoding=self.encoding, errors="replace") as file:
            return BYTE_ORDER_MARK * (file.read(1) == BYTE_ORDER_MARK)


def undecoded_problem(text: str) -> str | None:
    return None if text.isascii() or not re.search("[\udc80-\udcff]", text) else UNDECODED


def decode(data: bytes, name: object, encoding: str | None = None) -> str:
    try:
        return data.decode(encoding_of(data, encoding)).removeprefix(BYTE_ORDER_MARK)
    except UnicodeError as error:
        raise InputError(f"{name} is {UNDECODED}") from error


def read_text(path: StrPath, *, encoding: str | None = None) -> str:
    """A whole text file, with every kind of line end as a newline."""
    with open_text(path, newline=None, encoding=encoding) as file:
        return file.read()


def open_text(
    path: StrPath, *, newline: str | None = "", encoding: str | None = None
) -> AbstractContextManager[TextIO]:
    """A text file to stream, which is refused at the first byte that cannot be decoded."""
    return TextFile.of(path, encoding).open("strict", newline)


def bounded_lines(file: TextIO, limit: int) -> Iterator[str]:
    """A line longer than `limit` is cut just past it, so that it never fills the memory."""
    while line := file.readline(limit + 1):
        yield line
        while len(line) > limit and not line.endswith(("\n", "\r")):
            line = file.readline(limit + 1)
