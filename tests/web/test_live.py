import re

from playwright.sync_api import expect

from tests.support.browser import follow
from tests.support.processes import wait_for
from tests.support.scripted import Reply, call, calls
from tests.web.stories import ANSWER, address, census, click_cell, send, team, watch


def test_a_prompt_grows_a_team_in_view_and_is_answered(tab, ada, organism, model, gate):
    model.script = team(gate)
    watch(tab, ada, organism)
    send(tab, "Why two tides?")

    expect(census(tab)).to_have_text(["2 working", "1 waiting"])
    expect(tab.get_by_role("textbox", name="Prompt")).to_have_value("")
    expect(tab.get_by_role("meter", name="Turns")).to_have_attribute("aria-valuetext", "5 of 400")
    gate.set()

    expect(tab.locator(".answer strong")).to_have_text("Moon")
    expect(census(tab)).to_have_text(["1 idle", "2 ended"])
    tab.get_by_text("Progress notes").click()
    expect(tab.locator(".notes")).to_contain_text("was spawned by #1: PART sun")
    with tab.expect_download() as download:
        tab.get_by_label("Download the answer").click()
    assert download.value.path().read_text() == ANSWER


def test_the_answer_streams_before_it_is_stored(tab, ada, organism, model):
    def streams():
        ada.ask(organism, "Hello")
        return model.requests[-1].body.get("stream")

    watch(tab, ada, organism)
    wait_for(streams, "the runner to hear that someone watches")
    model.script = lambda request: Reply("First 🌊 words. " + "More of them. " * 1000, pace=0.2)
    send(tab, "Talk")
    expect(tab.locator("[data-status=running] .answer")).to_contain_text("First 🌊 words. More of them. More")
    tab.get_by_role("button", name="Stop").press("Enter")  # the growing answer moves it from under a pointer
    expect(tab.locator("[data-status=cancelled] .answer")).to_be_empty()


def test_a_cell_shows_its_work_and_can_be_messaged_and_cancelled(tab, ada, organism, model, gate):
    model.script = team(gate)
    watch(tab, ada, organism)
    send(tab, "Why two tides?")
    expect(tab.get_by_role("meter", name="Turns")).to_have_attribute("aria-valuetext", "5 of 400")

    click_cell(tab, 2)
    panel = tab.locator("#cell-panel")
    expect(panel).to_contain_text("PART moon")
    expect(panel.locator(".call > code")).to_have_text(["artifact_put"] * 2)
    expect(panel.locator(".facts").first).to_contain_text("scripted")
    panel.get_by_text("Energy ledger").click()
    expect(panel.locator(".ledger tbody tr").first).to_have_text("Spawned by #1+3535")
    expect(panel.locator(".ledger tbody tr").last).to_have_text("Used artifact_put−521")  # noqa: RUF001

    panel.get_by_label("Message to this cell").fill("Mind the neaps")
    tab.keyboard.press("Enter")
    expect(tab.locator(".ticker")).to_contain_text("Mind the neaps")
    panel.get_by_role("button", name="Cancel subtree").click()
    tab.get_by_role("button", name="Cancel the subtree").click()
    expect(panel.locator(".badge")).to_have_text("ended: cancelled")
    gate.set()
    expect(tab.locator(".answer")).to_contain_text("Two tides")


def test_the_graph_works_by_keyboard(tab, ada, organism, model):
    model.script = team()
    ada.ask(organism, "Why two tides?")
    watch(tab, ada, organism)
    canvas, caption = tab.locator(".graph canvas"), tab.locator(".caption")
    expect(census(tab)).to_have_count(2)
    canvas.press("Space")
    expect(caption).to_contain_text("stem #1, idle")
    expect(caption).to_contain_text("2 cells folded")
    for key in ("Space", "ArrowDown", "ArrowRight", "Enter"):
        canvas.press(key)
    expect(tab.locator("#cell-panel h2")).to_have_text("writer #3")
    tab.keyboard.press("Escape")
    expect(tab.locator("#cell-panel")).to_be_hidden()
    expect(canvas).to_be_focused()


def test_pause_resume_and_stop(tab, ada, organism, model, gate):
    model.script = team(gate)
    watch(tab, ada, organism)
    send(tab, "Why two tides?")
    expect(census(tab)).to_have_count(2)
    for button, status in [("Pause", "paused"), ("Resume", "running"), ("Stop", "cancelled")]:
        tab.locator(".outcome").get_by_role("button", name=button).click()
        expect(tab.locator(".exchange")).to_have_attribute("data-status", status)


def test_a_partial_answer_names_its_limit_and_goes_on(tab, ada, organism, model):
    def script(request):
        if "Go on from" in request.heard:
            return "The rest."
        return (
            "So far."
            if request.tools == ["reply"]
            else calls(call("artifact_put", slug="a", content=str(request.turn)))
        )

    model.script = script
    watch(tab, ada, organism)
    tab.get_by_text("Model and limits").click()
    tab.locator("#composer").get_by_label("Turns").fill("3")
    send(tab, "Count for ever")
    expect(tab.locator(".outcome")).to_contain_text("Partial answer. It reached the turn limit.")
    expect(tab.get_by_role("meter", name="Turns")).to_have_attribute("aria-valuetext", "3 of 3")
    tab.get_by_role("button", name="Go on").click()
    expect(tab.locator(".answer").last).to_have_text("The rest.")


def test_a_root_that_is_no_mind_is_not_told_to_go_on(tab, ada):
    ada.create("phenotypes/", name="loop", description="Asks.", kind="script", code="while True: await think('More')")
    organism = ada.create("organisms/", name="Loop", root="loop")
    ada.ask(organism, "Begin", max_turns=3)

    watch(tab, ada, organism)

    expect(tab.locator(".outcome")).to_contain_text("Partial answer. It reached the turn limit.")
    expect(tab.get_by_role("button", name="Go on")).to_have_count(0)


