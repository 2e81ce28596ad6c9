"""From the name that a table or page gives a photo to the file that is meant."""

# os.path on plain strings, because this runs for every row and Path is several times slower.
# ruff: noqa: PTH100, PTH112, PTH118, PTH119

import os
import re
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path, PureWindowsPath
from typing import NamedTuple
from urllib.parse import unquote

from seesay.datasets.filenames import CAPTION_NUMBER, PHOTO_FOLDERS, folded, suffix_of
from seesay.datasets.pair import PhotoRef, file_ref
from seesay.datasets.scratch import DiskGroups
from seesay.datasets.walking import is_folder
from seesay.errors import InputError
from seesay.files import StrPath
from seesay.photos import PHOTO_SUFFIXES

_ADDRESS = re.compile(r"(?:[a-z][a-z0-9+.-]+:)?//|(?:pipe|data):", re.IGNORECASE)
_PHOTO_FOLDER_ENDING = re.compile(r"[ _-](images|imgs|photos|dataset)$", re.IGNORECASE)
MISSING = "the photo was not found"


class Found(NamedTuple):
    """The fields of a Pair that follow its text."""

    photo: PhotoRef | None
    problem: str | None = None
    is_lasting: bool = True


class Locator:
    """Finds photos as Windows or macOS would: letter case and the form of accents may differ."""

    def __init__(self) -> None:
        self._names = DiskGroups()
        self._listed: set[str] = set()
        self.find = lru_cache(maxsize=256)(self._find)
        self.subfolders = lru_cache(maxsize=16)(_subfolders)

    def _find(self, name: str, home: str, others: tuple[str, ...] = ()) -> Found:
        """Look in the folder `home`, and failing that in `others`, of which one may have it."""
        if not name:
            return Found(None, "no photo is named")
        name = name.removeprefix("file://").replace("\\", "/")
        if _ADDRESS.match(name) and not _is_on_share(name, home):
            return Found(None, "the photo is an address, which seesay never fetches: download it")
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


class PhotoFinder:
    """Finds the photos that one table names: in `images`, or else near the table.

    `root` is the folder of the data set that the table is part of.
    """

    def __init__(
        self,
        table: StrPath,
        images: StrPath | None = None,
        root: Path | None = None,
        locator: Locator | None = None,
    ) -> None:
        self._table, self._is_chosen = Path(os.path.abspath(table)), images is not None
        self.home = str(self._table.parent) if images is None else os.path.abspath(images)
        self._root, self._locator = root or self._table.parent, locator or Locator()

    def find(self, name: str) -> Found:
        found = self._locator.find(name, self.home)
        if found.photo:
            return found
        if (bare := CAPTION_NUMBER.sub("", name)) != name:
            return self.find(bare)
        if not self._is_chosen:
            return found if found.is_lasting else self._locator.find(name, self.home, self.others)
        # The table may say where the photos lay on another machine, or on the web.
        if _ADDRESS.match(name.replace("\\", "/")):
            name = unquote(name.partition("?")[0])
        elif not name.startswith("/") and name[1:3] not in (":\\", ":/"):
            return found
        copy = self._locator.find(name.replace("\\", "/").rpartition("/")[2], self.home)
        return copy if copy.photo else found._replace(is_lasting=False)

    def finds(self, name: str) -> bool:
        photo = self.find(name).photo
        return photo is not None and suffix_of(photo.path) in PHOTO_SUFFIXES

    def path(self, name: str) -> Path:
        """For a command that stops at a photo that is not found."""
        photo, problem, _ = self.find(name)
        if photo is None:
            cause = "" if problem == MISSING else f" ({problem})"
            raise InputError(f"there is no photo {name[:200]} in {self.home}{cause}")
        return Path(photo.path)

    @cached_property
    def others(self) -> tuple[str, ...]:
        """Where photos lie if not beside their table: `images/`, `../val2017/`, `images/train/`."""
        if self._is_chosen:
            return ()
        words = set(re.split(r"[\W_]+", self._table.stem.lower())) - {""}
        subfolders = self._locator.subfolders
        near = subfolders(self._table.parent) + subfolders(self._root)
        far = subfolders(self._table.parent.parent)
        general = (
            [folder for folder in near if folder.name.lower() in PHOTO_FOLDERS]
            or [folder for folder in far if folder.name.lower() in PHOTO_FOLDERS]
            or [folder for folder in near if _PHOTO_FOLDER_ENDING.search(folder.name)]
        )
        own = [
            folder
            for folder in [*near, *far, *chain.from_iterable(map(subfolders, general))]
            if re.sub(r"[_-]?(images|imgs)[_-]?", "", folder.name.lower()) in words
        ]
        return tuple(dict.fromkeys(map(str, [self._root, *(own or general)])))


def _is_on_share(name: str, home: str) -> bool:
    """`//server/share/a.jpg` is a file only on the share that the user chose. Windows would log
    in to any server that a table named.
    """
    share = PureWindowsPath(home).drive
    return share.startswith("\\\\") and folded(PureWindowsPath(name).drive) == folded(share)


def _subfolders(parent: Path) -> list[Path]:
    with suppress(OSError), os.scandir(parent) as entries:
        return [Path(entry.path) for entry in entries if is_folder(entry)]
    return []
