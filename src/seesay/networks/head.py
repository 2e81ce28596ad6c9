"""The default head: it reads a sentence's words in order, each with its evidence from the photo."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from seesay.backbones.siglip import WIDTH
from seesay.networks.evidence import SENTENCE_EVIDENCE, WORD_EVIDENCE, Evidence


class Standardise(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("deviation", torch.ones(size))

    def fit(self, rows: Tensor) -> None:
        self.mean.copy_(rows.mean(0))
        self.deviation.copy_(rows.std(0) + 1e-6)

    def forward(self, rows: Tensor) -> Tensor:
        return (rows - self.mean) / self.deviation


class Reader(nn.Module):
    """Evidence and wording -> logits for the three labels, and for each word being at fault."""

    def __init__(self, width: int = 128) -> None:
        super().__init__()
        self.word_scale = Standardise(WORD_EVIDENCE)
        self.sentence_scale = Standardise(SENTENCE_EVIDENCE)
        self.word_evidence = nn.Linear(WORD_EVIDENCE, width)
        self.sentence_evidence = nn.Linear(SENTENCE_EVIDENCE, width)
        self.meaning = nn.Sequential(nn.Linear(WIDTH, width), nn.Dropout(0.2))
        self.topic = nn.Sequential(nn.Dropout(0.3), nn.Linear(WIDTH, width), nn.Dropout(0.2))
        self.mix = nn.Sequential(nn.GELU(), nn.Linear(width, width), nn.GELU())
        self.context = nn.GRU(width, width, batch_first=True, bidirectional=True)
        self.fault = nn.Linear(2 * width, 1)
        self.verdict = nn.Sequential(
            nn.Dropout(0.2), nn.Linear(6 * width, width), nn.GELU(), nn.Linear(width, 3)
        )

    def forward(
        self, word_evidence: Tensor, sentence_evidence: Tensor, meanings: Tensor, topics: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Sentences of one length, so that there is no padding: s x n x ... for words."""
        words = self.word_evidence(self.word_scale(word_evidence))
        overall = self.sentence_evidence(self.sentence_scale(sentence_evidence))
        return self.judge(words, overall, meanings, topics)

    def judge(
        self, words: Tensor, overall: Tensor, meanings: Tensor, topics: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The same, from evidence that is already projected to the reader's width."""
        words = words + self.meaning(meanings * WIDTH**0.5)
        states, _ = self.context(self.mix(words + overall[:, None]))  # s x n x 2 width
        topic = self.topic(topics * WIDTH**0.5)
        pooled = [states.amax(1), states.mean(1), gelu(overall + topic), gelu(overall)]
        return self.verdict(torch.cat(pooled, 1)), self.fault(states)[..., 0]


class HeadNetwork(nn.Module):
    """One claim about one photo, from the backbone's vectors: the graph that a checker runs."""

    def __init__(self) -> None:
        super().__init__()
        self.evidence = Evidence()
        self.reader = Reader()

    def forward(
        self, photo: Tensor, patches: Tensor, sentence: Tensor, words: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The labels' probabilities, each word's chance of being at fault, and words x patches."""
        sentences, places = sentence[None], torch.arange(words.shape[0])[None]
        of_words, of_sentence, alignment = self.evidence(
            photo, patches.float(), sentences, words, places
        )
        meanings, topics = self.evidence.meanings(words[None]), self.evidence.topics(sentences)
        logits, faults = self.reader(of_words, of_sentence, meanings, topics)
        return logits[0].softmax(0), faults[0].sigmoid(), alignment
