from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seesay.checking.claims import split_claims
from seesay.checking.trimming import trim

CHANCES = {
    "false": (0.05, 0.15, 0.8),
    "doubted": (0.4, 0.5, 0.1),
    "ohwx": (0, 1, 0),
    "details": (0, 1, 0),
}


def trimmed(text, *threshold):
    """A claim is judged by the first of its words that CHANCES lists."""
    claims = []
    for part in split_claims(text, lambda claim: len(claim.split())):
        chances = next((CHANCES[word] for word in part.words if word in CHANCES), (0.9, 0.1, 0))
        named = dict(zip(("supported", "unclear", "contradicted"), chances, strict=True))
        claims.append(
            SimpleNamespace(
                start=part.span[0],
                end=part.span[1],
                label=max(named, key=named.get),
                probabilities=named,
                checkable=chances[1] < 1,
                refers_back=bool(part.context),
            )
        )
    return trim(text, claims, *threshold)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A cat.  A false dog.  A rug.\n", "A cat.  A rug.\n"),
        ("A false dog. A cat.", "A cat."),
        ("A cat. A false dog.", "A cat."),
        ("ohwx, false, Long_Hair, false tag, sofa", "ohwx, Long_Hair, sofa"),
        ("false,cat,sofa", "cat,sofa"),
        ("cat, sofa, false", "cat, sofa"),
        ("cat, sofa, false.", "cat, sofa."),
        ("cat, sofa, false. A rug lies there.", "cat, sofa. A rug lies there."),
        ("ohwx, a false dog runs. The sky is blue.", "ohwx. The sky is blue."),
        ("Intro.\n\n- a cat\n- a false dog\n- a rug\n\nEnd.", "Intro.\n\n- a cat\n- a rug\n\nEnd."),
        ("Intro.\n\n- a false dog\n- a rug", "Intro.\n\n- a rug"),
        ("- a cat\n- a false dog\n\nEnd.", "- a cat\n\nEnd."),
        ("- a false dog\n- a cat", "- a cat"),
        ("- A false dog. A cat.\n- a rug", "- A cat.\n- a rug"),
        ("- A cat. A false dog.\n- a rug", "- A cat.\n- a rug"),
        ("A cat.\r\nA false dog.\r\nA rug.\r\n", "A cat.\r\nA rug.\r\n"),
        ("A cat.\n\n**Details:**\n- a false dog\n\nEnd.", "A cat.\n\nEnd."),
        ("A cat. A false car. It is red. Its door is open. A rug.", "A cat. A rug."),
        ("A car. It is false. Its door is open.", "A car. Its door is open."),
        ("Acme hair dryer (False)", "Acme hair dryer"),
    ],
)
def test_false_claims_go_and_the_rest_stays_as_typed(text, expected):
    assert trimmed(text).text == expected


def test_each_removal_has_its_cause_and_a_threshold_removes_more():
    text = "A false car. It is red. A doubted cat. A rug."
    assert trimmed(text).removed == {0: "contradicted", 1: "its subject was removed"}
    assert (trimmed(text, 0.5).text, trimmed(text, 0.5).removed[2]) == ("A rug.", "doubtful")


def test_it_says_when_nothing_checkable_is_left():
    assert (trimmed("ohwx, false", 1).text, trimmed("ohwx, false").is_emptied) == ("ohwx", True)
    assert not trimmed("ohwx").is_emptied
    assert not trimmed("cat, false").is_emptied


@given(
    st.lists(st.sampled_from(["cat", "Red_Rug", "false", "ohwx", "two cups"]), min_size=2),
    st.sampled_from([", ", ",", "; ", "\n", "\r\n", " | "]),
)
def test_a_list_is_trimmed_as_if_its_false_items_had_never_been_typed(tags, separator):
    kept = [tag for tag in tags if tag != "false"]
    assert trimmed(separator.join(tags)).text == separator.join(kept)
