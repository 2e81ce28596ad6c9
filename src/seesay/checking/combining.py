"""From the head's reading of each claim to one verdict on the text."""

from collections.abc import Sequence

import numpy as np

from seesay.backbones.backbone import EncodedPhoto
from seesay.checking.claims import ClaimText
from seesay.checking.head import Reading
from seesay.checking.verdict import LABELS, Claim, Label, Verdict, Word


def combine(claims: np.ndarray) -> np.ndarray:
    """Claims x 3 probabilities -> the text's 3.

    A long text is taken to be no likelier to hold a fault than a short one, with each claim as
    likely as any other to be the place. The odds of a fault are then the mean of the claims' odds:
    one firm contradiction decides, and many faint doubts do not add up to one.
    """
    if len(claims) == 1:
        return claims[0]
    supported = 1 - _at_mean_odds(1 - claims[:, 0])
    contradicted = _at_mean_odds(claims[:, 2])
    # A text is never better supported than a claim of it that is contradicted.
    supported = claims[claims.argmax(axis=1) == 2, 0].min(initial=supported)
    return np.array([supported, max(0.0, 1 - supported - contradicted), contradicted])


def make_verdict(
    text: str, photo: EncodedPhoto, parts: Sequence[ClaimText], readings: Sequence[Reading]
) -> Verdict:
    claims, words = [], []
    for part, reading in zip(parts, readings, strict=True):
        named = _named(reading.probabilities)
        claims.append(Claim(text[slice(*part.span)], *part.span, *named, reading.sentence))
        # The claim's doubt falls in full on its likeliest culprit, so words compare across claims.
        doubt = reading.probabilities[2] + reading.probabilities[1] / 2
        supports = 1 - doubt * reading.faults / reading.faults.max()
        for span, support in zip(part.word_spans, supports.tolist(), strict=True):
            words.append(Word(text[slice(*span)], *span, support))
    label, probabilities = _named(combine(np.stack([r.probabilities for r in readings])))
    suspect = None if label == "supported" else min(words, key=lambda word: word.support)
    alignment = np.concatenate([reading.alignment for reading in readings])
    return Verdict(
        text, label, probabilities, words, claims, suspect, photo.size, photo.vector, alignment
    )


def _at_mean_odds(probabilities: np.ndarray) -> float:
    odds = np.mean(probabilities / np.maximum(1 - probabilities, 1e-12))
    return float(odds / (1 + odds))


def _named(probabilities: np.ndarray) -> tuple[Label, dict[str, float]]:
    return LABELS[probabilities.argmax()], dict(zip(LABELS, probabilities.tolist(), strict=True))
