"""Equation 9: spaCy's tokens, and a frozen vector for each."""

import hashlib
from collections.abc import Iterable, Sequence
from functools import cache, cached_property

import numpy as np
import spacy
import torch
from spacy.tokenizer import Tokenizer
from spacy.tokens import Token
from torch import Tensor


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


@cache
def _tokeniser() -> Tokenizer:
    return spacy.blank("en").tokenizer
