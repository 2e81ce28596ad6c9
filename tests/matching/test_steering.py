import numpy as np
import pytest

from seesay import Matcher
from seesay.matching.steering import OFFERS


def picked(left, right, count, among, seed, prior=None):
    """The pairs of a user who takes one of the first `among` offers, without looking."""
    random, pairs = np.random.default_rng(seed), []
    for row in random.permutation(len(left))[:count]:
        offers = random.permutation(len(right))
        if prior or len({partner for _, partner in pairs}) >= 3:
            offers = np.argsort(
                -Matcher().fit(left, right, pairs, prior=prior).similarity([row])[0]
            )
        pairs.append((row, offers[random.integers(among)]))
    return pairs


@pytest.mark.parametrize("among", [1, OFFERS])
def test_the_matchers_own_offers_do_not_vouch_for_noise(world, among):
    left, noise = world.left[:100], np.random.default_rng(0).normal(size=(100, 16))
    for seed in range(3):
        matcher = Matcher().fit(left, noise, picked(left, noise, 16, among, seed))
        assert matcher.quality_.auc > 0.75  # Cross-validation alone would be fooled.
        assert not matcher.quality_.reliable
        assert matcher.links().query("not known").dropna()["confidence"].max() < 0.5


@pytest.mark.parametrize("among", [1, OFFERS])
@pytest.mark.parametrize("count", [6, 20])
def test_nor_do_a_priors(among, count):
    for seed in range(5):
        pools = tuple(np.random.default_rng(seed).normal(size=(2, 60, 32)))
        quality = (
            Matcher().fit(*pools, picked(*pools, count, among, seed, pools), prior=pools).quality_
        )
        assert not quality.reliable and "own first guesses" in str(quality)


def test_a_good_prior_tells_true_pairs_from_blind_picks(world):
    pools = world.left, world.left + np.random.default_rng(0).normal(0, 0.3, world.left.shape)
    assert Matcher().fit(*pools, np.c_[:6, :6], prior=pools).quality_.reliable
    blind = picked(*pools, 20, OFFERS, 0, pools)
    assert not Matcher().fit(*pools, blind, prior=pools).quality_.reliable


@pytest.mark.parametrize("noise", [0.1, 0.6, 1.0])
def test_true_pairs_count_whether_or_not_they_were_on_offer(make_world, noise):
    world = make_world(noise=noise)
    assert Matcher().fit(world.left, world.right, world.pairs(20)).quality_.reliable


def test_offers_taken_after_a_sound_start_do_no_harm(make_world):
    world = make_world(noise=1.0)
    links = Matcher().fit(world.left, world.right, world.pairs(15)).links(top=1).dropna()
    pairs = links[["left", "right"]].to_numpy(int)[:35]
    assert Matcher().fit(world.left, world.right, pairs).quality_.reliable


def test_offers_are_recognised_in_pools_that_are_larger_than_their_sample(world, monkeypatch):
    monkeypatch.setattr("seesay.matching.sampling.LANDMARKS", 100)
    noise = np.random.default_rng(0).normal(size=(240, 16))
    pairs = picked(world.left, noise, 12, OFFERS, 0)
    assert Matcher().fit(world.left, noise, pairs).quality_.steered
