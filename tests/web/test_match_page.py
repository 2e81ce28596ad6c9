"""The Match page in Chromium."""

import numpy as np
import pandas as pd
import pytest

from seesay.datasets.collection.reading import read_collection
from seesay.linking.by_hand import Pairing
from seesay.linking.linker import Linker

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = "</textarea><img src=x onerror=alert(1)> {{7*7}}"
LONG = "A rocket stands on a launch pad. " * 20 + "The end."


@pytest.fixture
def start(serve, tmp_path):
    """Serves two views of items in six clusters. Left a7 goes with right b7."""

    def run(numbers=range(60), known=(), **options):
        random = np.random.default_rng(0)
        items = np.tile(random.normal(size=(6, 12)), (11, 1)) + 0.3 * random.normal(size=(66, 12))
        turned = items @ np.linalg.qr(random.normal(size=(12, 12)))[0]
        for name, vectors in (("a", items), ("b", turned)):
            ids = pd.Index([f"{name}{n}" for n in numbers], name="id")
            pd.DataFrame(vectors[list(numbers)], ids).add_prefix("x").to_csv(
                tmp_path / f"{name}.csv"
            )
        lines = (f"a{left},b{right}\n" for left, right in known)
        (tmp_path / "known.csv").write_text("left,right\n" + "".join(lines))
        sides = (read_collection(tmp_path / f"{name}.csv") for name in "ab")
        pairing = Pairing(*sides, tmp_path / "pairs.csv", Linker(), known=tmp_path / "known.csv")
        return serve(pairing=pairing, **options)

    return run


@pytest.fixture
def saved(tmp_path):
    file = tmp_path / "pairs.csv"
    return lambda: pd.read_csv(file).to_numpy()[:, :2].tolist() if file.exists() else []


def asked(tab):
    return tab.locator("#asked").inner_text().removeprefix("id ")


def double_click(tab, button):
    box = button.bounding_box()
    for count in (1, 2):
        tab.mouse.move(box["x"] + 20, box["y"] + 10)
        tab.mouse.down(click_count=count)
        tab.mouse.up(click_count=count)
        tab.settled()


def held_enter(tab, button):
    button.focus()
    for _ in range(4):
        tab.keyboard.down("Enter")
        tab.settled()


def held_digit(tab, _):
    for _ in range(4):
        tab.keyboard.down("1")
        tab.settled()


def space_after_a_click(tab, button):
    button.click()
    tab.settled().press("Space", "Enter")


@pytest.mark.parametrize("slip", [double_click, held_enter, held_digit, space_after_a_click])
def test_a_slip_of_the_hand_pairs_only_the_item_that_was_seen(tab, start, saved, slip):
    item = asked(tab.open(f"{start()}/match"))
    slip(tab, tab.locator(".partners button").first)
    assert saved() == [[item, "b0"]]


def test_a_key_pressed_before_a_search_has_answered_saves_nothing(tab, start, saved):
    item = asked(tab.open(f"{start()}/match"))
    let_go = tab.hold("**/match?*")
    tab.keyboard.type("/b41\n1")
    let_go()
    expect(tab.get_by_role("alert")).to_contain_text("Nothing was done")
    assert saved() == []
    tab.press("1")
    assert saved() == [[item, "b41"]]
    expect(tab.get_by_label("Search the partners")).to_have_value("")


def test_a_tab_left_open_over_a_restart_saves_what_it_shows(tab, start, saved):
    item = asked(tab.open(f"{(address := start())}/match"))
    expect(tab.locator("#count")).to_have_text("0 pairs")
    start([60, *range(60)], again=address)
    tab.press("2")
    assert saved() == [[item, "b1"]]
    expect(tab.locator("#count")).to_have_text("1 pair")
    gone = int(asked(tab)[1:])
    start([n for n in range(61) if n != gone], again=address)
    tab.press("3")
    expect(tab.get_by_role("alert")).to_contain_text("has changed since you saw it")
    assert len(saved()) == 1


