"""Nothing is lost and nothing is doubled, however the page came by its state."""

import random

import pytest
from playwright.sync_api import expect

from tests.support.processes import wait_for
from tests.support.scripted import Reply, call, calls, reply
from tests.web.stories import APP, caught_up, census, send, shown_state, team, watch

RECORD_TEXTS = """(element) => {
    const texts = [];
    new MutationObserver(() => texts.push(element.textContent)).observe(element, { childList: true, subtree: true });
    return texts;
}"""


def unruly(seed):
    """Cells that spawn, write, talk, sleep, fail and starve at random."""
    dice = random.Random(seed)

    def script(request):
        job = f"job {dice.random()}"
        moves = [
            calls(call("artifact_put", slug=f"a{dice.randrange(5)}", content=job)),
            calls(call("send_message", to="all", text=job)),
            calls(call("no_such_tool")),
            calls(call("hibernate", text=job)),
            Reply("No.", status=400),
            reply(job, value=dice.randrange(100)),
        ]
        if "spawn" not in request.tools:
            return dice.choice(moves) if request.tools != ["reply"] else reply(job)
        if request.messages[-1]["role"] != "user":
            return reply(job)
        kinds = [dice.choice(["writer", "critic", "critic", "stem"]) for _ in range(3)]
        return calls(*(call("spawn", phenotype=kind, task=f"{job} {n}") for n, kind in enumerate(kinds)))

    return script


@pytest.mark.parametrize("seed", [1, 2])
def test_a_snapshot_plus_later_events_equals_a_fresh_snapshot(tab, ada, organism, model, seed):
    model.script = unruly(seed)
    ada.ask(organism, "First", energy_budget=700, max_turns=40)
    watch(tab, ada, organism)
    ada.ask(organism, "Second", energy_budget=700, max_turns=8)
    ada.ask(organism, "Third", energy_budget=700, max_turns=40)
    ada.put(f"organisms/{organism['id']}/artifacts/mine/", content="By hand")
    last = caught_up(tab, ada, organism)
    followed = shown_state(tab)
    assert len(followed["cells"]) > 4

    watch(tab, ada, organism)
    assert shown_state(tab) == followed
    tab.evaluate(f"async () => {{ const app = {APP}; await app.log.reach(1); app.seek({last}); }}")
    assert shown_state(tab, "past") == followed


def test_so_does_one_taken_before_or_during_a_prompt_that_is_paused_and_stopped(tab, ada, organism, model, gate):
    model.script = team(gate)
    watch(tab, ada, organism)
    running, queued = ada.send(organism, "First"), ada.send(organism, "Second")
    expect(tab.get_by_role("meter", name="Turns")).to_have_attribute("aria-valuetext", "5 of 400")
    for prompt, verb, status in [
        (queued, "cancel", "cancelled"),
        (running, "pause", "paused"),
        (running, "cancel", "cancelled"),
    ]:
        ada.post(f"prompts/{prompt['id']}/{verb}/")
        expect(tab.locator(f"[data-prompt='{prompt['id']}']")).to_have_attribute("data-status", status)
        caught_up(tab, ada, organism)
        followed = shown_state(tab)
        watch(tab, ada, organism)
        assert shown_state(tab) == followed


def test_the_page_opens_without_fetching_history(tab, ada, organism, model):
    model.script = team()
    ada.ask(organism, "Why two tides?")
    asked = []
    tab.on("request", lambda request: "/events/?after=" in request.url and asked.append(request.url))
    watch(tab, ada, organism)
    expect(census(tab)).to_have_text(["1 idle", "2 ended"])
    assert asked == []
    tab.get_by_role("tab", name="Events").click()
    expect(tab.locator("#panel-events .event").last).to_contain_text("asked: Why two tides?")


def test_a_dropped_connection_catches_up(tab, ada, organism, model, gate):
    model.script = team(gate)
    line = {"up": True, "open": []}

    def relay(socket):
        if line["up"]:
            socket.connect_to_server()
        line["open"].append(socket)

    tab.route_web_socket("**/ws/**", relay)
    watch(tab, ada, organism, "#events")
    prompt = ada.send(organism, "Why two tides?")
    expect(tab.locator("#panel-events")).to_contain_text("wrote notes-sun")

    shown = tab.locator("#connection").evaluate_handle(RECORD_TEXTS)  # the next try comes within half a second
    line["up"] = False
    line["open"].pop().close()
    wait_for(lambda: "Reconnecting…" in shown.json_value(), "the page to say that it reconnects")
    gate.set()
    ada.finish(prompt)
    expect(tab.locator(".exchange")).to_have_attribute("data-status", "running")

    # The socket now looks open and is dead, as after a sleep. Coming back to the tab mends that.
    expect(tab.locator("#connection")).to_have_text("Live")
    line["up"] = True
    tab.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(tab.locator(".answer")).to_contain_text("Two tides")
    last = caught_up(tab, ada, organism)
    events = tab.locator("#panel-events .event")
    expect(events).to_have_count(last)
    assert events.evaluate_all("lines => lines.map(line => +line.dataset.seq)") == list(range(last, 0, -1))


def test_repeats_are_dropped_and_a_gap_is_refused(tab, ada, organism):
    ada.ask(organism, "Hello")
    watch(tab, ada, organism)
    before, events = shown_state(tab), ada.list(f"organisms/{organism['id']}/events/")
    receive = f"async (events) => {APP}.receive(events)"
    assert tab.evaluate(receive, events) is True
    assert tab.evaluate(receive, [events[0] | {"seq": before["seq"] + 2}]) is False
    assert shown_state(tab) == before
    assert tab.evaluate(receive, [events[0] | {"seq": before["seq"] + 1, "type": "from_the_future"}]) is True
    tab.get_by_role("tab", name="Events").click()
    expect(tab.locator("#panel-events .event").first).to_contain_text("from the future")


def test_unsent_text_outlives_a_reload_and_a_lost_reply_sends_nothing_twice(tab, ada, organism):
    watch(tab, ada, organism)
    box = tab.get_by_role("textbox", name="Prompt")
    box.fill("Half a thought")
    tab.get_by_text("Model and limits").click()
    tab.get_by_label("Money (USD)").fill("0.25")
    tab.reload()
    expect(box).to_have_value("Half a thought")
    expect(tab.locator("#composer summary")).to_contain_text("up to $0.25")

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    tab.route("**/send/", lose_the_reply, times=1)
    box.press("Enter")
    expect(tab.locator("#toasts")).to_contain_text("cannot be reached")
    box.press("Enter")
    expect(box).to_have_value("")
    assert len(ada.list(f"organisms/{organism['id']}/prompts/")) == 1
    send(tab, "Half a thought")
    expect(tab.locator(".exchange")).to_have_count(2)
