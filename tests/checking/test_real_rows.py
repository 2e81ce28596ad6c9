"""Floors under the checker's accuracy on a few dozen real dev rows."""

from itertools import pairwise

import numpy as np
import pytest

from seesay.datasets.published.coco import read_rows


def first(shared_data, name, count):
    """Whole photos' rows, since a new photo takes most of the time."""
    rows = read_rows(shared_data / "coco" / f"{name}.jsonl", "dev")
    return sorted(rows, key=lambda row: row["image"])[:count]


@pytest.fixture(params=["default", "quick"])
def either(request, checker, quick_checker):
    return quick_checker if request.param == "quick" else checker


def test_a_true_caption_beats_its_false_twin(either, shared_data):
    rows = first(shared_data, "sugarcrepe", 60)
    true, false = (
        np.array([v.probabilities["supported"] for v in either.check_many(pairs)])
        for pairs in ([(row["image"], row[side]) for row in rows] for side in ("true", "false"))
    )
    assert np.mean(true > false) >= 0.8


def test_true_long_descriptions_are_kept(either, shared_data):
    rows = first(shared_data, "twins", 12)
    labels = [v.label for v in either.check_many((row["image"], row["true"]) for row in rows)]
    assert labels.count("contradicted") == 0 and labels.count("supported") >= 6
    moved = pairwise(rows)
    labels = [v.label for v in either.check_many((a["image"], b["true"]) for a, b in moved)]
    assert labels.count("contradicted") >= 10


def test_no_true_alt_text_is_contradicted(quick_checker, shared_data):
    rows = read_rows(shared_data / "alt_text" / "pairs.jsonl")
    verdicts = quick_checker.check_many((row["image"], row["text"]) for row in rows)
    assert [v.text for v in verdicts if v.label == "contradicted"] == []
