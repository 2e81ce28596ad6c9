import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import ortho_group

from seesay import InputError, Matcher, SeesayError
from seesay.matching import METHODS
from seesay.matching.metrics import mean_average_precision

every_method = pytest.mark.parametrize("method", METHODS)


def fit(method, world, left=None, right=None, pairs=None):
    left, right = (world.left if left is None else left), (world.right if right is None else right)
    pairs = world.pairs(18) if pairs is None else pairs
    return Matcher(method).fit(left, right, pairs, classes=world.classes[: len(pairs)])


@every_method
def test_finds_the_classes(method, world):
    similarity = fit(method, world).similarity()[:, world.partners]
    assert mean_average_precision(similarity, world.classes, world.classes) > 0.7


@every_method
def test_shuffling_rotating_and_scaling_change_nothing(method, world):
    random = np.random.default_rng(1)
    ours, theirs = random.permutation(240), random.permutation(240)
    pairs = world.pairs(18)
    moved = np.column_stack([np.argsort(ours)[pairs[:, 0]], np.argsort(theirs)[pairs[:, 1]]])
    left = 1e6 * world.left[ours] @ ortho_group.rvs(world.left.shape[1], random_state=0)
    before, after = fit(method, world), fit(method, world, left, world.right[theirs], moved)
    assert after.similarity() == pytest.approx(before.similarity(ours, theirs), abs=2e-3)
    assert after.quality_.auc == pytest.approx(before.quality_.auc, abs=2e-3)


@every_method
def test_transform_gives_the_similarities(method, world):
    matcher = fit(method, world)
    placed = matcher.transform(left=world.left[:7]) @ matcher.transform(right=world.right).T
    assert placed == pytest.approx(matcher.similarity(left=range(7)), abs=1e-4)


def test_places_items_that_it_never_saw(make_world):
    world = make_world(400)
    right = world.right[world.partners]
    matcher = Matcher().fit(world.left[:300], right[:300], [(n, n) for n in range(12)])
    similarity = matcher.transform(left=world.left[300:]) @ matcher.transform(right=right[300:]).T
    assert np.mean(similarity.argmax(axis=1) == np.arange(100)) > 0.9


def test_inputs_are_not_changed_and_fits_repeat(world):
    inputs = [world.left.copy(), world.right.astype(np.float32), world.pairs(12)]
    for array in inputs:
        array.setflags(write=False)
    assert Matcher().fit(*inputs).links().equals(Matcher().fit(*inputs).links())


@every_method
def test_awkward_vectors_still_match(method, world):
    left = np.column_stack([world.left, np.full(240, 7.0)]).astype(np.float16)
    left[100], left[101:110] = 0, left[110]
    pairs = np.vstack([world.pairs(18), world.pairs(3)])
    matcher = fit(method, world, left=left, pairs=pairs)
    assert np.isfinite(matcher.similarity()).all()
    assert matcher.quality_.pairs == 18
    assert matcher.quality_.reliable


_pools = arrays(
    float,
    st.tuples(st.integers(3, 12), st.integers(1, 14)),
    elements=st.sampled_from([0.0, 1.0, -1.0, 2.5, 1e-20, 1e20]),
)


@pytest.mark.filterwarnings("error")
@settings(max_examples=100)
@given(left=_pools, right=_pools, method=st.sampled_from(METHODS), one_to_one=st.booleans())
def test_any_small_input_gives_finite_links_or_a_refusal(left, right, method, one_to_one):
    matcher = Matcher(method)
    if min(len(np.unique(pool[:3], axis=0)) for pool in (left, right)) < 3:
        with pytest.raises(InputError, match="too few known pairs"):
            matcher.fit(left, right, [(0, 0), (1, 1), (2, 2)], classes=[0, 1, 1])
        left, right = left.copy(), right.copy()
        left[:3, 0] = right[:3, 0] = 4, 5, 6
    matcher.fit(left, right, [(0, 0), (1, 1), (2, 2)], classes=[0, 1, 1])
    links = matcher.links(one_to_one=one_to_one)
    assert np.isfinite(matcher.similarity()).all()
    assert links["confidence"].between(0, 1).all()
    assert set(links["left"]) == set(range(len(left)))
    assert not matcher.quality_.reliable


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"left": np.where(np.arange(240)[:, None] == 17, np.nan, 1.0)}, "row 17 of left"),
        ({"right": np.ones(240)}, "2-D"),
        ({"right": [["a", "b"]]}, "real numbers"),
        ({"pairs": [(0, 0), (1, 240), (2, 2)]}, "entry 1 is 240"),
        ({"pairs": [(0, 0), (-1, 1), (2, 2)]}, "entry 1 is -1"),
        ({"pairs": [(0, 0), (1.5, 1), (2, 2)]}, "entry 1 is 1.5"),
        ({"pairs": [0, 1, 2]}, "k x 2"),
        ({"pairs": [(0, 0), (0, 0), (1, 1)]}, "too few known pairs: 2"),
        ({"pairs": None}, "too few known pairs: 0"),
        ({"prior": (np.ones((240, 3)), np.ones((240, 4)))}, "4 columns where 3"),
        ({"prior": (np.ones((240, 3)), np.ones((9, 3)))}, "9 rows, not 240"),
        ({"prior": np.ones((2, 240, 3)), "prior_levels": (0.5, 0.1)}, "a lower and a higher"),
    ],
)
def test_bad_input_is_named(world, change, message):
    with pytest.raises(InputError, match=message):
        Matcher().fit(
            **{"left": world.left, "right": world.right, "pairs": world.pairs(9)} | change
        )


@pytest.mark.parametrize(
    ("matcher", "message"),
    [
        (Matcher("cca"), "choose structure, ssm"),
        (Matcher(ranking="cosine"), "no option 'ranking'"),
        (Matcher(seed=1), "no option 'seed'"),
        (Matcher("ssm", target="visual"), "left or right"),
        (Matcher("ssm", balance=-1), "at least 0"),
        (Matcher("ssm", distance="hamming"), "row 0 of left is not bits"),
        (Matcher("sm"), "needs classes"),
    ],
)
def test_bad_settings_are_named(world, matcher, message):
    with pytest.raises(InputError, match=message):
        matcher.fit(world.left, world.right, world.pairs(9))


def test_misuse_of_a_matcher_is_named(world):
    with pytest.raises(SeesayError, match="not fitted"):
        Matcher().links()
    matcher = fit("relative", world)
    with pytest.raises(InputError, match="40 columns where 24"):
        matcher.transform(left=world.right)
    with pytest.raises(InputError, match="one side"):
        matcher.transform()
    with pytest.raises(InputError, match="top must be"):
        matcher.links(top=0)
