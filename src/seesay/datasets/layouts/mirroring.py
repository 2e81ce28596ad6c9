"""Copying a data set's files byte for byte, but for those that are replaced or left out."""

# os.path on plain strings, because this runs for every file and Path is several times slower.
# ruff: noqa: PTH101, PTH103, PTH110, PTH112, PTH113, PTH114, PTH115, PTH116, PTH117, PTH118
# ruff: noqa: PTH120, PTH211

import os
import shutil
import stat
from collections.abc import Callable, Container, Sequence
from functools import lru_cache
from pathlib import Path

from seesay.datasets.filenames import folded
from seesay.datasets.scratch import DiskDict
from seesay.datasets.walking import LISTS, is_folder, is_output
from seesay.errors import InputError


class Mirror:
    """Fills `folder`, which will be renamed to `destination`, from `root`.

    A link stays a link. None is made before `fill`, so that nothing is written through one.
    """

    def __init__(
        self, root: Path, folder: Path, destination: Path, tell: Callable[[str], None]
    ) -> None:
        self._root, self._folder, self._destination, self._tell = root, folder, destination, tell
        self._replaced, self._kept = DiskDict(), DiskDict()  # by name in the export
        # By real path, since a file may be reached under several names.
        self._needed, self._released = DiskDict(), DiskDict()
        self._real_folder = lru_cache(maxsize=1024)(os.path.realpath)
        self._whole: set[Path] = set()

    def replace(self, name: str) -> Path:
        self._replaced[name] = True
        (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
        return self._folder / name

    def leave_out(self, name: str) -> None:
        self._replaced[name] = False
        self._released[self._real(f"{self._root}/{name}")] = True
        # A linked folder cannot lose a file, so it becomes a real one that holds links.
        (self._folder / name).parent.mkdir(parents=True, exist_ok=True)

    def keep(self, name: str, path: str) -> None:
        self._kept[name] = path
        self._needed[folded(self._real(path))] = True

    def release(self, path: str) -> None:
        self._released[self._real(path)] = True

    def is_gone(self, path: str) -> bool:
        return (real := self._real(path)) in self._released and folded(real) not in self._needed

    def fill(self, whole: Sequence[Path], outside: Container[str]) -> None:
        """`outside` has the name in the export of each photo folder that is not under `root`."""
        self._whole = set(whole)
        for path in [path for path in whole if self._whole.isdisjoint(path.parents)]:
            name = path.relative_to(self._root).as_posix()
            if path.is_dir():
                self._copy_folder(str(path), "" if path == self._root else f"{name}/", False)
            elif name not in self._replaced:  # what the user named is followed, even if a link
                (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
                self._copy_file(str(path), name)
        for name, path in self._kept.items():
            if name not in self._replaced and not os.path.exists(f"{self._folder}/{name}"):
                self._bring(name, path, name.partition("/")[0] in outside)

    def _real(self, path: str) -> str:
        """With every link resolved, but for its last part."""
        folder, name = os.path.split(path)
        return os.path.join(self._real_folder(folder), name)

    def _copy_folder(self, source: str, prefix: str, is_linked: bool) -> None:
        """With `is_linked` it was reached through a link, and its content is not ours to copy."""
        target, subfolders = f"{self._folder}/{prefix}", []
        os.makedirs(target, exist_ok=True)
        try:
            entries = os.scandir(source)
        except PermissionError:
            return self._tell(f"{source} cannot be read, and is empty in the export")
        with entries:
            for entry in entries:
                name, twin = (
                    prefix + entry.name,
                    os.path.join(source, entry.name.removeprefix("._")),
                )
                if name in self._replaced or self.is_gone(twin) or self._is_ours(entry, name):
                    continue
                is_link = is_linked or entry.is_symlink()
                if is_folder(entry) and (not is_link or os.path.isdir(target + entry.name)):
                    subfolders.append((entry.path, f"{name}/", is_link))
                elif is_link:
                    self._link(entry.path, name)
                else:
                    self._copy_file(entry.path, name)
        for subfolder in subfolders:
            self._copy_folder(*subfolder)
        if prefix:  # a private folder stays private
            os.chmod(target, stat.S_IMODE(os.stat(source).st_mode) | stat.S_IRWXU)

    def _is_ours(self, entry: os.DirEntry[str], name: str) -> bool:
        if entry.name.startswith(".partial-") or name in LISTS:
            return True
        return is_folder(entry) and (
            is_output(Path(entry.path))
            or self._real(entry.path) == self._real(str(self._destination))
        )

    def _bring(self, name: str, path: str, is_outside: bool) -> None:
        """A single file, or the first link on the way to it."""
        parts = name.split("/")
        for count in range(1 + is_outside, len(parts) + 1):
            source, step = str(Path(path, "_").parents[len(parts) - count]), "/".join(parts[:count])
            if os.path.islink(target := f"{self._folder}/{step}"):
                return
            if not os.path.lexists(target):
                os.makedirs(os.path.dirname(target), exist_ok=True)
                if os.path.islink(source):
                    return self._link(source, step)
        self._copy_file(path, name)

    def _copy_file(self, source: str, name: str) -> None:
        if os.path.lexists(target := f"{self._folder}/{name}"):
            raise InputError(f"{name} has a twin that this disk cannot tell from it: use another")
        if os.path.isfile(source):  # a pipe or a device holds no data
            shutil.copy2(source, target)

    def _link(self, source: str, name: str) -> None:
        """It leads to the same content as before, within the export if that arrives there."""
        real, root = self._real(source), self._real_folder(str(self._root))
        text = os.readlink(source) if os.path.islink(source) else real
        leads_to = self._real(os.path.join(os.path.dirname(real), text).rstrip(os.sep) or os.sep)
        leads_to, here = (
            os.path.normpath(leads_to),
            os.path.dirname(self._real(str(self._destination / "_"))),
        )
        if Path(leads_to).is_relative_to(root):
            inner = Path(leads_to).relative_to(root).as_posix()
            is_mirrored = not self._whole.isdisjoint((self._root / inner / "_").parents)
            if self._replaced.get(inner) is None and not self.is_gone(leads_to):
                if is_mirrored or inner in self._kept:
                    leads_to = os.path.normpath(os.path.join(here, inner))
            elif is_mirrored and not os.path.islink(leads_to):
                return self._copy_file(leads_to, name)  # what it led to has gone or changed
        home = os.path.dirname(os.path.join(here, name))
        if not os.path.isabs(text) and os.path.normpath(os.path.join(home, text)) != leads_to:
            is_within = Path(leads_to).is_relative_to(here)
            text = os.path.relpath(leads_to, home) if is_within else leads_to
        os.symlink(text, f"{self._folder}/{name}", target_is_directory=os.path.isdir(source))