def test_two_tabs_cannot_answer_one_question_or_undo_unseen(tab, new_tab, start, saved):
    item = asked(tab.open(f"{start()}/match"))
    other, searching = new_tab().open(tab.url), new_tab().open(tab.url)
    other.press("1")
    tab.press("2")
    expect(tab.get_by_role("alert")).to_contain_text("has changed since you saw it")
    assert (saved(), asked(tab)) == ([[item, "b0"]], asked(other))
    expect(tab.locator(".partners button").first).to_contain_text(f"Already paired with id {item}")
    other.press("2")
    tab.press("u")
    assert len(saved()) == 2
    searching.get_by_label("Search the partners").fill("b9")
    expect(searching.get_by_role("alert")).to_contain_text("This is another")


def test_a_skip_is_a_step_like_any_other(tab, start, saved):
    first = asked(tab.open(f"{start()}/match"))
    tab.press("1")
    second = asked(tab)
    tab.press("s")
    expect(tab.locator("#recent .undo")).to_contain_text(f"Skipped id {second}")
    tab.press("u")
    assert (saved(), asked(tab)) == ([[first, "b0"]], second)
    tab.press("u")
    assert (saved(), asked(tab)) == ([], first)
    tab.press("y", "y")
    assert (saved(), asked(tab) in (first, second)) == ([[first, "b0"]], False)


def test_the_pairs_so_far_are_listed_searched_and_removed(tab, start, saved):
    tab.open(f"{start(known=[(n, n) for n in range(24)])}/match")
    expect(tab.locator("#glance .badge")).to_contain_text("Reliable")
    tab.get_by_role("link", name="Older").click()
    expect(tab.locator("#pairs")).to_contain_text("11 to 20 of 24")
    tab.get_by_label("Search your pairs").fill("b5 a5")
    expect(tab.locator("#pairs li")).to_have_count(1)
    tab.settled().get_by_role("button", name="Remove").click()
    expect(tab.locator("#recent")).to_contain_text("Unpaired id a5 and id b5")
    assert (len(saved()), asked(tab.settled())) == (23, "a5")
    tab.press("u")
    assert saved() == [[f"a{n}", f"b{n}"] for n in range(24)]


def test_pairs_made_at_random_look_unreliable(tab, start):
    known = enumerate(np.random.default_rng(1).permutation(24))
    tab.open(f"{start(known=known)}/match")
    expect(tab.locator("#glance .badge")).to_contain_text("Unreliable")
    expect(tab.locator("#standing")).to_contain_text("do not trust these yet")


def test_photos_and_texts_with_the_real_model(tab, serve, photos, checker, tmp_path, saved):
    odd = "a&b #1 +%é.jpg"
    (photos / "rocket.jpg").rename(photos / odd)
    texts = [MARKUP, "A tabby cat.", "A cup of coffee in a café.", LONG, *"wxyz"]
    (tmp_path / "texts.txt").write_text("\n".join(texts), "utf-8")
    sides = map(read_collection, (photos, tmp_path / "texts.txt"))
    pairing = Pairing(*sides, tmp_path / "pairs.csv", Linker(checker=checker))
    tab.open(f"{serve(pairing=pairing)}/match").press("m")
    expect(tab.locator(".partners button")).to_have_count(2)
    for words, text in [("CAFE cup", texts[2]), ("onerror", MARKUP), ("end rocket", LONG)]:
        tab.get_by_label("Search the partners").fill(words)
        expect(tab.locator(".partners .text")).to_have_text([text])
    tab.press("ControlOrMeta+a", "Delete", "Enter")
    for _ in range(3):
        assert (
            tab.locator("#asked img").evaluate("(i) => i.decode().then(() => i.naturalWidth)") > 99
        )
        tab.press("1")
    expect(tab.locator("#view")).to_contain_text("Every item has been paired")
    assert dict(saved()) == {"chelsea.png": 1, "coffee.png": 2, odd: 3}
    for query in ("side=left&name=../texts.txt", "side=right&name=0"):
        assert tab.request.get(f"{tab.url.split('?')[0]}/photo?{query}").status in (404, 422)
