from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seesay.checking.claims import words_of
from seesay.training.head.examples import CONTRADICTED, SUPPORTED
from seesay.training.synthetic.corpus import Corpus, stem, stems_of
from seesay.training.synthetic.synthesis import Synthesiser

CAPTIONS = {
    Path(f"{colour}-{animal}-{place}-{copy}"): [
        f"A {colour} {animal} is resting on the {place}.",
        f"The {animal} on the {place} is {colour}.",
        f"A {colour} {animal} on a {place}.",
    ]
    for colour in ("red", "blue", "green")
    for animal in ("dog", "cat", "bird")
    for place in ("beach", "road", "bench")
    for copy in range(2)
}
photos, seeds = st.sampled_from(list(CAPTIONS)), st.integers(0, 999)


@pytest.fixture(scope="module")
def corpus():
    return Corpus(list(CAPTIONS.values()))


@given(photos, seeds)
def test_a_replacement_changes_one_word_to_one_that_no_caption_uses(corpus, photo, seed):
    caption = CAPTIONS[photo][0]
    [false] = Synthesiser(corpus, CAPTIONS, seed).replaced(photo, caption)
    before, after = words_of(caption), words_of(false.text)
    assert tuple(i for i, word in enumerate(after) if word != before[i]) == false.faults
    assert stem(after[false.faults[0]]) not in stems_of(CAPTIONS[photo])


def test_each_statement_of_existence_is_both_true_and_false(corpus):
    write = Synthesiser(corpus, CAPTIONS, 0)
    examples = [example for photo in CAPTIONS for example in write.existence(photo)]
    true, false = ([e.text for e in examples if e.allowed == a] for a in (SUPPORTED, CONTRADICTED))
    assert len(true) > len(CAPTIONS)
    assert true == false
    for example in examples:
        words = set(words_of(example.text))
        is_there = bool(words & set(example.premise.name.split("-")))
        denies = bool(words & {"no", "not", "isn't", "without"})
        assert (example.allowed == SUPPORTED) == (is_there != denies)
