"""The three pages in Chromium, with the real model."""

import base64
import shutil

import pandas as pd
import pytest

from seesay import audit
from seesay.auditing import export
from seesay.auditing.review.session import Review
from seesay.datasets.collection.reading import read_collection
from seesay.linking.by_hand import Pairing
from seesay.linking.linker import Linker

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = "</textarea><img src=x onerror=alert(1)> {{7*7}}"
CAT, CUP = "A tabby cat looks at the camera.", "A cup of coffee on a saucer."
ROCKET, TRAIN = "A rocket stands on a launch pad.", "A train is crossing a bridge."
ODD_NAME = "<img src=x onerror=alert(1)>.jpg"
HAND_OVER = """([kind, name, content]) => {
  const files = new DataTransfer();
  files.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], name));
  document.body.dispatchEvent(kind === "drop"
    ? new DragEvent(kind, { dataTransfer: files, bubbles: true })
    : new ClipboardEvent(kind, { clipboardData: files, bubbles: true }));
}"""
UNNAMED = """() => [...document.querySelectorAll("input, textarea, button, a, img")].filter(
  (e) => !(e.labels?.length || e.hasAttribute("alt") || (!e.matches("textarea") && e.textContent))
).length"""


@pytest.fixture
def page(browser):
    """At a phone's width. No page may fail, overflow, lack a label or ask another host."""
    page, trouble = browser.new_page(viewport={"width": 360, "height": 700}), []
    own = ("http://127.0.0.1:", "data:", "blob:")
    page.on("request", lambda sent: sent.url.startswith(own) or trouble.append(sent.url))
    page.on("console", lambda note: "422" in note.text or trouble.append(note.text))
    for event in ("pageerror", "dialog"):
        page.on(event, lambda what: trouble.append(what))
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert (page.evaluate(UNNAMED), page.locator("img[src=x]").count(), trouble) == (0, 0, [])
    page.close()


@pytest.fixture
def photos(tmp_path, samples):
    folder = tmp_path / "photos"
    folder.mkdir()
    for source, name in [("chelsea.png",) * 2, ("coffee.png",) * 2, ("rocket.jpg", ODD_NAME)]:
        shutil.copy(samples / source, folder / name)
    return folder


def test_check(page, serve, samples, cat):
    page.goto(serve())
    expect(page.get_by_text("Verdicts appear here")).to_be_visible()
    page.evaluate(HAND_OVER, ["drop", ODD_NAME, base64.b64encode(b"no photo").decode()])
    expect(page.get_by_role("alert")).to_contain_text(f"{ODD_NAME} is not a photo")
    page.evaluate(HAND_OVER, ["paste", "cat.png", base64.b64encode(cat).decode()])
    sentences = [CAT, f"😀 {ROCKET}", "?!", MARKUP]
    page.get_by_label("Sentences, one a line").fill("\n".join(sentences))
    expect(page.locator(".sentence")).to_have_text(sentences)
    expect(page.get_by_role("alert")).to_be_hidden()
    badges = page.locator(".verdict h2 .badge")
    expect(badges).to_contain_text(["Supported", "Contradicted", "Not judged"])

    heat, words = page.locator("#heat"), page.locator(".word")
    expect(heat).to_be_hidden()
    page.keyboard.press("Tab")
    expect(heat).to_have_attribute("src", words.first.get_attribute("data-heat"))
    word = page.get_by_role("button", name="rocket")
    word.hover()
    expect(heat).to_have_attribute("src", word.get_attribute("data-heat"))
    assert heat.bounding_box() == pytest.approx(page.locator("#photo").bounding_box(), abs=1)

    page.get_by_label("Choose a photo").set_input_files(samples / "rocket.jpg")
    expect(badges).to_contain_text(["Contradicted", "Supported", "Not judged"])


