"""Genesis in the browser."""

from threading import Event

from playwright.sync_api import expect

from tests.scripts.test_genesis import COMBINE, GATHER, TASK, Studio
from tests.support.browser import sign_in, violations
from tests.support.processes import wait_for
from tests.support.scripted import Reply
from tests.web.stories import click_cell, watch

SPY_ON_LABELS = """
window.drawn = new Set();
const fillText = CanvasRenderingContext2D.prototype.fillText;
CanvasRenderingContext2D.prototype.fillText = function (text, ...place) {
  drawn.add(text);
  fillText.call(this, text, ...place);
};
"""


def test_the_graph_shows_progress_and_readers_and_the_panel_shows_code(runtime, model, page):
    studio, go = Studio(runtime, model), Event()
    weigher = f'progress(40, "Weighing")\nprint("<b>printed</b>")\nawait think("HELD")\n{COMBINE}'
    studio.code = {"weigher": [weigher], "cost_finder": [f"await send_message('parent', 'help')\n{GATHER}"]}
    studio.thought = lambda request: Reply("A thought.", until=go if request.task == "HELD" else None)
    studio.begin()
    page.add_init_script(SPY_ON_LABELS)
    sign_in(page, studio.user)
    prompt = studio.send(TASK)
    wait_for(lambda: "HELD" in studio.thoughts, "the synthesiser", 60)
    watch(page, studio.user, studio.organism)

    def sees(*labels):
        wait_for(lambda: set(labels) <= set(page.evaluate("[...drawn]")), f"the labels {labels}", 30)

    sees("40%", "Weighing", "2 of 3 agents done")
    page.get_by_role("button", name="Who read whom").click()
    sees("read by", "messaged")
    go.set()
    studio.user.finish(prompt)
    click_cell(page, 4)
    panel = page.locator("#cell-panel")
    expect(panel.locator(".script-code")).to_have_text(weigher, timeout=30_000)
    expect(panel.locator(".entry .eyebrow")).to_have_text(["think gave", "Said"], timeout=30_000)
    expect(panel.locator(".entry pre")).to_have_text("<b>printed</b>")
    assert violations(page) == []
    assert page.problems == []
