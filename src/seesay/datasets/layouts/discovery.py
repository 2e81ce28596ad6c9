"""Telling what kind of data set a file or folder is."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from braceexpand import braceexpand

from seesay.datasets.columns import ColumnDoubtError
from seesay.datasets.layouts import hub, imagefolder, pages, shards, sidecars, tabular
from seesay.datasets.layouts.copying import Copy
from seesay.datasets.layouts.inventory import Inventory
from seesay.datasets.layouts.layout import Certainty, Layout, Part, Reading, pairs_of
from seesay.datasets.pair import Pair, ReadOptions
from seesay.datasets.walking import AUDIT_MARKER
from seesay.errors import InputError
from seesay.files import StrPath

# A new layout is a module with a LAYOUT, and its name here. Of two equally sure, the first wins.
LAYOUTS: dict[str, Layout] = {
    module.LAYOUT.name: module.LAYOUT for module in (imagefolder, sidecars, shards, tabular, pages)
}
LOOKED_FOR = "; ".join(layout.looks_for for layout in LAYOUTS.values())
MAX_LISTED_FILES = 100_000


@dataclass
class Dataset:
    files: Inventory
    layout: Layout
    parts: Sequence[Part]
    notes: list[str]

    def pairs(self) -> Iterator[Pair]:
        return pairs_of(self.parts)

    def stamps(self) -> Iterator[object]:
        yield str(self.files.root)
        for part in self.parts:
            yield from part.stamps()

    def export(self, copy: Copy) -> None:
        """The files as they are, less the pairs that `copy` drops and with its new captions."""
        for part in reversed(self.parts):  # a later part may add rows to an earlier one
            part.export(copy)
        hub.update_card(copy)
        if self.layout.has_companions:
            copy.release_companions(self.files.samples)
        copy.finish(self.files.paths)


def open_dataset(data: StrPath | Sequence[StrPath], options: ReadOptions) -> Dataset:
    """`data` is a folder, a file, several files, or a pattern such as `{000..009}.tar`."""
    if options.layout not in (None, *LAYOUTS):
        raise InputError(f"{options.layout!r} is not a layout: choose from {', '.join(LAYOUTS)}")
    if options.images is not None and not Path(options.images).is_dir():
        raise InputError(f"the photo folder {options.images} does not exist")
    paths = expand(data)
    if any((path / AUDIT_MARKER).exists() for path in paths if path.is_dir()):
        raise InputError(f"{paths[0]} is an audit's output, not a data set")
    files, readings = Inventory(paths), dict[str, Reading]()
    for name in [options.layout] if options.layout else LAYOUTS:
        readings[name] = LAYOUTS[name].read(files, options)
        if readings[name].fit == Certainty.DECLARED:
            break
    name = _choose(readings, files, is_forced=bool(options.layout))
    skipped = [
        f"skipped: files that --layout {other} would read"
        for other, reading in readings.items()
        if other != name and reading.parts and not LAYOUTS[other].is_everywhere
    ]
    notes = [*readings[name].notes, *skipped, *files.notes]
    return Dataset(files, LAYOUTS[name], readings[name].parts, notes)


def _choose(readings: dict[str, Reading], files: Inventory, *, is_forced: bool) -> str:
    name = max(readings, key=lambda name: readings[name].fit)
    evident = [name for name, reading in readings.items() if reading.fit == Certainty.EVIDENT]
    if name in evident and evident[1:]:
        raise InputError(
            f"{files.root} could be read in several layouts ({', '.join(evident)}):"
            " choose one with --layout, or give one file"
        )
    chosen = readings[name]
    if chosen.fit and chosen.parts and not chosen.refusal:
        return name
    refusals = [each.refusal for each in (chosen, *readings.values()) if each.refusal]
    if refusals and (is_forced or files.is_one_file or isinstance(refusals[0], ColumnDoubtError)):
        raise refusals[0]
    seen = f"; {files.photo_count:,} photos have no caption" if files.photo_count else ""
    closest = f". {refusals[0]}" if refusals else ""
    raise InputError(f"no image-text pairs in {files}{seen}. Looked for {LOOKED_FOR}{closest}")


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