def test_review(page, serve, photos, checker, tmp_path):
    rows = [("chelsea.png", CUP), ("coffee.png", CAT), (ODD_NAME, ROCKET), ("lost.jpg", MARKUP)]
    pd.DataFrame(rows, columns=["image", "text"]).to_csv(photos / "metadata.csv", index=False)
    folder = audit(photos, tmp_path / "audit", checker=checker, progress=False).folder
    page.goto(f"{serve(review=Review(folder, checker))}/review")

    def press(key, heading):
        page.keyboard.press(key)
        expect(page.get_by_role("heading", name=heading)).to_be_visible()

    expect(page.locator("#kept")).to_have_text("0% keeps 2 of 4 rows")
    expect(page.get_by_alt_text("The proposed photo")).to_be_visible()
    press("k", "Row 2 of 4 worst first · 1 decided")
    expect(page.locator("#kept")).to_have_text("0% keeps 3 of 4 rows")
    press("u", "Row 1 of 4 worst first · 0 decided")
    press("r", "Row 2 of 4")
    press("r", "Row 3 of 4")
    expect(page.locator(".caption")).to_have_text(MARKUP)
    page.get_by_label("Least support to keep").press("End")
    expect(page.locator("#kept")).to_have_text("100% keeps 3 of 4 rows")
    press("d", "Row 4 of 4")
    for caption, verdict in [(TRAIN, "Contradicted"), ("A rocket on a launch pad.", "Supported")]:
        page.keyboard.press("e")
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.type(f"{caption}\n")
        expect(page.locator("#decision .badge")).to_contain_text(verdict)
    page.reload()
    expect(page.get_by_role("heading", name="4 decided")).to_be_visible()
    export(folder, tmp_path / "clean")
    assert pd.read_csv(tmp_path / "clean/metadata.csv").to_numpy().tolist() == [
        ["chelsea.png", CAT],
        ["coffee.png", CUP],
        [ODD_NAME, "A rocket on a launch pad."],
    ]


def test_match(page, serve, photos, checker, tmp_path):
    (tmp_path / "texts.txt").write_text(
        "\n".join([MARKUP, CAT, CUP, ROCKET, *(f"Train {n}." for n in range(4))])
    )
    sides, out = map(read_collection, (photos, tmp_path / "texts.txt")), tmp_path / "pairs.csv"
    address = serve(pairing=Pairing(*sides, out, Linker(checker=checker)))
    page.goto(f"{address}/match")
    expect(page.locator("#count")).to_have_text("0 pairs")
    assert page.locator("#asked img").evaluate("(i) => i.decode().then(() => i.naturalWidth)") > 99
    page.keyboard.press("m")
    expect(page.locator(".partners button")).to_have_count(2)
    page.keyboard.press("/")
    page.keyboard.insert_text("onerror")  # at once: keys are ignored while a search is under way
    page.keyboard.press("Enter")
    expect(page.locator(".partners button")).to_contain_text([MARKUP])
    expect(page.locator(".partners button")).to_have_count(1)
    for key, count in zip("1u111", (1, 0, 1, 2, 3), strict=True):
        page.keyboard.press(key)
        expect(page.locator("#count")).to_contain_text(f"{count} pair")
    expect(page.locator("#question")).to_contain_text("Every item has been paired")
    expect(page.locator("#quality")).to_contain_text("held-out")
    assert dict(pd.read_csv(out).to_numpy()) == {"chelsea.png": 1, "coffee.png": 2, ODD_NAME: 3}
    for name in ("left/3", "left/-1", "right/0", "left/..%2Ftexts.txt"):
        assert page.request.get(f"{address}/match/photo/{name}").status in (404, 422)


def test_pages_with_nothing_open_say_what_to_run_in_light_and_dark(page, serve):
    page.goto(serve())
    for name, command in [("Review", "seesay serve audit/"), ("Match", "seesay serve --match")]:
        page.get_by_role("link", name=name).click()
        expect(page.locator("pre")).to_contain_text(command)
        expect(page.locator("[aria-current]")).to_have_text(name)
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).not_to_have_css("background-color", light)
