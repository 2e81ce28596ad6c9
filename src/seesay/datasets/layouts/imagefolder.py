"""Hugging Face's imagefolder: metadata files, and the photos that they leave out."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from seesay.datasets.layouts.copying import Copy
from seesay.datasets.layouts.inventory import Inventory
from seesay.datasets.layouts.layout import Certainty, Layout, Part, Reading, pairs_of
from seesay.datasets.layouts.sidecars import Sidecars
from seesay.datasets.layouts.table_file import TableFile
from seesay.datasets.layouts.tabular import read_tables
from seesay.datasets.pair import Pair, ReadOptions
from seesay.datasets.scratch import DiskDict

_METADATA = ("metadata.csv", "metadata.jsonl", "metadata.parquet")


@dataclass
class _Unlisted:
    """Such a photo has the caption in the file beside it, or none."""

    loose: Sidecars
    tables: Sequence[Part]
    source = ""

    def stamps(self) -> Iterator[object]:
        return self.loose.stamps()

    def pairs(self) -> Iterator[Pair]:
        for pairs in self._groups():
            yield from pairs

    def export(self, copy: Copy) -> None:
        """A new caption becomes a row of the nearest metadata above its photo."""
        homes = {PurePosixPath(t.source).parent: t for t in self.tables if isinstance(t, TableFile)}
        for pairs in self._groups():
            for pair in [pair for pair in pairs if not pair.place and copy.new_caption(pair)]:
                photo = PurePosixPath(pair.source)
                if home := next((folder for folder in photo.parents if folder in homes), None):
                    homes[home].add_row(str(photo.relative_to(home)), str(copy.new_caption(pair)))
                    pairs.remove(pair)
            self.loose.export_group(pairs, copy)

    def _groups(self) -> Iterator[list[Pair]]:
        listed, root = DiskDict(), self.loose.files.root
        for pair in pairs_of(self.tables):
            for photo in filter(None, (pair.photo, *pair.companions)):
                listed[photo.path] = True
        for pairs in self.loose.groups():
            yield [
                pair._replace(place="") if pair.source == pair.image else pair
                for pair in pairs
                if pair.image and os.path.normpath(f"{root}/{pair.image}") not in listed
            ]


def _read(files: Inventory, options: ReadOptions) -> Reading:
    names = [n for n in files.ending_in(*_METADATA) if PurePosixPath(n).name.lower() in _METADATA]
    reading = read_tables(names, files, options)
    if not reading.parts:  # it may hold only classes, beside captions in another layout
        return Reading([], Certainty.NONE, refusal=reading.refusal)
    parts = [*reading.parts, _Unlisted(Sidecars(files, options), reading.parts)]
    return Reading(parts, Certainty.DECLARED, reading.notes, reading.refusal)


LAYOUT = Layout("imagefolder", "metadata.csv, .jsonl or .parquet", _read)
