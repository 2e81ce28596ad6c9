import shutil
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seesay import InputError, SeesayError
from seesay.auditing import export
from seesay.auditing.review.index import INDEXES
from seesay.auditing.review.session import Review
from seesay.auditing.store.decisions import DECISIONS, Decision, Decisions, Key
from seesay.datasets.labelled import read_labelled
from seesay.datasets.layouts import PhotoReader, ReadOptions, open_dataset

ROWS = [
    ("red", "a red wall"),
    ("blue", "maybe a sky"),
    ("green", "a yellow leaf"),
    ("yellow", "green"),
    ("cyan", "a purple sea, far away"),
]
WORST_FIRST = [ROWS[index][1] for index in (3, 2, 4, 1, 0)]
AWKWARD = """=cyan "sea" & <b>it's</b> [a](b) {{ x }} *é* \\ 😀"""


def opened(shop, layout="pairs.jsonl", rows=ROWS, **options):
    shop.build(layout, rows)
    shop.audit(**options)
    return Review(shop.out, shop.checker)


def entry(review, text):
    return next(e for e in review.page(0, 100) if (e.result["text"] or "") == text)


def decide(review, text, choice, caption=None):
    review.decide(entry(review, text), choice, caption)


def exported(shop, **options):
    """Each caption of the export, read afresh, with the colour of its photo."""
    export(shop.out, shop.folder / "clean", **options)
    colours = {shop.photo(colour): colour for colour, _ in ROWS}
    pairs = open_dataset([shop.folder / "clean"], ReadOptions()).pairs()
    return sorted((pair.text, colours[PhotoReader().read(pair.photo)]) for pair in pairs)


@pytest.mark.parametrize(
    ("choices", "kept"),
    [({}, 1), ({"green": "keep"}, 3), ({"green": "keep", "a red wall": "drop"}, 1)],
)
def test_the_count_is_the_exports_where_a_sample_has_several_rows(shop, choices, kept):
    members = [("a.left.jpg", shop.photo("red")), ("a.left.txt", "a red wall")]
    members += [("a.right.jpg", shop.photo("blue")), ("a.right.txt", "green")]
    shop.write({"0.tar": shop.tar([*members, ("b.jpg", shop.photo("cyan")), ("b.txt", "a sea")])})
    shop.audit()
    review = Review(shop.out, shop.checker)
    for text, choice in choices.items():
        decide(review, text, choice)
    assert review.tally().kept[0] == export(shop.out, shop.folder / "clean").kept == kept


def test_rows_come_worst_first_and_review_carries_on_where_it_stopped(shop):
    review = opened(shop)
    assert [e.result["text"] for e in review.page(0)] == WORST_FIRST
    assert [e.result["text"] for e in review.page(99)] == WORST_FIRST[-1:]
    for text in WORST_FIRST[:2]:
        decide(review, text, "drop")
    decide(review, WORST_FIRST[3], "keep")
    assert Review(shop.out, shop.checker).first_undecided() == 2


