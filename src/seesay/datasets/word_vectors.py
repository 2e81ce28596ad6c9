"""Word vectors in the text format of GloVe, word2vec and fastText: a word, then its numbers."""

import re
from collections.abc import Container
from functools import partial
from pathlib import Path

import numpy as np

from seesay.errors import InputError

LONGEST_LINE = 1 << 20  # so that a file with no line ends is not read whole
_LARGEST = float(np.finfo(np.float16).max)  # a model keeps its vectors in half precision


def read_word_vectors(
    path: Path, wanted: Container[str], *, first: int = 0
) -> dict[str, np.ndarray]:
    """The `wanted` words and those on the `first` lines. Of a repeated word, its first vector."""
    found: dict[str, np.ndarray] = {}
    width = 0
    # Published files hold a few words that are not UTF-8, and others with a line break of Unicode.
    with path.open(encoding="utf-8-sig", errors="replace", newline="\n") as file:
        for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE), ""), 1):
            if len(line) == LONGEST_LINE:
                raise _malformed(path, number)
            line = line.rstrip()
            # word2vec and fastText start with the numbers of words and of dimensions.
            if not line or (number == 1 and re.fullmatch(r"\d+ \d+", line)):
                continue
            # The first vector is always read, to learn the width and to refuse other formats.
            is_first, width = not width, width or line.count(" ")
            if is_first or number <= first or line.partition(" ")[0] in wanted:
                word, *cells = line.rsplit(" ", width)  # Some of glove.840B's words hold spaces.
                if (vector := _vector(cells, width)) is None:
                    raise _malformed(path, number)
                if number <= first or word in wanted:
                    found.setdefault(word, vector)
    return found


def _vector(cells: list[str], width: int) -> np.ndarray | None:
    try:
        vector = np.array(cells, np.float64)
    except ValueError:
        return None
    is_sound = 0 < width == len(vector) and (np.abs(vector) <= _LARGEST).all()
    return vector.astype(np.float32) if is_sound else None


def _malformed(path: Path, number: int) -> InputError:
    return InputError(
        f"{path}, line {number}: not a word and its numbers, as in an unzipped GloVe text file"
    )
