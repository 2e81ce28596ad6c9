"""Choosing a model's words, with their vectors from a GloVe file or a spaCy model."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import spacy
import torch

from seesay.datasets.word_vectors import read_word_vectors
from seesay.errors import InputError
from seesay.networks.alignve.words import Vocabulary, tokenise

COMMON_WORDS = 100_000  # kept with a model, so that it can read sentences that it has not seen


def load_vocabulary(source: str, texts: Iterable[str]) -> Vocabulary:
    """The source's commonest words, and those of the texts. Both kinds list common words first."""
    wanted = {form for text in texts for t in tokenise(text) for form in (t.text, t.lower_)}
    if Path(source).is_file():
        found = read_word_vectors(Path(source), wanted, first=COMMON_WORDS)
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


def _read_spacy(name: str, wanted: set[str]) -> Iterator[tuple[str, np.ndarray]]:
    unused = ["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer", "ner"]
    vocabulary = spacy.load(name, exclude=unused).vocab
    for rank, (key, row) in enumerate(vocabulary.vectors.key2row.items()):
        word = vocabulary.strings[key]
        if rank < COMMON_WORDS or word in wanted:
            yield word, vocabulary.vectors.data[row]
