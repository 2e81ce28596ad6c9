"""Word vectors in the text format of GloVe, word2vec and fastText: a word, then its numbers."""

from collections.abc import Container, Iterator
from pathlib import Path

import numpy as np

from seesay.datasets.tables import open_text
from seesay.datasets.vectors import to_numbers


def read_word_vectors(path: Path, wanted: Container[str]) -> dict[str, np.ndarray]:
    words: dict[str, None] = {}

    def rows() -> Iterator[tuple[int, list[str]]]:
        width = 0
        with open_text(path, newline="\n") as file:
            for number, line in enumerate(file, 1):
                word, _, rest = line.partition(" ")
                # word2vec starts with a line of two counts, and GloVe has words with spaces.
                width = width if width > 1 else len(rest.split())
                if word in wanted and word not in words and len(cells := rest.split()) == width > 1:
                    words[word] = None
                    yield number, cells

    vectors = to_numbers(rows(), path)
    return dict(zip(words, vectors, strict=True))
