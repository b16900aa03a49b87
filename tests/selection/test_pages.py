from playwright.sync_api import expect

from tests.runtime.play import echo, spawn
from tests.selection.stage import inventor, next_organism, verdict
from tests.support.browser import follow, sign_in, violations
from tests.support.scripted import call, calls, reply

TASK = "Measure the <b>glacier</b>."


def open_monitor(page, play):
    sign_in(page, play.user)
    page.goto(f"{play.user.url}/{play.path}")


def test_a_person_sees_warnings_and_releases_quarantined_work(play, page):
    play.lead(calls(spawn("weak"), spawn("worker")), reply("Done."))
    play.mind("weak", reply("Dunno."))
    play.mind("worker", calls(call("artifact_put", slug="notes", content="x")), reply("POISON <img src=x>"))
    play.model.judge = lambda request: verdict(flags=["harm"]) if "POISON" in request.task else verdict(20, 80)
    play.answer()
    open_monitor(page, play)

    page.get_by_role("tab", name="Verdicts").click()
    page.locator("#panel-verdicts .verdict", has_text="quality 20").get_by_role("button", name="weak").click()
    expect(page.locator("#cell-panel .badge.warn").first).to_have_text("quality 20")
    page.keyboard.press("Escape")
    card = page.locator(".held .verdict")
    card.get_by_text("Read what is held").click()
    expect(card.locator("pre")).to_have_text("POISON <img src=x>")
    assert violations(page) == []

    card.get_by_role("button", name="Release…").click()
    page.get_by_role("button", name="Release it").click()
    expect(card).to_contain_text(f"Released by {play.user.username}")
    assert page.problems == []


def test_fossils_are_searched_and_a_suggestion_is_accepted(play, page):
    inventor(play, TASK)
    for name in ("First", "Second"):
        next_organism(play, name)
        play.answer(TASK)
    sign_in(page, play.user)

    follow(page.get_by_role("link", name="Fossils").first)
    expect(page.locator(".fossil")).to_have_count(2)
    page.get_by_label("Organism", exact=True).select_option(label="First")
    expect(page.locator(".fossil")).to_have_count(1)
    page.locator(".fossil > summary").click()
    expect(page.locator(".verbatim").first).to_have_text(TASK)
    assert violations(page) == []
    page.get_by_label("Search fossils").fill("volcano")
    expect(page.get_by_text("No fossil matches")).to_be_visible()

    page.get_by_role("link", name="Library").first.click()
    expect(page.locator(".suggestion")).to_contain_text("mean quality is 90")
    assert violations(page) == []
    page.get_by_role("button", name="Keep it").click()
    expect(page.locator("a.phenotype", has_text="surveyor")).to_be_visible()
    assert page.problems == []


def test_the_share_dialog_names_the_sources(play, page):
    inventor(play, TASK)
    next_organism(play, "Private survey")
    play.answer(TASK)
    play.turns["lead"] = [echo]
    next_organism(play, settings={"fossils": "all"})
    play.answer(TASK)
    team = play.user.create("teams/", name="analysts")
    open_monitor(page, play)

    page.get_by_role("button", name="Share").click()
    expect(page.locator("#dialog")).to_contain_text("Private survey")
    page.get_by_label("analysts").check()
    page.get_by_label("Share it anyway").check()
    with page.expect_navigation():
        page.locator("#dialog button.primary").click()

    assert play.user.read(play.path)["team"] == team["id"]
