"""A feature joins the monitor with one module, and edits none."""

from playwright.sync_api import expect

from tests.web.stories import APP, click_cell, watch

PLUGIN = """
import { h } from "../../dom.js";
import * as monitor from "../extend.js";

monitor.addReducer("rating", (state, { data }, cell) => (cell.quality = data.quality));
monitor.addWording("rating", { group: "Judging", say: (data) => `was judged ${data.quality}` });
const showBest = (panel, app) => panel.append(`Best: ${app.state.cells.get(1).quality}`);
monitor.addTab({ id: "scores", label: "Scores", mount: showBest });
monitor.addCellSection({ label: "Code", open: true, mount: (body, app, id) => body.append(`Code of ${id}`) });
monitor.addPromptSection({ mount: (element) => element.append("A question") });
const draw = ({ nodeOf }) => void (document.body.dataset.overlay = nodeOf(1).cell.phenotype);
monitor.addOverlay({ label: "Reads", draw });
const render = ([, slug, quote]) => h("cite", { title: slug }, quote);
monitor.addInlineRule({ pattern: /@@(\\S+): "(.+?)"@@/, render });
"""


def test_every_extension_point(tab, ada, organism, model):
    model.script = lambda request: 'It is *so* @@doc.tides: "twice a *day*"@@.'
    ada.ask(organism, "Hello")
    tab.route("**/plugins/ledger.js", lambda route: route.fulfill(body=PLUGIN, content_type="text/javascript"))
    watch(tab, ada, organism)
    rating = {"type": "rating", "cell": 1, "at": "2030-01-01T00:00:00Z", "data": {"quality": 90}}
    tab.evaluate(
        f"async (event) => {{ const app = {APP}; app.receive([{{ ...event, seq: app.live.seq + 1 }}]); }}", rating
    )

    expect(tab.locator(".answer cite[title='doc.tides']")).to_have_text("twice a *day*")
    expect(tab.locator(".exchange")).to_contain_text("A question")
    click_cell(tab, 1)
    expect(tab.locator("#cell-panel")).to_contain_text("Code of 1")
    assert tab.locator("body").get_attribute("data-overlay") is None
    tab.get_by_role("button", name="Reads").click()
    expect(tab.locator("body")).to_have_attribute("data-overlay", "stem")
    tab.get_by_role("tab", name="Scores").click()
    expect(tab.get_by_role("tabpanel")).to_have_text("Best: 90")
    tab.get_by_role("tab", name="Events").click()
    tab.get_by_role("button", name="Judging").click()
    expect(tab.locator("#panel-events .what")).to_have_text(["stem #1 was judged 90"])
