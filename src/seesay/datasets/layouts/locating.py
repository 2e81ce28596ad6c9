"""From the name that a table or page gives a photo to the file that is meant."""

# os.path on plain strings, because this runs for every row and Path is several times slower.
# ruff: noqa: PTH112, PTH118, PTH119

import os
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from seesay.datasets.layouts.pair import PhotoRef, file_ref, suffix_of
from seesay.datasets.layouts.scratch import DiskGroups
from seesay.photos import PHOTO_SUFFIXES

_ADDRESS = re.compile(r"(?:[a-z][a-z0-9+.-]+:)?//|(?:pipe|data):", re.IGNORECASE)
_USUAL_FOLDERS = ("images", "image", "imgs", "img", "photos", "pictures", "jpegimages")
MISSING = "the photo was not found"


class Found(NamedTuple):
    """The fields of a Pair that follow its text."""

    photo: PhotoRef | None
    problem: str | None = None
    is_lasting: bool = True


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class Locator:
    """Finds photos as Windows or macOS would: letter case and the form of accents may differ."""

    def __init__(self) -> None:
        self._names = DiskGroups()
        self._listed: set[str] = set()
        self.find = lru_cache(maxsize=256)(self._find)

    def _find(self, name: str, home: str, others: tuple[str, ...] = ()) -> Found:
        """Look in the folder `home`, and failing that in `others`, of which one may have it."""
        if not name:
            return Found(None, "no photo is named")
        if _ADDRESS.match(name) and not name.startswith("file://"):
            return Found(None, "the photo is an address, which seesay never fetches: download it")
        name = name.removeprefix("file://").replace("\\", "/")
        if photo := self._within(home, name):
            return Found(photo)
        found = {photo for folder in others if (photo := self._within(folder, name))}
        if len({photo.stamp for photo in found}) > 1:
            return Found(None, "several folders hold this photo: choose one with --images", False)
        if found:
            return Found(min(found))
        rivals = sorted(self._spellings(os.path.normpath(os.path.join(home, name)))[1])
        doubt = f"the photo could be {' or '.join(rivals[:5])}"
        return Found(None, doubt if rivals[1:] else MISSING, False)

    def _within(self, folder: str, name: str) -> PhotoRef | None:
        path = os.path.normpath(os.path.join(folder, name))
        return file_ref(path) or file_ref(self._respelled(path))

    def _respelled(self, path: str) -> str:
        """The one existing path that differs only in case, accents or a missing photo suffix."""
        folder, matches = self._spellings(path)
        return os.path.join(folder, matches[0] if len(matches) == 1 else os.path.basename(path))

    def _spellings(self, path: str) -> tuple[str, list[str]]:
        """The folder as it is really spelled, and the names in it that `path` could mean."""
        folder, name = os.path.split(path)
        if not name or path.count(os.sep) > 100:  # each missing folder is a recursion
            return folder, []
        if not os.path.isdir(folder):
            folder = self._respelled(folder)
        if folder not in self._listed:
            self._list(folder)
        return folder, self._names.get(f"{folder}/{folded(name)}")

    def _list(self, folder: str) -> None:
        with suppress(OSError, ValueError), os.scandir(folder) as entries:
            self._listed.add(folder)
            for entry in entries:
                key = f"{folder}/{folded(entry.name)}"
                self._names.add(key, entry.name)
                if (suffix := suffix_of(entry.name)) in PHOTO_SUFFIXES:
                    self._names.add(key.removesuffix(suffix), entry.name)


def usual_folders(table: Path, root: Path) -> tuple[str, ...]:
    """Where photos lie when not beside their table: `images/`, `../val2017/`, `images/train/`."""
    words = set(re.split(r"[\W_]+", table.stem.lower()))
    near = [table.parent, root, table.parent.parent]
    general = [f for f in _subfolders(near[:2]) if f.name.lower() in _USUAL_FOLDERS]
    general = general or [f for f in _subfolders(near[2:]) if f.name.lower() in _USUAL_FOLDERS]
    own = [
        folder
        for folder in _subfolders([*near, *general])
        if re.sub(r"[_-]?(images|imgs)[_-]?", "", folder.name.lower()) in words - {""}
    ]
    return tuple(dict.fromkeys(map(str, [root, *(own or general)])))


def _subfolders(parents: Iterable[Path]) -> list[Path]:
    found = []
    for parent in dict.fromkeys(parents):
        with suppress(OSError), os.scandir(parent) as entries:
            found += [Path(entry.path) for entry in entries if entry.is_dir()]
    return found
