import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

COLOURS = ["red", "green", "blue", "yellow", "cyan", "purple"]


@settings(max_examples=8)
@given(st.permutations(COLOURS))
def test_each_misplaced_caption_is_led_to_its_own_photo(new_shop, captions):
    shop = new_shop()
    shop.photos(*COLOURS)
    shop.table([(f"{photo}.jpg", text) for photo, text in zip(COLOURS, captions, strict=True)])
    assert shop.rows("repair_image", "repair_row", repair=True) == [
        (None, None) if photo == text else (f"{text}.jpg", COLOURS.index(text))
        for photo, text in zip(COLOURS, captions, strict=True)
    ]


@pytest.mark.parametrize("layout", ["tar.gz", "embedded"])
def test_a_slip_within_packed_files_is_repaired_once(shop, layout):
    shop.build(layout, list(pairwise(COLOURS[:5])))
    assert list(shop.audit(repair=True).repair_row) == [1, 2, 3, None]
    assert shop.summary.report.read_text("utf-8").count("Fits another photo") == 3
    shop.summary.results.unlink()
    assert list(shop.audit(repair=True).repair_row) == [1, 2, 3, None]
    assert shop.checker.seen == []


def test_the_real_model_repairs_a_slip(shop, checker, shared_data):
    folder = shared_data / "pascal_sentences"
    records = list(map(json.loads, (folder / "pairs.jsonl").read_text("utf-8").splitlines()))[::50]
    photos = [record["image"] for record in records]
    owners = [*range(5), *range(6, 16), 5, *range(16, len(records))]
    shop.table([(p, records[o]["sentences"][0]) for p, o in zip(photos, owners, strict=True)])
    proposed = shop.audit(checker=checker, images=folder, repair=True).repair_row
    right = [row == owner for row, owner in zip(proposed, owners, strict=True) if row is not None]
    assert sum(right) >= 6
    assert len(right) - sum(right) <= 2
