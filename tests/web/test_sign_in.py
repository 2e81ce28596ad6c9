"""A server with a token, in Chromium."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect
pytest.importorskip("fastapi", reason="needs the web extra")

from seesay.auditing.review.session import Review  # noqa: E402
from seesay.web import Access  # noqa: E402

TOKEN = "a+token/for+the+tests=="


@pytest.fixture
def start(serve, shop):
    shop.build("pairs.jsonl", [("red", "blue"), ("green", "green")])
    shop.audit()
    review = Review(shop.out, shop.checker)
    return lambda **options: serve(review=review, access=Access(token=TOKEN), **options)


def test_a_link_signs_in_and_nothing_goes_to_another_port(tab, start, serve):
    address = start()
    tab.open(f"{address}/?token={TOKEN}")
    assert tab.url == f"{address}/"
    tab.get_by_role("link", name="Review").click()
    expect(tab.locator("#kept")).to_have_text("0% keeps 1 of 2 rows")
    tab.settled().press("k")
    expect(tab.locator("#kept")).to_have_text("0% keeps 2 of 2 rows")
    assert TOKEN not in tab.evaluate("JSON.stringify(localStorage)")
    headers = tab.goto(serve()).request.all_headers()
    assert not {"cookie", "authorization", "seesay-key"} & set(headers)
    assert tab.evaluate("localStorage.length") == 0


def test_without_it_a_browser_is_asked_and_then_gets_the_page_it_wanted(tab, start):
    address = start()
    assert tab.goto(f"{address}/review?search=green").status == 401
    tab.get_by_label("Token").fill("not-the-right-token")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("alert")).to_have_text("That is not this server's token.")
    tab.get_by_label("Token").fill(TOKEN)
    tab.keyboard.press("Enter")
    expect(tab.locator("#kept")).to_contain_text("keeps")
    expect(tab.locator(".caption")).to_have_text("green")
    start(again=address)
    tab.settled().press("k")
    expect(tab.get_by_role("alert")).to_contain_text("reload the page to sign in again")
    tab.reload()
    expect(tab.get_by_label("Token")).to_be_focused()
