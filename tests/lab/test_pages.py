"""The pages, in Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.lab.conftest import PROBLEM, evolve, finished
from tests.lab.players import breeders, doubled, learner, role_of, sums
from tests.support.browser import follow, settle, sign_in, violations
from tests.support.processes import wait_for
from tests.support.scripted import Reply

DISH = "(await import(document.querySelector('script[src*=\"lab/evolution\"]').src)).dish"


@pytest.fixture
def tab(new_page, ada):
    page = new_page(reduced_motion="reduce", viewport={"width": 1280, "height": 900})
    sign_in(page, ada)
    yield page
    assert page.problems == []


def dish(page, expression):
    return page.evaluate(f"async () => {{ const dish = {DISH}; return {expression}; }}")


def spot(page, id):
    """Where the idea is on the screen, once the graph has come to rest."""
    page.evaluate(f"""async () => {{
        const dish = {DISH};
        do await new Promise(requestAnimationFrame); while (dish.view !== "tree" && dish.simulation.alpha() > 0.01);
        await new Promise(requestAnimationFrame);
    }}""")
    place = f"dish.placeOf(dish.nodes.get({id}))"
    x, y = dish(page, f"dish.camera.transform.apply([{place}.x, {place}.y])")
    box = page.locator("#dish").bounding_box()
    return box["x"] + x, box["y"] + y


def pull(page, start, by):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(start[0] + by, start[1], steps=3)
    page.mouse.up()


def check(page):
    assert violations(page) == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_watching_an_evolution(tab, ada, model, gate):
    usual, markup = breeders(), " <img src=x onerror=alert(1)> ![x](http://127.0.0.1:1/x.png)"

    def script(request):
        text = usual(request).text + markup * (role_of(request) == "generator")
        return Reply(text, until=gate if model.received > 12 else None)

    model.script = script
    organism = ada.create("organisms/", name="Streets", root="evolution")
    tab.goto(f"{ada.url}/organisms/{organism['id']}/")
    prompt = ada.send(organism, PROBLEM)
    tab.get_by_role("link", name="Open the evolution").click()
    expect(tab.locator("#status")).to_have_text("Generation 2 of 5")
    expect(tab.locator("#leaders li")).to_have_count(6)
    expect(tab.locator("#idea")).to_contain_text("<img src=x")
    assert tab.locator("main img").count() == 0
    gate.set()
    expect(tab.locator("#status")).to_have_text("Done")

    report = ada.read(f"prompts/{prompt['id']}/evolution/")
    champion, ideas = report["champion"], {idea["id"]: idea for idea in report["ideas"]}
    expect(tab.locator("#idea")).to_contain_text(champion["criticism"])
    expect(tab.locator("#leaders li").first).to_contain_text(f"#{champion['id']}")
    expect(tab.locator("#fitness circle")).to_have_count(15)
    expect(tab.locator("#log li")).to_have_count(len(report["log"]))
    expect(tab.locator("#operators tr").nth(1)).to_contain_text("mutation8")
    lineage = [champion["id"]]
    for id in lineage:
        lineage += ideas[id]["parents"]
    assert set(dish(tab, "[...dish.lineage].map((node) => node.idea.id)")) == set(lineage)

    tab.mouse.click(*spot(tab, 9))
    expect(tab.locator("#idea h2")).to_have_text("Idea #9")
    tab.locator("#idea button.link").first.click()
    expect(tab.locator("#idea h2")).to_have_text(f"Idea #{ideas[9]['parents'][0]}")
    pull(tab, start := spot(tab, 9), 60)
    assert spot(tab, 9) == pytest.approx((start[0] + 60, start[1]), abs=3)
    box, view = tab.locator("#dish").bounding_box(), dish(tab, "dish.camera.transform")
    pull(tab, (box["x"] + 5, box["y"] + 50), 40)
    assert dish(tab, "dish.camera.transform.x") == pytest.approx(view["x"] + 40, abs=1)
    tab.get_by_label("Zoom in").click()
    assert dish(tab, "dish.camera.transform.k") > view["k"]
    tab.get_by_role("button", name="Family tree").click()
    assert spot(tab, 1)[0] < spot(tab, 7)[0] < spot(tab, 18)[0]
    check(tab)

    with tab.expect_download() as download:
        tab.get_by_role("link", name="JSON").click()
    assert json.loads(download.value.path().read_text()) == report
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Markdown report").click()
    assert "## Top five" in download.value.path().read_text()


def test_a_trial_from_plan_to_report(tab, ada, model, gate):
    model.script = lambda request: Reply(f"<b>{doubled(request) + bool(request.tools)}</b>", until=gate)
    tab.get_by_role("link", name="Trials").first.click()
    follow(tab.get_by_role("link", name="New trial"))
    plan = tab.locator("#plan")
    expect(plan).to_contain_text("24 runs: 12 tasks, 2 variants, 1 repeat. At most $5.00 in all")
    tab.get_by_label("A file").check()

    def upload(text):
        tab.get_by_label("File of tasks").set_input_files({"name": "t.csv", "mimeType": "text/csv", "buffer": text})

    upload(b"task,expected\nOne, two?,2\n")
    expect(plan).to_contain_text("Line 2 has more cells")
    upload(b"task,expected\nWhat is 1 + 1?,2\nWhat is 2 + 2?,4\n")
    tab.get_by_role("button", name="Add a variant").click()
    tab.get_by_label("Root phenotype").last.select_option("adder")
    tab.get_by_label("Total limit").fill("2")
    tab.get_by_label("Total limit").press("Enter")
    expect(plan).to_contain_text("6 runs: 2 tasks, 3 variants, 1 repeat. At most $2.00 in all")
    check(tab)
    assert ada.list("trials/") == []

    tab.get_by_role("button", name="Start").dblclick()
    expect(tab.get_by_role("link", name="running")).to_have_count(6)
    gate.set()
    expect(tab.get_by_role("heading", name="Findings")).to_be_visible()
    assert len(ada.list("trials/")) == 1
    expect(tab.get_by_text("between adder and single cell is within noise")).to_be_visible()
    expect(tab.locator(".chart .point")).to_have_count(3)
    check(tab)
    tab.get_by_role("link", name="100%").first.click()
    expect(tab.get_by_text("<b>2</b>")).to_be_visible()
    tab.get_by_role("link", name="Open its organism").click()
    expect(tab.locator("#chat")).to_contain_text("What is 1 + 1?")


def test_improving_from_the_library(tab, ada, model):
    model.script = learner
    organism = ada.create("organisms/", name="Sums", root="adder")
    for task in sums(3):
        ada.ask(organism, task["text"])
    tab.goto(f"{ada.url}/library/phenotypes/adder/")
    follow(tab.get_by_role("link", name="Improve"))
    tab.get_by_label("Past prompts").check()
    for task in sums(3):
        tab.get_by_label(task["text"]).check()
    tab.get_by_label("Score by").select_option("script")
    tab.get_by_label("Script", exact=True).fill("int(answer.split()[-1]) == 2 * int(task.split()[2])")
    tab.get_by_label("Generations").fill("2")
    tab.get_by_label("Generations").blur()
    settle(tab)  # each new plan moves the button
    tab.get_by_role("button", name="Start").click()

    expect(tab.locator(".diff .add")).to_contain_text("CHECK each sum", timeout=90_000)
    tab.get_by_role("button", name="Accept").click()
    expect(tab.get_by_text("Saved as version 2 of adder.")).to_be_visible()
    expect(tab.locator(".as-typed").first).to_contain_text("CHECK each sum")


def test_on_a_dark_phone_and_for_an_outsider(new_page, ada, model, served):
    model.script = breeders()
    prompt, _ = evolve(ada, {"generations": 2})
    model.script = learner
    trial = finished(ada, ada.create("improvements/", phenotype="adder", tasks=sums(3), generations=2, population=2))
    run = ada.list(f"trials/{trial['id']}/runs/")[0]
    private = [
        f"/prompts/{prompt['id']}/evolution/",
        f"/trials/{trial['id']}/",
        f"/trials/{trial['id']}/runs/{run['id']}/",
    ]
    page = new_page(color_scheme="dark", reduced_motion="reduce", viewport={"width": 360, "height": 740})
    sign_in(page, ada)
    for path in (*private, "/trials/", "/trials/improve/?phenotype=adder"):
        page.goto(ada.url + path)
        expect(page.locator("#status:empty, .skeleton")).to_have_count(0)
        check(page)
    assert page.problems == []

    sign_in(page := new_page(), served.user())
    assert [page.request.get(ada.url + path).status for path in private] == [404] * 3


def test_a_stopped_trial_shows_assumed_cost_apart_from_spending(tab, ada, model, gate):
    model.script = lambda request: Reply("2", usage=(10, 2000), until=gate if doubled(request) > 2 else None)
    trial = ada.create("trials/", tasks=sums(2), variants=[{"root": "adder"}], single=False, concurrency=1)
    wait_for(lambda: model.answered == 1 and model.in_flight == 1)
    ada.post(f"trials/{trial['id']}/cancel/")
    finished(ada, trial)

    tab.goto(f"{ada.url}/trials/{trial['id']}/")
    expect(tab.locator(".lead")).to_contain_text(re.compile(r"\$0\.030 spent of .* up to \$0\.06\d for calls whose"))
    tab.goto(f"{ada.url}/trials/")
    expect(tab.locator("tbody")).to_contain_text(re.compile(r"\$0\.030\s*and up to \$0\.06\d assumed"))
    check(tab)
