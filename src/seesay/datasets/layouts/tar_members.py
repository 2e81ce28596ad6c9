"""The members of a tar, and its damage. tarfile ends quietly at a cut or a bad header."""

import gzip
import tarfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple, cast

from seesay.datasets.filenames import is_clutter, suffix_of
from seesay.datasets.layouts.samples import CAPTION_SUFFIXES
from seesay.datasets.pair import MAX_CAPTION_BYTES

TO_THE_END = 1 << 90
READ_ERRORS = (tarfile.TarError, EOFError, zlib.error, OSError)
# tarfile believes the sizes in a header, and seeks or allocates accordingly.
_BAD_HEADER = (
    *(EOFError, zlib.error, gzip.BadGzipFile),
    *(ValueError, OverflowError, MemoryError, RecursionError),
)
_TEXT_SUFFIXES = (*CAPTION_SUFFIXES, ".json")


class Member(NamedTuple):
    """It takes up the bytes from `first` to `end`; its content is `size` bytes from `start`."""

    name: str
    first: int
    start: int
    size: int
    end: int
    header: tuple[str, int, float]  # the name as stored, the mode and the time
    text: bytes  # the content, if this may be a caption
    problem: str | None


class Damage(NamedTuple):
    problem: str
    first: int
    end: int = TO_THE_END


def open_tar(path: str | Path) -> IO[bytes]:
    """The tar's bytes, unpacked if they are gzipped, whatever the file is called."""
    with Path(path).open("rb") as file:
        is_packed = file.read(2) == b"\x1f\x8b"
    return cast(IO[bytes], gzip.open(path)) if is_packed else Path(path).open("rb")


def scan(file: IO[bytes], damage: list[Damage]) -> Iterator[Member]:
    """The files in a tar. Once they are all given, `damage` has been filled."""
    end, gaps, last = 0, [], None
    for member in _members(file):
        if last:
            yield last
        if member.offset != end:
            gaps.append((end, member.offset))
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
        extent = member.offset, member.offset_data, member.size, end
        last = Member(name, *extent, (member.name, member.mode, member.mtime), text, problem)
    for first, stop in gaps:
        block = _read(file, first, tarfile.BLOCKSIZE)
        if any(block) and block[156:157] != tarfile.XGLTYPE:  # as `git archive` starts its tars
            damage.append(Damage(f"the tar is damaged at byte {first}", first, stop))
    if last and not _read(file, last.start + last.size - 1, 1):
        damage.append(Damage(f"the tar is cut off within {last.name}", last.first))
        yield last._replace(end=TO_THE_END, problem=damage[-1].problem)
        return
    if last:
        yield last
    if _read(file, end, tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
        damage.append(Damage(f"the tar is cut off or damaged after byte {end}", end))


def packed(header: tuple[str, int, float], content: bytes) -> bytes:
    """A member as it stands in a tar."""
    info = tarfile.TarInfo(header[0])
    info.mode, info.mtime, info.size = header[1] & 0o7777, header[2], len(content)
    info.mtime = int(info.mtime) if 0 <= info.mtime < 8**11 else 0
    return info.tobuf() + content + bytes(-len(content) % tarfile.BLOCKSIZE)


def splice(path: Path, changes: Iterable[tuple[int, int, bytes]], target: Path) -> None:
    """Copy a tar with some ranges of its bytes, given in order, replaced."""
    with open_tar(path) as old, target.open("wb") as raw:
        is_packed = isinstance(old, gzip.GzipFile)
        with gzip.GzipFile("", "wb", 6, raw, mtime=0) if is_packed else raw as new:
            done = 0
            for first, end, content in chain(changes, [(TO_THE_END, TO_THE_END, b"")]):
                new.writelines(_between(old, done, first))
                new.write(content)
                if first < end == TO_THE_END > done:
                    new.write(bytes(2 * tarfile.BLOCKSIZE))  # what marks the end of a tar
                done = max(done, end)


def _between(file: IO[bytes], start: int, stop: int) -> Iterator[bytes]:
    """As far as they can be unpacked."""
    with suppress(*_BAD_HEADER):
        if start < stop:
            file.seek(start)
        while start < stop and (block := file.read1(min(stop - start, 1 << 20))):  # type: ignore[attr-defined]
            start += len(block)
            yield block


def _members(file: IO[bytes]) -> Iterator[tarfile.TarInfo]:
    """Every header that can be read: past damage, and past the end of one tar joined to another."""
    with suppress(tarfile.TarError, *_BAD_HEADER):
        tar = tarfile.TarFile(fileobj=file, ignore_zeros=True)
        # A negative size would send tarfile back, and round for ever.
        while (member := tar.next()) and member.size >= 0 and tar.offset >= member.offset_data:
            tar.members.clear()  # type: ignore[attr-defined]  # else it keeps them all
            yield member


def _read(file: IO[bytes], start: int, size: int) -> bytes:
    with suppress(*_BAD_HEADER):
        file.seek(start)
        return file.read(size)
    return b""
