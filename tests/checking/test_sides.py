import numpy as np
import pytest

from seesay.checking.claims import words_of
from seesay.checking.sides import with_sides

COLUMNS = {"cat": 2, "cup": 11}
UNDECIDED = np.array([0.5, 0.4, 0.1])


def judged(text):
    words = words_of(text)
    alignment = np.zeros((len(words), 14, 14))
    for row, word in zip(alignment, words, strict=True):
        if word in COLUMNS:
            row[:, COLUMNS[word]] = 0.3
    return words, *with_sides(UNDECIDED, np.zeros(len(words)), words, alignment.reshape(-1, 196))


@pytest.mark.parametrize(
    "text",
    [
        "A cat on the left.",
        "On the far left, there is a striped cat.",
        "The cat sits on the left-hand side of the photo.",
        "The cat is left of the cup.",
        "To the left of the cup is a cat.",
    ],
)
def test_a_side_is_judged_by_where_its_thing_was_found(text):
    assert judged(text)[1][0] > 2 * UNDECIDED[0]
    words, chances, faults = judged(text.replace("left", "right"))
    assert chances.argmax() == 1 and words[faults.argmax()] == "right"


@pytest.mark.parametrize(
    "text",
    [
        "The cat lifts its right paw.",
        "A cat right behind the cup.",
        "There is no cat on the right.",
        "A cat on the right side of the road.",
        "A cat in the right lane.",
        "A cat on the right and a cup on the left.",
    ],
)
def test_other_uses_of_the_words_change_nothing(text):
    assert (judged(text)[1] == UNDECIDED).all()
