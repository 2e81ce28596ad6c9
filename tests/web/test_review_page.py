"""The Review page in Chromium."""

import re

import pandas as pd
import pytest
from typer.testing import CliRunner

from seesay import Checker, audit
from seesay.auditing import export
from seesay.auditing.review.session import Review
from seesay.auditing.store.decisions import Decision, Decisions, Key
from seesay.cli import app
from seesay.datasets.layouts import PhotoReader

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = "</textarea><img src=x onerror=alert(1)> {{7*7}}"
LONG = "A red wall. " * 60 + "The end."
# Worst first. The first two are swapped.
ROWS = [
    ("yellow.jpg", "green"),
    ("green.jpg", "a yellow leaf"),
    ("blue.jpg", "maybe a café in Łódź"),
    ("cyan.jpg", "IMG_1234"),
    ("lost.jpg", MARKUP),
    ("red.jpg", LONG),
]


@pytest.fixture
def address(shop, serve):
    shop.photos("yellow", "green", "blue", "cyan", "red")
    shop.table(ROWS)
    shop.audit(repair=True)
    return serve(review=Review(shop.out, shop.checker))


@pytest.fixture
def page(tab, address):
    return tab.open(f"{address}/review")


@pytest.fixture
def stored(shop):
    """For each row that has been decided, its new caption or else the action."""
    return lambda: {
        key.text: decision.caption or decision.action
        for key, decision in Decisions(shop.out).current().items()
    }


def retype(page, caption):
    page.press("e", "ControlOrMeta+a")
    page.keyboard.type(caption)


def test_one_key_accepts_the_trimmed_caption(shop, serve, tab, stored):
    shop.checker.splits, text = True, "A red wall. A <blue> door. A lamp."
    shop.photos("red")
    shop.table([("red.jpg", text), ("red.jpg", "A red brick.")])
    shop.audit()
    page = tab.open(serve(review=Review(shop.out, shop.checker)) + "/review")
    expect(page.locator(".false")).to_have_text("A <blue> door.")
    expect(page.locator(".false mark")).to_have_text("blue")
    expect(page.locator("#trimmed")).to_contain_text("“A red wall. A lamp.”")
    page.press("t")
    expect(page.locator("#recent .undo")).to_contain_text("Kept as “A red wall. A lamp.”")
    expect(page.locator("#trim")).to_be_hidden()
    page.press("t", "ArrowLeft")
    assert stored() == {text: "A red wall. A lamp."}
    expect(page.locator(".card")).to_contain_text("Supported")
    page.press("u")
    expect(page.locator("#trim")).to_be_enabled()


def test_every_action_is_shown_and_can_be_undone_and_redone(page, stored):
    expect(page.locator("#kept")).to_have_text("0% keeps 4 of 6 rows")
    page.press("k", "d")
    expect(page.locator("#recent .undo")).to_contain_text("Dropped “a yellow leaf”")
    expect(page.locator("#kept")).to_have_text("0% keeps 5 of 6 rows")
    page.press("u", "u")
    expect(page.locator("#recent .redo")).to_contain_text("Undone: Kept “green”")
    expect(page.get_by_role("heading", name="Row 1 of 6 worst first · 0 decided")).to_be_visible()
    page.press("y", "y")
    assert stored() == {"green": "keep", "a yellow leaf": "drop"}
    page.press("u", "k", "y")
    assert stored() == {"green": "keep", "a yellow leaf": "keep"}
    page.get_by_label("Least support to keep").press("End")
    expect(page.locator("#kept")).to_have_text("100% keeps 3 of 6 rows")
    page.reload()
    expect(page.get_by_role("heading", name="Row 3 of 6 worst first · 2 decided")).to_be_visible()


def test_text_typed_with_no_editor_open_runs_no_shortcut(page, stored):
    let_go = page.hold("**/review/decide")
    page.keyboard.type("ke")
    let_go()
    page.keyboard.type("dark red duck\n", delay=20)
    expect(page.get_by_role("alert")).to_contain_text("What you typed was not saved")
    page.keyboard.type("a dark red duck", delay=20)
    expect(page.get_by_role("alert")).to_contain_text("The keys are paused")
    assert stored() == {"green": "keep"}
    page.press("Escape")
    retype(page, "a green leaf")
    let_go = page.hold("**/review/decide")
    page.keyboard.type("\ne")
    let_go()
    page.keyboard.type("dark red duck", delay=20)
    assert stored() == {"green": "keep", "a yellow leaf": "a green leaf"}


def test_a_row_with_no_photo_can_be_edited(page, stored):
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator(".caption")).to_have_text(MARKUP)
    page.settled().press("e")
    page.keyboard.type(" dark")
    page.press("Enter")
    assert stored() == {MARKUP: f"{MARKUP} dark"}


def test_an_edit_is_never_lost(page, stored):
    retype(page, "a yellow ")
    page.locator(".card .photo").first.click()
    page.keyboard.type("sun")
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_role("alert")).to_have_text("Save or cancel your edit first.")
    page.get_by_role("button", name="Keep").click()
    expect(page.locator("#recent")).to_contain_text("Kept as “a yellow sun”")
    page.settled().press("ArrowLeft", "d", "ArrowLeft")
    expect(page.locator(".caption")).to_have_text("a yellow sun")
    expect(page.locator(".card h3")).to_contain_text("Supported")
    assert stored() == {"green": "drop"}
    page.press("k")
    assert stored() == {"green": "a yellow sun"}
    retype(page, "???\n")
    expect(page.get_by_role("alert")).to_contain_text("no words")
    page.settled().press("ControlOrMeta+a", *"TODO", "Enter")
    expect(page.locator(".card h3")).to_contain_text("Placeholder")


