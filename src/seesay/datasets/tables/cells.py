"""Rows, cells and column names, in the form that every table format shares."""

import re
import unicodedata
from typing import Any, NamedTuple

# Text, except that JSON and Parquet may also hold a list, a mapping or bytes.
Cell = Any


class Row(NamedTuple):
    """`number` counts from 1: the line in a text file, the row in a sheet, else the record."""

    number: int
    cells: list[Cell]
    problem: str | None = None
    raw: str = ""  # as it stands in a file of lines
    extras: tuple[tuple[str, Cell], ...] = ()  # the names and cells of what no column holds


def cell_text(value: Any) -> Cell:
    """A single value as trimmed text with composed accents (NFC); a missing value is ""."""
    if isinstance(value, str):
        text = value.strip()
        if text.isascii():
            return text
        text = re.sub("[\udc80-\udcff]", lambda byte: f"\\x{ord(byte[0]) & 0xFF:x}", text)
        # JSON can spell half of a surrogate pair, which no file or model can take.
        return unicodedata.normalize("NFC", text.encode(errors="replace").decode())
    if isinstance(value, list | dict | bytes):
        return value
    if value is None or value != value:  # NaN is how pandas writes a missing value
        return ""
    return str(value)


def plain_name(name: str) -> str:
    """The form in which names are compared: `File Name`, `fileName` and `file_name` are one."""
    return re.sub(r"[\s_-]+", "", name).casefold()


def is_number(text: str) -> bool:
    return re.fullmatch(r"[-+]?(\d++[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", text) is not None
