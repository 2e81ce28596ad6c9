"""Photos with a .txt or .caption file beside each, as trainers and img2dataset write them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from seesay.datasets.filenames import is_paperwork, suffix_of
from seesay.datasets.layouts.captions import (
    CAPTION_SUFFIXES,
    caption_in_file,
    file_with_caption,
    pair_up,
    stem_of,
)
from seesay.datasets.layouts.copying import Copy
from seesay.datasets.layouts.shards import copy_listing
from seesay.datasets.locating import MISSING
from seesay.datasets.pair import MAX_CAPTION_BYTES, Pair, file_ref
from seesay.errors import InputError
from seesay.files import stamp_of
from seesay.photos import PHOTO_SUFFIXES


@dataclass
class Sidecars:
    """`samples` gives the relative names of the files that share a key."""

    root: Path
    samples: Iterable[list[str]]
    text_field: str | None

    def stamps(self) -> Iterator[object]:
        for names in self.samples:
            for name in names:
                if suffix_of(name) in (*CAPTION_SUFFIXES, ".json"):
                    yield name, stamp_of(f"{self.root}/{name}")
                elif suffix_of(name) in PHOTO_SUFFIXES:
                    yield name

    def pairs(self) -> Iterator[Pair]:
        for names in self.samples:
            yield from self._pairs_among(names)

    def export(self, copy: Copy) -> None:
        emptied: dict[str, set[str]] = {}
        for names in self.samples:
            pairs = list(self._pairs_among(names))
            kept = [pair for pair in pairs if copy.keeps(pair)]
            stems = {stem_of(pair.image or pair.source) for pair in kept}
            wanted = {name for pair in kept for name in (pair.source, pair.image)}
            unwanted = {name for pair in pairs for name in (pair.source, pair.image)} - wanted
            for name in names:
                is_kept = name in wanted or (stem_of(name) in stems and name not in unwanted)
                if is_kept and stamp_of(self.root / name):
                    copy.add_file(self.root / name)
            for name, text in copy.caption_files([(pair, pair.source) for pair in pairs]).items():
                old = (self.root / name).read_bytes()
                name, content = file_with_caption(name, old, text, self.text_field)
                copy.target(name).write_bytes(content)
            if pairs:
                folder, _, key = stem_of(pairs[0].source).rpartition("/")
                emptied.setdefault(folder, set()).update(() if kept else [key])
        for folder, keys in emptied.items():
            if folder:
                copy_listing(self.root / f"{folder}.parquet", keys, copy)

    def _pairs_among(self, names: list[str]) -> Iterator[Pair]:
        for photo, caption in pair_up(names, prefer_json=self.text_field is not None):
            image = None if photo is None else names[photo]
            source = names[caption] if caption is not None else str(image)
            if image is None and is_paperwork(source):
                continue
            file = file_ref(str(self.root / image)) if image else None
            text, problem = None, None if file else MISSING
            try:
                if caption is not None:
                    text = self._caption(source)
            except InputError as error:
                problem = str(error)
            place = (image or "").rpartition("/")[2]
            yield Pair(source, place, image, text, file, problem, is_lasting=image is None)

    def _caption(self, name: str) -> str:
        path = self.root / name
        if not stamp_of(path):
            raise InputError("the caption's file is a broken link, or not a regular file")
        try:
            with path.open("rb") as file:
                content = file.read(MAX_CAPTION_BYTES + 1)
        except OSError as error:
            raise InputError(f"cannot read the caption's file: {error.strerror}") from error
        return caption_in_file(name, content, self.text_field)
