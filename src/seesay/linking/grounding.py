"""SigLIP2 vectors with word evidence added, which tells near-alike photos apart more often."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from seesay.backbones.backbone import EncodedPhoto
from seesay.backbones.lexicon import Lexicon
from seesay.backbones.siglip import WIDTH
from seesay.backbones.tokens import normalise

MOST_WORDS = 1_500
_BEST_PATCHES = 4
# Their product weighs the evidence against the plain cosine. The photo's factor is the small one
# so that its vector's length, like the text's, hardly varies.
_PHOTO_FACTOR, _TEXT_FACTOR = 0.1, 2.5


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
        vectors = np.array([known[word] for word in self._columns], np.float32).reshape(-1, WIDTH)
        self._vectors = vectors - vectors.sum(axis=0) / max(len(vectors), 1)

    def photos(self, photos: Iterable[EncodedPhoto]) -> np.ndarray:
        rows = []
        for photo in photos:
            fits = np.sort(self._vectors @ photo.patches.astype(np.float32).T, axis=1)
            evidence = _PHOTO_FACTOR * fits[:, -_BEST_PATCHES:].mean(axis=1)
            rows.append(np.concatenate([photo.vector, evidence, [0]], dtype=np.float32))
        return np.stack(rows)

    def texts(self, texts: Sequence[str], vectors: np.ndarray) -> np.ndarray:
        bags = np.zeros((len(texts), len(self._columns) + 1), np.float32)
        for bag, text in zip(bags, texts, strict=True):
            # The last column stands in when a text has none of the words, to keep its length.
            columns = [self._columns[w] for w in _words(text) if w in self._columns] or [-1]
            bag[columns] = _TEXT_FACTOR / len(columns) ** 0.5
        return np.hstack([vectors, bags])


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", normalise(text)))
