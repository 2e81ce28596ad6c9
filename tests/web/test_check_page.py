"""The Check page in Chromium."""

import base64
from dataclasses import replace
from types import SimpleNamespace

import pytest

from seesay.backbones.views import Views

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = "</textarea><img src=x onerror=alert(1)> {{7*7}}"
CAT, ROCKET = "A tabby cat looks at the camera.", "A rocket stands on a launch pad."
ODD_NAME = "<img src=x onerror=alert(1)>.jpg"
HAND_OVER = """([kind, name, content, text]) => {
  const data = new DataTransfer(), options = { bubbles: true, cancelable: true };
  data.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], name));
  if (text) data.setData("text/plain", text);
  return document.activeElement.dispatchEvent(kind === "drop"
    ? new DragEvent(kind, { dataTransfer: data, ...options })
    : new ClipboardEvent(kind, { clipboardData: data, ...options }));
}"""
IS_IN_VIEW = """() => {
  const { x, y } = document.activeElement.getBoundingClientRect();
  return document.elementFromPoint(x + 3, y + 3) === document.activeElement;
}"""


def hand_over(tab, kind, name, content, text=""):
    """Whether the page left the drop or paste to the browser."""
    return tab.evaluate(HAND_OVER, [kind, name, base64.b64encode(content).decode(), text])


@pytest.fixture
def red(tab, serve, shop):
    """The page with a red photo chosen from a file, and the box for sentences."""
    check_many = shop.checker.check_many
    shop.checker.check_many = lambda pairs, **options: check_many(
        ((Views().prepare(photo), text) for photo, text in pairs), **options
    )
    shop.write({"red.png": shop.photo("red", (400, 300), "PNG")})
    tab.open(serve()).get_by_label("Choose a photo").set_input_files(shop.data / "red.png")
    expect(tab.locator("#photo-name")).to_have_text("red.png")
    return tab.get_by_label("Sentences, one a line")


def test_verdicts_and_heat_from_the_real_model(tab, serve, checker, samples, cat):
    tab.open(serve(checker))
    expect(tab.get_by_text("Verdicts appear here")).to_be_visible()
    hand_over(tab, "drop", ODD_NAME, b"no photo")
    expect(tab.get_by_role("alert")).to_contain_text(f"{ODD_NAME} is not a photo")
    hand_over(tab, "paste", "cat.png", cat)
    sentences = [CAT, f"😀 {ROCKET}", "?!", MARKUP]
    tab.get_by_label("Sentences, one a line").fill("\n".join(sentences))
    expect(tab.locator(".verdict .sentence")).to_have_text(sentences)
    expect(tab.get_by_role("alert")).to_be_hidden()
    badges = tab.locator(".verdict h2 .badge")
    expect(badges).to_contain_text(["Supported", "Contradicted", "Not judged"])

    heat, words = tab.locator("#heat"), tab.locator(".word")
    expect(heat).to_be_hidden()
    tab.keyboard.press("Tab")
    expect(heat).to_have_attribute("src", words.first.get_attribute("data-heat"))
    word = tab.get_by_role("button", name="rocket")
    word.hover()
    expect(heat).to_have_attribute("src", word.get_attribute("data-heat"))
    assert heat.bounding_box() == pytest.approx(tab.locator("#photo").bounding_box(), abs=1)

    with tab.expect_file_chooser() as chooser:
        tab.get_by_role("button", name="Change photo").click()
    chooser.value.set_files(samples / "rocket.jpg")
    expect(badges).to_contain_text(["Contradicted", "Supported", "Not judged"])
    tab.get_by_role("button", name="Previous photo").click()
    expect(badges).to_contain_text(["Supported", "Contradicted", "Not judged"])


def test_a_card_shows_each_claim_the_cleaned_text_and_why_there_is_no_verdict(client, checker, cat):
    verdict = checker.check(cat, f"{CAT} {ROCKET} {CAT}")
    *judged, last = verdict.claims
    mixed = replace(verdict, claims=[*judged, replace(last, label="unclear", checkable=False)])
    answers = [replace(mixed, score=0.25), replace(verdict, reason="graphic", suspect=None)]
    canned = SimpleNamespace(fingerprint="canned", check_many=lambda *_, **__: iter(answers))
    form = {"files": {"photo": cat}, "data": {"sentence": [verdict.text] * 2}}
    first, second = (
        client(checker=canned).post("/check/verdicts", **form).text.split("</article>")[:2]
    )
    assert all(part in first for part in ("score 0.25", "t be seen", f"<bdi>{CAT} {CAT}</bdi>"))
    assert "the picture is a screenshot" in second and "supported" not in second


def test_the_photo_stays_as_chosen_when_its_file_changes_or_goes(tab, red, shop):
    shop.write({"red.png": shop.photo("blue", form="PNG")})
    red.fill("blue")
    expect(tab.locator(".suspect")).to_have_text(["blue"])
    (shop.data / "red.png").unlink()
    red.fill("green")
    expect(tab.locator(".suspect")).to_have_text(["green"])


def test_a_verdict_goes_as_its_sentence_changes_and_focus_survives_the_next(tab, red):
    red.fill("blue\ngreen")
    expect(tab.locator(".verdict")).to_have_count(2)
    let_go = tab.hold("**/check/verdicts")
    tab.keyboard.type("ish")
    assert tab.locator(".verdict .sentence").all_text_contents() == ["blue"]
    expect(tab.locator(".waiting")).to_have_text("Not checked yetgreenish")
    tab.press("Tab", "Tab")
    let_go()
    expect(tab.locator(".word:focus")).to_have_text("green")


def test_a_message_outlasts_a_check_that_was_under_way(tab, red):
    let_go = tab.hold("**/check/verdicts")
    red.fill("blue")
    hand_over(tab, "drop", "broken.jpg", b"no photo")
    expect(tab.get_by_role("alert")).to_contain_text("broken.jpg is not a photo")
    let_go()
    expect(tab.locator(".verdict")).to_have_count(1)
    expect(tab.get_by_role("alert")).to_contain_text("broken.jpg is not a photo")


def test_pasted_text_is_text_even_with_a_picture_of_itself(tab, red, shop):
    assert hand_over(tab, "paste", "image.png", shop.photo("blue"), "A cell of a spreadsheet")
    assert not hand_over(tab, "paste", "green.jpg", shop.photo("green"), "/home/me/green.jpg")
    expect(tab.locator("#photo-name")).to_have_text("green.jpg")
    assert tab.locator("#back").get_attribute("title") == "red.png"


def test_the_photo_never_covers_what_has_the_focus(tab, red):
    red.fill("\n".join(f"blue {n}" for n in range(8)))
    expect(tab.locator(".word")).to_have_count(8)
    for key in ["Tab"] * 8 + ["Shift+Tab"] * 7:
        tab.keyboard.press(key)
        assert tab.evaluate(IS_IN_VIEW)


def test_pages_with_nothing_open_say_what_to_run_in_light_and_dark(tab, serve):
    tab.open(serve())
    for name, command in [("Review", "seesay serve audit/"), ("Match", "seesay serve --match")]:
        tab.get_by_role("link", name=name).click()
        expect(tab.locator("pre")).to_contain_text(command)
        expect(tab.locator("[aria-current]")).to_have_text(name)
    light = tab.evaluate("getComputedStyle(document.body).backgroundColor")
    tab.emulate_media(color_scheme="dark")
    expect(tab.locator("body")).not_to_have_css("background-color", light)
