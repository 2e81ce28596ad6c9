"""CSV and TSV: finding the separator, and keeping a stray quote from swallowing other rows."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from seesay.datasets.tables.cells import Row, plain_name
from seesay.datasets.tables.text import bounded_lines, open_text
from seesay.datasets.tables.writing import unguarded

MAX_CHARACTERS = 16_000_000  # of a line, and of a cell that spans lines
# In order of preference when two fit equally: "1,5;2,5" is two numbers with decimal commas.
_SEPARATORS = "\t;,|"
_SAMPLE_LINES = 200


def records(path: Path, separator: str) -> Iterator[Row]:
    with open_text(path) as file:
        yield from _parse(bounded_lines(file, MAX_CHARACTERS), separator)


def find_separator(path: Path, names: Collection[str]) -> str:
    """The separator that reveals the most of `names`, and then the most even table."""
    with open_text(path) as file:
        lines = list(islice(bounded_lines(file, MAX_CHARACTERS), _SAMPLE_LINES))
    if lines and (hint := re.fullmatch(r'"?sep=([^"\r\n])"?[\r\n]*', lines[0], re.IGNORECASE)):
        return hint[1]

    def fit(separator: str) -> tuple[int, float, float]:
        rows = [row.cells for row in _parse(lines, separator) if "".join(row.cells).strip()]
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        named = (sum(plain_name(c) in names for c in cells) for cells in rows[:30] if cells[1:])
        even = max(widths.values(), default=0) / max(len(rows), 1)
        unquoted = sum('"' not in "".join(cells) for cells in rows) / max(len(rows), 1)
        return max(named, default=0), even, unquoted

    return max(_SEPARATORS, key=fit)


def _parse(lines: Iterable[str], separator: str) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))
    unread, number = iter(lines), 1
    taken: list[str] = []

    def feed(again: list[str]) -> Iterator[str]:
        for line in chain(again, unread):
            taken.append(line)
            if len(line) > MAX_CHARACTERS:
                raise csv.Error
            yield line

    again: list[str] = []
    while True:
        try:
            for cells in _split(feed(again), separator):
                yield Row(number, cells)
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            # Only the line that ended the failed row may start a long one, or time is quadratic.
            for line in taken[:-1] or taken:
                yield _lone_row(number, line, separator)
                number += 1
            again = taken[1:][-1:]
            taken.clear()


def _split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
        yield [unguarded(cell) for cell in cells]


def _lone_row(number: int, line: str, separator: str) -> Row:
    if len(line) > MAX_CHARACTERS:
        return Row(number, [], f"longer than {MAX_CHARACTERS:,} characters")
    try:
        return Row(number, next(_split([line], separator)))
    except csv.Error:
        # Its quotes are not CSV's, so they belong to the text: `a.jpg,"Stop" says the sign`.
        return Row(number, _split_literally(line, separator))


def _split_literally(line: str, separator: str) -> list[str]:
    pieces = line.rstrip("\r\n").split(separator)
    return [re.sub(r'^\s*"([^"]*)"\s*$', r"\1", piece) for piece in pieces]
