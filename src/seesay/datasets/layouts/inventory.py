"""One walk over a data set's files, sorted into the kinds that the layouts are made of."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from seesay.datasets.filenames import folded, is_paperwork, suffix_of
from seesay.datasets.layouts.captions import CAPTION_SUFFIXES, sample_key
from seesay.datasets.layouts.markup import PAGE_SUFFIXES
from seesay.datasets.layouts.shards import TAR_SUFFIXES
from seesay.datasets.scratch import DiskGroups
from seesay.datasets.tables import TABLE_SUFFIXES
from seesay.datasets.walking import walk
from seesay.photos import PHOTO_SUFFIXES

_METADATA = ("metadata.csv", "metadata.jsonl", "metadata.parquet")
# Past this many, lone .txt and .json files are captions that lost their photos, not tables.
_MOST_LONE_FILES = 200


class Inventory:
    """Names are relative to `root`, with forward slashes."""

    def __init__(self, root: Path, given: str) -> None:
        self.root, self.given = root, given
        self.samples = DiskGroups()
        self.metadata: list[str] = []
        self.tables: list[str] = []
        self.tars: list[str] = []
        self.pages: list[str] = []
        self.notes: list[str] = []
        self.photo_count = self.captioned_count = self.described_count = 0

    @classmethod
    def of(cls, paths: Sequence[Path]) -> "Inventory":
        root = Path(os.path.commonpath([p if p.is_dir() else p.parent for p in paths]))
        inventory = cls(root, str(paths[0] if len(paths) == 1 else root))
        for path in paths:
            name = path.relative_to(root).as_posix()
            prefix = "" if path == root else f"{name}/"
            within = walk(path, lambda message: inventory.notes.append(f"skipped: {message}"))
            for found in (prefix + file for file in within) if path.is_dir() else [name]:
                inventory.samples.add(folded(sample_key(found)), found)
        inventory._classify()
        return inventory

    def photos(self) -> Iterator[str]:
        return (n for names in self.samples for n in names if suffix_of(n) in PHOTO_SUFFIXES)

    def _classify(self) -> None:
        lone: list[str] = []
        for names in self.samples:
            suffixes = list(map(suffix_of, names))
            photos = sum(suffix in PHOTO_SUFFIXES for suffix in suffixes)
            self.photo_count += photos
            self.captioned_count += min(photos, sum(s in CAPTION_SUFFIXES for s in suffixes))
            self.described_count += bool(photos and ".json" in suffixes)
            for name, suffix in sorted(zip(names, suffixes, strict=True)):
                if name.lower().endswith(TAR_SUFFIXES):
                    self.tars.append(name)
                elif suffix in PAGE_SUFFIXES:
                    self.pages.append(name)
                elif name.rpartition("/")[2].lower() in _METADATA:
                    self.metadata.append(name)
                elif suffix not in TABLE_SUFFIXES:
                    continue
                elif suffix not in (".txt", ".json"):
                    self.tables.append(name)
                elif not photos and not is_paperwork(name) and len(lone) <= _MOST_LONE_FILES:
                    lone.append(name)
        if len(lone) > _MOST_LONE_FILES:
            self.notes.append("skipped: lone .txt and .json files are too many to be tables")
            lone = []
        self.tables = list(self._without_listings(self.tables + lone))

    def _without_listings(self, tables: Iterable[str]) -> Iterator[str]:
        """img2dataset leaves 00000.parquet and 00000_stats.json beside 00000.tar or 00000/."""
        tars = set(self.tars)
        for name in tables:
            shard = name.removesuffix(".parquet").removesuffix("_stats.json")
            is_folder = shard.rpartition("/")[2].isdigit() and (self.root / shard).is_dir()
            if shard == name or not (f"{shard}.tar" in tars or is_folder):
                yield name
