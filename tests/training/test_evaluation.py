from pathlib import Path

import numpy as np
import pytest

from seesay import InputError
from seesay.datasets.labelled import LabelledPair
from seesay.training.evaluation import (
    calibration_error,
    evaluate,
    interval_by_group,
    score,
    swap_photos,
)


def test_calibration_error_is_the_gap_within_each_bin():
    probabilities = np.array([[0.9, 0.1, 0.0]] * 10 + [[0.5, 0.3, 0.2]] * 10)
    truth = np.array([0] * 7 + [1] * 3 + [0] * 7 + [2] * 3)
    assert calibration_error(probabilities, truth) == pytest.approx(0.2)


def test_rows_that_err_together_widen_the_interval():
    right = np.repeat([0.0, 1.0], 200)
    by_row = interval_by_group(right, np.arange(400))
    by_photo = interval_by_group(right, np.arange(400) // 40)
    assert by_photo[0] < by_row[0] - 0.1 < 0.5 < by_row[1] + 0.1 < by_photo[1]


def test_true_or_false_labels_count_unclear_as_false():
    pairs = [LabelledPair(Path(label), "A dog.", label) for label in ("supported", "contradicted")]
    sure, split = [0.9, 0.05, 0.05], [0.4, 0.3, 0.3]
    scores = score(pairs, np.array([[sure, split, split], [split, split, sure]]))
    assert (scores.accuracy, scores.no_photo_accuracy, scores.swapped_photo_accuracy) == (1, 0.5, 0)


def test_every_photo_is_swapped_for_another():
    swapped = swap_photos([LabelledPair(Path(name), "A dog.", "supported") for name in "abcabd"])
    assert sorted(swapped) == sorted(swapped.values()) and len(swapped) == 4
    assert all(own != other for own, other in swapped.items())


def test_a_sentence_without_words_is_named_with_its_photo():
    with pytest.raises(InputError, match=r"'\?!' for a\.jpg: the text has no words"):
        evaluate(None, [LabelledPair(Path("a.jpg"), "?!", "supported")])
