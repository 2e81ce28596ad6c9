import tracemalloc

import numpy as np
import pytest

from seesay import Matcher
from seesay.matching.metrics import mean_average_precision
from seesay.papers.ssm.protocol import Draw


def class_precision(world, method, count, rows=None):
    views = world.left, world.right[world.partners]
    draws = [Draw.of(views, world.classes, count, np.random.default_rng(n), rows) for n in range(3)]
    return np.mean([draw.score(draw.similarity(method))["mean"] for draw in draws])


@pytest.mark.parametrize("pools", ["aligned", "disjoint", "lopsided"])
def test_beats_procrustes_whatever_the_pools(make_world, pools):
    world = make_world(400, noise=1.0, kinds=8)
    rows = np.arange(400)
    chosen = {
        "aligned": None,
        "disjoint": (rows[:208], rows[192:]),
        "lopsided": (rows, rows[world.classes < 3]),
    }[pools]
    default, baseline = (class_precision(world, m, 16, chosen) for m in ("structure", "procrustes"))
    assert default > baseline + 0.08


@pytest.mark.parametrize("width", [2, 3, 24])
def test_recovers_a_rotated_copy_exactly(width):
    random = np.random.default_rng(width)
    left = random.normal(size=(300, width))
    right = left @ np.linalg.qr(random.normal(size=(width, width)))[0]
    similarity = Matcher().fit(left, right, [(n, n) for n in range(12)]).similarity()
    assert np.mean(similarity.argmax(axis=1) == np.arange(300)) > (0.95 if width > 3 else 0.6)


def test_shrugs_off_one_wrong_pair_in_ten(world):
    pairs = world.pairs(20)
    pairs[:2, 1] = world.partners[[101, 104]]
    matcher = Matcher().fit(world.left, world.right, pairs)
    assert matcher.quality_.reliable
    assert world.accuracy(matcher.links()) > 0.95


def test_several_texts_for_each_photo(world):
    noise = np.random.default_rng(0).normal(0, 0.2, (720, world.left.shape[1]))
    texts = np.repeat(world.left, 3, axis=0) + noise
    partners = np.repeat(world.partners, 3)
    matcher = Matcher().fit(texts, world.right, np.column_stack([np.arange(36), partners[:36]]))
    assert matcher.quality_.pairs == 12
    assert np.mean(matcher.similarity().argmax(axis=1) == partners) > 0.9


def test_large_pools_need_no_square_array(make_world):
    world = make_world(15_000, kinds=10)
    tracemalloc.start()
    links = Matcher().fit(world.left, world.right, world.pairs(20)).links(one_to_one=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15_000**2 * 4 / 3
    assert world.accuracy(links) > 0.95
    assert links["right"].dropna().is_unique


def test_pascal_from_twenty_pairs(shared_data):
    names = "image_dinov2_small", "text_minilm", "labels"
    photos, texts, classes = (np.load(shared_data / f"pascal_sentences/{n}.npy") for n in names)
    draw = Draw.of((photos, texts), classes, 20, np.random.default_rng(0))
    matcher = Matcher().fit(draw.left, draw.right, draw.pairs)
    assert matcher.quality_.reliable
    assert draw.similarity("structure") == pytest.approx(matcher.similarity())
    assert mean_average_precision(matcher.similarity(), *(classes[s] for s in draw.sources)) > 0.55
