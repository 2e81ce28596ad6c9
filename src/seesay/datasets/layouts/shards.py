"""WebDataset tars, which are also what img2dataset writes."""

import gzip
import io
import math
import tarfile
import tempfile
import zlib
from collections.abc import Container, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from seesay.datasets.filenames import folded, is_clutter, is_paperwork, suffix_of
from seesay.datasets.layouts.captions import (
    CAPTION_SUFFIXES,
    caption_in_file,
    file_with_caption,
    pair_up,
    sample_key,
    stem_of,
)
from seesay.datasets.layouts.copying import Copy
from seesay.datasets.locating import MISSING
from seesay.datasets.pair import MAX_CAPTION_BYTES, Pair, PhotoRef
from seesay.datasets.scratch import DiskGroups
from seesay.datasets.tables import read_table
from seesay.datasets.tables.rewriting import rewrite
from seesay.errors import InputError
from seesay.files import stamp_of

TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz")
READ_ERRORS = (tarfile.TarError, EOFError, zlib.error, OSError)
# tarfile believes the sizes in a header, and seeks or allocates accordingly.
_BAD_HEADER = (
    *(EOFError, zlib.error, gzip.BadGzipFile),
    *(ValueError, OverflowError, MemoryError, RecursionError),
)
_TEXT_SUFFIXES = (*CAPTION_SUFFIXES, ".json")


class _Member(NamedTuple):
    name: str
    start: int
    size: int
    mtime: float
    text: bytes  # the content, if this may be a caption
    problem: str | None


def open_tar(path: str | Path) -> IO[bytes]:
    """The tar's bytes, unpacked if they are gzipped, whatever the file is called."""
    with Path(path).open("rb") as file:
        is_packed = file.read(2) == b"\x1f\x8b"
    return cast(IO[bytes], gzip.open(path)) if is_packed else Path(path).open("rb")


@dataclass
class Shard:
    path: Path
    source: str
    text_field: str | None

    def stamps(self) -> Iterator[object]:
        yield self.source, stamp_of(self.path)

    def has_captions(self) -> bool:
        """Whether the first members suggest a data set rather than some other archive."""
        with suppress(*READ_ERRORS), open_tar(self.path) as file:
            return any(member.text for member in islice(_scan(file, []), 200))
        return False

    def pairs(self) -> Iterator[Pair]:
        for _, pairs in self._samples():
            yield from (pair for pair, _ in pairs)

    def export(self, copy: Copy) -> None:
        """Each sample's members come out side by side, as WebDataset's own reader needs."""
        if not stamp_of(self.path):
            return
        emptied = set()
        with ExitStack() as stack:
            file = stack.enter_context(open_tar(self.path))
            target = stack.enter_context(copy.target(self.source).open("wb"))
            mode: Any = "w"
            if isinstance(file, gzip.GzipFile):  # each step back in it would unpack it again
                mode, packed = "w:gz", file
                file = stack.enter_context(tempfile.TemporaryFile(dir=copy.folder))
                with suppress(*READ_ERRORS):
                    file.writelines(iter(packed.read1, b""))
            new = stack.enter_context(tarfile.open(fileobj=target, mode=mode))
            for members, pairs in self._samples():
                kept = {member for pair, used in pairs if copy.keeps(pair) for member in used}
                unwanted = {member for _, used in pairs for member in used} - kept
                if unwanted and not kept:
                    emptied.add(sample_key(members[0].name))
                    continue
                texts = copy.caption_files([(pair, used[-1].name) for pair, used in pairs if used])
                for member in members:
                    if member in unwanted or member.problem:
                        continue
                    name = None
                    if member.name in texts:
                        text = texts[member.name]
                        name, content = file_with_caption(
                            member.name, member.text, text, self.text_field
                        )
                        header = _header(member._replace(name=name, size=len(content)))
                        new.addfile(header, io.BytesIO(content))
                    if name != member.name:
                        file.seek(member.start)
                        new.addfile(_header(member), file)
        copy_listing(self.path.with_suffix(".parquet"), emptied, copy)

    def _samples(self) -> Iterator[tuple[list[_Member], list[tuple[Pair, list[_Member]]]]]:
        """Each key's members, and its pairs with the members that they are made of."""
        stamp = stamp_of(self.path)
        samples, damage, kind = DiskGroups(), list[str](), "tar"
        try:
            if stamp is None:
                raise FileNotFoundError(0, "no such file")
            with open_tar(self.path) as file:
                kind = "tar.gz" if isinstance(file, gzip.GzipFile) else "tar"
                for member in _scan(file, damage):
                    samples.add(folded(sample_key(member.name)), tuple(member))
        except OSError as error:
            damage.append(f"the tar cannot be read: {error.strerror or error}")
        for sample in samples:
            members = [_Member(*fields) for fields in sample]
            whole = PhotoRef(kind, str(self.path), stamp or "")
            yield members, list(self._pairs_among(members, whole))
        for number, problem in enumerate(damage, 1):
            pair = Pair(
                self.source, f"damage {number}", None, None, None, problem, False, is_damaged=True
            )
            yield [], [(pair, [])]

    def _pairs_among(
        self, members: list[_Member], whole: PhotoRef
    ) -> Iterator[tuple[Pair, list[_Member]]]:
        indexes = pair_up([member.name for member in members], prefer_json=bool(self.text_field))
        for number, (photo_index, caption_index) in enumerate(indexes, 1):
            used = [members[index] for index in (photo_index, caption_index) if index is not None]
            if photo_index is None and is_paperwork(used[0].name):
                continue
            image = text = photo = None
            problem = next((member.problem for member in used if member.problem), None)
            if photo_index is None:
                problem = problem or MISSING
            else:
                image, photo = used[0].name, whole._replace(start=used[0].start, size=used[0].size)
            if caption_index is not None and not used[-1].problem:
                try:
                    text = caption_in_file(used[-1].name, used[-1].text, self.text_field)
                except InputError as error:
                    problem = str(error)
            place = stem_of(used[0].name) + (f"#{number}" if number > 1 else "")
            is_damaged = any(member.problem for member in used)
            yield Pair(self.source, place, image, text, photo, problem, is_damaged=is_damaged), used


