"""The new data set that a layout writes its kept rows into."""

import hashlib
import shutil
from collections.abc import Container, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from seesay.datasets.filenames import suffix_of
from seesay.datasets.pair import Pair
from seesay.errors import InputError
from seesay.photos import PHOTO_SUFFIXES


def name_by_content(content: bytes, name: str | None) -> str:
    """For a photo taken out of another file, where names may repeat or point anywhere."""
    suffix = suffix_of(name or "")
    digest = hashlib.sha256(content).hexdigest()[:24]
    return f"images/{digest}{suffix if suffix in PHOTO_SUFFIXES else '.jpg'}"


@dataclass
class Copy:
    """`dropped` holds (source, place); `decoded`, the paths that proved to be photos.

    `captions` has the new text, by (source, place), of each pair that is to get one.
    """

    root: Path
    folder: Path
    dropped: Container[tuple[str, str]]
    decoded: Container[str]
    captions: Mapping[tuple[str, str], str]

    def keeps(self, pair: Pair) -> bool:
        return (pair.source, pair.place) not in self.dropped

    def new_caption(self, pair: Pair) -> str | None:
        return self.captions.get((pair.source, pair.place)) if self.keeps(pair) else None

    def caption_files(self, pairs: list[tuple[Pair, str]]) -> dict[str, str]:
        """New captions by file, given each pair of a sample with the file that has its caption."""
        wishes = {(name, self.new_caption(pair)) for pair, name in pairs if self.keeps(pair)}
        # A photo with no caption stands for the new file that would be named after its stem.
        files = [(Path(n).stem if suffix_of(n) in PHOTO_SUFFIXES else n, t) for n, t in wishes]
        if len(dict(files)) < len(set(files)):
            raise InputError(
                f"{pairs[0][0].image} shares its caption file with a photo whose caption differs:"
                " export with --format csv or --format parquet"
            )
        return {name: text for name, text in wishes if text is not None}

    def target(self, relative: str | Path) -> Path:
        if Path(relative).anchor or ".." in Path(relative).parts:
            raise InputError(f"{relative} would lie outside the export")
        path = self.folder / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def add_file(self, path: Path, relative: str | Path | None = None) -> None:
        target = self.target(relative or path.relative_to(self.root))
        if not target.exists():
            shutil.copyfile(path, target)

    def add_photo(self, pair: Pair) -> str | None:
        """Copy a photo's file; return its path within the copy, or None if there is no such file.

        A table can name any file on the machine, and only photos are passed on.
        """
        if pair.photo is None or pair.photo.kind != "file":
            return None
        path = Path(pair.photo.path)
        if suffix_of(path.name) not in PHOTO_SUFFIXES and pair.photo.path not in self.decoded:
            return None
        if path.is_relative_to(self.root):
            relative = path.relative_to(self.root)
        else:
            origin = hashlib.sha256(bytes(path.parent)).hexdigest()[:8]
            relative = Path("images", origin, path.name)
        self.add_file(path, relative)
        return relative.as_posix()

    def add_named_photo(self, pair: Pair) -> str | None:
        """Copy a photo that a table or page names; return its new name if it needs one."""
        home = PurePosixPath(pair.source).parent
        name = (pair.image or "").replace("\\", "/")
        relative = self.add_photo(pair)
        if relative is None or pair.photo is None:
            return None
        was_outside = not Path(pair.photo.path).is_relative_to(self.root)
        if was_outside or Path(name).anchor or name.startswith("file://"):
            return "../" * len(home.parts) + relative
        climbs = PurePosixPath(name).parts.count("..")
        return "../" * len(home.parts) + relative if climbs > len(home.parts) else None
