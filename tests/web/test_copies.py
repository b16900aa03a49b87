"""Replay, fork, export, import and the offline file."""

import re

from playwright.sync_api import expect

from tests.support.browser import violations
from tests.web.stories import address, census, click_cell, team, watch


def export(page, label, path):
    page.get_by_label("Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name=label).click()
    download.value.save_as(path)
    return path


def last_birth(user, organism):
    return user.list(f"organisms/{organism['id']}/events/", type="cell_spawned")[-1]["seq"]


def test_the_scrubber_moves_the_graph_feed_meter_and_chat(tab, ada, organism, model):
    model.script = team()
    ada.ask(organism, "Why two tides?")
    birth = last_birth(ada, organism)
    watch(tab, ada, organism)
    tab.get_by_role("slider").fill(str(birth))
    expect(census(tab)).to_have_text(["3 working"])
    expect(tab.get_by_role("meter", name="Turns")).to_have_attribute("aria-valuetext", "1 of 400")
    expect(tab.locator(".answer")).to_be_empty()
    expect(tab.get_by_role("button", name="Stop")).to_have_count(0)
    tab.get_by_role("tab", name="Events").click()
    expect(tab.locator("#panel-events .event")).to_have_count(birth)
    tab.get_by_label("Previous event").click()
    expect(tab.locator("#panel-events .event")).to_have_count(birth - 1)

    ada.ask(organism, "And then?")  # the live state moves on behind the replay
    expect(tab.locator(".exchange")).to_have_count(1)
    tab.get_by_role("button", name="Replay", exact=True).click()
    expect(tab.locator(f"#panel-events [data-seq='{birth + 3}']")).to_be_visible()
    tab.get_by_role("button", name="Back to live").click()
    expect(tab.locator("[data-status=done]")).to_have_count(2)


def test_a_fork_starts_after_the_chosen_prompt_and_calls_no_model(tab, ada, organism, model):
    ada.ask(organism, "First")
    ada.ask(organism, "Second")
    watch(tab, ada, organism)
    tab.get_by_role("button", name="Fork").first.click()
    expect(tab).to_have_title(re.compile(r"Tides \(fork\)"))
    expect(tab.locator(".asked p")).to_have_text(["First"])
    assert model.answered == 2
    assert len(ada.list(f"organisms/{organism['id']}/prompts/")) == 2


def test_an_export_imports_and_a_broken_one_creates_nothing(tab, ada, organism, model, tmp_path):
    model.script = team()
    ada.ask(organism, "Why two tides?")
    watch(tab, ada, organism)
    assert "Two tides" in export(tab, "Report", tmp_path / "report.md").read_text()
    whole = export(tab, "JSON", tmp_path / "whole.json")
    (tmp_path / "cut.json").write_bytes(whole.read_bytes()[:500])

    tab.goto(ada.url)
    tab.get_by_role("button", name="Import").click()
    dialog = tab.get_by_role("dialog")
    dialog.get_by_label("JSON export").set_input_files(tmp_path / "cut.json")
    dialog.get_by_role("button", name="Import").click()
    expect(dialog.get_by_role("alert")).to_contain_text("Nothing was imported")
    assert len(ada.list("organisms/")) == 1

    dialog.get_by_label("JSON export").set_input_files(whole)
    dialog.get_by_role("button", name="Import").click()
    expect(census(tab)).to_have_text(["1 idle", "2 ended"])
    assert tab.url != address(ada, organism)


def test_the_saved_file_replays_with_no_network(tab, ada, organism, model, new_page, tmp_path):
    model.script = team()
    ada.ask(organism, "Why two tides? </script><!--")
    watch(tab, ada, organism)
    file = export(tab, "Replay", tmp_path / "run.html")
    assert "test-key" not in file.read_text() and "csrf" not in file.read_text()

    page, asked = new_page(offline=True), []
    page.on("request", lambda request: request.url.startswith(("data:", "file:")) or asked.append(request.url))
    page.goto(file.as_uri())
    expect(page.locator(".answer strong")).to_have_text("Moon")
    click_cell(page, 3)
    expect(page.locator("#cell-panel")).to_contain_text("The sun pulls.")
    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_role("button", name="Changes").click()
    expect(page.locator(".diff .add")).to_have_text("+draft 2")
    page.get_by_role("tab", name="Cells").click()
    page.get_by_role("slider").fill(str(last_birth(ada, organism)))
    expect(census(page)).to_have_text(["3 working"])
    assert (asked, page.problems) == ([], [])
    assert violations(page) == []
