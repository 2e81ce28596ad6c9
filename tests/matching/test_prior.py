import numpy as np
import pytest

from seesay import InputError, Matcher


def noisy_prior(world, noise):
    random = np.random.default_rng(0)
    shared = random.normal(size=(240, 32))
    left, right = (shared + noise * random.normal(size=shared.shape) for _ in range(2))
    return left, right[np.argsort(world.partners)]


def test_needs_no_pairs_and_says_that_it_is_unchecked(world):
    prior = noisy_prior(world, 0.5)
    matcher = Matcher().fit(*prior, prior=prior)
    assert world.accuracy(matcher.links(one_to_one=True)) > 0.98
    assert (matcher.quality_.reliable, matcher.quality_.pairs) == (False, 0)
    placed = matcher.transform(left=prior[0]) @ matcher.transform(right=prior[1]).T
    assert placed == pytest.approx(matcher.similarity(), abs=1e-5)


@pytest.mark.parametrize("count", [1, 5, 20])
@pytest.mark.parametrize("shift", [0, 1])
def test_pairs_right_or_wrong_do_not_spoil_a_good_prior(world, count, shift):
    prior = noisy_prior(world, 0.8)
    pairs = np.column_stack([np.arange(count), world.partners[shift : count + shift]])
    alone, helped = (Matcher().fit(*prior, known, prior=prior) for known in (None, pairs))
    assert (helped.similarity() == alone.similarity()).all()


def test_pairs_overrule_a_useless_prior(world):
    prior = noisy_prior(world, 100)
    matcher = Matcher().fit(world.left, world.right, world.pairs(20), prior=prior)
    assert world.accuracy(matcher.links()) > 0.85
    placed = matcher.transform(left=world.left, prior=prior[0])
    assert placed @ matcher.transform(right=world.right, prior=prior[1]).T == pytest.approx(
        matcher.similarity(), abs=1e-3
    )
    with pytest.raises(InputError, match="prior too"):
        matcher.transform(left=world.left)


def test_one_item_a_side():
    links = Matcher().fit([[1.0, 0]], [[1.0, 1]], prior=([[1.0, 0]], [[1.0, 1]])).links()
    assert links["right"].tolist() == [0]


@pytest.mark.parametrize("levels", [None, (0, 0.8)])
def test_confidence_does_not_assume_that_everything_has_a_partner(world, levels):
    left, right = noisy_prior(world, 0.5)
    right = right[world.partners]

    def first_links(start):
        pools = left[:100], right[start : start + 100]
        return Matcher().fit(*pools, prior=pools, prior_levels=levels).links(top=1)

    assert first_links(0).dropna()["confidence"].mean() > 0.95
    half = first_links(50)
    assert half["right"][:50].isna().mean() >= (0.8 if levels else 0.5)
    assert (half["right"][50:] == np.arange(50)).fillna(False).mean() >= 0.95
    assert (first_links(100).dropna()["confidence"] > 0.5).sum() <= 2


def test_items_share_a_partner_only_where_that_is_the_rule():
    random = np.random.default_rng(0)
    right = random.normal(size=(40, 32))

    def confidences(rows):
        pools = right[rows] + 0.5 * random.normal(size=(len(rows), 32)), right
        matcher = Matcher().fit(*pools, prior=pools, prior_levels=(0, 0.9))
        links = matcher.links(top=1, abstain=False)
        assert links["right"].tolist() == rows.tolist()
        return links["confidence"].to_numpy()

    assert confidences(np.repeat(np.arange(40), 4)).min() > 0.9
    assert confidences(np.r_[0, :40])[:2].min() < 0.6
