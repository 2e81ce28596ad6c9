"""The bytes behind a PhotoRef."""

import binascii
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

from seesay.datasets.columns import unpack_image
from seesay.datasets.layouts.tar_members import READ_ERRORS, open_tar
from seesay.datasets.pair import PhotoRef
from seesay.datasets.tables import arrow, parquet
from seesay.datasets.webpages.addresses import embedded_content
from seesay.datasets.webpages.reading import page_images, read_page
from seesay.errors import InputError

MAX_PHOTO_BYTES = 512 << 20
# Is sent a PhotoRef and yields its bytes, keeping its place in one file.
_Cursor = Generator[bytes, PhotoRef, None]


class PhotoReader:
    """Reads in any order, but packed files only quickly from front to back.

    Several threads may read at once where `is_direct`; the rest belongs to one thread.
    """

    def __init__(self) -> None:
        self._path: str | None = None
        self._cursor: _Cursor | None = None

    @staticmethod
    def is_direct(photo: PhotoRef) -> bool:
        return photo.kind in ("file", "tar")

    def read(self, photo: PhotoRef) -> bytes:
        try:
            if self.is_direct(photo):
                return _read_directly(photo)
            return self._read_packed(photo)
        except (*READ_ERRORS, binascii.Error, LookupError, StopIteration) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"the photo cannot be read: {cause}") from error

    def _read_packed(self, photo: PhotoRef) -> bytes:
        cursor, self._cursor = self._cursor, None  # one that fails is not used again
        if cursor is None or photo.path != self._path:
            cursor = _CURSORS[photo.kind](Path(photo.path))
            next(cursor)
        content = cursor.send(photo)
        self._path, self._cursor = photo.path, cursor
        return content


def _checked(size: int) -> int:
    if size > MAX_PHOTO_BYTES:
        raise InputError(f"the photo is over the limit of {MAX_PHOTO_BYTES >> 20} MiB")
    return size


def _read_directly(photo: PhotoRef) -> bytes:
    path = Path(photo.path)
    with path.open("rb") as file:
        file.seek(photo.start)
        return file.read(_checked(photo.size if photo.kind == "tar" else path.stat().st_size))


def _gzip_cursor(path: Path) -> _Cursor:
    with open_tar(path) as file:
        photo = yield b""
        while True:
            file.seek(photo.start)
            photo = yield file.read(_checked(photo.size))


def _page_cursor(path: Path) -> _Cursor:
    images = page_images(read_page(path), path.name)
    photo = yield b""
    while True:
        photo = yield embedded_content(images[photo.start].sources.seen[0])


def _parquet_cursor(path: Path) -> _Cursor:
    photo = yield b""
    with parquet.opened(path) as file:
        group = range(0)  # the rows of the open row group that are still ahead
        cells: Iterator[Any] = iter(())
        while True:
            if photo.start not in group:
                index, group = _row_group(file.metadata, photo.start)
                column = file.schema_arrow.names[photo.size]
                batches = file.iter_batches(16, [index], [column], use_threads=False)
                cells = (cell for batch in batches for cell in batch.column(0))
            for _ in range(photo.start - group.start):
                next(cells, None)
            group, cell = range(photo.start + 1, group.stop), next(cells, None)
            photo = yield unpack_image(None if cell is None else cell.as_py())[1] or b""


def _arrow_cursor(path: Path) -> _Cursor:
    photo = yield b""
    while True:
        first = 0
        for batch in arrow.batches(path):
            while first <= photo.start < first + len(batch):
                cell = batch.column(photo.size)[photo.start - first].as_py()
                photo = yield unpack_image(cell)[1] or b""
            if photo.start < first:
                break
            first += len(batch)
        else:
            raise IndexError("the file has fewer rows than before")


def _row_group(metadata: Any, row: int) -> tuple[int, range]:
    start = 0
    for index in range(metadata.num_row_groups):
        rows = range(start, start + metadata.row_group(index).num_rows)
        if row in rows:
            return index, rows
        start = rows.stop
    raise IndexError("the file has fewer rows than before")


_CURSORS = {
    "tar.gz": _gzip_cursor,
    "page": _page_cursor,
    "parquet": _parquet_cursor,
    "arrow": _arrow_cursor,
}
