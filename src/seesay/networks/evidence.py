"""The word-by-region alignment matrix, pooled into a few numbers for each word.

This is AlignVE's idea (its equations 15 to 17) on features that already share a space, so it has
nothing to learn: its buffers are only statistics of the training photos and texts.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, pad

WORD_EVIDENCE, SENTENCE_EVIDENCE = 37, 13  # numbers for each
RIVALS = 1536  # common words against which each word is compared
_AXES = 96
_TOP = (1, 4, 16, 64)  # how many of the best patches each pooled value takes
_SHARPNESS = 60.0  # turns cosines into logits
_LEVELS = 400.0  # turns the numbers of a unit vector into bytes
_RIDGE = 0.3


class Spread(nn.Module):
    """The mean and main axes of a set of vectors, to tell how unusual a score against one is."""

    mean: Tensor
    axes: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("axes", torch.zeros(width, _AXES))

    def fit(self, vectors: Tensor) -> None:
        self.mean.copy_(vectors.mean(0))
        variances, directions = torch.linalg.eigh(vectors.T.cov())
        self.axes.copy_(directions[:, -_AXES:] * variances[-_AXES:].clamp(min=0).sqrt())

    def forward(self, queries: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and deviation of each query's products with the set, as ... x 1."""
        deviation = (queries @ self.axes).square().sum(-1, keepdim=True).sqrt()
        return queries @ self.mean[:, None], deviation + 1e-3


class _Words(NamedTuple):
    """What a photo says of each word, whatever sentence the word is in."""

    evidence: Tensor
    meanings: Tensor
    alignment: Tensor  # with each patch
    overall: Tensor  # with the whole photo
    usual: Tensor  # with the average photo
    region: Tensor  # where the word is looked for: weights on the patches
    rivalry: Tensor  # how far each of RIVALS is a rival of it
    rivals_there: Tensor  # their alignment with its region


