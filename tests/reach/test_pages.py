from playwright.sync_api import expect

from tests.reach.test_search import searxng
from tests.reach.test_servers import HEADERS, over_http
from tests.support.browser import follow, sign_in, violations
from tests.support.scripted import call


def test_connections_are_added_tested_and_watched(cast, site, page):
    over_http(site)
    site.pages["/search"] = searxng
    sign_in(page, cast.user)
    page.goto(f"{cast.user.url}/connections/")
    expect(page.get_by_text("search Wikipedia alone")).to_be_visible()

    page.get_by_role("link", name="Add SearXNG").click()
    page.get_by_label("Address").fill(site.url)
    follow(page.get_by_role("button", name="Save"))
    page.get_by_role("button", name="Test searxng").click()
    expect(page.get_by_text("A search found 10 results")).to_be_visible(timeout=60_000)

    page.get_by_role("link", name="Add a server").click()
    page.get_by_label("Name").fill("tracker")
    page.get_by_label("Address").fill(f"{site.url}/mcp")
    page.get_by_label("Headers").fill("no colon")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Name: value")
    assert violations(page) == []
    page.get_by_label("Headers").fill(f"Authorization: {HEADERS['Authorization']}\n")
    page.get_by_label("Name").fill("invalid name")
    with page.expect_response(page.url) as rejection:
        page.get_by_role("button", name="Save").click()
    expect(page.locator("#id_name_error")).to_be_visible()
    assert HEADERS["Authorization"] not in rejection.value.text()
    page.get_by_label("Name").fill("tracker")
    page.get_by_role("button", name="Save").click()
    page.get_by_text("Its tools", exact=True).click(timeout=60_000)
    expect(page.get_by_role("listitem").filter(has_text="tracker__write")).to_contain_text("Asks first")
    assert violations(page) == []

    cast.holding("tracker__echo", "tracker__die", "absent__*").make(call("tracker__echo"))
    page.goto(f"{cast.user.url}/{cast.path}")
    page.get_by_role("tab", name="Servers").click()
    tracker = page.locator("#panel-servers .card").filter(has_text="tracker")
    expect(tracker).to_contain_text("Up")
    expect(page.locator("#panel-servers")).to_contain_text("Its command was not found")
    cast.make(call("tracker__die"))
    expect(tracker).to_contain_text("Down", timeout=60_000)
    assert violations(page) == [] and page.problems == []