def test_an_export_in_any_layout_follows_every_kind_of_decision(shop, layout):
    review = opened(shop, layout, repair=True)
    decide(review, "a red wall", "drop")
    decide(review, "maybe a sky", "keep")
    decide(review, "a purple sea, far away", "edit", AWKWARD)
    decide(review, "green", "repair")
    decide(review, "a yellow leaf", "repair")
    assert exported(shop, min_supported=0.5) == [
        (AWKWARD, "cyan"),
        ("a yellow leaf", "yellow"),
        ("green", "green"),
        ("maybe a sky", "blue"),
    ]
    assert list(pd.read_csv(shop.folder / "clean/seesay-dropped.csv")["reason"]) == [
        "dropped in review"
    ]


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"pairs.csv": "image,caption\nred.jpg,red\nblue.jpg\n"},
        {"pairs.jsonl": '{"image": "red.jpg", "text": "red"}\n{"image": "blue.jpg"}\n'},
        {"pairs.parquet": None},
        {"a.html": "<img src=red.jpg alt=red><IMG class='alt=x' src=blue.jpg>"},
        {"a.md": "![red](red.jpg) ![][b]\n\n[b]: blue.jpg"},
        {"a.tar": None},
        {
            "captions.json": '{"images": [{"id": 1, "file_name": "red.jpg"}, {"id": 2, "file_name":'
            ' "blue.jpg"}], "annotations": [{"id": 7, "image_id": 1, "caption": "red"}]}'
        },
    ],
    ids=lambda files: next(iter(files), "sidecar"),
)
def test_a_photo_with_no_caption_can_be_given_one(shop, files):
    if "a.tar" in files:
        members = [("a.jpg", shop.photo("red")), ("a.txt", "red"), ("b.jpg", shop.photo("blue"))]
        shop.write({"a.tar": shop.tar(members)})
    elif "pairs.parquet" in files:
        shop.photos("red", "blue")
        table = pd.DataFrame({"image": ["red.jpg", "blue.jpg"], "captions": [["red"], None]})
        table.to_parquet(shop.data / "pairs.parquet")
    else:
        shop.photos("red", "blue")
        shop.write(files or {"red.txt": "red"})
    shop.audit()
    decide(Review(shop.out, shop.checker), "", "edit", "a blue sky")
    assert exported(shop) == [("a blue sky", "blue"), ("red", "red")]


@pytest.mark.parametrize("files", [{}, {"a.txt": "a wall"}])
def test_a_caption_file_that_two_photos_would_share_is_not_rewritten_for_one(shop, files):
    shop.write({"a.jpg": shop.photo("red"), "a.jpeg": shop.photo("blue"), **files})
    shop.write({"b.jpg": shop.photo("green"), "b.txt": "green"})
    shop.audit()
    decide(Review(shop.out, shop.checker), files.get("a.txt", ""), "edit", "a new caption")
    with pytest.raises(InputError, match="--format csv"):
        export(shop.out, shop.folder / "clean")


def test_a_flat_export_has_the_new_caption_with_its_own_verdict(shop):
    decide(opened(shop), "green", "edit", "maybe yellow")
    assert export(shop.out, shop.folder / "kept.csv").reviewed == 1
    kept = pd.read_csv(shop.folder / "kept.csv").set_index("text")
    assert list(kept.loc["maybe yellow", ["label", "p_unclear"]]) == ["unclear", 0.55]
    assert "green" not in kept.index


def test_keeping_an_edited_row_keeps_the_edit_and_undo_goes_back_a_step(shop):
    review = opened(shop)
    decide(review, "green", "edit", " yel\0low\r\n")
    decide(review, "green", "keep")
    assert entry(review, "green").decision[:3] == ("edit", "yellow", "supported")
    decide(review, "green", "drop")
    assert entry(review, "green").shown["text"] == "yellow"
    decide(review, "green", "keep")
    assert entry(review, "green").decision[:3] == ("edit", "yellow", "supported")
    decide(review, "green", "keep", "green")
    decide(review, "green", "drop")
    assert entry(review, "green").shown["text"] == "green"
    for _ in range(6):
        review.undo()
    assert (entry(review, "green").decision, review.latest()) == (None, None)
    for caption, why in [("???", "no words"), (" ", "is empty")]:
        with pytest.raises(InputError, match=why):
            decide(review, "green", "keep", caption)


def test_a_repair_is_one_step_and_never_replaces_a_caption_that_was_kept(shop):
    review = opened(shop, repair=True)
    decide(review, "green", "repair")
    assert entry(review, "green").is_repaired
    assert entry(review, "a yellow leaf").decision[:2] == ("received", "green")
    assert review.first_undecided() == 1
    decide(review, "a yellow leaf", "repair")
    assert review.first_undecided() == 2
    review.undo()
    review.undo()
    assert review.tally().decided == 0
    decide(review, "a yellow leaf", "edit", "a green leaf")
    with pytest.raises(InputError, match="drop that row first"):
        decide(review, "green", "repair")
    with pytest.raises(InputError, match="no repair"):
        decide(review, "a red wall", "repair")