class Evidence(nn.Module):
    word_mean: Tensor
    rivals: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.photos, self.patches, self.sentences = Spread(width), Spread(width), Spread(width)
        self.register_buffer("word_mean", torch.zeros(width))
        self.register_buffer("rivals", torch.zeros(width, RIVALS, dtype=torch.int8))

    def fit(self, photos: Tensor, patches: Tensor, sentences: Tensor, common_words: Tensor) -> None:
        self.photos.fit(photos)
        self.patches.fit(patches)
        self.sentences.fit(sentences)
        self.word_mean.copy_(common_words.mean(0))
        levels = self.meanings(common_words[:RIVALS]).T * _LEVELS
        self.rivals.copy_(levels.round().clamp(-127, 127))

    def meanings(self, words: Tensor) -> Tensor:
        """A word's vector is mostly what all words share; the rest is its meaning."""
        return normalize(words - self.word_mean, dim=-1)

    def topics(self, sentences: Tensor) -> Tensor:
        """The same for sentences: what sets each apart from the average one."""
        return normalize(sentences - self.sentences.mean, dim=-1)

    def forward(
        self, photo: Tensor, patches: Tensor, sentences: Tensor, words: Tensor, places: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Evidence for each word of each sentence and for each sentence, and words x patches.

        The s `sentences` are all about one photo. `places` is s x n indexes into `words`, padded
        with -1, so that a word is looked for once however many sentences hold it.
        """
        seen, best_rival = self._look_for(words, photo, patches)
        is_word = places[..., None] >= 0
        placed = _Words(*(values[places.clamp(min=0)] * is_word for values in seen))
        topics = self.topics(sentences)
        in_context, of_parts = _in_context(placed, topics, photo, patches)
        cosine = sentences @ photo[:, None]
        over_photos, photo_deviation = self.photos(sentences)
        over_sentences, sentence_deviation = self.sentences(photo[None])
        of_whole = [
            cosine,
            (cosine - over_photos) / photo_deviation,
            (cosine - over_sentences) / sentence_deviation,
            topics @ normalize(photo - self.photos.mean, dim=0)[:, None],
            topics @ photo[:, None] - best_rival,
            topics @ photo[:, None],
            _pool(topics @ patches.T),
        ]
        of_words = torch.cat([placed.evidence, *in_context, _whereabouts(placed)], -1)
        return of_words, torch.cat([*of_whole, *of_parts], -1), seen.alignment

    def _look_for(self, words: Tensor, photo: Tensor, patches: Tensor) -> tuple[_Words, Tensor]:
        """Also how well the best of RIVALS fits the whole photo."""
        meanings = self.meanings(words)
        alignment, overall = meanings @ patches.T, meanings @ photo[:, None]
        usual, photo_deviation = self.photos(meanings)
        patch_mean, patch_deviation = self.patches(meanings)
        peaks, region = _pool(alignment), (_SHARPNESS * alignment).softmax(-1)
        there, in_region = region @ patches, _within(region, alignment)

        count = words.shape[0]
        against = torch.cat([photo[None], there, meanings]) @ self.rivals.float() / _LEVELS
        rivals_overall, rivals_there = against[:1], against[1 : count + 1]
        likeness = against[count + 1 :]
        # A word's rivals are like it ("red" for "blue") but not the same word in another form.
        rivalry = (22 * likeness - 100 * (likeness - 0.5).relu()).log_softmax(-1) / _SHARPNESS
        best_rival = _soft_max(rivals_overall)
        evidence = [
            words @ photo[:, None],
            overall,
            (overall - usual) / photo_deviation,
            peaks,
            (peaks - patch_mean) / patch_deviation,
            overall - _soft_max(rivals_overall + rivalry),
            overall - best_rival,
            in_region - _soft_max(rivals_there + rivalry),
            in_region - _soft_max(rivals_there),
            there @ photo[:, None],
            there.norm(dim=-1, keepdim=True),
            photo_deviation,
            patch_deviation,
            (words - self.word_mean).norm(dim=-1, keepdim=True),
        ]
        rest = meanings, alignment, overall, usual, region, rivalry, rivals_there
        return _Words(torch.cat(evidence, -1), *rest), best_rival


def _in_context(
    words: _Words, topics: Tensor, photo: Tensor, patches: Tensor
) -> tuple[list[Tensor], list[Tensor]]:
    """Evidence that depends on a word's company, for each word and for each sentence."""
    weight = words.meanings @ topics[..., None]  # how much of the sentence's meaning is this word's
    # Regressing on all the words at once credits each only with what the others leave unexplained:
    # a photo of a surfer resembles "surfboard" whether or not it shows one.
    unmix = _ridge_inverse(words.meanings @ words.meanings.mT)
    in_photo, in_sentence = unmix @ words.overall, unmix @ weight
    unworded = topics - (in_sentence * words.meanings).sum(1)  # what the words' order adds
    neighbours = {by: _within(_shifted(words.region, by), words.alignment) for by in (-2, -1, 1, 2)}
    of_words = [
        weight,
        weight * (words.overall - words.usual),
        words.overall - weight * (topics @ photo[:, None])[:, None],
        in_photo,
        in_sentence,
        (unmix @ words.alignment).topk(4, dim=-1).values.mean(-1, keepdim=True),
        *neighbours.values(),
        # A quality belongs to the next word's region: "red" must win on the shirt.
        neighbours[1] - _soft_max(_shifted(words.rivals_there, 1) + words.rivalry),
        words.region @ (topics @ patches.T)[..., None],
        words.region @ (unworded @ patches.T)[..., None],
    ]
    of_sentences = [
        unworded @ photo[:, None],
        unworded.norm(dim=-1, keepdim=True),
        (in_photo * words.overall).sum(1).clamp(min=0).sqrt(),
    ]
    return of_words, of_sentences


def _whereabouts(words: _Words) -> Tensor:
    """Where each word was found: across, down, how far from the middle, and across more loosely."""
    side = math.isqrt(words.region.shape[-1])
    steps = torch.linspace(-1, 1, side, device=words.region.device)
    across, down = steps.repeat(side), steps[:, None].expand(side, side).flatten()
    loosely = (_SHARPNESS / 2 * words.alignment).softmax(-1) @ across[:, None]
    return torch.cat([words.region @ torch.stack([across, down, across.abs()], 1), loosely], -1)


def _ridge_inverse(gram: Tensor) -> Tensor:
    """By Newton and Schulz's iteration, since ONNX has no inverse. Twelve rounds serve 64 words."""
    identity = torch.eye(gram.shape[-1], device=gram.device)
    matrix = gram + _RIDGE * identity
    inverse = identity / matrix.abs().sum(-1, keepdim=True).amax(-2, keepdim=True)
    for _ in range(12):
        inverse = inverse @ (2 * identity - matrix @ inverse)
    return inverse


def _within(regions: Tensor, alignment: Tensor) -> Tensor:
    return (regions * alignment).sum(-1, keepdim=True)


def _pool(alignment: Tensor) -> Tensor:
    best = alignment.topk(_TOP[-1], dim=-1).values
    return torch.cat([best[..., :count].mean(-1, keepdim=True) for count in _TOP], -1)


def _soft_max(cosines: Tensor) -> Tensor:
    return (_SHARPNESS * cosines).logsumexp(-1, keepdim=True) / _SHARPNESS


def _shifted(values: Tensor, by: int) -> Tensor:
    """For each word, the values of the word `by` places later, or zeros if there is none."""
    return pad(values, (0, 0, max(-by, 0), max(by, 0)))[:, max(by, 0) : min(by, 0) or None]
