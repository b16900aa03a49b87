import pytest
from playwright.sync_api import expect

from tests.support.browser import sign_in, violations
from tests.web.stories import address, click_cell, team, watch

SCREENS = {
    "light": {"color_scheme": "light"},
    "dark phone": {"color_scheme": "dark", "viewport": {"width": 360, "height": 740}},
}
DRAWN = {"Events": ".event", "Timeline": ".lane-name", "Artifacts": ".prose", "Genome": "#genes", "Cells": ".census li"}


@pytest.mark.parametrize("screen", SCREENS)
def test_axe_finds_nothing_and_nothing_overflows(new_page, ada, organism, model, screen):
    model.script = team()
    ada.ask(organism, "Why two tides?")
    page = new_page(reduced_motion="reduce", **SCREENS[screen])
    sign_in(page, ada)

    def check():
        expect(page.locator(".loading:visible")).to_have_count(0)
        assert violations(page) == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    for url in (ada.url, ada.url + "/spending/", ada.url + "/nowhere/", address(ada, organism, "settings/")):
        page.goto(url)
        check()
    watch(page, ada, organism)
    page.get_by_text("Model and limits").click()
    check()
    for name, content in DRAWN.items():
        page.get_by_role("tab", name=name).click()
        expect(page.locator(f"#panel-{name.lower()} {content}").first).to_be_attached()
        check()
    click_cell(page, 2)
    expect(page.locator("#cell-panel .entry").first).to_be_attached()
    check()
    page.get_by_role("button", name="Share").click()
    expect(page.get_by_role("dialog")).to_be_visible()
    check()
    assert page.problems == []


def test_the_chosen_theme_lasts(tab):
    tab.get_by_label("Switch between light and dark").click()
    tab.reload()
    expect(tab.locator("html")).to_have_css("color-scheme", "dark")


def test_a_visit_to_the_admin_leaves_the_switch_working(new_page, served):
    page, admin = new_page(color_scheme="dark"), served.user(admin=True)
    sign_in(page, admin)
    page.goto(admin.url + "/admin/")
    page.goto(admin.url + "/tokens/")
    page.get_by_label("Switch between light and dark").click()
    expect(page.locator("html")).to_have_css("color-scheme", "light")