def test_decisions_follow_content_through_reordering_renaming_and_a_new_run(shop):
    review = opened(shop)
    shown = entry(review, "a yellow leaf").result
    for text in ("green", "a yellow leaf", "a purple sea, far away"):
        decide(review, text, "keep")
    shutil.rmtree(shop.data)
    # The leaf has another photo now and the sea another caption, so only one decision still holds.
    shop.build("sidecar", [("yellow", "green"), ("red", "a yellow leaf"), ("cyan", "a purple sea")])
    shop.audit()
    assert [e.result["text"] for e in review.page(0) if e.decision] == ["green"]
    assert review.entry(shown["digest"]) is None
    assert exported(shop) == [("green", "yellow")]


def test_a_photo_changed_since_the_audit_is_not_shown_or_judged(shop):
    review = opened(shop)
    shop.write({"images/000000003.jpg": shop.photo("blue")})
    with pytest.raises(InputError, match="has changed"):
        decide(review, "green", "edit", "blue")


def test_a_decision_survives_a_kill_straight_after_it(shop):
    review = opened(shop)
    script = (
        "import os, sys; from seesay.auditing.review.session import Review\n"
        "review = Review(sys.argv[1], None)\n"
        "review.decide(review.page(0)[0], 'keep'); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", script, shop.out]).returncode == -signal.SIGKILL
    assert entry(review, "green").decision == Decision("keep")


def test_the_slider_counts_what_an_export_keeps(shop, tmp_path_factory):
    rows = [*ROWS, ROWS[1], ROWS[2], ("red", ""), ("red", "a graphic")]
    review = opened(shop, rows=rows)
    steps = st.tuples(
        st.sampled_from([text for _, text in rows]), st.sampled_from(["keep", "drop"])
    )

    @settings(max_examples=20)
    @given(st.lists(steps, max_size=4), st.sampled_from([0, 34, 35, 36, 90, 91, 100]))
    def agree(decisions, percent):
        (shop.out / DECISIONS).unlink(missing_ok=True)
        for text, choice in decisions:
            decide(review, text, choice)
        out = tmp_path_factory.mktemp("export") / "kept.csv"
        assert (
            review.tally().kept[percent] == export(shop.out, out, min_supported=percent / 100).kept
        )

    agree()


def test_decisions_become_a_table_that_training_reads(shop):
    review = opened(shop, "tar", [*ROWS, ("purple", "a photo"), ("purple", "a purple flowr")])
    with pytest.raises(InputError, match="review some rows"):
        export(shop.out, shop.folder / "labels", format="labels")
    decide(review, "maybe a sky", "keep")
    decide(review, "a yellow leaf", "drop")
    decide(review, "green", "edit", "=yellow")
    decide(review, "a photo", "drop")
    decide(review, "a purple flowr", "edit", "a purple flower")
    export(shop.out, shop.folder / "labels", format="labels")
    pairs = read_labelled(shop.folder / "labels/labels.csv")
    assert [(pair.photo.read_bytes(), pair.text, pair.label) for pair in pairs] == [
        (shop.photo("blue"), "maybe a sky", "supported"),
        (shop.photo("green"), "a yellow leaf", "contradicted"),
        (shop.photo("yellow"), "=yellow", "supported"),
        (shop.photo("yellow"), "green", "contradicted"),
        (shop.photo("purple"), "a purple flower", "supported"),
    ]


def test_a_damaged_index_is_built_again_but_unusable_decisions_stop_an_export(shop):
    decide(opened(shop), "green", "keep")
    next(shop.out.glob(INDEXES)).write_text("not a database")
    assert Review(shop.out, shop.checker).tally().decided == 1
    sqlite3.connect(shop.out / DECISIONS).execute("PRAGMA user_version = 2").connection.close()
    with pytest.raises(InputError, match="later seesay"):
        export(shop.out, shop.folder / "clean")
    (shop.out / DECISIONS).write_text("not a database")
    with pytest.raises(SeesayError, match="cannot use the decisions"):
        export(shop.out, shop.folder / "clean")


