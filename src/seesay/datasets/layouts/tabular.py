"""A folder of tables, some of which hold pairs."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath

from seesay.datasets.columns import ColumnDoubtError, NotPairsError
from seesay.datasets.filenames import is_paperwork, suffix_of
from seesay.datasets.layouts import hub, img2dataset
from seesay.datasets.layouts.coco import CocoFile, is_coco
from seesay.datasets.layouts.copying import Copy
from seesay.datasets.layouts.inventory import Inventory
from seesay.datasets.layouts.layout import Certainty, Layout, Part, Reading, pairs_of
from seesay.datasets.layouts.table_file import TableFile
from seesay.datasets.locating import PhotoFinder
from seesay.datasets.pair import UNREADABLE, Pair, ReadOptions
from seesay.datasets.tables import TABLE_SUFFIXES
from seesay.datasets.tables.text import TextFile
from seesay.errors import InputError
from seesay.files import stamp_of

# Past this many, lone .txt and .json files are captions that lost their photos, not tables.
_MOST_LONE_FILES = 200


@dataclass
class _Unreadable:
    source: str
    error: Exception

    def stamps(self) -> Iterator[object]:
        yield self.source

    def pairs(self) -> Iterator[Pair]:
        raise self.error

    def export(self, copy: Copy) -> None:
        if copy.drops(self.source, UNREADABLE):
            copy.leave_out(self.source)


def read_tables(names: list[str], files: Inventory, options: ReadOptions) -> Reading:
    parts: list[Part] = []
    failures: list[_Unreadable] = []
    refusals: list[InputError] = []
    home = Path(options.home or files.root)
    for name in names:
        try:
            photos = PhotoFinder(home / name, options.images, home, files.locator)
            parts.append(_open(files.root / name, name, options, photos))
            files.finders.append(photos)
        except (InputError, OSError) as error:
            refusals.append(error if isinstance(error, InputError) else InputError(str(error)))
            if not isinstance(error, NotPairsError) or PurePosixPath(name).stem == "metadata":
                failures.append(_Unreadable(name, error))
    doubt = next((error for error in refusals if isinstance(error, ColumnDoubtError)), None)
    notes = list(
        dict.fromkeys(n for part in parts if isinstance(part, TableFile) for n in part.notes())
    )
    notes += [f"skipped: {refusal}" for refusal in refusals[:5]]
    first = (pair for part in parts for pair in islice(pairs_of([part]), 20))
    if any(pair.photo for pair in first):
        fit = Certainty.EVIDENT
    else:
        # A table whose columns need choosing is likelier to be meant than a README or an archive.
        is_meant = parts or doubt or (refusals and not files.captioned_count)
        fit = Certainty.LIKELY if is_meant else Certainty.NONE
    # A damaged file of the same kind as the good ones was surely part of the data set.
    kinds = {suffix_of(part.source) for part in parts}
    parts += [failure for failure in failures if suffix_of(failure.source) in kinds]
    return Reading(parts, fit, notes, doubt or (refusals[0] if refusals and not parts else None))


def _open(path: Path, name: str, options: ReadOptions, photos: PhotoFinder) -> Part:
    if not stamp_of(path):
        raise InputError(f"{path} is not a regular file")
    if suffix_of(name) == ".json":
        text = TextFile.of(path, options.encoding)
        if is_coco(text, options.text_column):
            return CocoFile(text, name, options.text_column or "caption", photos)
    return TableFile(path, name, options, photos)


def _read(files: Inventory, options: ReadOptions) -> Reading:
    lone = [name for name in files.ending_in(".txt", ".json") if not is_paperwork(name)]
    if len(lone) > _MOST_LONE_FILES:
        files.notes.append("skipped: lone .txt and .json files are too many to be tables")
        lone = []
    names = lone + files.ending_in(*set(TABLE_SUFFIXES) - {".txt", ".json"})
    if not files.is_one_file:
        names = [n for n in names if not hub.is_bookkeeping(n)]
        names = [n for n in names if not img2dataset.is_listing(n, files.root)]
    return read_tables(sorted(names), files, options)


LAYOUT = Layout(
    "table",
    "tables with a photo and a text column (CSV, TSV, JSON Lines, JSON, xlsx, Parquet, Arrow);"
    " COCO captions",
    _read,
)
