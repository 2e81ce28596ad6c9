import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from seesay import Matcher
from seesay.matching.assignment import NO_PARTNER, best_assignment
from seesay.matching.numerics import top


@pytest.fixture(scope="module")
def matcher(world):
    return Matcher().fit(world.left, world.right, world.pairs(18))


def test_links_come_likeliest_first(matcher, world):
    links = matcher.links(top=3, abstain=False)
    assert list(links.columns) == ["left", "right", "rank", "confidence", "known"]
    assert links["rank"].tolist() == [1, 2, 3] * 240
    assert (links["right"][::3] == matcher.similarity().argmax(axis=1)).mean() > 0.95
    assert (np.diff(links["confidence"].to_numpy().reshape(-1, 3)) <= 0).all()
    assert links[links["known"]][["left", "right"]].to_numpy().tolist() == world.pairs(18).tolist()
    assert links[links["left"] >= 18].groupby("left")["confidence"].sum().max() <= 1 + 1e-9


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
        assert -0.25 < links["confidence"][45:].mean() - found[-1] < 0.05  # It may err low.
    assert found[0] > 0.9 and found[2] < 0.2


def test_min_confidence_drops_links_but_no_left_item(matcher):
    links = matcher.links(min_confidence=0.5)
    assert links["left"].tolist() == list(range(240))
    assert links.dropna()["confidence"].min() >= 0.5


@pytest.mark.parametrize("noise", [0.2, 0.6])
def test_confidence_allows_for_missing_partners(make_world, noise):
    world, links = make_world(620, noise=noise), []
    for start in (20, 170, 320):  # of the right pool: none, half and all of the partners missing
        rows = np.r_[:20, start : start + 300]
        matcher = Matcher().fit(
            world.left[:320], world.right[world.partners[rows]], np.c_[:20, :20]
        )
        found = matcher.links(top=1)[20:].dropna()
        links.append(found.assign(is_right=rows[found["right"]] == found["left"]))
    assert (links[0]["confidence"] > 0.5).mean() > 0.6
    assert links[1].query("confidence > 0.5")["is_right"].mean() > 0.5
    assert (links[2]["confidence"] > 0.5).mean() < 0.1


def test_one_to_one_links_everything_even_where_all_is_alike():
    alike = np.ones((70, 4))
    links = Matcher().fit(alike, alike, prior=(alike, alike)).links(one_to_one=True, abstain=False)
    assert sorted(links["right"]) == list(range(70))
    assert links["confidence"].max() < 0.1


@given(rows=st.integers(1, 9), width=st.integers(1, 9), seed=st.integers(0, 999))
def test_the_assignment_is_the_best_there_is(rows, width, seed):
    gains = np.random.default_rng(seed).normal(size=(rows, width)).clip(0)
    chosen = best_assignment(np.tile(np.arange(width), (rows, 1)), gains)
    linked = np.flatnonzero(chosen != NO_PARTNER)
    assert len(set(chosen[linked])) == len(linked) and gains[linked, chosen[linked]].all()
    best = gains[linear_sum_assignment(gains, maximize=True)].sum()
    assert gains[linked, chosen[linked]].sum() == pytest.approx(best, abs=0.01)


@given(width=st.integers(1, 9000), count=st.integers(1, 20), seed=st.integers(0, 99))
def test_top_agrees_with_sorting(width, count, seed):
    scores = np.random.default_rng(seed).normal(size=(3, width))
    scores[0] = np.sort(scores[0])
    assert (top(scores, count) == np.argsort(-scores, axis=1)[:, :count]).all()
