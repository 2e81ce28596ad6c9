"""Audits as each release wrote them. They must always open: never write these files again."""

import json
import shutil
from pathlib import Path

import pytest

from seesay import InputError, SeesayError
from seesay.auditing import export
from seesay.auditing.store.results import read_results

EXPECTED = [
    ("a green wall", "contradicted", "green", None, "green.jpg", None),
    ("a red wall", "contradicted", "red", None, "red.jpg", None),
    ("maybe a sky", "unclear", "maybe", None, None, None),
    ("a photo", "supported", None, "vague", None, None),
    ("a door", None, None, None, None, "the photo was not found"),
]
COLUMNS = ("text", "label", "suspect", "finding", "repair_image", "error")


def edit_record(shop, **changes):
    marker = shop.out / "seesay-audit.json"
    marker.write_text(json.dumps(json.loads(marker.read_text()) | changes))


@pytest.fixture(params=["format-1"])
def stored(request, shop):
    shutil.copytree(
        Path(__file__).parent / "stored" / request.param, shop.folder, dirs_exist_ok=True
    )
    edit_record(shop, data=[str(shop.data)])
    return shop


def test_it_reads_exports_and_resumes_without_judging(stored):
    assert [tuple(row[name] for name in COLUMNS) for row in read_results(stored.out)] == EXPECTED
    assert export(stored.out, stored.folder / "clean").kept == 3
    assert stored.rows(*COLUMNS, repair=True) == EXPECTED
    assert stored.checker.seen == []


def test_a_later_format_is_refused_and_left_alone(stored):
    edit_record(stored, format=999)
    before = {path: path.read_bytes() for path in stored.out.iterdir()}
    with pytest.raises(InputError, match="later seesay"):
        stored.audit()
    assert {path: path.read_bytes() for path in before} == before


def test_a_damaged_ledger_names_its_cure(stored):
    (stored.out / "verdicts.sqlite").write_bytes(b"overwritten" * 100)
    with pytest.raises(SeesayError, match=r"delete verdicts\.sqlite"):
        stored.audit()
    (stored.out / "verdicts.sqlite").unlink()
    assert stored.rows(*COLUMNS, repair=True) == EXPECTED
