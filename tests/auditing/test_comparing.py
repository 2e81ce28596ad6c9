import json
import tarfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from seesay import InputError
from seesay.auditing import export
from seesay.auditing.comparing.intervals import Totals, difference

TRUE, FALSE = "A red wall.", "A blue door."


def write(shop, **columns):
    """Each row has a red photo of its own."""
    shop.checker.splits = True
    frame = pd.DataFrame(columns)
    shop.write({f"{n}.jpg": shop.photo("red", (32 + n, 24)) for n in frame.index})
    frame.assign(image=[f"{n}.jpg" for n in frame.index]).to_csv(
        shop.data / "pairs.csv", index=False
    )
    return frame


def compared(shop, **columns):
    write(shop, **columns)
    shop.audit(text_column=list(columns))
    return shop.summary.comparison


def test_each_column_is_audited_with_each_photo_encoded_once(shop, monkeypatch):
    asked, check_photos = [], shop.checker.check_photos
    watched = lambda photos: check_photos(asked.append(p[1]) or p for p in photos)  # noqa: E731
    monkeypatch.setattr(shop.checker, "check_photos", watched)
    write(shop, text=["unused"] * 2, a=[TRUE, TRUE], b=[FALSE, ""])
    assert shop.rows("text_column", "label", "finding", text_column=["a", "b"]) == [
        ("a", "supported", None),
        ("b", "contradicted", None),
        ("a", "supported", None),
        ("b", None, "empty"),
    ]
    assert asked == [[TRUE, FALSE], [TRUE]]


def test_planted_errors_are_told_apart_and_named(shop):
    planted = [f"{TRUE} {FALSE}"] * 9 + [f"{TRUE} A cyan sky."] * 3 + [f"{TRUE} A lamp."] * 8
    found = compared(shop, sloppy=planted, careful=[f"{TRUE} A lamp."] * 20)
    (careful, sloppy), [contest] = found.groups, found.contests
    assert (careful.name, sloppy.captions, sloppy.claims) == ("careful", 20, 40)
    assert (sloppy.false_captions.value, sloppy.false_claims.value) == (0.6, 0.3)
    assert sloppy.false_claims.low < 0.3 < sloppy.false_claims.high < 0.5
    assert (careful.score.value, sloppy.invented) == (pytest.approx(0.9), {"blue": 9, "cyan": 3})
    assert (contest.better, contest.photos, contest.wins, contest.losses) == ("careful", 20, 0.3, 0)
    said = "careful beats sloppy: the share of false claims in sloppy is 30.0 points higher"
    assert said in shop.summary.report.read_text("utf-8")
    assert json.loads(json.dumps(shop.summary.to_dict()))["comparison"]["groups"][1]["claims"] == 40
    shop.audit(text_column=["sloppy", "careful"])
    assert (shop.summary.judged, shop.summary.comparison) == (0, found)


def test_length_does_not_decide(shop):
    """One claim in five is false for both. The wordy one slips in every caption."""
    short = [FALSE if n % 5 == 0 else TRUE for n in range(20)]
    found = compared(shop, short=short, wordy=[f"{TRUE} " * 4 + FALSE] * 20)
    assert sorted(group.false_captions.value for group in found.groups) == [0.2, 1]
    [contest] = found.contests
    assert (contest.better, contest.difference.value) == (None, 0)
    assert contest.wins == pytest.approx(contest.losses)


def test_three_photos_prove_nothing(shop):
    assert compared(shop, a=[TRUE] * 3, b=[FALSE] * 3).contests[0].better is None


def test_groups_of_rows_on_other_photos_are_compared_unpaired(shop):
    write(shop, text=[TRUE, FALSE] * 10, **{"Made By": ["<i>a</i>", ""] * 10})
    assert shop.rows("group_name", group_by="made_by")[:2] == [("<i>a</i>",), ("(blank)",)]
    [contest] = shop.summary.comparison.contests
    assert (contest.better, contest.photos, contest.wins) == ("<i>a</i>", 0, None)
    assert "<i>" not in shop.summary.report.read_text("utf-8")
    shop.audit()
    assert (shop.summary.judged, shop.summary.comparison) == (0, None)


def test_folders_are_paired_by_their_photos_content(shop):
    for folder, text in (("one", TRUE), ("two", FALSE)):
        shop.write({f"{folder}/{folder}{n}.jpg": shop.photo("red", (32 + n, 24)) for n in range(8)})
        shop.write({f"{folder}/{folder}{n}.txt": text for n in range(8)})
    shop.audit(group_by="folder")
    [contest] = shop.summary.comparison.contests
    assert (contest.better, contest.photos, contest.wins) == ("one", 8, 1)
    with pytest.raises(InputError, match="try --group-by folder"):
        shop.audit(group_by="model")


