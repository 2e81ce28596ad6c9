import pytest

from seesay.checking.claims import split_claims


def claims_of(text, **options):
    return split_claims(text, lambda claim: len(claim.split()), **options)


def pieces(text, **options):
    return [text[slice(*claim.span)] for claim in claims_of(text, **options)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ohwx, 1girl, long_hair, best quality", ["ohwx", "1girl", "long_hair", "best quality"]),
        ("cat, indoors", ["cat", "indoors"]),
        ("cat,sofa;lamp,", ["cat", "sofa", "lamp"]),
        ("#cat #sofa #monday", ["#cat", "#sofa", "#monday"]),
        (
            "no humans, cat, a rug by the door, day",
            ["no humans", "cat", "a rug by the door", "day"],
        ),
        ("sks, a man rides a horse. It rains.", ["sks", "a man rides a horse.", "It rains."]),
        ("A cat\nA red sofa\n\nA lamp", ["A cat", "A red sofa", "A lamp"]),
        (
            "**Scene:**\n- a cat\n* a **red** rug\n1. two cups",
            ["**Scene:**", "a cat", "a **red** rug", "two cups"],
        ),
        ("Acme hair dryer - 1875 W (Pink)", ["Acme hair dryer", "1875 W", "(Pink)"]),
        ("A cat on a sofa | Photo: Jo Doe", ["A cat on a sofa", "Photo: Jo Doe"]),
        ("A cat on a sofa \u00a9 2020 Jo Doe", ["A cat on a sofa", "\u00a9 2020 Jo Doe"]),
    ],
)
def test_lines_tags_and_a_titles_parts_are_claims(text, expected):
    assert pieces(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "There are no cars, buses, or people.",
        "The table holds apples, pears, figs and grapes.",
        "A big, brown dog",
        "A big, brown, furry dog runs on the grass.",
        "In the park, dogs play.",
        "Outside, a dog sleeps in the sun.",
        "About 1,000 people",
        "A dog lies on a\nred sofa.",
        "A dog lies\non a sofa.",
        "A dog (left) and a cat (right)",
    ],
)
def test_a_sentence_with_commas_or_a_wrapped_line_stays_whole(text):
    assert pieces(text) == [text]


def test_markup_is_not_read():
    [plain], [marked] = claims_of("a red dress"), claims_of("- a **red**_dress")
    assert (marked.sentence, marked.words) == (plain.sentence, plain.words)
    assert claims_of("(red dress:1.2)")[0].words == ["red", "dress"]


def test_a_pronoun_is_read_after_the_claim_before():
    claims = claims_of("A car is parked. It is red. A dog waits by it.")
    assert [claim.context for claim in claims] == ["", "a car is parked", ""]


def test_the_first_formats_rules_know_only_sentences():
    assert pieces("cat, sofa\nlamp. It is red.", by_layout=False) == [
        "cat, sofa\nlamp.",
        "It is red.",
    ]
