import pytest
from hypothesis import given
from hypothesis import strategies as st

from seesay import InputError
from seesay.backbones.tokens import Tokenizer, blank_out_controls
from seesay.checking.claims import MAX_CLAIM_TOKENS, split_claims, word_spans

PIECES = ["a", "dog", "Mr.", "runs.", "and", "red,", "café", "3.5", "it's", "sofa!", "straße", "猫"]
word_lists = st.lists(st.sampled_from(PIECES), min_size=1, max_size=150)


@pytest.fixture(scope="module")
def count():
    return Tokenizer().count


@pytest.mark.parametrize(
    "sentences",
    [
        ["A dog runs.", "a cat sleeps!", "Is it raining?", "No"],
        ["Dr. J. Smith holds a U.S. flag on Mt. Hood.", "It is 3.5 m long."],
        ['The sign says "Stop."', "A car waits."],
        ["A dog lies\non a sofa."],
        ["The dog is the man's.", "A cat watches."],
        ["一只猫。", "一只狗。"],
    ],
)
def test_sentences_are_found(count, sentences):
    text = " ".join(sentences)
    assert [text[slice(*claim.span)] for claim in split_claims(text, count)] == sentences


@given(st.one_of(st.text(max_size=300), word_lists.map(" ".join)))
def test_every_word_is_in_one_short_claim(count, tail):
    text = f"dog {tail}"
    claims = split_claims(text, count)
    covered = [i for claim in claims for span in claim.word_spans for i in range(*span)]
    assert covered == [i for span in word_spans(blank_out_controls(text)) for i in range(*span)]
    for claim in claims:
        assert count(claim.sentence) <= MAX_CLAIM_TOKENS
        assert len(claim.words) == len(claim.word_spans)


@given(word_lists, st.randoms())
def test_case_spaces_and_control_tokens_change_nothing(count, words, random):
    gaps = ["  ", " ", "\t", " <eos> ", "\u00a0", " <PAD>"]
    messy = "".join(random.choice(gaps) + random.choice([w, w.upper()]) for w in words) + "<eos>"
    clean, other = (split_claims(text, count) for text in (" ".join(words), messy))
    assert [(c.sentence, c.words) for c in other] == [(c.sentence, c.words) for c in clean]


def test_a_long_sentence_is_cut_at_a_comma(count):
    half = "a big dog in a red hat runs on the wet grass of an old park by a lake in the hot sun"
    assert [c.sentence.rstrip(",") for c in split_claims(f"{half}, {half}", count)] == [half, half]


@pytest.mark.parametrize("unit", ["a", "a ", ". a", "猫", "a\u0301", "a" + " " * 999, "\ufdfa"])
def test_text_at_the_limit_is_split(count, unit):
    claims = split_claims((unit * 20_000)[:20_000], count)
    assert max(count(claim.sentence) for claim in claims) <= MAX_CLAIM_TOKENS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "blank"),
        ("<eos>", "blank"),
        ("?!", "no words"),
        ("a" * 20_001, "20,000"),
        (3, "string"),
    ],
    ids=range(5),
)
def test_bad_text_names_its_cause(count, text, cause):
    with pytest.raises(InputError, match=cause):
        split_claims(text, count)