def test_the_box_draws_the_roots_params_and_keeps_a_refused_prompt(tab, ada, model):
    params = {"lines": {"default": 3, "maximum": 9}, "rhyme": {"default": False}, "tone": {"choices": ["dry", "warm"]}}
    ada.create("phenotypes/", name="poet", description="Poems.", system_prompt="Write.", params=params)
    organism = ada.create("organisms/", name="Verse", root="poet")
    watch(tab, ada, organism)
    tab.get_by_text("Parameters and limits").click()
    tab.get_by_label("Lines").fill("5")
    tab.get_by_label("Tone").select_option("warm")
    tab.get_by_label("Money (USD)").fill("-1")
    send(tab, "A poem")
    expect(tab.locator("#prompt-faults")).to_contain_text("Money (USD):")
    tab.get_by_label("Money (USD)").fill("0.5")
    expect(tab.get_by_role("textbox", name="Prompt")).to_have_value("A poem")
    tab.get_by_label("Send", exact=True).click()

    expect(tab.locator(".answer")).to_have_text("Done.")
    expect(tab.locator("#prompt-faults")).to_be_empty()
    [prompt] = ada.list(f"organisms/{organism['id']}/prompts/")
    assert (prompt["params"], prompt["limits"]["max_cost_usd"]) == ({"lines": 5, "rhyme": False, "tone": "warm"}, 0.5)


def test_feed_timeline_and_artifacts(tab, ada, organism, model):
    model.script = team()
    ada.ask(organism, "Why two tides?")
    watch(tab, ada, organism, "#events")
    tab.get_by_role("button", name="Energy", exact=True).click()
    tab.get_by_label("Search the events").fill("#3")
    expect(tab.locator("#panel-events .event")).to_have_text([re.compile("earned .* biomass from #3")])

    tab.get_by_role("tab", name="Timeline").click()
    expect(tab.locator(".lane-name")).to_have_text(["stem #1", "writer #2", "writer #3"])
    expect(tab.locator(".lanes .waiting")).to_have_count(1)

    tab.locator(".answer").get_by_role("button", name="notes-moon").click()
    expect(tab.locator(".reader .prose p")).to_have_text("draft 2")
    tab.get_by_role("button", name="Changes").click()
    expect(tab.locator(".diff .del, .diff .add")).to_have_text(["-draft 1", "+draft 2"])
    tab.get_by_role("button", name="Text", exact=True).click()
    tab.get_by_label("Version").select_option("1")
    expect(tab.locator(".reader pre")).to_contain_text("draft 1")


def test_one_click_keeps_an_invented_phenotype(tab, ada, organism, model, gate):
    invent = call("add_phenotype", name="tide_reader", description="Reads tide tables.", system_prompt="Read them.")
    model.script = lambda request: Reply("Made.", until=gate) if request.turn else calls(invent)
    watch(tab, ada, organism)
    tab.evaluate("location.hash = 'genome'")
    expect(tab.get_by_role("heading", name="Dormant")).to_be_visible()
    send(tab, "Invent something")
    keep, late = tab.get_by_role("button", name="Keep tide_reader"), []
    expect(keep).to_be_visible()
    # The end of the prompt fetches the panel again, and that reply arrives after the click.
    tab.route("**/genome/", lambda route: late.append((route, route.fetch())), times=1)
    gate.set()
    wait_for(lambda: tab.wait_for_timeout(50) or late, "the panel to be fetched")
    keep.click()
    tab.wait_for_timeout(300)
    late[0][0].fulfill(response=late[0][1])
    tab.wait_for_timeout(300)

    expect(tab.get_by_text("In your library", exact=True)).to_be_visible()
    expect(tab.locator("#toasts")).to_contain_text("tide_reader is now in your library")
    assert "tide_reader" in [phenotype["name"] for phenotype in ada.list("phenotypes/")]


def test_a_prompt_cannot_be_sent_before_the_scripts_have_loaded(tab, ada):
    held = []
    tab.route("**/htmx*.js", lambda route: held.append(route))
    tab.goto(ada.url, wait_until="commit")
    button = tab.get_by_role("button", name="Send")
    expect(button).to_be_disabled()

    wait_for(lambda: tab.wait_for_timeout(50) or held, "htmx to be asked for")
    held[0].continue_()

    expect(button).to_be_enabled()


def test_start_from_home_then_rename_switch_and_decompose(tab, ada, organism):
    tab.goto(ada.url)
    send(tab, "What is a neap tide?")
    expect(tab.locator(".answer")).to_have_text("Done.")

    switcher = tab.get_by_title("Switch organism")
    switcher.click()
    tab.get_by_role("button", name="Rename this one").click()
    tab.get_by_label("Name", exact=True).fill("Neaps")
    with tab.expect_navigation():
        tab.keyboard.press("Enter")
    switcher.click()
    expect(tab.locator("#switcher-list a")).to_have_text(["Neaps", "Tides"])
    tab.get_by_label("Find an organism").fill("tid")
    expect(tab.locator("#switcher-list a")).to_have_text(["Tides"])
    follow(tab.locator("#switcher-list a"))
    expect(tab).to_have_url(address(ada, organism))

    switcher.click()
    tab.get_by_role("button", name="Decompose this one").click()
    expect(tab.get_by_role("dialog")).to_contain_text("cannot be undone")
    assert len(ada.list("organisms/")) == 2
    tab.get_by_role("dialog").get_by_role("button", name="Decompose").click()
    expect(tab.locator(".organisms h3")).to_have_text(["Neaps"])