def test_with_many_groups_only_the_best_meets_each_other(shop):
    write(shop, text=[FALSE] * 5 + [TRUE], model=list("abcdef"))
    shop.audit(group_by="model")
    assert [(c.first, c.second) for c in shop.summary.comparison.contests] == [
        ("f", name) for name in "abcde"
    ]


def test_an_export_takes_out_only_the_false_columns_caption(shop):
    compared(shop, a=[TRUE, FALSE, FALSE], b=[f"{TRUE} {FALSE}", TRUE, FALSE])
    lines = shop.export(trim=True)["pairs.csv"].decode().splitlines()
    assert lines == ["a,b,image", f"{TRUE},{TRUE},0.jpg", f",{TRUE},1.jpg"]
    export(shop.out, shop.folder / "flat.csv")
    assert list(pd.read_csv(shop.folder / "flat.csv").text_column) == ["a", "b"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"text_column": ["text", "typo"]}, "no column named 'typo'"),
        ({"group_by": "typo"}, "no column named 'typo' to group by.* it has 'id'"),
        ({"group_by": "id"}, "up to 100 groups"),
    ],
)
def test_a_wrong_column_is_refused_before_anything_is_judged(shop, options, cause):
    shop.photos("red")
    shop.table([("red.jpg", TRUE, n) for n in range(101)], header=("image", "text", "id"))
    with pytest.raises(InputError, match=cause):
        shop.audit(shop.data / "pairs.csv", **options)
    assert shop.checker.seen == []


@pytest.mark.parametrize("is_packed", [False, True])
def test_fields_of_json_captions_are_compared_and_exported_like_columns(shop, is_packed):
    def files(rows):
        for number, (old, new) in enumerate(rows):
            yield f"{number}.jpg", shop.photo("red", (32 + number, 24))
            yield f"{number}.json", json.dumps({"old": old, "n": 1, "new": new}).encode()
            yield f"{number}.txt", b"unread"

    shop.checker.splits = True
    source = list(files([(TRUE, f"{FALSE} {TRUE}"), (FALSE, f"{TRUE} {FALSE}"), (FALSE, FALSE)]))
    shop.write({"0.tar": shop.tar(source)} if is_packed else dict(source))
    shop.audit(text_column=["old", "new"])
    shares = [(group.name, group.false_claims.value) for group in shop.summary.comparison.groups]
    assert shares == [("new", 3 / 5), ("old", 2 / 3)]
    clean = shop.export(trim=True)
    if is_packed:
        with tarfile.open(shop.clean / "0.tar") as tar:
            clean = {member.name: tar.extractfile(member).read() for member in tar}
    assert clean == dict(files([(TRUE, TRUE), ("", TRUE)]))


def test_plain_caption_files_have_no_columns_to_compare(shop):
    shop.write({"red.jpg": shop.photo("red"), "red.txt": TRUE})
    with pytest.raises(InputError, match="is not a table"):
        shop.audit(text_column=["a", "b"])


def totals_of(rows):
    totals = Totals(len(rows[0]))
    for row in rows:
        totals.add(np.array(row, float))
    return totals


@given(st.integers(0, 200), st.integers(1, 9))
def test_claims_that_fail_together_count_as_one_trial(false, claims):
    found = totals_of([(claims * (n < false), claims) for n in range(200)]).share(0, 1)
    wilson = binomtest(false, 200).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(tuple(wilson), abs=0.001)


def test_equal_captioners_of_unequal_length_are_told_apart_one_time_in_twenty_at_most():
    random, apart = np.random.default_rng(0), 0
    for _ in range(400):
        risks = random.beta(1, 6, 100)  # some photos are harder for both
        short, wordy = random.integers(1, 3, 100), random.integers(4, 12, 100)
        counts = random.binomial(short, risks), short, random.binomial(wordy, risks), wordy
        totals = totals_of(np.column_stack(counts))
        (ours, our_slope), (theirs, their_slope) = totals.ratio(0, 1), totals.ratio(2, 3)
        variance = totals.variance(their_slope - our_slope)
        gap = difference(theirs - ours, variance, (short.sum(), wordy.sum()), 100, 1)
        apart += not gap.low <= 0 <= gap.high
    assert 4 <= apart <= 26
