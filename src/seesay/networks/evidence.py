"""The word-by-region alignment matrix, pooled into a few numbers for each word.

This is AlignVE's idea (its equations 15 to 17) on features that already share a space, so it has
nothing to learn: its buffers are only statistics of the training photos and texts.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, pad

from seesay.encoders.siglip import WIDTH

WORD_EVIDENCE, SENTENCE_EVIDENCE = 28, 9  # numbers for each
RIVALS = 768  # common words against which each word is compared
_AXES = 96
_TOP = (1, 4, 16, 64)  # how many of the best patches each pooled value takes
_SHARPNESS = 60.0  # turns cosines into logits


class Spread(nn.Module):
    """The mean and main axes of a set of vectors, to tell how unusual a score against one is."""

    mean: Tensor
    axes: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(WIDTH))
        self.register_buffer("axes", torch.zeros(WIDTH, _AXES))

    def fit(self, vectors: Tensor) -> None:
        self.mean.copy_(vectors.mean(0))
        variances, directions = torch.linalg.eigh(vectors.T.cov())
        self.axes.copy_(directions[:, -_AXES:] * variances[-_AXES:].clamp(min=0).sqrt())

    def forward(self, queries: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and deviation of each query's products with the set, as ... x 1."""
        deviation = (queries @ self.axes).square().sum(-1, keepdim=True).sqrt()
        return queries @ self.mean[:, None], deviation + 1e-3


class Evidence(nn.Module):
    word_mean: Tensor
    rivals: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.photos, self.patches, self.sentences = Spread(), Spread(), Spread()
        self.register_buffer("word_mean", torch.zeros(WIDTH))
        self.register_buffer("rivals", torch.zeros(WIDTH, RIVALS))

    def fit(self, photos: Tensor, patches: Tensor, sentences: Tensor, common_words: Tensor) -> None:
        self.photos.fit(photos)
        self.patches.fit(patches)
        self.sentences.fit(sentences)
        self.word_mean.copy_(common_words.mean(0))
        self.rivals.copy_(self.meanings(common_words[:RIVALS]).T)

    def meanings(self, words: Tensor) -> Tensor:
        """A lone word's vector is mostly what all words share; the rest is its meaning."""
        return normalize(words - self.word_mean, dim=-1)

    def topics(self, sentences: Tensor) -> Tensor:
        """The same for sentences: what sets each apart from the average one."""
        return normalize(sentences - self.sentences.mean, dim=-1)

    def forward(
        self, photo: Tensor, patches: Tensor, sentences: Tensor, words: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Evidence for each word and each sentence, and the alignment matrix.

        `sentences` is s x WIDTH, all about one photo; `words` is s x n x WIDTH, padded with zeros.
        """
        is_word = words.abs().amax(-1, keepdim=True) > 0
        meanings = self.meanings(words)
        topics = self.topics(sentences)
        alignment = meanings @ patches.T  # s x n x patches
        overall = meanings @ photo[:, None]  # s x n x 1
        photo_mean, photo_deviation = self.photos(meanings)
        patch_mean, patch_deviation = self.patches(meanings)
        peaks = _pool(alignment)
        weight = meanings @ topics[..., None]  # how much of the sentence's meaning is this word's

        rival_alignment = patches @ self.rivals  # patches x RIVALS
        rival_overall = photo @ self.rivals
        likeness = meanings @ self.rivals  # s x n x RIVALS
        # A word's rivals are like it ("red" for "blue") but not the same word in another form.
        rivalry = (12 * likeness - 100 * (likeness - 0.7).relu()).log_softmax(-1)
        region = (_SHARPNESS * alignment).softmax(-1) * is_word  # where each word is looked for
        rivals_there = region @ rival_alignment  # s x n x RIVALS

        def lead(score: Tensor, rival_scores: Tensor) -> Tensor:
            return score - _soft_max(rival_scores + rivalry / _SHARPNESS)

        def seen_in(regions: Tensor) -> Tensor:
            return (alignment * regions).sum(-1, keepdim=True)

        word_evidence = [
            words @ photo[:, None],
            overall,
            (overall - photo_mean) / photo_deviation,
            weight * (overall - photo_mean),
            peaks,
            (peaks - patch_mean) / patch_deviation,
            _pool(alignment - _soft_max(rival_alignment).T),
            lead(overall, rival_overall),
            lead(seen_in(region), rivals_there),
            # A quality belongs to the next word's region: "red" must win on the shirt.
            lead(seen_in(_shifted(region, 1)), _shifted(rivals_there, 1)),
            *(seen_in(_shifted(region, by)) for by in (-2, -1, 1, 2)),
            region @ (topics @ patches.T)[..., None],
            weight,
            photo_deviation,
            patch_deviation,
            (words - self.word_mean).norm(dim=-1, keepdim=True),
        ]
        sentence_evidence = self._of_sentences(photo, patches, sentences, topics, rival_overall)
        return torch.cat(word_evidence, -1), sentence_evidence, alignment

    def _of_sentences(
        self, photo: Tensor, patches: Tensor, sentences: Tensor, topics: Tensor, rivals: Tensor
    ) -> Tensor:
        cosine = sentences @ photo[:, None]
        over_photos, photo_deviation = self.photos(sentences)
        over_sentences, sentence_deviation = self.sentences(photo[None])
        evidence = [
            cosine,
            (cosine - over_photos) / photo_deviation,
            (cosine - over_sentences) / sentence_deviation,
            topics @ normalize(photo - self.photos.mean, dim=0)[:, None],
            topics @ photo[:, None] - _soft_max(rivals),
            _pool(topics @ patches.T),
        ]
        return torch.cat(evidence, -1)


def _pool(alignment: Tensor) -> Tensor:
    best = alignment.topk(_TOP[-1], dim=-1).values
    return torch.cat([best[..., :count].mean(-1, keepdim=True) for count in _TOP], -1)


def _soft_max(cosines: Tensor) -> Tensor:
    return (_SHARPNESS * cosines).logsumexp(-1, keepdim=True) / _SHARPNESS


def _shifted(values: Tensor, by: int) -> Tensor:
    """For each word, the values of the word `by` places later, or zeros if there is none."""
    return pad(values, (0, 0, max(-by, 0), max(by, 0)))[:, max(by, 0) : min(by, 0) or None]
