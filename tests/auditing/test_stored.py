"""Audits as each release wrote them. They must always open: never write these files again."""

import json
import os
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from seesay import InputError, SeesayError
from seesay.auditing import export
from seesay.auditing.review.session import Review
from seesay.auditing.store.results import read_results, results_format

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


@pytest.fixture(params=["format-1", "format-2"])
def stored(request, shop):
    shutil.copytree(
        Path(__file__).parent / "stored" / request.param, shop.folder, dirs_exist_ok=True
    )
    edit_record(shop, data=[str(shop.data)])
    return shop


def test_it_reads_exports_and_resumes(stored):
    is_first = results_format(stored.out) == 1
    assert [tuple(row[name] for name in COLUMNS) for row in read_results(stored.out)] == EXPECTED
    before = stored.snapshot(stored.out)
    assert export(stored.out, stored.folder / "clean").kept == 3
    assert Review(stored.out, stored.checker).tally().kept[0] == 3
    assert before.items() <= stored.snapshot(stored.out).items()
    assert stored.rows(*COLUMNS, repair=True) == EXPECTED
    assert len(stored.checker.seen) == (4 if is_first else 0)  # for the claims that it lacked


@pytest.mark.parametrize("stored", ["format-1"], indirect=True)
def test_trimming_the_first_format_says_to_audit_again_which_works(stored):
    assert Review(stored.out, stored.checker).page(0)[0].trimmed is None
    with pytest.raises(InputError, match="no claims to trim: run seesay audit again"):
        stored.export(trim=True)
    stored.audit()
    stored.export(trim=True)
    assert [removed[3] for removed in stored.exported.removed] == ["a green wall", "a red wall"]


def test_a_later_format_is_refused_and_left_alone(stored):
    edit_record(stored, format=999)
    before = {path: path.read_bytes() for path in stored.out.iterdir()}
    with pytest.raises(InputError, match="later seesay"):
        stored.audit()
    assert {path: path.read_bytes() for path in before} == before


def test_a_damaged_verdict_cache_names_its_cure(stored):
    (stored.out / "verdicts.sqlite").write_bytes(b"overwritten" * 100)
    with pytest.raises(SeesayError, match=r"delete verdicts\.sqlite"):
        stored.audit()
    (stored.out / "verdicts.sqlite").unlink()
    assert stored.rows(*COLUMNS, repair=True) == EXPECTED


def test_results_are_read_by_their_own_format(stored):
    table = pq.read_table(stored.out / "results.parquet")
    pq.write_table(table.append_column("mine", pa.array(range(5))), stored.out / "results.parquet")
    assert [row["unread_text"] for row in read_results(stored.out)] == [None] * 5
    later = table.replace_schema_metadata({"seesay.format": "999"})
    for changed, cause in (
        (later, "later seesay"),
        (table.drop_columns("label"), "not as the audit"),
    ):
        pq.write_table(changed, stored.out / "results.parquet")
        with pytest.raises(InputError, match=cause):
            export(stored.out, stored.folder / "clean")


def test_what_the_first_release_misread_is_kept_by_an_export_of_its_audit(shop):
    """It took a mask, and a photo with a .txt file, for photos without captions."""
    shutil.copytree(
        Path(__file__).parent / "stored/format-1-masks", shop.folder, dirs_exist_ok=True
    )
    edit_record(shop, data=[str(shop.data)])
    assert [row["finding"] for row in read_results(shop.out)].count("empty") == 3
    gone = shop.snapshot(shop.data).keys() - shop.export(drop="contradicted,empty").keys()
    assert gone == {"a/green.jpg", "b/cyan.jpg"}
    assert "1 kept rows were not read" in shop.exported.notes[0]


def test_a_site_that_the_first_release_read_otherwise_is_exported_unless_it_changed(shop):
    """Only the second line goes: the stand-in and the sample were contradicted by mistake."""
    shutil.copytree(Path(__file__).parent / "stored/format-1-site", shop.folder, dirs_exist_ok=True)
    edit_record(shop, data=[str(shop.data)])
    (shop.out / "results.parquet").touch()
    page = (shop.data / "index.html").read_bytes()
    assert shop.export()["index.html"] == page.replace(
        b'<img src="green.jpg" alt="a red wall">', b""
    )
    os.utime(shop.out / "results.parquet", (0, 0))
    with pytest.raises(InputError, match="has changed since the audit"):
        shop.export("again")
