"""Telling what kind of data set a file or folder is."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Protocol

from braceexpand import braceexpand

from seesay.datasets.columns import ColumnDoubtError, NotPairsError
from seesay.datasets.filenames import is_paperwork
from seesay.datasets.layouts.coco import CocoFile, is_coco
from seesay.datasets.layouts.copying import Copy
from seesay.datasets.layouts.inventory import Inventory
from seesay.datasets.layouts.pages import Page
from seesay.datasets.layouts.shards import Shard
from seesay.datasets.layouts.sidecars import Sidecars
from seesay.datasets.layouts.tabular import TableFile
from seesay.datasets.locating import Locator, PhotoFinder
from seesay.datasets.pair import UNREADABLE, Pair, ReadOptions, file_ref
from seesay.datasets.scratch import DiskGroups
from seesay.datasets.walking import AUDIT_MARKER
from seesay.errors import InputError
from seesay.files import StrPath, stamp_of

LAYOUTS = ("imagefolder", "sidecar", "webdataset", "table", "pages")
MAX_LISTED_FILES = 100_000
LOOKED_FOR = (
    "photos with .txt or .caption files, metadata.csv/.jsonl/.parquet, tables with a photo and a"
    " text column (CSV, TSV, JSON Lines, JSON, xlsx, Parquet), COCO captions, WebDataset tars,"
    " and images in HTML or Markdown"
)


class Part(Protocol):
    """One file of a data set, or a folder of loose files."""

    def stamps(self) -> Iterator[object]: ...
    def pairs(self) -> Iterator[Pair]: ...
    def export(self, copy: Copy) -> None: ...


@dataclass
class Dataset:
    root: Path
    layout: str
    parts: Sequence[Part]
    notes: list[str] = field(default_factory=list)
    name: str = ""

    def pairs(self) -> Iterator[Pair]:
        """Every pair, in the same order each time. A file that fails ends in a row saying so."""
        for part in self.parts:
            try:
                yield from part.pairs()
            except (InputError, OSError) as error:
                yield _failure(getattr(part, "source", ""), error)

    def signature(self) -> str:
        """Changes with the files that hold the captions; it takes no reading of them."""
        digest = hashlib.sha256(bytes(self.root))
        for part in self.parts:
            for stamp in part.stamps():
                digest.update(ascii(stamp).encode())
        return digest.hexdigest()


def _failure(source: str, error: Exception) -> Pair:
    return Pair(source, UNREADABLE, None, None, None, str(error), False, is_damaged=True)


@dataclass
class _Unreadable:
    source: str
    error: Exception

    def stamps(self) -> Iterator[object]:
        yield self.source

    def pairs(self) -> Iterator[Pair]:
        yield _failure(self.source, self.error)

    def export(self, copy: Copy) -> None:
        """There is nothing that could be copied."""


@dataclass
class _Unlisted:
    """The photos of an imagefolder that its metadata leaves out."""

    inventory: Inventory
    tables: Sequence[Part]

    def stamps(self) -> Iterator[object]:
        return self.inventory.photos()

    def pairs(self) -> Iterator[Pair]:
        root, mentions = self.inventory.root, DiskGroups()
        for pair in Dataset(root, "table", self.tables).pairs():
            if pair.photo:
                mentions.add(pair.photo.path, None)
        for name in self.inventory.photos():
            mentions.add(os.path.normpath(f"{root}/{name}"), name)
        for name, *_ in mentions:
            if name is not None:
                yield Pair(name, "", name, None, file_ref(str(root / name)))

    def export(self, copy: Copy) -> None:
        for pair in filter(copy.keeps, self.pairs()):
            if copy.new_caption(pair):
                raise InputError(
                    f"{pair.image} has a new caption, but no row in the metadata to hold it:"
                    " export with --format csv or --format parquet"
                )
            copy.add_photo(pair)


def open_dataset(data: StrPath | Sequence[StrPath], options: ReadOptions) -> Dataset:
    """`data` is a folder, a file, several files, or a pattern such as `{000..009}.tar`."""
    if options.layout not in (None, *LAYOUTS):
        raise InputError(f"{options.layout!r} is not a layout: choose from {', '.join(LAYOUTS)}")
    if options.images is not None and not Path(options.images).is_dir():
        raise InputError(f"the photo folder {options.images} does not exist")
    paths = expand(data)
    if any((path / AUDIT_MARKER).exists() for path in paths if path.is_dir()):
        raise InputError(f"{paths[0]} is an audit's output, not a data set")
    inventory = Inventory.of(paths)
    finder = _Finder(inventory, options, is_single=len(paths) == 1 and paths[0].is_file())
    dataset = finder.dataset()
    dataset.notes += inventory.notes
    return dataset


def expand(data: StrPath | Sequence[StrPath]) -> list[Path]:
    paths: list[Path] = []
    for given in [data] if isinstance(data, str | os.PathLike) else data:
        name = os.fspath(given)
        names: Iterable[str] = [name]
        too_many = InputError(f"{name} names more than {MAX_LISTED_FILES:,} files: give the folder")
        if not Path(name).exists():
            # braceexpand lists a whole range before it gives the first name.
            ranges = re.findall(r"\{(-?\d{1,255})\.\.(-?\d{1,255})", name)
            if any(abs(int(last) - int(first)) > 10 * MAX_LISTED_FILES for first, last in ranges):
                raise too_many
            with suppress(ValueError):  # unbalanced braces
                names = list(islice(braceexpand(name, escape=False), MAX_LISTED_FILES + 1))
        found = [Path(os.path.abspath(name)) for name in names]  # noqa: PTH100 (links stay links)
        if len(found) > MAX_LISTED_FILES:
            raise too_many
        if not any(path.exists() for path in found):
            advice = ": seesay reads only files on this machine" if "://" in name else ""
            raise InputError(f"{name} does not exist{advice}")
        paths += found
    if not paths:
        raise InputError("no data set was given")
    return list(dict.fromkeys(paths))


class _Finder:
    def __init__(self, inventory: Inventory, options: ReadOptions, *, is_single: bool) -> None:
        self._files, self._options, self._is_single = inventory, options, is_single
        self._root, self._locator = inventory.root, Locator()
        self._refusals: list[InputError] = []
        self._doubt: ColumnDoubtError | None = None

    def dataset(self) -> Dataset:
        layout = self._options.layout or ("imagefolder" if self._files.metadata else None)
        found = {name: self._parts(name) for name in ([layout] if layout else LAYOUTS[1:])}
        found = {name: parts for name, parts in found.items() if parts}
        name = self._choose(found)
        if self._doubt and name in (None, "table", "imagefolder"):
            raise self._doubt
        if name is None:
            if self._refusals and (self._is_single or layout):
                raise self._refusals[0]
            raise InputError(self._nothing_found())
        dataset = Dataset(self._root, name, found[name], name=self._files.given)
        described = (part.columns() for part in found[name] if isinstance(part, TableFile))
        dataset.notes += dict.fromkeys(described)
        if name == "table":
            dataset.notes += [f"skipped: {refusal}" for refusal in self._refusals[:5]]
        dataset.notes += [
            f"skipped: files that --layout {other} would read"
            for other in [*found, *["table"] * bool(self._doubt)]
            if other not in (name, "pages")
        ]
        return dataset

    def _choose(self, found: dict[str, list[Part]]) -> str | None:
        evident = [name for name, parts in found.items() if self._is_evident(name, parts)]
        if len(evident) > 1:
            raise InputError(
                f"{self._root} could be read in several layouts ({', '.join(evident)}):"
                " choose one with --layout, or give one file"
            )
        if evident or "table" in found:
            return (evident or ["table"])[0]
        # A table whose columns need choosing is likelier to be meant than a README or an archive.
        has_table = self._doubt or (self._refusals and not self._files.captioned_count)
        return None if has_table else next(iter(found), None)

    def _nothing_found(self) -> str:
        seen = f"; {self._files.photo_count:,} photos have no caption" * bool(
            self._files.photo_count
        )
        closest = f". {self._refusals[0]}" if self._refusals else ""
        return f"no image-text pairs in {self._files.given}{seen}. Looked for {LOOKED_FOR}{closest}"

    def _is_evident(self, layout: str, parts: list[Part]) -> bool:
        """Whether these are surely a data set, not a stray README, backup or logo.txt."""
        if self._options.layout:
            return True
        if layout == "sidecar":
            return 2 * self._files.captioned_count > self._files.photo_count
        if layout == "webdataset":
            return any(part.has_captions() for part in parts[:10] if isinstance(part, Shard))
        if layout == "pages":
            pages = [p for p in parts if isinstance(p, Page) and not is_paperwork(p.source)]
            return any(pair.image for pair in Dataset(self._root, layout, pages).pairs())
        first = (islice(Dataset(self._root, layout, [part]).pairs(), 20) for part in parts)
        return layout == "imagefolder" or any(pair.photo for pairs in first for pair in pairs)

    def _parts(self, layout: str) -> list[Part]:
        files, root, text_field = self._files, self._root, self._options.text_column
        if layout == "sidecar":
            is_possible = files.captioned_count or files.described_count or self._options.layout
            return [Sidecars(root, files.samples, text_field)] if is_possible else []
        if layout == "webdataset":
            return [Shard(root / name, name, text_field) for name in files.tars]
        if layout == "pages":
            site = Path(self._options.images or root)
            return [Page(root / name, name, site, self._locator) for name in files.pages]
        if layout == "table":
            return self._tables(sorted(files.metadata + files.tables))
        tables = self._tables(files.metadata)
        return [*tables, _Unlisted(files, tables)] if tables else []

    def _tables(self, names: list[str]) -> list[Part]:
        parts: list[Part] = []
        failures: list[_Unreadable] = []
        for name in names:
            try:
                parts.append(self._table(name))
            except ColumnDoubtError as doubt:
                self._doubt = self._doubt or doubt
            except (InputError, OSError) as error:
                self._refusals.append(InputError(str(error)))
                if not isinstance(error, NotPairsError) or name in self._files.metadata:
                    failures.append(_Unreadable(name, error))
        # A damaged file of the same kind as the good ones was surely part of the data set.
        kinds = {Path(getattr(part, "source", "")).suffix for part in parts}
        return parts + [failure for failure in failures if Path(failure.source).suffix in kinds]

    def _table(self, name: str) -> Part:
        path = self._root / name
        if not stamp_of(path):
            raise InputError(f"{path} is not a regular file")
        photos = PhotoFinder(path, self._options.images, self._root, self._locator)
        if is_coco(path, self._options.text_column):
            return CocoFile(path, name, self._options.text_column, photos)
        return TableFile(path, name, self._options, photos)
