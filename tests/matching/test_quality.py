import numpy as np
import pytest

from seesay import Matcher


def unrelated(seed, count=120):
    random = np.random.default_rng(seed)
    return random.normal(size=(count, 40)), random.normal(size=(count, 30))


@pytest.mark.parametrize("method", ["structure", "ssm", "cm", "procrustes"])
def test_unrelated_spaces_score_as_chance(method):
    pairs = [(n, n) for n in range(20)]
    found = [Matcher(method).fit(*unrelated(seed), pairs).quality_ for seed in range(20)]
    assert not any(quality.reliable for quality in found)
    assert np.mean([quality.auc for quality in found]) == pytest.approx(0.5, abs=0.06)


def test_unrelated_spaces_get_no_confident_links():
    links = Matcher().fit(*unrelated(0), [(n, n) for n in range(20)]).links(top=1)
    assert links[~links["known"]].dropna()["confidence"].max() < 0.1


def test_copies_of_a_pair_do_not_vouch_for_each_other():
    left, right = (np.vstack([pool, pool[:20], pool[:20]]) for pool in unrelated(0))
    quality = Matcher().fit(left, right, [(n, n) for n in [*range(20), *range(120, 160)]]).quality_
    assert quality.pairs == 20
    assert not quality.reliable


def test_real_structure_with_meaningless_pairs_is_unreliable(world):
    random = np.random.default_rng(0)
    pairs = np.column_stack([random.permutation(240)[:20] for _ in range(2)])
    assert "UNRELIABLE" in str(Matcher().fit(world.left, world.right, pairs).quality_)
    assert Matcher().fit(world.left, world.right, world.pairs(20)).quality_.reliable is True