def copy_listing(path: Path, dropped_keys: Container[str], copy: Copy) -> None:
    """img2dataset's Parquet file beside a shard, without the rows of the dropped samples."""
    if path.is_file() and "key" in (table := read_table(path)).columns:
        key = table.columns.index("key")
        gone = {row.number: None for row in table.rows() if row.cells[key] in dropped_keys}
        rewrite([(table, gone)], copy.target(path.relative_to(copy.root)))


def _header(member: _Member) -> tarfile.TarInfo:
    if member.name.startswith("/") or ".." in member.name.split("/"):
        raise InputError(f"the tar member {member.name} points outside its folder: use --format")
    header = tarfile.TarInfo(member.name)
    header.size, header.mtime = member.size, member.mtime if math.isfinite(member.mtime) else 0
    return header


def _members(file: IO[bytes]) -> Iterator[tarfile.TarInfo]:
    """Every header that can be read: past damage, and past the end of one tar joined to another."""
    with suppress(tarfile.TarError, *_BAD_HEADER):
        tar = tarfile.TarFile(fileobj=file, ignore_zeros=True)
        # A negative size would send tarfile back, and round for ever.
        while (member := tar.next()) and member.size >= 0 and tar.offset >= member.offset_data:
            tar.members.clear()  # type: ignore[attr-defined]  # else it keeps them all
            yield member


def _scan(file: IO[bytes], damage: list[str]) -> Iterator[_Member]:
    """The files in a tar. tarfile ends quietly at a cut or a bad header, so look for both."""
    end, gaps, last = 0, [], None
    for member in _members(file):
        if last:
            yield last
        if member.offset != end:
            gaps.append(end)
        blocks = -(-member.size // tarfile.BLOCKSIZE) if member.isreg() else 0
        end, last = member.offset_data + blocks * tarfile.BLOCKSIZE, None
        name = member.name.removeprefix("./")
        if member.isdir() or any(map(is_clutter, name.split("/"))):
            continue
        is_plain = member.isreg() and not member.issparse()
        size = min(member.size, MAX_CAPTION_BYTES + 1)
        is_text = is_plain and suffix_of(name) in _TEXT_SUFFIXES
        text = _read(file, member.offset_data, size) if is_text else b""
        problem = None if is_plain else f"{name} is a link, not a file"
        last = _Member(name, member.offset_data, member.size, member.mtime, text, problem)
    damage += [f"the tar is damaged at byte {gap}" for gap in gaps if any(_read(file, gap, 512))]
    if last and not _read(file, last.start + last.size - 1, 1):
        yield last._replace(problem=f"the tar is cut off within {last.name}")
        if any(pair_up([last.name])) and suffix_of(last.name) != ".json":
            return
    elif last:
        yield last
    if _read(file, end, tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
        damage.append(f"the tar is cut off or damaged after byte {end}")


def _read(file: IO[bytes], start: int, size: int) -> bytes:
    with suppress(*_BAD_HEADER):
        file.seek(start)
        return file.read(size)
    return b""
