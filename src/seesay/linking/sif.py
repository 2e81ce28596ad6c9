"""SIF sentence vectors (Arora, Liang and Ma 2017), the text features of the SSM paper."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from seesay.datasets.word_vectors import read_word_vectors
from seesay.errors import InputError

SMOOTHING = 1e-3


def sif_vectors(texts: Sequence[str], word_vectors: Path) -> np.ndarray:
    """Each text's mean word vector, rare words counting more, less the texts' common direction.

    A word's frequency is taken from the texts themselves. A text with no known word is zero.
    """
    sentences = [re.findall(r"\w+", text.lower()) for text in texts]
    counts = Counter(word for words in sentences for word in words)
    known = read_word_vectors(word_vectors, counts)
    if not known:
        raise InputError(f"{word_vectors} has a vector for none of the texts' words")
    total = counts.total()
    weighted = {w: v * SMOOTHING / (SMOOTHING + counts[w] / total) for w, v in known.items()}
    means = np.zeros((len(texts), len(next(iter(known.values())))), np.float32)
    for mean, words in zip(means, sentences, strict=True):
        if found := [weighted[word] for word in words if word in weighted]:
            mean[:] = np.mean(found, axis=0)
    common = np.linalg.eigh(means.T @ means)[1][:, -1]
    return means - np.outer(means @ common, common)
