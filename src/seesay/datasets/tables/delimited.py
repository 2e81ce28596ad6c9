"""CSV and TSV: finding the separator, and keeping a stray quote from swallowing other rows."""

import csv
import re
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path

from seesay.datasets.tables.cells import Row, plain_name
from seesay.datasets.tables.text import open_text
from seesay.datasets.tables.writing import unguarded

MAX_CELL_CHARACTERS = 1 << 24
# In order of preference when two fit equally: "1,5;2,5" is two numbers with decimal commas.
_SEPARATORS = "\t;,|"
_SAMPLE_LINES = 200


def records(path: Path, separator: str) -> Iterator[Row]:
    with open_text(path) as file:
        yield from _parse(file, separator)


def find_separator(path: Path, names: Collection[str]) -> str:
    """The separator that reveals the most of `names`, and then the most even table."""
    with open_text(path) as file:
        lines = list(islice(file, _SAMPLE_LINES))
    if lines and (hint := re.fullmatch(r'"?sep=(.)"?[\r\n]*', lines[0], re.IGNORECASE)):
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
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    unread, again = iter(lines), deque[str]()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while line := (again.popleft() if again else next(unread, "")):
            taken.append(line)
            yield line

    number = 1
    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=separator, skipinitialspace=True, strict=True
            ):
                yield Row(number, [unguarded(cell) for cell in cells])
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            # Its quotes are not CSV's, so they belong to the text: `a.jpg,"Stop" says the sign`.
            if len(taken[0]) > MAX_CELL_CHARACTERS:
                yield Row(number, [], f"longer than {MAX_CELL_CHARACTERS:,} characters")
            else:
                yield Row(number, _split_literally(taken[0], separator))
            again.extendleft(reversed(taken[1:]))
            number += 1
            taken.clear()


def _split_literally(line: str, separator: str) -> list[str]:
    pieces = line.rstrip("\r\n").split(separator)
    return [re.sub(r'^\s*"([^"]*)"\s*$', r"\1", piece) for piece in pieces]
