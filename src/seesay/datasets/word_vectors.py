"""Word vectors in the text format of GloVe, word2vec and fastText: a word, then its numbers."""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from functools import partial
from itertools import chain, islice, takewhile
from pathlib import Path
from statistics import mode

import numpy as np

from seesay.datasets.tables.cells import is_number
from seesay.errors import InputError

LONGEST_LINE = 1 << 20  # so that a file with no line ends is not read whole
_LARGEST = float(np.finfo(np.float16).max)  # a model keeps its vectors in half precision
_SAMPLE_LINES = 20

Line = tuple[int, str]  # with its number


def read_word_vectors(
    path: Path, wanted: Container[str], *, first: int = 0
) -> dict[str, np.ndarray]:
    """The `wanted` words and those on the `first` lines. Of a repeated word, its first vector."""

    def may_be_wanted(number: int, line: str) -> bool:
        return number <= first or line.partition(" ")[0].partition("\t")[0] in wanted

    found: dict[str, np.ndarray] = {}
    for number, word, cells in split_words(file_lines(path), path, may_be_wanted):
        if number <= first or word in wanted:
            found.setdefault(word, _vector(cells, path, number))
    return found


def file_lines(path: Path) -> Iterator[Line]:
    # Published files hold a few words that are not UTF-8, and others with a line break of Unicode.
    with path.open(encoding="utf-8-sig", errors="replace", newline="\n") as file:
        for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE), ""), 1):
            if len(line) == LONGEST_LINE:
                raise _malformed(path, number)
            if line := line.rstrip():
                yield number, line


def width_of(sample: list[Line]) -> int:
    """How many numbers usually end a line, after at least one word."""
    ends = (takewhile(is_number, reversed(line.split()[1:])) for _, line in _vectors_only(sample))
    return mode([len(list(numbers)) for numbers in ends] or [0])


def split_words(
    lines: Iterable[Line], path: Path, keep: Callable[[int, str], bool] = lambda *_: True
) -> Iterator[tuple[int, str, list[str]]]:
    """Each kept line's number, word and numbers. Some of glove.840B's words hold spaces."""
    lines = iter(lines)
    sample = list(islice(lines, _SAMPLE_LINES))
    width = width_of(sample)
    for number, line in chain(_vectors_only(sample), lines):
        if width and not keep(number, line):
            continue
        pieces = line.rsplit(maxsplit=width)
        # To fastText, a no-break space is a word.
        word, *cells = [line[0], *pieces] if line[0].isspace() and not pieces[width:] else pieces
        has_spare_number = re.search(r"\s[-+]?\d*[.,]\d+(e[-+]?\d+)?$", word)
        if not width or len(cells) != width or has_spare_number:
            raise _malformed(path, number)
        yield number, word, cells


def _vectors_only(sample: list[Line]) -> list[Line]:
    """word2vec and fastText start with the numbers of words and of dimensions."""
    return sample[1:] if sample and re.fullmatch(r"\d+\s\d+", sample[0][1]) else sample


def _vector(cells: list[str], path: Path, number: int) -> np.ndarray:
    try:
        vector = np.array(cells, np.float64)
    except ValueError as error:
        raise _malformed(path, number) from error
    if not (np.abs(vector) <= _LARGEST).all():
        raise _malformed(path, number)
    return vector.astype(np.float32)


def _malformed(path: Path, number: int) -> InputError:
    return InputError(
        f"{path}, line {number}: not a word and its numbers, as in an unzipped GloVe text file"
    )
