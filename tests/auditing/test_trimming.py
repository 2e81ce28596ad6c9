"""Claims in the results, and an export without the false ones."""

import csv

import duckdb
import pandas as pd
import pytest

from seesay import InputError
from seesay.auditing import export
from seesay.auditing.review.session import Review
from seesay.datasets.layouts import ReadOptions, open_dataset

ROWS = [
    ("red", "A red wall. A blue door. It is open. A lamp."),
    ("green", "uncheckable_v2, green leaf, cyan sky, maybe rain"),
    ("blue", "uncheckable_v2, yellow"),
    ("cyan", "A cyan sea. A boat."),
]
TRIMMED = ["A red wall. A lamp.", "uncheckable_v2, green leaf, maybe rain", "A cyan sea. A boat."]


@pytest.fixture
def shop(shop):
    shop.checker.splits = True
    return shop


@pytest.fixture
def audited(shop):
    shop.build("pairs.jsonl", ROWS)
    shop.audit()
    return shop


def texts(folder):
    return sorted(pair.text for pair in open_dataset(folder, ReadOptions()).pairs())


def test_pandas_and_duckdb_open_the_claims(audited):
    results = pd.read_parquet(audited.summary.results)
    assert list(results.score.round(2)) == [0.02, 0.02, 0.02, 0.9]
    assert [(c["start"], c["end"], c["label"]) for c in results.claims[0][:2]] == [
        (0, 11, "supported"),
        (12, 24, "contradicted"),
    ]
    assert [claim["checkable"] for claim in results.claims[2]] == [False, True]
    query = f"""SELECT claim.text, claim.suspect, claim.p_contradicted
        FROM (SELECT unnest(claims) AS claim FROM '{audited.summary.results}')
        WHERE claim.label = 'contradicted'"""
    assert duckdb.sql(query).fetchall() == [
        ("A blue door.", "blue", 0.9),
        ("cyan sky", "cyan", 0.9),
        ("yellow", "yellow", 0.9),
    ]


def test_every_layout_is_trimmed(shop, layout):
    shop.build(layout, [(colour, text.replace("_", "")) for colour, text in ROWS])
    shop.audit()
    shop.export(trim=True)
    assert texts(shop.clean) == sorted(text.replace("_", "") for text in TRIMMED)
    assert (shop.exported.kept, shop.exported.trimmed) == (3, 2)


def test_every_removal_is_listed_and_the_model_is_not_run(audited):
    audited.checker.seen.clear()
    audited.export(trim=True)
    listed = pd.read_csv(audited.clean / "seesay-trimmed.csv").fillna("")
    assert listed[["place", "removed", "reason", "suspect"]].values.tolist() == [
        [1, "A blue door.", "contradicted", "blue"],
        [1, "It is open.", "its subject was removed", ""],
        [2, "cyan sky", "contradicted", "cyan"],
        [3, "yellow", "contradicted", "yellow"],
    ]
    [dropped] = audited.exported.dropped
    assert dropped[3:5] == (ROWS[2][1], "nothing checkable is left after trimming")
    audited.export("strict", trim=True, min_supported=0.5)
    assert texts(audited.clean)[-1] == "uncheckable_v2, green leaf"
    assert audited.exported.removed[3][3:5] == ("maybe rain", "doubtful")
    assert audited.checker.seen == []


def test_kinds_are_looked_for_in_what_is_left(shop):
    shop.build("sidecar", [("red", "A photo. A blue door."), ("red", "A wall. A blue door.")])
    shop.audit()
    shop.export(trim=True, drop="contradicted,vague")
    assert (texts(shop.clean), shop.exported.dropped[0][4]) == (["A wall."], "vague")


def test_the_flat_export_has_the_verdict_on_the_text_that_it_holds(audited):
    export(audited.out, audited.folder / "all.parquet", drop=[])
    whole = pd.read_parquet(audited.folder / "all.parquet")
    assert (whole.suspect[0], whole.score[3]) == ("blue", 0.9)
    export(audited.out, audited.folder / "kept.csv", trim=True)
    kept = pd.read_csv(audited.folder / "kept.csv")
    assert (list(kept.text), kept.label[0]) == (TRIMMED, "supported")
    assert (kept.suspect.isna()[0], list(kept.score.isna())) == (True, [True, True, False])


def test_a_reviews_decisions_win_and_one_of_them_is_to_trim(audited):
    review = Review(audited.out, audited.checker)
    entries = {entry.result["row"]: entry for entry in review.page(0)}
    assert [row for row in range(4) if entries[row].trimmed] == [0, 1]
    with pytest.raises(InputError, match="cannot be trimmed"):
        review.decide(entries[2], "trim")
    for row, choice in enumerate(["keep", "trim", "keep", "drop"]):
        review.decide(entries[row], choice)
    for name, options in {"plain": {}, "strict": {"trim": True, "min_supported": 0.5}}.items():
        audited.export(name, **options)
        assert texts(audited.clean) == sorted([ROWS[0][1], TRIMMED[1], ROWS[2][1]])


def test_the_rest_of_a_caption_file_stays_as_typed(shop):
    shop.photos("red")
    shop.write({"red.txt": " - A cafe\u0301\r\n- A blue door\r\n- A red wall\r\n"})
    shop.audit()
    assert shop.export(trim=True)["red.txt"].decode() == " - A cafe\u0301\r\n- A red wall\r\n"


def test_a_trainers_encoding_of_the_old_tags_is_left_out(shop):
    shop.photos("red", "green")
    shop.write({"red.txt": "wall, blue", "green.txt": "leaf"})
    for ending in ("te_outputs", "flux_te", "0512x0512_sd"):
        shop.write({f"{stem}_{ending}.npz": "cached" for stem in ("red", "green")})
    shop.audit()
    gone = shop.snapshot(shop.data).keys() - shop.export(trim=True).keys()
    assert gone == {"red_te_outputs.npz", "red_flux_te.npz"}
    assert shop.exported.notes == ["left out 2 cached encodings of captions that have changed"]


def test_a_list_in_a_table_gains_no_apostrophe_but_a_new_formula_does(shop):
    shop.photos("red")
    shop.table([("red.jpg", "- A blue door\n- A red wall"), ("red.jpg", "blue, =red")])
    shop.audit()
    written = shop.export(trim=True)["pairs.csv"].decode().splitlines()
    assert [row[1] for row in csv.reader(written)] == ["caption", "- A red wall", "'=red"]


def test_the_report_marks_the_false_claim_and_its_word(audited):
    marked = 'A red wall. <span class="false">A <mark>blue</mark> door.</span> It is open.'
    assert marked in audited.summary.report.read_text("utf-8")
