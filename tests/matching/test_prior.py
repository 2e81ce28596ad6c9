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
