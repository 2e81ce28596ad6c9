"""Where a table starts among bare rows of cells, and whether that row is a header."""

from collections import Counter
from collections.abc import Collection

from seesay.datasets.filenames import names_a_photo
from seesay.datasets.tables.cells import Cell, Row, is_number, plain_name


def find_top(sample: list[Row], known: Collection[str], header: bool | None) -> tuple[int, bool]:
    """Which row of the sample starts the table, and whether it is a header."""
    filled = [sum(map(bool, row.cells)) for row in sample]
    width = max(Counter(filled).items(), key=lambda item: (item[1], item[0]))[0]

    def is_title(index: int) -> bool:
        number, cells, *_ = sample[index]
        if _is_comment(sample[index]):
            return True
        if width == 1 or filled[index] > 1 or _is_bare_photo(sample[index]):
            return False
        set_apart = sample[index + 1].number > number + 1 or len(cells) == 1
        return set_apart or (header is True and bool(cells and cells[0]))

    top = next((index for index in range(len(sample) - 1) if not is_title(index)), len(sample) - 1)
    if header is False:
        return top, False
    named = [sum(plain_name(str(cell)) in known for cell in row.cells) for row in sample]
    # One name further down may be a mere value; two together are the header.
    best = named.index(max(named))
    if named[best] > 1 or (named[best] == 1 and top <= best <= top + 1 and filled[best] > 1):
        return best, True
    return top, bool(header or named[top] or _looks_like_header(sample[top:]))


def is_data(row: Row, other: Row | None) -> bool:
    """Whether a row above the header is data, as after a sort, and not a title."""
    kinds = list(map(_kind, row.cells))
    if _is_comment(row):
        return False
    if len(kinds) - kinds.count("") < 2:
        return _is_bare_photo(row)
    others = list(map(_kind, other.cells)) if other else []
    if "number" in kinds:  # a caption may be of one word
        kinds, others = ([kind.removesuffix("s") for kind in each] for each in (kinds, others))
    return "photo" in kinds or (kinds == others and set(kinds) != {"word"})


def _is_comment(row: Row) -> bool:
    return bool(row.cells) and str(row.cells[0]).lower().startswith(("# ", "sep=", "```"))


def _is_bare_photo(row: Row) -> bool:
    return any(names_a_photo(cell) and " " not in cell for cell in row.cells)


def _kind(cell: Cell) -> str:
    if names_a_photo(cell):
        return "photo"
    text = str(cell)
    return text and ("number" if is_number(text) else "words" if " " in text else "word")


def _looks_like_header(rows: list[Row]) -> bool:
    first = [str(cell) for cell in rows[0].cells]
    counted = [cell for cell in first if cell]
    if len(counted) > 2 and counted == [str(n) for n in range(len(counted))]:
        return True
    return any(
        cell.lower() not in ("", "nan", "inf", "-inf")
        and not is_number(cell)
        and (below := [str(c) for row in rows[1:] for c in row.cells[index : index + 1] if c])
        and all(map(is_number, below))
        for index, cell in enumerate(first)
    )
