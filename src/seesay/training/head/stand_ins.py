"""Learning from SNLI rows whose photo is missing, with a caption's words in place of its patches.

They teach the reader which wordings no photo could confirm.
"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from seesay.backbones.tokens import normalise
from seesay.checking.claims import words_of
from seesay.networks.evidence import Evidence
from seesay.networks.head import Reader
from seesay.training.head.examples import BY_LABEL, Example
from seesay.training.head.features import FeatureCache
from seesay.training.head.rows import MAX_WORDS, Rows, word_table


class StandInReader(nn.Module):
    """The same reader, behind its own projection of a caption's evidence."""

    def __init__(self, reader: Reader) -> None:
        super().__init__()
        self.reader = reader
        self.word_evidence = nn.Linear(2, reader.word_evidence.out_features)

    def forward(
        self, word_evidence: Tensor, _: Tensor, meanings: Tensor, topics: Tensor, lengths: Tensor
    ) -> tuple[Tensor, Tensor]:
        words = self.word_evidence(word_evidence)
        return self.reader.judge(words, torch.zeros_like(words[:, 0]), meanings, topics, lengths)


@torch.no_grad()
def tabulate_stand_ins(
    labelled: Sequence[tuple[str, str, str]], features: FeatureCache, evidence: Evidence
) -> Rows:
    """From (caption, sentence, label). Rows with a word seen once, mostly a typo, are left out."""
    worded = [(words_of(caption), words_of(text), text, label) for caption, text, label in labelled]
    counts = Counter(word for said, words, *_ in worded for word in said + words)
    vocabulary = sorted(word for word in counts if counts[word] > 1)
    id_of, vectors = word_table(vocabulary, features)
    kept = [row for row in worded if 0 < len(row[1]) <= MAX_WORDS and id_of.keys() >= set(row[1])]
    meanings = evidence.meanings(vectors)

    word_ids = torch.zeros(len(kept), MAX_WORDS, dtype=torch.long)
    word_evidence = torch.zeros(len(kept), MAX_WORDS, 2)
    for row, (said, words, *_) in enumerate(kept):
        own = [id_of[word] for word in words]
        alignment = meanings[own] @ meanings[[id_of.get(word, 0) for word in said]].T
        word_ids[row, : len(own)] = torch.tensor(own)
        # Brought to about zero mean and unit spread, as a photo's evidence is.
        pooled = [(alignment.amax(1) - 0.6) * 4, alignment.mean(1) * 10]
        word_evidence[row, : len(own)] = torch.stack(pooled, 1)
    examples = [Example(Path(), text, BY_LABEL[label], "stand-in") for *_, text, label in kept]
    sentences = features.texts([normalise(example.text) for example in examples])
    return Rows(
        examples=examples,
        lengths=(word_ids > 0).sum(1).numpy(),
        word_ids=word_ids,
        meanings=meanings,
        topics=evidence.topics(torch.from_numpy(sentences).float()).half(),
        word_evidence=word_evidence,
        sentence_evidence=torch.zeros(len(kept), 0),
        allowed=torch.tensor([example.allowed for example in examples]),
        faults=torch.zeros(len(kept), MAX_WORDS, dtype=torch.bool),
    )
