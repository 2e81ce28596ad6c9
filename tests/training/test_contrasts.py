from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seesay.checking.claims import words_of
from seesay.training.synthetic.contrasts import Contrasts, rival_sets
from seesay.training.synthetic.corpus import Corpus
from seesay.training.synthetic.phrasing import spliced

# Dogs are nine times as common as cats.
CAPTIONS = {
    Path(f"{colour}-{animal}-{copy}"): [f"A {colour} {animal} is sitting by a green ball."]
    for colour in ("red", "blue")
    for animal, copies in (("dog", 18), ("cat", 2))
    for copy in range(copies)
}
CORPUS = Corpus(list(CAPTIONS.values()))


@settings(max_examples=10)
@given(st.integers(0, 999))
def test_each_word_is_as_often_the_false_one_as_the_true_one(seed):
    edits = [e for e in Contrasts(CORPUS, CAPTIONS, seed).replaced(3) if e.kind == "rival"]
    put_in, taken_out = (
        Counter(words_of(getattr(edit, side))[edit.faults[0]] for edit in edits)
        for side in ("text", "source")
    )
    assert put_in == taken_out
    assert put_in["dog"] > 0
    for edit in edits:
        assert words_of(edit.text)[edit.faults[0]] not in words_of(CAPTIONS[edit.premise][0])


def test_a_swap_exchanges_two_rivals():
    swaps = {e.text for e in Contrasts(CORPUS, CAPTIONS, 0).swapped() if e.source}
    assert "a green cat is sitting by a red ball." in swaps
    assert len(swaps) == 4


def test_rivals_share_their_form():
    sets = list(rival_sets(Counter(["sitting", "lying", "dancing", "sits", "puppies", "cats"])))
    found = [[word for group in rivals for word in group] for rivals in sets]
    assert ["sitting", "lying", "dancing"] in found
    assert ["puppies", "cats"] in found


@pytest.mark.parametrize(
    ("text", "word", "expected"),
    [
        ("by an owl", "cat", "by a cat"),
        ("by a cat", "owl", "by an owl"),
        ("a pizza box", "oven", "a pizza oven"),
    ],
)
def test_an_article_agrees_with_a_replacement(text, word, expected):
    assert spliced(text, 2, word) == expected
