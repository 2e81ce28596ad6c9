"""The heads: each reads a claim's words in order, with what the photo says of them."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, normalize
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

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
    """Evidence and wording -> logits for the three labels, and for each word being at fault.

    Words come as claims x longest x ...; `lengths` is needed only if some of that is padding.
    """

    def __init__(self, vector_width: int, width: int = 128) -> None:
        super().__init__()
        self._gain = vector_width**0.5  # brings a unit vector's numbers to about 1
        self.word_scale = Standardise(WORD_EVIDENCE)
        self.sentence_scale = Standardise(SENTENCE_EVIDENCE)
        self.word_evidence = nn.Linear(WORD_EVIDENCE, width)
        self.sentence_evidence = nn.Linear(SENTENCE_EVIDENCE, width)
        self.meaning = nn.Sequential(nn.Linear(vector_width, width), nn.Dropout(0.2))
        self.topic = nn.Sequential(nn.Dropout(0.3), nn.Linear(vector_width, width), nn.Dropout(0.2))
        self.mix = nn.Sequential(nn.GELU(), nn.Linear(width, width), nn.GELU())
        self.context = nn.GRU(width, width, batch_first=True, bidirectional=True)
        self.fault = nn.Linear(2 * width, 1)
        self.verdict = nn.Sequential(
            nn.Dropout(0.2), nn.Linear(6 * width, width), nn.GELU(), nn.Linear(width, 3)
        )

    def forward(
        self,
        word_evidence: Tensor,
        sentence_evidence: Tensor,
        meanings: Tensor,
        topics: Tensor,
        lengths: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        words = self.word_evidence(self.word_scale(word_evidence))
        overall = self.sentence_evidence(self.sentence_scale(sentence_evidence))
        return self.judge(words, overall, meanings, topics, lengths)

    def judge(
        self,
        words: Tensor,
        overall: Tensor,
        meanings: Tensor,
        topics: Tensor,
        lengths: Tensor | None,
    ) -> tuple[Tensor, Tensor]:
        """The same, from evidence that is already projected to the reader's width."""
        mixed = self.mix(words + self.meaning(meanings * self._gain) + overall[:, None])
        if lengths is None:
            states, _ = self.context(mixed)  # claims x longest x 2 width
        else:
            packed = pack_padded_sequence(mixed, lengths, batch_first=True, enforce_sorted=False)
            states, _ = pad_packed_sequence(self.context(packed)[0], batch_first=True)
        topic = self.topic(topics * self._gain)
        pooled = [*_pool(states, lengths), gelu(overall + topic), gelu(overall)]
        return self.verdict(torch.cat(pooled, 1)), self.fault(states)[..., 0]


class SecondReader(Reader):
    """The same reader, with the language model's states at each word and at its answer."""

    def __init__(self, state_width: int) -> None:
        super().__init__(state_width)
        self.state_scale, self.answer_scale = Standardise(state_width), Standardise(state_width)

    def judge(
        self,
        words: Tensor,
        overall: Tensor,
        meanings: Tensor,
        topics: Tensor,
        lengths: Tensor | None,
    ) -> tuple[Tensor, Tensor]:
        # A few of a language model's numbers are huge, and would drown the rest.
        states = normalize(self.state_scale(meanings), dim=-1)
        answers = normalize(self.answer_scale(topics), dim=-1)
        return super().judge(words, overall, states, answers, lengths)


class Gate(nn.Module):
    """The logit that a photo could settle a claim, from its wording alone."""

    def __init__(self, vector_width: int, width: int = 64) -> None:
        super().__init__()
        self._gain = vector_width**0.5
        self.meaning = nn.Sequential(nn.Dropout(0.3), nn.Linear(vector_width, width), nn.GELU())
        self.topic = nn.Sequential(nn.Dropout(0.3), nn.Linear(vector_width, width), nn.GELU())
        self.decide = nn.Sequential(nn.Linear(3 * width, width), nn.GELU(), nn.Linear(width, 1))

    def forward(self, meanings: Tensor, topics: Tensor, lengths: Tensor | None = None) -> Tensor:
        words = _pool(self.meaning(meanings * self._gain), lengths)
        return self.decide(torch.cat([*words, self.topic(topics * self._gain)], 1))[:, 0]


class HeadNetwork(nn.Module):
    """The quick look: claims, each with its own photo, from the backbone's vectors."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.evidence, self.reader, self.gate = Evidence(width), Reader(width), Gate(width)

    def forward(
        self, photo: Tensor, patches: Tensor, sentence: Tensor, words: Tensor
    ) -> tuple[Tensor, ...]:
        """One claim, as ONNX Runtime runs it.

        The labels' probabilities, each word's chance of being at fault, words x patches, the
        chance that the claim is checkable, and the evidence for its words and for the whole.
        """
        found = self._find(photo, patches, sentence, words, torch.arange(words.shape[0]))
        batch = (values[None] for values in (*found, sentence, words))
        return tuple(output[0] for output in self._read(*batch, lengths=None))

    def in_batch(
        self, photos: Tensor, patches: Tensor, sentences: Tensor, words: Tensor, lengths: Tensor
    ) -> tuple[Tensor, ...]:
        """The same for many claims, whose words are padded."""
        places = torch.arange(words.shape[1], device=words.device).expand(len(words), -1)
        places = places.masked_fill(~filled(words, lengths), -1)
        found = torch.vmap(self._find)(photos, patches, sentences, words, places)
        return self._read(*found, sentences, words, lengths=lengths)

    def _find(
        self, photo: Tensor, patches: Tensor, sentence: Tensor, words: Tensor, places: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        of_words, of_sentence, alignment = self.evidence(
            photo, patches.float(), sentence[None], words, places[None]
        )
        return of_words[0], of_sentence[0], alignment

    def _read(self, *batch: Tensor, lengths: Tensor | None) -> tuple[Tensor, ...]:
        of_words, of_sentences, alignment, sentences, words = batch
        wording = self.evidence.meanings(words), self.evidence.topics(sentences), lengths
        chances = to_chances(*self.reader(of_words, of_sentences, *wording))
        return *chances, alignment, self.gate(*wording).sigmoid(), of_words, of_sentences


class SecondHeadNetwork(nn.Module):
    """The second look at one claim, as ONNX Runtime runs it."""

    def __init__(self, state_width: int) -> None:
        super().__init__()
        self.reader = SecondReader(state_width)

    def forward(
        self, word_evidence: Tensor, sentence_evidence: Tensor, states: Tensor, answer: Tensor
    ) -> tuple[Tensor, ...]:
        batch = (values[None] for values in (word_evidence, sentence_evidence, states, answer))
        return tuple(output[0] for output in to_chances(*self.reader(*batch)))


def to_chances(logits: Tensor, fault_logits: Tensor) -> tuple[Tensor, Tensor]:
    return logits.softmax(1), fault_logits.sigmoid()


def filled(words: Tensor, lengths: Tensor) -> Tensor:
    """Claims x longest: false where a claim's words are padding."""
    return torch.arange(words.shape[1], device=words.device) < lengths.to(words.device)[:, None]


def _pool(words: Tensor, lengths: Tensor | None) -> tuple[Tensor, Tensor]:
    """The greatest and the mean over each claim's words."""
    if lengths is None:
        return words.amax(1), words.mean(1)
    is_word = filled(words, lengths)[..., None]
    return words.masked_fill(~is_word, -1e4).amax(1), (words * is_word).sum(1) / is_word.sum(1)
