"""Examples as tensors. Evidence has nothing to learn, so it is computed once, before training."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from seesay.backbones.backbone import batches
from seesay.backbones.tokens import normalise
from seesay.checking.claims import words_of
from seesay.networks.evidence import SENTENCE_EVIDENCE, WORD_EVIDENCE, Evidence
from seesay.networks.head import Reader
from seesay.training.head.examples import Example
from seesay.training.head.features import FeatureCache

MAX_WORDS = 40  # A checker cuts anything longer into parts, so the head never meets it.


@dataclass(frozen=True)
class Rows:
    """One row an example. Words are padded to MAX_WORDS, with id 0."""

    examples: list[Example]
    lengths: np.ndarray
    word_ids: Tensor
    meanings: Tensor  # one for each word id
    topics: Tensor
    word_evidence: Tensor
    sentence_evidence: Tensor
    allowed: Tensor  # rows x 3
    faults: Tensor  # rows x MAX_WORDS
    taught: Tensor | None = None  # a teacher's probabilities, or zeros where it gave none
    prior: Tensor | None = None  # logits that are added to the reader's

    @cached_property
    def kinds(self) -> np.ndarray:
        return np.array([example.kind for example in self.examples])

    @cached_property
    def sources(self) -> np.ndarray:
        """The row of each example's source, or -1 if it has none."""
        keys = [(example.premise, example.context) for example in self.examples]
        true = {(keys[row], e.text): row for row, e in enumerate(self.examples) if e.allowed[0]}
        return np.array([true.get((keys[n], e.source), -1) for n, e in enumerate(self.examples)])

    def batches(self, indexes: np.ndarray, size: int) -> list[Tensor]:
        """The indexes in batches of like length, in their given order within a length."""
        ordered = indexes[self.lengths[indexes].argsort(kind="stable")]
        return list(torch.from_numpy(ordered).split(size))

    def fit_scales(self, reader: Reader) -> None:
        reader.word_scale.fit(self.word_evidence[self.word_ids > 0].float())
        reader.sentence_scale.fit(self.sentence_evidence)

    def inputs(self, batch: Tensor) -> tuple[Tensor, ...]:
        """A reader's arguments."""
        lengths = torch.from_numpy(self.lengths)[batch]
        longest = int(lengths.max())
        return (
            self.word_evidence[batch, :longest].float(),
            self.sentence_evidence[batch],
            self.meanings[self.word_ids[batch, :longest]].float(),
            self.topics[batch].float(),
            lengths,
        )


def word_table(vocabulary: Sequence[str], features: FeatureCache) -> tuple[dict[str, int], Tensor]:
    """Each word's id, and the vectors by id. Id 0 is padding, a row of zeros."""
    vectors = pad(torch.from_numpy(features.words(vocabulary)).float(), (0, 0, 1, 0))
    return {word: index + 1 for index, word in enumerate(vocabulary)}, vectors


@torch.no_grad()
def tabulate(examples: Sequence[Example], features: FeatureCache, evidence: Evidence) -> Rows:
    """Examples with no words, or with more than MAX_WORDS, are left out."""
    worded = ((example, words_of(example.text)) for example in examples)
    kept = [(example, words) for example, words in worded if 0 < len(words) <= MAX_WORDS]
    vocabulary = sorted({word for _, words in kept for word in words})
    id_of, vectors = word_table(vocabulary, features)
    word_ids = np.zeros((len(kept), MAX_WORDS), np.int64)
    faults = np.zeros((len(kept), MAX_WORDS), bool)
    by_photo: defaultdict[Path, list[int]] = defaultdict(list)
    for row, (example, words) in enumerate(kept):
        word_ids[row, : len(words)] = [id_of[word] for word in words]
        faults[row, list(example.faults)] = True
        by_photo[example.premise].append(row)

    keys = features.add_photos(list(by_photo))
    sentences = torch.from_numpy(features.texts([normalise(e.text) for e, _ in kept]))
    rows = Rows(
        examples=[example for example, _ in kept],
        lengths=(word_ids > 0).sum(axis=1),
        word_ids=torch.from_numpy(word_ids),
        meanings=evidence.meanings(vectors),
        topics=evidence.topics(sentences.float()).half(),
        word_evidence=torch.zeros(len(kept), MAX_WORDS, WORD_EVIDENCE, dtype=torch.float16),
        sentence_evidence=torch.zeros(len(kept), SENTENCE_EVIDENCE),
        allowed=torch.tensor([example.allowed for example, _ in kept]),
        faults=torch.from_numpy(faults),
    )
    for key, own in zip(keys, by_photo.values(), strict=True):
        photo = torch.tensor(features.photo(key)).float()
        for batch in batches(own, 256):
            length = rows.lengths[batch].max()
            padded = rows.word_ids[batch, :length]
            distinct, places = padded.unique(return_inverse=True)
            places[padded == 0] = -1
            of_words, of_sentences, _ = evidence(
                photo[0], photo[1:], sentences[batch].float(), vectors[distinct], places
            )
            rows.word_evidence[batch, :length] = of_words.half()
            rows.sentence_evidence[batch] = of_sentences
    return rows
