import numpy as np
import pytest

from seesay.training.evaluation import calibration_error, interval_by_group


def test_calibration_error_is_the_gap_within_each_bin():
    probabilities = np.array([[0.9, 0.1, 0.0]] * 10 + [[0.5, 0.3, 0.2]] * 10)
    truth = np.array([0] * 7 + [1] * 3 + [0] * 7 + [2] * 3)
    assert calibration_error(probabilities, truth) == pytest.approx(0.2)


def test_rows_that_err_together_widen_the_interval():
    right = np.repeat([0.0, 1.0], 200)
    by_row = interval_by_group(right, np.arange(400))
    by_photo = interval_by_group(right, np.arange(400) // 40)
    assert by_photo[0] < by_row[0] - 0.1 < 0.5 < by_row[1] + 0.1 < by_photo[1]
