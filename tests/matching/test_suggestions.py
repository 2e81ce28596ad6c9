import numpy as np
import pytest

from seesay import InputError, suggest


def test_the_first_suggestions_cover_every_cluster(world):
    assert sorted(world.classes[suggest(world.left, 6)]) == list(range(6))


def test_goes_on_from_the_pairs_so_far(world):
    assert sorted(world.classes[suggest(world.left, 2, world.pairs(4))]) == [4, 5]
    first = suggest(world.left, 10)
    assert suggest(world.left, 4, first[:6]).tolist() == first[6:].tolist()


def test_row_order_does_not_matter(world):
    order = np.random.default_rng(0).permutation(240)
    assert order[suggest(world.left[order])].tolist() == suggest(world.left).tolist()


@pytest.mark.parametrize("count", [1, 2, 5])
def test_gives_what_remains_of_a_small_pool(count):
    assert sorted(suggest(np.ones((count, 3)), 9, [0])) == list(range(1, count))


def test_bad_input_is_named(world):
    with pytest.raises(InputError, match="n must be"):
        suggest(world.left, 0)
    with pytest.raises(InputError, match="entry 0 is 999"):
        suggest(world.left, 3, [(999, 0)])
    with pytest.raises(InputError, match="each pair must be"):
        suggest(world.left, 3, [(1, 0), (2,)])
