"""From the head's reading of each claim to one verdict on the text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seesay.checking.claims import ClaimText
from seesay.checking.scoring import caption_score
from seesay.checking.sides import with_sides
from seesay.checking.verdict import LABELS, Claim, Label, Reason, Verdict, Word

_UNJUDGED = np.array([0.0, 1.0, 0.0])


@dataclass(frozen=True, eq=False)
class SeenPhoto:
    vector: np.ndarray
    size: tuple[int, int]  # its upright width and height
    thumbnail: bytes = b""
    is_graphic: bool = False


@dataclass(frozen=True, eq=False)
class ClaimReading:
    """What a head makes of one claim."""

    probabilities: np.ndarray  # supported, unclear, contradicted; they need not add up to 1
    faults: np.ndarray  # for each word, the chance that it is a wrong one
    alignment: np.ndarray  # words x the cells of a square grid
    sentence: np.ndarray  # the claim's vector
    checkable: bool = True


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
    text: str,
    photo: SeenPhoto,
    parts: Sequence[ClaimText],
    readings: Sequence[ClaimReading],
    *,
    by_sides: bool = False,
) -> Verdict:
    claims, words, judged = [], [], []
    for part, reading in zip(parts, readings, strict=True):
        chances, supports = _UNJUDGED, np.ones(len(part.words))
        if reading.checkable and not photo.is_graphic:
            chances, faults = reading.probabilities.astype(float), reading.faults.astype(float)
            if by_sides:
                chances, faults = with_sides(chances, faults, part.words, reading.alignment)
            judged.append(chances := chances / chances.sum())
            # A claim's whole doubt falls on its likeliest culprit, so words compare across claims.
            faults = faults.clip(1e-12)
            supports = 1 - (chances[2] + chances[1] / 2) * faults / faults.max()
        label, probabilities = _named(chances)
        claims.append(
            Claim(
                text[part.span[0] : part.span[1]],
                *part.span,
                label,
                probabilities,
                checkable=reading.checkable,
                refers_back=bool(part.context),
                vector=reading.sentence,
            )
        )
        for span, support in zip(part.word_spans, supports.tolist(), strict=True):
            words.append(Word(text[slice(*span)], *span, support))
    reason: Reason | None = "graphic" if photo.is_graphic else None if judged else "uncheckable"
    label, probabilities = _named(_UNJUDGED if reason else combine(np.stack(judged)))
    suspect = None if reason or label == "supported" else min(words, key=lambda word: word.support)
    alignment = np.concatenate([reading.alignment for reading in readings], dtype=np.float16)
    side = math.isqrt(alignment.shape[1])
    score = caption_score(photo.vector, claims, None if reason else probabilities["supported"])
    seen = photo.size, photo.vector, alignment.reshape(-1, side, side)
    return Verdict(
        text, label, probabilities, words, claims, suspect, *seen, reason, score, photo.thumbnail
    )


def _at_mean_odds(probabilities: np.ndarray) -> float:
    odds = np.mean(probabilities / np.maximum(1 - probabilities, 1e-12))
    return float(odds / (1 + odds))


def _named(probabilities: np.ndarray) -> tuple[Label, dict[str, float]]:
    return LABELS[probabilities.argmax()], dict(zip(LABELS, probabilities.tolist(), strict=True))
