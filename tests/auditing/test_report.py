import shutil

import pytest

from seesay.auditing.store import survey

MARKUP = '</p></script><script>document.title="run"</script><img src=x onerror=alert(1)> {{7*7}}'
ROWS = [
    ("red", "a red wall"),
    ("blue", "maybe a sky"),
    ("green", f"😀 a blue {MARKUP}"),
    ("cyan", "yellow"),
    ("red", "IMG_0001.jpg"),
    ("red", ""),
]


@pytest.fixture
def page(browser, shop):
    shop.build("pairs.jsonl", ROWS)
    (shop.data / "pairs.jsonl").rename(shop.data / "<img src=x>.jsonl")
    shop.audit()
    alone = shutil.move(shop.summary.report, shop.folder / "alone.html")
    page, trouble = browser.new_page(), []
    page.on(
        "request",
        lambda request: (
            request.url != alone.as_uri()
            and not request.url.startswith("data:")
            and trouble.append(request.url)
        ),
    )
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: trouble.append(what))
    page.goto(alone.as_uri())
    yield page
    page.close()
    assert trouble == []


def captions(page):
    return page.locator(".card:not([hidden]) .caption").all_text_contents()


def test_worst_first_with_markup_as_text(page):
    assert captions(page) == [ROWS[index][1] for index in (3, 2, 1, 4, 0)]
    assert page.locator("mark").all_text_contents() == ["yellow", "blue", "maybe"]
    assert page.title() == "Audit of data · seesay"
    assert page.locator("script").count() == 1
    assert page.locator("img:not([src^='data:'])").count() == 0
    assert page.locator(".tile .number").all_text_contents() == ["2", "1", "2", "1"]
    assert page.locator(".bars li").first.get_attribute("title") == "0 to 5%: 2 rows"


def test_thumbnails_keep_their_shape_and_carry_heatmaps(page):
    photo = page.locator(".card img").first
    photo.scroll_into_view_if_needed()
    assert photo.evaluate("async (image) => (await image.decode(), image.naturalWidth)") > 100
    box = photo.bounding_box()
    assert box["width"] / box["height"] == pytest.approx(32 / 24, abs=0.02)
    assert (page.locator(".photo").count(), page.locator(".heat").count()) == (6, 3)
    page.get_by_label("Heatmap").uncheck()
    assert page.locator(".heat").first.is_hidden()


def test_every_filter_works_by_keyboard_and_is_announced(page):
    for key in ("Tab", "Tab", "ArrowRight"):
        page.keyboard.press(key)
    assert page.get_by_role("radio", name="Contradicted 2").is_checked()
    assert page.get_by_role("status").inner_text() == "Showing 2 of 6 listed rows."
    page.keyboard.press("Tab")
    page.keyboard.type("3.jpg YÉLL\n")
    assert captions(page) == ["yellow"]
    for key in ("Tab", "Home"):
        page.keyboard.press(key)
    assert page.get_by_text("No listed row matches").is_visible()
    assert page.get_by_role("slider", name="Supported at most").input_value() == "0"
    assert page.locator("img:not([alt])").count() == 0


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_large_audit_lists_only_the_worst_of_each_kind(shop, monkeypatch):
    monkeypatch.setattr(survey, "SHOWN", dict.fromkeys(survey.SHOWN, 3))
    monkeypatch.setattr("seesay.auditing.store.results._GROUP_ROWS", 7)
    monkeypatch.setattr("seesay.datasets.tables.parquet._BATCH_BYTES", 2000)
    shop.photos("red")
    shop.table([("red.jpg", "blue" + "!" * (40 - n)) for n in range(40)] + [("red.jpg", "TODO")])
    shop.audit()
    assert survey.survey(shop.out).shown == [39, 38, 37, 40]
    assert shop.summary.counts["contradicted"] == 40
    assert shop.summary.report.read_text("utf-8").count('<li class="card"') == 4
