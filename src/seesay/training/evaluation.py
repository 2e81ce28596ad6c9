"""Scoring a checker on labelled pairs, beside the scores that it gets without the right photo."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from seesay.checking import LABELS, Checker, Verdict
from seesay.checking.claims import readable_text
from seesay.console import progress
from seesay.datasets.labelled import LabelledPair
from seesay.errors import InputError

_BINS = 15
_RESAMPLES = 1000


@dataclass(frozen=True)
class Evaluation:
    """Shares are from 0 to 1. `confusion[true][predicted]` counts rows."""

    rows: int
    photos: int
    accuracy: float
    interval: tuple[float, float]
    no_photo_accuracy: float
    swapped_photo_accuracy: float | None
    calibration_error: float
    confusion: dict[str, dict[str, int]]


def evaluate(checker: Checker, pairs: Sequence[LabelledPair]) -> Evaluation:
    """If no row is labelled unclear the labels are true or false, and unclear counts as false."""
    refuse_unreadable(pairs)
    swapped, blank = swap_photos(pairs), blank_photo()
    # A sentence's three checks come together, and in the ring's order, so each is encoded once.
    place = {photo: index for index, photo in enumerate(swapped)}
    pairs = sorted(pairs, key=lambda pair: place[pair.photo])
    questions = [(photo, p.text) for p in pairs for photo in (p.photo, blank, swapped[p.photo])]
    verdicts = progress(checker.check_many(questions), "Checking", len(questions))
    return score(pairs, probabilities_of(verdicts).reshape(len(pairs), 3, len(LABELS)))


def refuse_unreadable(pairs: Iterable[LabelledPair]) -> None:
    """Before any slow work, and naming the row."""
    for pair in pairs:
        try:
            readable_text(pair.text)
        except InputError as error:
            raise InputError(f"{pair.text[:40]!r} for {pair.photo.name}: {error}") from error


def swap_photos(pairs: Sequence[LabelledPair]) -> dict[Path, Path]:
    """Another of the photos for each: the next in a ring."""
    photos = sorted({pair.photo for pair in pairs})
    # Neighbours by name are often alike, as frames of one film are, so the ring is random.
    ring = [photos[index] for index in np.random.default_rng(0).permutation(len(photos))]
    return dict(zip(ring, ring[1:] + ring[:1], strict=True))


def blank_photo() -> bytes:
    content = io.BytesIO()
    Image.new("RGB", (224, 224), (128, 128, 128)).save(content, "PNG")
    return content.getvalue()


def score(pairs: Sequence[LabelledPair], probabilities: np.ndarray) -> Evaluation:
    """`probabilities` is rows x (own, blank and swapped photo) x labels."""
    photos = {photo: index for index, photo in enumerate(swap_photos(pairs))}
    truth = np.array([LABELS.index(pair.label) for pair in pairs])  # type: ignore[arg-type]
    if LABELS.index("unclear") not in truth:
        probabilities = probabilities @ np.array([[1, 0, 0], [0, 0, 1], [0, 0, 1]])
    predicted = probabilities.argmax(axis=-1)
    right, right_blind, right_swapped = (predicted == truth[:, None]).T
    return Evaluation(
        rows=len(pairs),
        photos=len(photos),
        accuracy=float(right.mean()),
        interval=interval_by_group(right, [photos[pair.photo] for pair in pairs]),
        no_photo_accuracy=float(right_blind.mean()),
        swapped_photo_accuracy=float(right_swapped.mean()) if len(photos) > 1 else None,
        calibration_error=calibration_error(probabilities[:, 0], truth),
        confusion={
            true: {
                said: int(np.sum(predicted[truth == i, 0] == j)) for j, said in enumerate(LABELS)
            }
            for i, true in enumerate(LABELS)
        },
    )


def probabilities_of(verdicts: Iterable[Verdict]) -> np.ndarray:
    return np.array([[verdict.probabilities[label] for label in LABELS] for verdict in verdicts])


def calibration_error(probabilities: np.ndarray, truth: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over 15 equal bins of confidence."""
    confidence = probabilities.max(axis=1)
    gaps = confidence - (probabilities.argmax(axis=1) == truth)
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, gaps)).sum() / len(truth))


def interval_by_group(values: np.ndarray, groups: Sequence[int]) -> tuple[float, float]:
    """A 95% interval for the mean. Rows of one photo err together, so photos are resampled."""
    sums, counts = np.bincount(groups, values), np.bincount(groups)
    random = np.random.default_rng(0)
    draws = (random.integers(len(sums), size=len(sums)) for _ in range(_RESAMPLES))
    low, high = np.percentile([sums[d].sum() / counts[d].sum() for d in draws], [2.5, 97.5])
    return float(low), float(high)
