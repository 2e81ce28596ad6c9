import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seesay import InputError, Matcher
from seesay.matching import METHODS

SAVED = Path(__file__).with_name("saved")
NAMES = ["1-structure", "1-ssm", "1-sm", "1-prior", "2-structure", "2-prior"]


@pytest.mark.parametrize("method", METHODS)
def test_round_trip(method, world, tmp_path):
    matcher = Matcher(method).fit(world.left, world.right, world.pairs(12), classes=world.classes)
    matcher.save(tmp_path / "matcher")
    loaded = Matcher.load(tmp_path / "matcher")
    assert (loaded.method, loaded.quality_) == (method, matcher.quality_)
    assert loaded.links().equals(matcher.links())
    assert (loaded.transform(right=world.right) == matcher.transform(right=world.right)).all()


@pytest.mark.parametrize("name", NAMES)
def test_every_version_still_opens_and_places_items_as_it_did(name):
    pools = np.load(SAVED / "pools.npz")
    matcher = Matcher.load(SAVED / f"{name}.npz")
    left, right = matcher.transform(left=pools["left"]), matcher.transform(right=pools["right"])
    assert left @ right.T == pytest.approx(matcher.similarity(), abs=1e-4)
    assert len(matcher.links(top=1)) == len(left)


def test_a_prior_keeps_its_levels(world, tmp_path):
    pools = world.left[:30], world.left[15:45]
    matcher = Matcher().fit(*pools, prior=pools, prior_levels=(0.3, 1))
    matcher.save(tmp_path / "matcher")
    assert Matcher.load(tmp_path / "matcher").links().equals(matcher.links())


def test_other_files_are_refused(tmp_path):
    whole = (SAVED / "1-ssm.npz").read_bytes()
    for content in (
        b"",
        b"left,right",
        whole[: len(whole) // 2],
        (SAVED / "pools.npz").read_bytes(),
    ):
        (tmp_path / "bad.npz").write_bytes(content)
        with pytest.raises(InputError, match="not a saved matcher"):
            Matcher.load(tmp_path / "bad.npz")
    np.savez(tmp_path / "pickled.npz", header=np.array({"format": "seesay matcher"}))
    with pytest.raises(InputError, match="not a saved matcher"):
        Matcher.load(tmp_path / "pickled.npz")
    np.savez(tmp_path / "later.npz", header=json.dumps({"format": "seesay matcher", "version": 99}))
    with pytest.raises(InputError, match="upgrade seesay"):
        Matcher.load(tmp_path / "later.npz")


@pytest.fixture(scope="module")
def damaged(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged") / "matcher.npz"


def works_or_is_refused(path):
    try:
        matcher = Matcher.load(path)
    except InputError as error:
        assert path.name in str(error)
        return
    pools = np.load(SAVED / "pools.npz")
    assert str(matcher.quality_) and np.isfinite(matcher.similarity()).all()
    assert matcher.links(one_to_one=True)["confidence"].between(0, 1).all()
    try:
        assert np.isfinite(matcher.transform(left=pools["left"])).all()
    except InputError as error:
        assert "prior" in str(error)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(name=st.sampled_from(NAMES), patch=st.binary(max_size=4), data=st.data())
def test_changed_bytes_give_a_matcher_or_a_clear_error(damaged, name, patch, data):
    whole = (SAVED / f"{name}.npz").read_bytes()
    # The archive's index, at its end, is the part that no checksum covers.
    at = data.draw(st.integers(0, len(whole)) | st.integers(len(whole) - 400, len(whole)))
    damaged.write_bytes(whole[:at] + patch + whole[at + max(len(patch), 1) :])
    works_or_is_refused(damaged)


def slots(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from slots(node[key])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@settings(derandomize=True, deadline=None, max_examples=300)
@given(name=st.sampled_from(NAMES), random=st.randoms(use_true_random=True))
def test_a_changed_outline_gives_a_matcher_or_a_clear_error(damaged, name, random):
    with np.load(SAVED / f"{name}.npz") as archive:
        arrays = dict(archive)
    header = json.loads(arrays.pop("header").item())
    node, key = random.choice(list(slots(header)))
    another = {"array": random.choice(list(arrays))}
    node[key] = random.choice([None, True, -1, 0, 2, float("nan"), "x", [], {}, another])
    np.savez(damaged, header=json.dumps(header), **arrays)
    works_or_is_refused(damaged)
