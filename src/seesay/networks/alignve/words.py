"""Equation 9: spaCy's tokens, and a frozen vector for each from a GloVe file or a spaCy model."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import spacy
import torch
from spacy.tokenizer import Tokenizer
from spacy.tokens import Token
from torch import Tensor

from seesay.errors import InputError

COMMON_WORDS = 100_000  # kept with a model, so that it can read sentences that it has not seen


def tokenise(text: str) -> list[Token]:
    return [token for token in _tokeniser()(text) if not token.is_space]


class Vocabulary:
    """An unknown word is looked up in lower case, and failing that is a vector of zeros."""

    def __init__(self, words: Sequence[str], vectors: Tensor) -> None:
        self.words, self.vectors = list(words), vectors
        self.width = vectors.shape[1]
        self._rows = {word: row for row, word in enumerate(words)}
        self._table = torch.cat([vectors, vectors.new_zeros(1, self.width)])

    def ids(self, tokens: Iterable[Token]) -> np.ndarray:
        rows, unknown = self._rows, len(self.words)
        return np.array([rows.get(t.text, rows.get(t.lower_, unknown)) for t in tokens], np.int32)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(repr(self.words).encode() + self.vectors.numpy().data).hexdigest()

    def embed(self, ids: np.ndarray) -> Tensor:
        return self._table[torch.from_numpy(ids)]


def load_vocabulary(source: str, texts: Iterable[str]) -> Vocabulary:
    """The source's commonest words, and those of the texts. Both kinds list common words first."""
    wanted = {form for text in texts for t in tokenise(text) for form in (t.text, t.lower_)}
    if Path(source).is_file():
        found = dict(_read_glove(Path(source), wanted))
    elif (Path(source) / "config.cfg").is_file() or spacy.util.is_package(source):
        found = dict(_read_spacy(source, wanted))
    else:
        raise InputError(
            f"there are no word vectors at {source}: give --vectors a GloVe text file"
            " (https://nlp.stanford.edu/projects/glove/) or a spaCy model such as en_core_web_lg"
        )
    if wanted.isdisjoint(found):
        raise InputError(f"{source} has a vector for none of the sentences' words")
    return Vocabulary(list(found), torch.from_numpy(np.stack(list(found.values()))).half())


@cache
def _tokeniser() -> Tokenizer:
    return spacy.blank("en").tokenizer


def _read_glove(path: Path, wanted: set[str]) -> Iterator[tuple[str, np.ndarray]]:
    width = 0
    with path.open(encoding="utf-8-sig", errors="replace", newline="\n") as lines:
        for number, line in enumerate(map(str.rstrip, lines), 1):
            # word2vec's text files are the same, after a line with their two sizes.
            if not line or (number == 1 and line.replace(" ", "", 1).isdigit()):
                continue
            width = width or line.count(" ")
            if number <= COMMON_WORDS or line.partition(" ")[0] in wanted:
                word, *numbers = line.rsplit(" ", width)  # Some of glove.840B's words hold spaces.
                try:
                    vector = np.array(numbers, np.float32)
                    if not width or len(vector) != width or not np.isfinite(vector).all():
                        raise ValueError
                except ValueError:
                    raise InputError(
                        f"{path}, line {number}: not a word and its numbers, as in an unzipped"
                        " GloVe text file"
                    ) from None
                yield word, vector


def _read_spacy(name: str, wanted: set[str]) -> Iterator[tuple[str, np.ndarray]]:
    unused = ["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer", "ner"]
    vocabulary = spacy.load(name, exclude=unused).vocab
    for rank, (key, row) in enumerate(vocabulary.vectors.key2row.items()):
        word = vocabulary.strings[key]
        if rank < COMMON_WORDS or word in wanted:
            yield word, vocabulary.vectors.data[row]
