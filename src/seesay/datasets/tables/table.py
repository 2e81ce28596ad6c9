"""A table in any format: its columns, and its rows as a stream."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from seesay.datasets.tables.cells import Row, plain_name
from seesay.datasets.tables.json_records import JsonShape
from seesay.datasets.tables.text import TextFile
from seesay.errors import InputError


@dataclass
class Table:
    """Rows hold one cell for each of `columns`. A column with no name is "column N".

    Scalar cells are trimmed text in NFC. Title, comment and empty rows are left out.
    """

    path: Path
    columns: list[str]
    has_header: bool
    _read: Callable[[], Iterator[Row]]
    sheet: str | None = None
    separator: str | None = None
    shape: JsonShape | None = None
    text: TextFile | None = None
    is_parquet: bool = False
    top: int = 0  # the number of the first row, in a format that can have a title above it
    width: int = 0  # the cells of that row, some of which may be blank throughout
    positions: Sequence[Any] = ()  # each column's index or key in the file's own records

    def __str__(self) -> str:
        return f"{self.path} (sheet {self.sheet})" if self.sheet else str(self.path)

    def rows(self, *, on_error: Literal["raise", "return"] = "raise") -> Iterator[Row]:
        """Stream the rows. With on_error="return" a malformed row comes with its `problem`."""
        for row in self._read():
            if row.problem and on_error == "raise":
                raise InputError(f"{self}, row {row.number}: {row.problem}")
            yield row

    def matching(self, names: Iterable[str]) -> list[int]:
        """The indexes of the columns that have one of `names`, in any case and spacing."""
        wanted = set(map(plain_name, names))
        return [index for index, name in enumerate(self.columns) if plain_name(name) in wanted]

    def column(
        self, names: Sequence[str], *, what: str, option: str = "", chosen: str | None = None
    ) -> int:
        """The index of the `chosen` column, or else of the only one with one of `names`."""
        if chosen is not None and self.columns.count(chosen) == 1:
            return self.columns.index(chosen)
        found = self.matching(names if chosen is None else [chosen])
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(self.has_several(found, what, option))
        raise InputError(self.lacks(names, what, option, chosen))

    def has_several(self, found: Iterable[int], what: str, option: str) -> str:
        return f"{self} has several {what} columns ({self.listed(found)}): {_advice(option)}"

    def lacks(self, names: Sequence[str], what: str, option: str, chosen: str | None) -> str:
        if not self.columns:
            return f"{self} has no rows"
        usual = f"{what} column such as {', '.join(names[:4])}"
        sought = usual if chosen is None else f"column named {chosen!r}"
        return f"{self} has no {sought}; its columns are {self.listed()}: {_advice(option)}"

    def listed(self, indexes: Iterable[int] | None = None) -> str:
        names = self.columns if indexes is None else [self.columns[index] for index in indexes]
        return ", ".join(repr(name[:40]) for name in names[:20]) + (", ..." if names[20:] else "")


def _advice(option: str) -> str:
    return f"choose one with {option}" if option else "rename one"
