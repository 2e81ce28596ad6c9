import json
from pathlib import Path

import numpy as np
import pytest

from seesay import InputError, Matcher
from seesay.matching import METHODS

SAVED = Path(__file__).with_name("saved")


@pytest.mark.parametrize("method", METHODS)
def test_round_trip(method, world, tmp_path):
    matcher = Matcher(method).fit(world.left, world.right, world.pairs(12), classes=world.classes)
    matcher.save(tmp_path / "matcher")
    loaded = Matcher.load(tmp_path / "matcher")
    assert (loaded.method, loaded.quality_) == (method, matcher.quality_)
    assert loaded.links().equals(matcher.links())
    assert (loaded.transform(right=world.right) == matcher.transform(right=world.right)).all()


@pytest.mark.parametrize("name", ["structure", "ssm", "sm", "prior"])
def test_version_1_still_opens_and_places_items_as_it_did(name):
    pools = np.load(SAVED / "pools.npz")
    matcher = Matcher.load(SAVED / f"1-{name}.npz")
    left, right = matcher.transform(left=pools["left"]), matcher.transform(right=pools["right"])
    assert left @ right.T == pytest.approx(matcher.similarity(), abs=1e-4)
    assert len(matcher.links(top=1)) == len(left)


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
