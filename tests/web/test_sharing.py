from playwright.sync_api import expect

from tests.web.stories import census, click_cell, team, teammate, watch


def share(page, choice):
    page.get_by_role("button", name="Share").click()
    page.get_by_label(choice, exact=True).check()
    with page.expect_navigation():
        page.get_by_role("button", name="Save").click()


def test_a_viewer_follows_live_without_controls_until_it_is_unshared(tab, served, ada, organism, model, gate, new_page):
    model.script = team(gate)
    _, bo, theirs = teammate(served, ada, "viewer", new_page)
    ada.send(organism, "Why two tides?")
    watch(tab, ada, organism)
    share(tab, "Crew")

    watch(theirs, bo, organism)
    expect(census(theirs)).to_have_text(["2 working", "1 waiting"])
    click_cell(theirs, 2)
    expect(theirs.locator("#cell-panel")).to_contain_text("PART moon")
    for control in ("Send", "Stop", "Pause", "Cancel subtree", "Share"):
        expect(theirs.get_by_role("button", name=control)).to_have_count(0)
    gate.set()
    expect(theirs.locator(".answer")).to_contain_text("Two tides")

    share(tab, "Only me")
    expect(theirs.get_by_role("heading", name="This organism is gone")).to_be_visible()
    expect(theirs.get_by_text("Two tides")).to_have_count(0)
    assert theirs.problems == []


def test_a_member_may_pause_anothers_prompt_but_not_steer_or_resume_it(served, ada, organism, model, gate, new_page):
    model.script = team(gate)
    crew, bo, theirs = teammate(served, ada, "member", new_page)
    ada.patch(f"organisms/{organism['id']}/", team=crew["id"])
    ada.send(organism, "Why two tides?")
    watch(theirs, bo, organism)
    expect(census(theirs)).to_have_text(["2 working", "1 waiting"])
    click_cell(theirs, 2)
    expect(theirs.get_by_role("button", name="Cancel subtree")).to_be_visible()
    expect(theirs.get_by_label("Message to this cell")).to_be_hidden()
    theirs.get_by_role("button", name="Pause").click()
    expect(theirs.locator(".outcome")).to_contain_text(f"Only {ada.username} can resume it.")
    expect(theirs.get_by_role("button", name="Resume")).to_have_count(0)
