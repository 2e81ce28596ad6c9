"""What every layout is read into."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from seesay.files import stamp_of

MAX_CAPTION_BYTES = 1 << 20
UNREADABLE = "unreadable"  # the place of the row that says why a file could not be read


class PhotoRef(NamedTuple):
    """Where a photo's bytes are.

    kind "file": all of `path`. "tar" and "tar.gz": `size` bytes from offset `start`.
    "parquet" and "arrow": row `start` (from 0) of column `size`. "page": the data: address of
    image `start`.
    """

    kind: str
    path: str
    stamp: str
    start: int = 0
    size: int = 0


class Companion(NamedTuple):
    """A further photo that a row names, such as a mask. `keys` lead to its name in the row."""

    keys: tuple[Any, ...]
    name: str
    path: str


class Pair(NamedTuple):
    """One photo and one text. `source` and `place` identify it within its data set.

    `text` is None where there is no caption at all. A pair with no `photo` has a `problem`, and
    `is_lasting` says that the problem is in the source file, so trying again cannot help.

    A page knows more about its images. `skip` is the finding that says why one is not judged,
    which is then no error. `finding` holds whatever the text says. `photo_name` is the same for
    a photo on every page that shows it.
    """

    source: str
    place: str
    image: str | None
    text: str | None
    photo: PhotoRef | None = None
    problem: str | None = None
    is_lasting: bool = True
    skip: str | None = None
    unread_text: str | None = None  # what a malformed row holds in place of a caption
    sample: str | None = None  # neighbours that share it stay or go together
    others: tuple[list[str | None], list[Any]] | None = None  # a table's cells, named if not above
    companions: Sequence[Companion] = ()
    text_column: str | None = None  # in a table, the name of the one that holds the text
    group: str | None = None  # of rows to be compared
    finding: str | None = None
    photo_name: str | None = None


@dataclass(frozen=True)
class ReadOptions:
    layout: str | None = None
    image_column: str | None = None
    text_column: str | None = None
    images: str | None = None
    encoding: str | None = None
    more_text_columns: Sequence[str] = ()  # to be compared with `text_column`
    home: str | None = None  # the working folder in which a saved DataFrame named its photos

    @property
    def text_columns(self) -> list[str]:
        return [self.text_column, *self.more_text_columns] if self.text_column else []


def file_ref(path: str) -> PhotoRef | None:
    stamp = stamp_of(path)
    return PhotoRef("file", path, stamp) if stamp else None
