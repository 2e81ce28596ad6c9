"""CSV and TSV: the separator, rows that no stray quote swallows, and a row with a new cell."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, islice

from seesay.datasets.filenames import names_a_photo
from seesay.datasets.tables.cells import Row, plain_name
from seesay.datasets.tables.text import TextFile, bounded_lines, undecoded_problem
from seesay.datasets.tables.writing import spreadsheet_safe, unguarded

MAX_CHARACTERS = 16_000_000  # of a line, and of a cell that spans lines
# In order of preference when two fit equally: "1,5;2,5" is two numbers with decimal commas.
_SEPARATORS = "\t;,|"
_SAMPLE_LINES = 200
_QUOTED = r' *"(?:[^"]|"")*+"'


def records(source: TextFile, separator: str) -> Iterator[Row]:
    with source.open() as file:
        yield from parse(bounded_lines(file, MAX_CHARACTERS), separator)


def find_separator(source: TextFile, names: Collection[str]) -> str:
    """The separator that reveals the most of `names`, and then the most even table."""
    with source.open() as file:
        lines = list(islice(bounded_lines(file, MAX_CHARACTERS), _SAMPLE_LINES))
    if lines and (hint := re.fullmatch(r'"?sep=([^"\r\n])"?[\r\n]*', lines[0], re.IGNORECASE)):
        return hint[1]

    def fit(separator: str) -> tuple[int, float, float]:
        rows = [row.cells for row in parse(lines, separator) if "".join(row.cells).strip()]
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        named = (sum(plain_name(c) in names for c in cells) for cells in rows[:30] if cells[1:])
        even = max(widths.values(), default=0) / max(len(rows), 1)
        unquoted = sum('"' not in "".join(cells) for cells in rows) / max(len(rows), 1)
        return max(named, default=0), even, unquoted

    return max(_SEPARATORS, key=fit)


def parse(lines: Iterable[str], separator: str) -> Iterator[Row]:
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
                if taken[1:] and _are_separate_rows(taken, separator, len(cells)):
                    raise csv.Error
                raw = "".join(taken)
                yield Row(number, cells, undecoded_problem(raw), raw)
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


def _are_separate_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether a caption that opens with `"` and a later one that ends in `4"` joined them."""
    rows = [_split_literally(line, separator) for line in lines if line.strip()]
    if separator == "\t" and width > 1 and all(len(cells) == width for cells in rows):
        return True  # no caption has a tab on every line
    # The last line has a photo's name, or else a number, just where the first has one.
    for sign in (names_a_photo, str.isdigit):
        if places := [index for index, cell in enumerate(rows[0]) if sign(cell)]:
            has_room = len(rows[-1]) >= max(width, places[-1] + 1, 2)
            return has_room and any(sign(rows[-1][index]) for index in places)
    return False


def _lone_row(number: int, line: str, separator: str) -> Row:
    if len(line) > MAX_CHARACTERS:
        return Row(number, [], f"longer than {MAX_CHARACTERS:,} characters", line)
    try:
        cells = next(_split([line], separator))
    except csv.Error:
        # Its quotes are not CSV's, so they belong to the text: `a.jpg,"Stop" says the sign`.
        cells = _split_literally(line, separator)
    return Row(number, cells, undecoded_problem(line), line)


def _split_literally(line: str, separator: str) -> list[str]:
    pieces = line.rstrip("\r\n").split(separator)
    return [re.sub(r'^\s*"([^"]*)"\s*$', r"\1", piece) for piece in pieces]


def typed_cells(raw: str, separator: str, width: int, spilt: int | None) -> list[str]:
    """A row's cells as they stand in the file. Those beyond `width` are the tail of `spilt`."""
    body, other = raw.rstrip("\r\n"), f"[^{re.escape(separator)}]"
    cell = f'{re.escape(separator)}({_QUOTED}(?!{other})|(?! *"){other}*)'
    cells = re.findall(cell, separator + body)
    if separator.join(cells) != body:
        cells = body.split(separator)
    surplus = max((n for n, cell in enumerate(cells, 1) if cell.strip()), default=0) - width
    if spilt is not None and surplus > 0:
        cells[spilt : spilt + surplus + 1] = [separator.join(cells[spilt : spilt + surplus + 1])]
    return cells


def with_cells(
    raw: str, separator: str, width: int, new: Mapping[int, str], spilt: int | None = None
) -> str:
    """A row with new text in some cells, by position, and all else as it was typed."""
    cells = typed_cells(raw, separator, width, spilt if spilt in new else None)
    cells += [""] * (max(new) + 1 - len(cells))
    # A TSV is often read with no regard to quotes, so it gets them only where it must.
    special = r'^"|[\t\r\n]' if separator == "\t" else f'["\r\n{re.escape(separator)}]'
    for position, text in new.items():
        needs_quotes = re.fullmatch(_QUOTED, cells[position]) or re.search(special, text)
        # A list that lost a bullet is no more of a formula than it was.
        is_still_a_list = text.startswith("- ") and cells[position].lstrip('" ').startswith("- ")
        safe = text if is_still_a_list else spreadsheet_safe(text)
        cells[position] = _quoted(safe) if needs_quotes else safe
    if any(cells[position].startswith('"') for position in new):  # the row must now be true CSV
        cells = [_quoted(c) if re.match(f'(?!{_QUOTED}$) *"', c) else c for c in cells]
    return separator.join(cells) + raw[len(raw.rstrip("\r\n")) :]


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
