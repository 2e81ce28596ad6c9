"""SigLIP2 vectors with word evidence added: whether each word of a text is found in the photo.

A photo and a text score their cosine, plus the mean over the text's words of how well the photo's
best patches fit the word. That score means the same in every collection.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from seesay.backbones.backbone import EncodedPhoto
from seesay.backbones.configs import SIGLIP2
from seesay.backbones.lexicon import Lexicon
from seesay.backbones.tokens import normalise

MOST_WORDS = 1_500
_BEST_PATCHES = 4
# Most of a word's vector is what all words share, for which these stand in.
_NEUTRAL_WORDS = ("something", "thing", "it", "this", "that", "some", "one", "other")
_USUAL_FIT = 0.024  # of a word that is not in the photo; a text with no listed word gets this
# The evidence is shrunk on the photo's side, where it has many coordinates, and grown on the
# text's. A last coordinate brings each vector to its side's length, so cosines keep the score.
_SHRINK, _PHOTO_LENGTH, _TEXT_LENGTH = 0.25, 1.5, 4.2
# The usual cosines of a photo with an unrelated text, and with its own.
LEVELS = (0.0, 0.2 / (_PHOTO_LENGTH * _TEXT_LENGTH))


class Grounding:
    """Adds a coordinate for each of the texts' commonest words: for a text, whether it has the
    word; for a photo, how well its best patches fit it.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        lexicon = Lexicon()
        counts = Counter(word for text in texts for word in _words(text))
        ranked = sorted(counts, key=lambda word: (-counts[word], word))
        known = {word: vector for word in ranked if (vector := lexicon.get(word)) is not None}
        self._columns = {word: n for n, word in enumerate(list(known)[:MOST_WORDS])}
        vectors = np.reshape([known[word] for word in self._columns], (-1, SIGLIP2.width))
        self._vectors = vectors - np.array(list(map(lexicon.get, _NEUTRAL_WORDS))).mean(axis=0)

    def photos(self, photos: Iterable[EncodedPhoto]) -> np.ndarray:
        rows = []
        for photo in photos:
            fits = np.sort(self._vectors @ photo.patches.astype(np.float32).T, axis=1)
            evidence = np.append(fits[:, -_BEST_PATCHES:].mean(axis=1), _USUAL_FIT)
            rows.append(np.concatenate([photo.vector, _SHRINK * evidence]))
        return _padded(np.stack(rows), _PHOTO_LENGTH, 0)

    def texts(self, texts: Sequence[str], vectors: np.ndarray) -> np.ndarray:
        bags = np.zeros((len(texts), len(self._columns) + 1), np.float32)
        for bag, text in zip(bags, texts, strict=True):
            columns = [self._columns[w] for w in _words(text) if w in self._columns] or [-1]
            bag[columns] = 1 / (_SHRINK * len(columns))
        return _padded(np.hstack([vectors, bags]), _TEXT_LENGTH, 1)


def _padded(rows: np.ndarray, length: float, side: int) -> np.ndarray:
    padding = np.zeros((len(rows), 2))
    padding[:, side] = np.sqrt(np.maximum(length**2 - (rows**2).sum(axis=1), 0))
    return np.hstack([rows, padding], dtype=np.float32)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", normalise(text)))
