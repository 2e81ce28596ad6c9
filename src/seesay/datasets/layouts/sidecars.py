"""Photos with a .txt or .caption file beside each, as trainers and img2dataset write them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from seesay.datasets.filenames import suffix_of
from seesay.datasets.layouts.caption_files import (
    caption_file,
    in_each_field,
    new_captions,
    with_caption,
)
from seesay.datasets.layouts.copying import Copy
from seesay.datasets.layouts.img2dataset import export_listing
from seesay.datasets.layouts.inventory import Inventory
from seesay.datasets.layouts.layout import Layout, Reading
from seesay.datasets.layouts.samples import CAPTION_SUFFIXES, is_encoded_caption, pair_up, stem_of
from seesay.datasets.locating import MISSING
from seesay.datasets.pair import MAX_CAPTION_BYTES, Pair, ReadOptions, file_ref
from seesay.datasets.scratch import DiskGroups
from seesay.errors import InputError
from seesay.files import stamp_of
from seesay.photos import PHOTO_SUFFIXES


@dataclass
class Sidecars:
    files: Inventory
    options: ReadOptions
    source = ""

    def stamps(self) -> Iterator[object]:
        for names in self.files.samples:
            for name in names:
                if suffix_of(name) in (*CAPTION_SUFFIXES, ".json"):
                    yield name, stamp_of(f"{self.files.root}/{name}")
                elif suffix_of(name) in PHOTO_SUFFIXES:
                    yield name

    def pairs(self) -> Iterator[Pair]:
        for pairs in self.groups():
            yield from pairs

    def groups(self) -> Iterator[list[Pair]]:
        """The pairs that may share files."""
        for names in self.files.samples:
            matches = pair_up(names, prefer_json=self.options.text_column is not None)
            named = ([None if i is None else names[i] for i in match] for match in matches)
            yield [pair for image, caption in named for pair in self._pairs(image, caption)]

    def export(self, copy: Copy) -> None:
        emptied, stale = DiskGroups(), 0
        for names, pairs in zip(self.files.samples, self.groups(), strict=True):
            self.export_group(pairs, copy)
            for photo in {pair.image for pair in pairs if pair.image and copy.new_caption(pair)}:
                for name in (name for name in names if is_encoded_caption(name, photo)):
                    copy.leave_out(name)
                    stale += 1
            if pairs and not any(map(copy.keeps, pairs)):
                folder, _, key = stem_of(pairs[0].source).rpartition("/")
                if folder[-1:].isdigit():  # img2dataset's 00000/
                    emptied.add(folder, (folder, key))
        if stale:
            copy.notes.append(f"left out {stale:,} cached encodings of captions that have changed")
        for group in emptied:
            export_listing(f"{group[0][0]}.parquet", {key for _, key in group}, copy)

    def export_group(self, pairs: list[Pair], copy: Copy) -> None:
        wanted = {name for pair in filter(copy.keeps, pairs) for name in (pair.source, pair.image)}
        for name in {name for pair in pairs for name in (pair.source, pair.image)} - wanted:
            if name:
                copy.leave_out(name)
        for name, texts in new_captions(((pair, pair.source) for pair in pairs), copy).items():
            path = self.files.root / (name := caption_file(name))
            old = path.read_bytes() if stamp_of(path) else b""
            copy.target(name).write_bytes(with_caption(name, old, texts, self.options))

    def _pairs(self, image: str | None, caption: str | None) -> list[Pair]:
        file = file_ref(str(self.files.root / image)) if image else None
        source, place = caption or str(image), (image or "").rpartition("/")[2]
        pair = Pair(source, place, image, None, file, None if file else MISSING, image is None)
        if caption is None:
            return [pair]
        return in_each_field(pair, caption, partial(self._content, caption), self.options)

    def _content(self, name: str) -> bytes:
        path = self.files.root / name
        if not stamp_of(path):
            raise InputError("the caption's file is a broken link, or not a regular file")
        try:
            with path.open("rb") as file:
                return file.read(MAX_CAPTION_BYTES + 1)
        except OSError as error:
            raise InputError(f"cannot read the caption's file: {error.strerror}") from error


def _read(files: Inventory, options: ReadOptions) -> Reading:
    is_possible = files.captioned_count or files.described_count or options.layout
    parts = [Sidecars(files, options)] if is_possible else []
    return Reading.of(parts, is_evident=2 * files.captioned_count > files.photo_count)


LAYOUT = Layout("sidecar", "photos with .txt or .caption files", _read)
