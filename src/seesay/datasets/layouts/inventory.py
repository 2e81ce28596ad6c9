"""A data set's files, grouped into samples and listed by their ending."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from seesay.datasets.filenames import suffix_of
from seesay.datasets.layouts.samples import CAPTION_SUFFIXES, group_key, pair_up
from seesay.datasets.locating import Locator, PhotoFinder
from seesay.datasets.scratch import DiskGroups
from seesay.datasets.walking import walk
from seesay.errors import InputError
from seesay.photos import PHOTO_SUFFIXES


class Inventory:
    """Names are relative to `root`, with forward slashes. `paths` are those that the user gave."""

    def __init__(self, paths: Sequence[Path]) -> None:
        try:
            self.root = Path(os.path.commonpath([p if p.is_dir() else p.parent for p in paths]))
        except ValueError:
            raise InputError("the data lies on several drives: audit each on its own") from None
        self.paths, self.is_one_file = paths, len(paths) == 1 and paths[0].is_file()
        self.locator = Locator()
        self.finders: list[PhotoFinder] = []  # of the tables that hold pairs
        self.notes: list[str] = []
        self.samples, self._by_suffix = DiskGroups(), DiskGroups()
        self.photo_count = self.captioned_count = self.described_count = 0
        for path in paths:
            for name in self._files_of(path):
                self.samples.add(group_key(name), name)
        self._classify()

    def __str__(self) -> str:
        return str(self.paths[0] if len(self.paths) == 1 else self.root)

    def ending_in(self, *endings: str) -> list[str]:
        """Of the files that are neither photos nor their captions, in the order of their keys."""
        found = [item for end in set(map(suffix_of, endings)) for item in self._by_suffix.get(end)]
        return [name for _, name in sorted(found) if name.lower().endswith(endings)]

    def photo_folders(self) -> list[Path]:
        """Where the tables' photos are looked for, beyond `root`."""
        found = (folder for finder in self.finders for folder in finder.others[1:])
        return list(map(Path, dict.fromkeys(found)))

    def _files_of(self, path: Path) -> Iterator[str]:
        name = path.relative_to(self.root).as_posix()
        if path.is_dir():
            prefix = "" if path == self.root else f"{name}/"
            within = walk(path, lambda message: self.notes.append(f"skipped: {message}"))
            yield from (prefix + file for file in within)
        else:
            yield name

    def _classify(self) -> None:
        for number, names in enumerate(self.samples):
            suffixes = list(map(suffix_of, names))
            found = {photo: text for photo, text in pair_up(names) if photo is not None}
            self.photo_count += len(found)
            for caption in (suffixes[text] for text in found.values() if text is not None):
                self.captioned_count += caption != ".json"
                self.described_count += caption == ".json"
            for name, suffix in zip(names, suffixes, strict=True):
                is_caption = found and suffix in (*CAPTION_SUFFIXES, ".json")
                if suffix not in PHOTO_SUFFIXES and not is_caption:
                    self._by_suffix.add(suffix, (number, name))