def test_decisions_stored_in_format_1_still_open(tmp_path):
    shutil.copyfile(Path(__file__).parent / "saved/decisions-1.sqlite", tmp_path / DECISIONS)
    decisions = Decisions(tmp_path)
    assert decisions.current() == {
        Key("a" * 64, "A cat."): Decision("keep"),
        Key("b" * 64, "A dog."): Decision("edit", "A café.", "unclear", 0.25, 0.5, 0.25, "café"),
        Key("unread: lost.jpg", ""): Decision("drop"),
        Key("c" * 64, "A cow."): Decision("moved"),
        Key("d" * 64, "A hen."): Decision("received", "A cow.", "supported", 0.75, 0.25, 0.0),
    }
    assert [key.text for key in decisions.latest().decided] == ["A cow.", "A hen."]
    decisions.undo()
    assert len(decisions.current()) == 3


@pytest.mark.parametrize(
    ("new", "labels"),
    [
        ("A Red leaf, on the grass!", ["true"]),
        ("The red leaf on a grass", ["true"]),
        ("a red leef on the grass.", ["true"]),
        ("a small red leaf on the grass.", ["true"]),
        ("a green leaf on the grass.", ["true", "false"]),
        ("a leaf on the grass.", ["true", "false"]),
        ("TODO", ["false"]),
        ("uncheckable", ["false"]),
        ("a photo", ["false"]),
    ],
)
def test_an_edit_gives_only_the_labels_that_it_implies(shop, new, labels):
    old = "a red leaf on the grass."
    decide(opened(shop, rows=[("green", old)]), old, "edit", new)
    export(shop.out, shop.folder / "labels", format="labels")
    table = pd.read_csv(shop.folder / "labels/labels.csv", dtype=str)
    assert table["label"].tolist() == labels
    assert table["sentence"].tolist() == [new if label == "true" else old for label in labels]


def test_rows_are_found_by_kind_and_by_words_in_any_order_without_accents(shop):
    review = opened(shop, rows=[*ROWS, ("red", "Un café à ŁÓDŹ, 100%"), ("red", "IMG_1234")])
    decide(review, "green", "edit", "a yellow Zebra")

    def found(*filters):
        return [review.page(n)[0].result["text"] for n in review.matching(*filters)]

    assert found("contradicted") == WORST_FIRST[:3]
    assert found("placeholder") == found("", "000000006.JPG") == ["IMG_1234"]
    assert found("", " lodz  CAFE") == found("supported", "%") == ["Un café à ŁÓDŹ, 100%"]
    assert (found("", "zébra"), found("unclear", "zebra"), found("", "'")) == (["green"], [], [])
    among = review.matching("supported")
    assert [e.result["label"] for e in review.page(0, among=among)[1:]] == ["supported"] * 3


def test_a_row_that_was_not_judged_can_be_edited(shop):
    shop.write({"broken.jpg": "no photo", "red.jpg": shop.photo("red")})
    shop.table([("broken.jpg", "a cat"), ("red.jpg", "???")])
    shop.audit()
    review = Review(shop.out, shop.checker)
    decide(review, "a cat", "edit", "a dog")
    decide(review, "???", "edit", "red")
    assert {(e.shown["text"], e.shown["label"]) for e in review.page(0)} == {
        ("a dog", None),
        ("red", "supported"),
    }
    assert export(shop.out, shop.folder / "labels", format="labels").kept == 1


def test_an_index_that_is_open_is_never_replaced_or_needed_gone(shop, monkeypatch):
    """As on Windows, where an open file can be neither replaced nor deleted."""
    review, other = opened(shop), Review(shop.out, shop.checker)
    [held] = shop.out.glob(INDEXES)

    def refusing(method):
        def call(*paths, **options):
            if held in paths:
                raise PermissionError(held)
            return method(*paths, **options)

        return call

    with monkeypatch.context() as windows:
        for name in ("replace", "unlink"):
            windows.setattr(Path, name, refusing(getattr(Path, name)))
        shop.build("pairs.jsonl", [*ROWS, ("red", "one more")])
        shop.audit()
        assert review.tally().rows == 6
    assert other.tally().rows == 6
    assert (held.exists(), len(list(shop.out.glob(INDEXES)))) == (False, 1)