def test_a_repair_says_what_it_does_to_the_other_row(page, stored):
    expect(page.locator("#consequence")).to_contain_text("in place of “a yellow leaf”")
    page.press("ArrowRight", "d", "ArrowLeft", "ArrowLeft")
    expect(page.locator("#consequence")).to_contain_text("The repair brings it back")
    page.get_by_role("button", name="Revive and repair").click()
    expect(page.locator("#recent")).to_contain_text("Brought a dropped row back with “green”")
    assert stored() == {"green": "moved", "a yellow leaf": "green"}


def test_what_changed_in_another_tab_is_refused(page, new_tab, address, stored):
    other = new_tab().open(f"{address}/review")
    other.press("ArrowRight", "d")
    page.press("r")
    expect(page.get_by_role("alert")).to_contain_text("has changed since you saw it")
    expect(page.locator("#consequence")).to_contain_text("The repair brings it back")
    other.press("k")
    page.press("u")
    assert stored() == {"a yellow leaf": "drop", ROWS[2][1]: "keep"}
    retype(page, "my words")
    other.open(page.url).press("d")
    page.press("Enter")
    expect(page.get_by_label("New caption")).to_have_value("my words")
    assert stored()["green"] == "drop"


def test_a_decision_finds_its_row_by_content_after_a_new_run(page, shop, stored):
    shop.table([("red.jpg", "blue"), *ROWS[::-1]])
    shop.audit(repair=True)
    page.press("d")
    assert stored() == {"green": "drop"}
    shop.table(ROWS[2:])
    shop.audit()
    page.press("k")
    expect(page.get_by_role("alert")).to_contain_text("not in this audit")
    assert stored() == {"green": "drop"}


def test_filters_search_and_the_list_of_next_rows(page, stored):
    expect(page.get_by_role("listitem").filter(has_text="IMG_1234")).to_contain_text("Placeholder")
    page.get_by_role("radio", name="Supported").click()
    expect(page.get_by_role("heading", name="Row 1 of 2 matching")).to_be_visible()
    page.settled().press("ArrowRight")
    expect(page.locator(".caption")).to_have_text(LONG)
    page.get_by_role("radio", name="All").click()
    page.settled().press("/")
    page.keyboard.type("lodz cafe")
    page.press("Enter", "d")
    assert stored() == {ROWS[2][1]: "drop"}
    page.reload()
    expect(page.get_by_label("Search")).to_have_value("lodz cafe")
    page.get_by_label("Search").fill("no such words")
    expect(page.locator("#view")).to_contain_text("No row matches")


@pytest.mark.parametrize("row", [2, 4])
def test_a_row_of_the_report_leads_to_that_row(tab, address, shop, row):
    tab.goto(shop.summary.report.as_uri())
    tab.get_by_label("Its address").fill(address)
    with tab.expect_popup() as opened:
        tab.get_by_role("link", name=f"Review row {row}").click()
    expect(opened.value.locator(".caption")).to_have_text(ROWS[row][1])


def test_from_review_through_labels_to_a_trained_model(tab, serve, photos, checker, tmp_path):
    pytest.importorskip("torch", reason="needs the train extra")
    cat, cup, rocket = "A cat.", "A cup of coffee.", "A rocket on a launch pad."
    rows = [("chelsea.png", cat), ("coffee.png", cup), ("rocket.jpg", "A train on a bridge.")]
    pd.DataFrame(rows, columns=["image", "text"]).to_csv(photos / "metadata.csv", index=False)
    folder = audit(photos, tmp_path / "audit", checker=checker, progress=False).folder
    address = serve(checker, review=Review(folder, checker))
    retype(tab.open(f"{address}/review"), f"{rocket}\n")
    expect(tab.locator(".card h3")).to_contain_text("Supported")
    tab.open(f"{address}/review?search=cat").press("d")
    tab.open(f"{address}/review?search=cup").press("k")

    labels = export(folder, tmp_path / "labels", format="labels").path / "labels.csv"
    table = pd.read_csv(labels)
    assert dict(table[["sentence", "label"]].to_numpy()) == {
        cat: False,
        cup: True,
        rocket: True,
        rows[2][1]: False,
    }
    command = ["train", "--train", labels, "--out", tmp_path / "model", "--epochs", 1]
    told = CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False).stderr
    assert sum(map(int, re.findall(r"(?:train|dev): (\d+) row", told))) == 4
    assert Checker(tmp_path / "model").check(photos / "rocket.jpg", rocket).label == "supported"


def test_malformed_rows_are_edited_from_their_own_text_and_each_alone(tab, serve, shop):
    first, second = "A wall in white, red and black.", "A sky, far away."
    shop.photos("red", "blue")
    shop.write({"pairs.csv": f"image,caption\nblue.jpg,blue\nred.jpg,{first}\nred.jpg,{second}\n"})
    shop.audit()
    key = Key.of(shop.results().iloc[1].to_dict(), PhotoReader())
    # As an audit that kept no such text filed it.
    Decisions(shop.out).record({key._replace(text=""): Decision("drop")})
    tab.open(f"{serve(review=Review(shop.out, shop.checker))}/review?search=white")
    expect(tab.locator("#decision")).to_have_text("Dropped")
    tab.press("e")
    expect(tab.get_by_label("New caption")).to_have_value(first)
    tab.press("Enter")
    expect(tab.locator(".card h3")).to_contain_text("Supported")
    expect(tab.locator("#kept")).to_have_text("0% keeps 2 of 3 rows")
    export(shop.out, shop.folder / "clean")
    assert pd.read_csv(shop.folder / "clean/pairs.csv")["caption"].tolist() == ["blue", first]
