"""An export in the making: the source, less the dropped samples and with the new captions."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path, PureWindowsPath

from seesay.datasets.filenames import folded, suffix_of
from seesay.datasets.layouts.inventory import Inventory
from seesay.datasets.layouts.mirroring import Mirror
from seesay.datasets.layouts.samples import owners, pair_up
from seesay.datasets.pair import Pair, ReadOptions
from seesay.datasets.scratch import DiskDict
from seesay.errors import InputError
from seesay.files import stamp_of
from seesay.photos import PHOTO_SUFFIXES


def name_by_content(content: bytes, name: str | None) -> str:
    """For a photo taken out of another file, where names may repeat or point anywhere."""
    suffix = suffix_of(name or "")
    digest = hashlib.sha256(content).hexdigest()[:24]
    return f"images/{digest}{suffix if suffix in PHOTO_SUFFIXES else '.jpg'}"


class Copy:
    """Is built in `folder`, and will then stand at `destination`. Names are relative to `root`.

    Only what lies in the data's folders, or in a folder of its photos, is ever copied.
    """

    def __init__(
        self, files: Inventory, options: ReadOptions, folder: Path, destination: Path
    ) -> None:
        images, self._working = options.images, None if options.images else options.home
        self._chosen, self._homes = images, [Path(images)] if images else files.photo_folders()
        self.root, self.folder, self._destination = files.root, folder, destination
        self.notes: list[str] = []
        self.drops_any = False
        self._given = {path for path in files.paths if path.is_dir()}
        self._named = self._given | {path.parent for path in files.paths if not path.is_dir()}
        self._mirror = Mirror(files.root, folder, destination, self.notes.append)
        self._changes, self._proven = DiskDict(), DiskDict()
        self._photo_folders: dict[Path, str] = {}  # the name here of each that lies outside
        self._folder_name = lru_cache(maxsize=1024)(self._name_of_folder)

    def record(self, pair: Pair, change: str | None, *, is_judged: bool = False) -> None:
        """Before the layouts export: None drops a pair, and a text is its new caption."""
        if change != "":
            self._changes[pair.source, pair.place] = change
            self.drops_any |= change is None
        if is_judged and pair.photo and suffix_of(pair.photo.path) not in PHOTO_SUFFIXES:
            self._proven[pair.photo.path] = True

    def change(self, source: str, place: str) -> str | None:
        """As recorded, or "" if the pair stays as it is."""
        return self._changes.get((source, place), "")

    def drops(self, source: str, place: str) -> bool:
        return self.change(source, place) is None

    def keeps(self, pair: Pair) -> bool:
        return not self.drops(pair.source, pair.place)

    def new_caption(self, pair: Pair) -> str | None:
        return self.change(pair.source, pair.place) or None

    def place(self, name: str) -> Path:
        return self._destination / name

    def original(self, name: str) -> bytes:
        """A small file's content, if it is a part of the data."""
        path = self.root / name
        is_given = stamp_of(path) and not self._given.isdisjoint(path.parents)
        return path.read_bytes() if is_given and path.stat().st_size < 1 << 24 else b""

    def target(self, name: str) -> Path:
        """Where to write a file that differs from the source's."""
        if Path(name).anchor or ".." in Path(name).parts:
            raise InputError(f"{name} would lie outside the export")
        return self._mirror.replace(name)

    def keep(self, name: str) -> None:
        self._mirror.keep(name, str(self.root / name))

    def leave_out(self, name: str) -> None:
        self._mirror.leave_out(name)

    def keep_photo(self, path: str) -> Path:
        """Return where the photo will be: in the export, or else where it is now."""
        folder, _, base = path.rpartition(os.sep)
        home = self._folder_name(folder or os.sep)
        # A table can name any file beside it, and only photos are passed on.
        is_photo = suffix_of(base) in PHOTO_SUFFIXES or path in self._proven
        if home is None or not (is_photo or not self._given.isdisjoint(Path(path).parents)):
            return Path(path)
        self._mirror.keep(home + base, path)
        return self.place(home + base)

    def keep_named(self, name: str, path: str, home: str) -> str | None:
        """Keep a photo named from the folder `home`; return its new name if it needs one."""
        place = self.keep_photo(path)
        name = name.replace("\\", "/")
        if ".." not in name.split("/") or PureWindowsPath(name).root or "://" in name:
            return None
        start = self.place(self._folder_name(home) or "")
        if folded(os.path.normpath((start / name).parent)) == folded(str(place.parent)):
            return None
        is_copied = place.is_relative_to(self._destination)
        return Path(os.path.relpath(place, start) if is_copied else place).as_posix()

    def release_photos(self, pair: Pair) -> None:
        """A dropped row's photos go, unless a kept row names them too."""
        own = [pair.photo] if pair.photo and pair.photo.kind == "file" else []
        for path in [photo.path for photo in own] + [photo.path for photo in pair.companions]:
            if suffix_of(path) in PHOTO_SUFFIXES or path in self._proven:
                self._mirror.release(path)

    def release_companions(self, groups: Iterable[list[str]]) -> None:
        """What is named after a photo goes with it: a caption, a mask, a cache of latents."""
        for names in groups if self.drops_any else ():
            if len(names) == 1:
                continue
            gone = {
                n for n, name in enumerate(names) if self._mirror.is_gone(f"{self.root}/{name}")
            }
            if not gone:
                continue
            matches = pair_up(names)
            dropped = {
                n
                for n, (photo, text) in enumerate(matches)
                if (text if photo is None else photo) in gone
            }
            for name, own in zip(names, owners(names, matches), strict=True):
                if own and own <= dropped:
                    self._mirror.release(f"{self.root}/{name}")

    def finish(self, whole: Sequence[Path] = ()) -> None:
        """Bring in every kept file, and all that is left of the files and folders in `whole`."""
        self._mirror.fill(whole, self._photo_folders.values())

    def _name_of_folder(self, folder: str) -> str | None:
        """Its name in the export, ending in a slash; None if it lies outside what may be copied."""
        path = Path(folder)
        lineage, homes = (path, *path.parents), self._homes
        if self._working and path.is_relative_to(self._working):
            return "/".join([*path.relative_to(self._working).parts, ""])
        for home in homes:
            if home in lineage and not home.is_relative_to(self.root):
                return "/".join([self._name_for(home), *path.relative_to(home).parts, ""])
        if self._named.isdisjoint(lineage) and not any(home in lineage for home in homes):
            return None
        return "/".join([*path.relative_to(self.root).parts, ""])

    def _name_for(self, outside: Path) -> str:
        """A name under which the photos are found again with no option, if it is free."""
        if outside not in self._photo_folders:
            name = wish = "images" if str(outside) == self._chosen else outside.name
            while name in self._photo_folders.values() or os.path.lexists(self.root / name):
                name += "_"
            if name != wish:
                self.notes.append(f"the photos of {outside} are in {self.place(name)}")
            self._photo_folders[outside] = name
        return self._photo_folders[outside]
