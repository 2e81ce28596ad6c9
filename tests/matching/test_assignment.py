import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seesay import Matcher
from seesay.matching.numerics import top


@pytest.fixture(scope="module")
def matcher(world):
    return Matcher().fit(world.left, world.right, world.pairs(18))


def test_links_follow_the_similarities(matcher, world):
    links = matcher.links(top=3, abstain=False)
    assert list(links.columns) == ["left", "right", "rank", "confidence", "known"]
    assert links["rank"].tolist() == [1, 2, 3] * 240
    best = np.argsort(-matcher.similarity(), axis=1)[:, :3]
    assert (links["right"].to_numpy(int).reshape(-1, 3)[18:] == best[18:]).all()
    assert links[links["known"]][["left", "right"]].to_numpy().tolist() == world.pairs(18).tolist()
    assert links[links["left"] >= 18].groupby("left")["confidence"].sum().max() <= 1


def test_one_to_one_leaves_the_surplus_without_a_partner(world):
    right = world.right[world.partners][:150]
    links = Matcher().fit(world.left, right, [(n, n) for n in range(18)]).links(one_to_one=True)
    assert links["left"].tolist() == list(range(240))
    assert links["right"].dropna().is_unique
    assert (links["right"][:150] == np.arange(150)).fillna(False).mean() > 0.9
    assert links["right"][150:].isna().mean() > 0.9


def test_answers_no_partner(world):
    right = world.right[world.partners][:200]
    matcher = Matcher().fit(world.left, right, [(n, n) for n in range(24)])
    first = matcher.links(top=1)
    assert first["right"][200:].isna().mean() > 0.8
    assert first["right"][:200].isna().mean() < 0.05
    assert matcher.links(abstain=False)["right"].notna().all()


def test_confidence_is_about_the_chance_of_being_right(make_world):
    found = []
    for noise in (0.2, 0.7, 1.5):
        world = make_world(300, noise=noise)
        links = Matcher().fit(world.left, world.right, world.pairs(45)).links(top=1, abstain=False)
        found.append(world.accuracy(links))
        assert links["confidence"][45:].mean() == pytest.approx(found[-1], abs=0.17)
    assert found[0] > 0.9 and found[2] < 0.2


def test_min_confidence_drops_links_but_no_left_item(matcher):
    links = matcher.links(min_confidence=0.5)
    assert links["left"].tolist() == list(range(240))
    assert links.dropna()["confidence"].min() >= 0.5


@given(width=st.integers(1, 9000), count=st.integers(1, 20), seed=st.integers(0, 99))
def test_top_agrees_with_sorting(width, count, seed):
    scores = np.random.default_rng(seed).normal(size=(3, width))
    scores[0] = np.sort(scores[0])
    assert (top(scores, count) == np.argsort(-scores, axis=1)[:, :count]).all()
