"""CSV that a spreadsheet shows as written, and that `read_table` reads back as written."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import Any

from seesay.datasets.tables.cells import is_number
from seesay.files import StrPath, replacing

_FORMULA = re.compile(r"'*\s*[=+@-]")


def _could_run(text: str) -> bool:
    return _FORMULA.match(text) is not None and not is_number(text.lstrip("'").strip())


def spreadsheet_safe(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{value}" if isinstance(value, str) and _could_run(value) else value


def unguarded(text: str) -> str:
    """Undo `spreadsheet_safe`."""
    return text[1:] if text.startswith("'") and _could_run(text) else text


def write_csv(
    path: StrPath,
    header: Sequence[str],
    rows: Iterable[Sequence[Any]],
    *,
    separator: str = ",",
    encoding: str = "utf-8",
) -> None:
    """Write atomically. None is an empty cell."""
    with replacing(path) as partial, partial.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(map(spreadsheet_safe, header))
        writer.writerows(map(spreadsheet_safe, row) for row in rows)
