"""Excel workbooks, with each cell as the sheet shows it."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from seesay.datasets.tables.cells import Row
from seesay.errors import InputError

MAX_UNPACKED_BYTES = 2 << 30
_EXCEL_ROWS = 1 << 20
# These come as rows are read, and are about saving, which is not done through openpyxl.
warnings.filterwarnings("ignore", ".* extension is not supported", module="openpyxl")


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError("it unpacks to more than 2 GiB; save it as CSV")
        # openpyxl warns of styles and extensions that it skips; only the values matter here.
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
        with closing(book):
            yield book
    except Exception as error:  # a damaged workbook fails in any of zip, zlib and the XML parser
        raise InputError(f"{path} cannot be read as an Excel workbook: {error}") from error


def sheet_names(path: Path) -> list[str]:
    with _opened(path) as book:
        return [sheet.title for sheet in book.worksheets]


def records(path: Path, sheet_name: str) -> Iterator[Row]:
    with _opened(path) as book:
        sheet = book[sheet_name]
        sheet.reset_dimensions()  # some programs state a size of one cell
        for number, cells in enumerate(sheet.iter_rows(), 1):
            if number > _EXCEL_ROWS:
                raise ValueError("it has more rows than Excel allows")
            yield Row(number, [_shown(cell) for cell in cells])


def _shown(cell: Any) -> Any:
    """An id typed as 000123 is stored as the number 123 with the format 000000."""
    if type(cell.value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(cell.value).zfill(len(cell.number_format))
    return cell.value
