import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from seesay import InputError, Matcher, SeesayError, suggest
from seesay.datasets.collection.link_tables import read_pairs
from seesay.datasets.collection.reading import read_collection
from seesay.linking.by_hand import Pairing
from seesay.linking.linker import Linker


@pytest.fixture
def sides(tmp_path):
    """Two views of 60 items in six clusters. Left n goes with right 59 - n."""
    random = np.random.default_rng(0)
    items = np.repeat(random.normal(size=(6, 12)), 10, axis=0) + 0.3 * random.normal(size=(60, 12))
    np.save(tmp_path / "left.npy", items)
    np.save(tmp_path / "right.npy", (items @ np.linalg.qr(random.normal(size=(12, 12)))[0])[::-1])
    return read_collection(tmp_path / "left.npy"), read_collection(tmp_path / "right.npy")


def answer(pairing, count):
    rows = []
    for _ in range(count):
        rows.append(pairing.question().item.row)
        pair(pairing, rows[-1], 59 - rows[-1])
    return rows


def pair(pairing, left, right, move="pair"):
    pairing.answer(move, pairing.item("left", left), pairing.item("right", right))


def test_it_asks_what_suggest_picks_and_learns_what_match_would(sides, tmp_path):
    pairing = Pairing(*sides, tmp_path / "pairs.csv", Linker())
    assert not pairing.question().is_ranked
    assert "3 pairs" in pairing.refit().waiting
    assert answer(pairing, 12) == list(suggest(sides[0].items, 12))
    progress, question = pairing.refit(), pairing.question()
    saved = read_pairs(tmp_path / "pairs.csv", *sides)[0]
    assert progress.history[12] == Matcher().fit(sides[0].items, sides[1].items, saved).quality_
    assert progress.history[12].reliable
    assert 59 - question.item.row in [partner.row for partner in question.partners]
    assert {left // 10 == (59 - right) // 10 for left, right, _ in progress.links} == {True}


def test_a_fit_that_is_not_reliable_steers_no_answer(sides, tmp_path):
    pairing = Pairing(*sides, tmp_path / "pairs.csv", Linker())
    for _ in range(12):
        question = pairing.question()
        assert [item.row for item in question.partners] == list(range(6))
        pairing.answer("pair", question.item, question.partners[len(pairing.pairs()) % 6])
        assert pairing.refit().links == []
    assert not pairing.refit().history[12].reliable


def test_skip_undo_search_and_carrying_on(sides, tmp_path):
    out = tmp_path / "pairs.csv"
    pairing = Pairing(*sides, out, Linker())
    first, second = answer(pairing, 2)
    pairing.answer("skip", skipped := pairing.question().item)
    assert pairing.question().item.id != skipped.id
    pairing.undo()
    assert (pairing.question().item, len(pairing.pairs())) == (skipped, 2)
    pairing.undo()
    assert pairing.question().item.row == second
    assert [item.id for item in pairing.question(" 5 ", count=3).partners] == ["5", "15", "25"]
    last = pairing.question("5", start=12)
    assert ([item.id for item in last.partners], last.more) == (["57", "58", "59"], None)
    again = Pairing(*sides, out, Linker())
    pair(again, second, 0)
    assert read_pairs(out, *sides)[0].tolist() == [[first, 59 - first], [second, 0]]
    with pytest.raises(InputError, match="another program has changed"):
        pair(pairing, 1, 1)
    with pytest.raises(InputError, match="not a pair"):
        pair(again, 1, 1, "remove")


def test_items_stay_as_they_were_read_when_their_file_is_saved_again(sides, tmp_path):
    pairing = Pairing(*sides, tmp_path / "pairs.csv", Linker())
    before = pairing.item("left", 0)
    with (tmp_path / "left.npy").open("r+b") as file:
        np.save(file, np.ones((60, 12)))
    assert pairing.item("left", 0) == before


def test_a_file_whose_every_pair_was_undone_can_be_carried_on_with(sides, tmp_path):
    pairing = Pairing(*sides, tmp_path / "pairs.csv", Linker())
    answer(pairing, 1)
    pairing.undo()
    assert pairing.latest() is None
    assert Pairing(*sides, tmp_path / "pairs.csv", Linker()).refit().pairs == 0


def test_it_ends_when_every_item_is_done(sides, tmp_path):
    pairing = Pairing(*sides, tmp_path / "pairs.csv", Linker())
    assert sorted(answer(pairing, 60)) == list(range(60))
    assert pairing.question().item is None
    assert pairing.refit().links == []


def test_a_file_that_holds_more_than_pairs_is_only_ever_read(sides, tmp_path):
    sheet, content = tmp_path / "sheet.csv", "left,right,note\n1,58,sure\n2,,\n"
    sheet.write_text(content)
    with pytest.raises(InputError, match="give it as --pairs"):
        Pairing(*sides, sheet, Linker())
    with pytest.raises(InputError, match="is an input"):
        Pairing(*sides, sheet, Linker(), known=sheet)
    pair(Pairing(*sides, tmp_path / "new.csv", Linker(), known=sheet), 3, 56)
    assert read_pairs(tmp_path / "new.csv", *sides)[0].tolist() == [[1, 58], [3, 56]]
    assert sheet.read_text() == content


def test_a_file_of_bare_pairs_as_first_released_is_carried_on_with(sides, tmp_path):
    out = tmp_path / "pairs.csv"
    out.write_bytes(b"left,right\r\n1,58\r\n1,57\r\n2,57\r\n")
    pair(Pairing(*sides, out, Linker()), 3, 56)
    assert Pairing(*sides, out, Linker()).pairs() == [(3, 56), (2, 57), (1, 57), (1, 58)]


def test_a_file_whose_columns_were_moved_is_read_by_their_names(sides, tmp_path):
    (tmp_path / "pairs.csv").write_text("Right;Left\n58;1\n")
    assert Pairing(*sides, tmp_path / "pairs.csv", Linker()).pairs() == [(1, 58)]


def test_a_known_pair_that_was_removed_stays_so_until_it_is_put_back(sides, tmp_path):
    known, out = tmp_path / "known.csv", tmp_path / "pairs.csv"
    known.write_text("left,right\n1,58\n2,57\n3,56\n")

    def start():
        return Pairing(*sides, out, Linker(), known=known)

    start().undo()
    pair(pairing := start(), 1, 58, "remove")
    assert start().pairs() == [(2, 57)]
    pairing.undo()
    known.write_text(known.read_text() + "4,55\n")
    assert start().pairs() == [(4, 55), (2, 57), (1, 58)]
    out.unlink()
    assert len(start().pairs()) == 4


class Letters(Linker):
    """Encodes a text by the letters in it."""

    _encoders = SimpleNamespace(
        texts=lambda texts, _: np.array([[t.count(c) + 0.5 for c in "aeiost"] for t in texts])
    )


def test_pairs_follow_their_items_when_a_row_is_inserted_in_a_file_without_ids(sides, tmp_path):
    texts, out = (
        ["=a café", 'a "b",\nc', "twice", "007", "twice", "last of all"],
        tmp_path / "p.csv",
    )

    def start(vectors, captions):
        np.save(tmp_path / "left.npy", vectors)
        pd.DataFrame({"caption": captions}).to_csv(tmp_path / "texts.csv", index=False)
        both = [read_collection(tmp_path / name) for name in ("left.npy", "texts.csv")]
        return Pairing(*both, out, Letters()), both

    pairing, _ = start(vectors := np.array(sides[0].items), texts)
    for left, right in [(0, 0), (1, 1), (2, 3), (3, 4)]:
        pair(pairing, left, right)
    assert start(vectors, texts)[0].pairs() == pairing.pairs()
    pairing, both = start(np.vstack([vectors[:2] + 1, vectors]), ["a new one", *texts])
    moved = [(2, 1), (3, 2), (4, 4), (5, 3)]
    assert pairing.pairs()[::-1] == list(map(tuple, read_pairs(out, *both)[0])) == moved
    with pytest.raises(InputError, match="no longer holds the item '=a café'"):
        start(vectors, texts[1:])


def test_a_pair_that_cannot_be_saved_is_not_made(sides, tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    pairing = Pairing(*sides, tmp_path / "pairs.csv", Linker())
    monkeypatch.setattr("pathlib.Path.replace", refuse)
    with pytest.raises(SeesayError, match="open in another program"):
        pair(pairing, 1, 58)
    assert (pairing.pairs(), pairing.latest()) == ([], None)


def test_photos_are_ranked_against_texts_before_any_pair(tmp_path, samples, checker):
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/broken.jpg").write_text("not a photo")
    texts = {"rocket.jpg": "A rocket on a pad.", "coffee.png": "A cup.", "chelsea.png": "A cat."}
    for name in texts:
        shutil.copy(samples / name, tmp_path / "photos")
    (tmp_path / "texts.txt").write_text("\n".join(texts.values()))
    sides = read_collection(tmp_path / "photos"), read_collection(tmp_path / "texts.txt")
    pairing = Pairing(*sides, tmp_path / "pairs.csv", Linker(checker=checker))
    asked = {}
    while (question := pairing.question()).item:
        asked[question.item.id] = question.partners[0].content
        pairing.answer("pair", question.item, question.partners[0])
        pairing.refit()
    assert asked == texts
