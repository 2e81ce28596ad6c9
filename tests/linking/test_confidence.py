"""Real photos against texts that are theirs, others' or about nothing that a photo shows."""

import json

import numpy as np
import pytest

from seesay import Matcher
from seesay.datasets.collection.in_memory import collection_of
from seesay.linking import Linker, link

OFFICE = [
    "The tax return needs two signatures.",
    "Please send the minutes by Friday.",
    "Our budget was cut again.",
    "The printer contract ends in May.",
]
NO_PAIRS = np.empty((0, 2), int)


def test_office_sentences_have_no_partner_among_photos(samples):
    photos = [samples / name for name in ("chelsea.png", "coffee.png", "rocket.jpg")]
    links = link(photos, [*OFFICE, "A tabby cat looks at the camera."], top=1)
    assert links["right"].fillna(-1).tolist() == [4, -1, -1]
    assert links["confidence"].min() > 0.5


@pytest.fixture(scope="module")
def pascal(shared_data):
    """A way to match 40 photos with given texts, and the first sentences of those and 40 more."""
    folder = shared_data / "pascal_sentences"
    rows = list(map(json.loads, (folder / "pairs.jsonl").read_text().splitlines()))
    rows = [rows[n] for n in np.random.default_rng(0).permutation(len(rows))[:80]]
    photos, linker = collection_of([folder / row["image"] for row in rows[:40]], "left"), Linker()

    def fitter(texts):
        sides = linker.encode(photos, collection_of(texts, "right"), prior=True)
        return lambda pairs: linker.fit_encoded(sides, pairs, Matcher(), prior=True).matcher

    return fitter, [row["sentences"][0] for row in rows]


def test_half_of_the_partners_missing(pascal):
    fitter, captions = pascal
    links = fitter(captions[20:60])(NO_PAIRS).links(top=1)
    assert links["right"][:20].isna().mean() >= 0.75
    assert links["right"][20:].isna().sum() <= 3
    confident = links.dropna().query("confidence > 0.5")
    assert len(confident) > 10 and (confident["left"] - 20 == confident["right"]).mean() > 0.85


@pytest.mark.parametrize("others", ["captions", "office"])
def test_no_confident_link_and_no_proof_by_pressing_1(pascal, others):
    fitter, captions = pascal
    fit = fitter(captions[40:] if others == "captions" else [a + b for a in OFFICE for b in OFFICE])
    offers = fit(NO_PAIRS).similarity().argmax(axis=1)
    matcher = fit(np.column_stack([np.arange(6), offers[:6]]))
    assert not matcher.quality_.reliable
    assert matcher.links(abstain=False).query("not known")["confidence"].max() < 0.5
