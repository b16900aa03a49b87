import pytest
from playwright.sync_api import expect

from tests.support.browser import sign_in, violations
from tests.support.scripted import call, calls, reply
from tests.tissues.bench import edges, label, nodes


@pytest.fixture
def tab(page, bench):
    sign_in(page, bench.user)
    yield page
    assert page.problems == []


def test_a_signal_is_traced_and_its_dead_letter_sent_again(bench, tab):
    bench.script("sorter", "emit(text, route=text.split()[0])")
    bench.tissue("inner", {"a": label("ALARM")}, "in>a", "a>out")
    grown = bench.wire({"sort": "sorter", "deep": "inner"}, "in>sort", "sort>deep if hop.route == 'fire'", "deep>out")
    tab.goto(f"{bench.user.url}/{grown.path}#wiring")
    expect(tab.locator('[data-edge="sort→deep"] .tag text')).to_have_text(["hop.route ==", "'fire'"])

    grown.answer("fire <img src=x>")

    hops = tab.locator(".trace > li")
    expect(hops.locator("strong")).to_have_text(["in → sort", "sort → deep", "in → a", "a → out", "deep → out"])
    expect(hops.locator(".badge")).to_have_text(["ttl 63", "ttl 62", "ttl 63", "ttl 62", "ttl 61"])
    expect(hops.nth(1)).to_contain_text('fire <img src=x>hop route: "fire"')
    expect(tab.locator(".wire.traced .traffic")).to_have_text(["\u00d71"] * 3)
    assert violations(tab) == []
    tab.get_by_role("button", name="Node deep").click()
    expect(tab.locator('.picture .node[data-node="a"]')).to_be_visible()
    tab.locator(".crumbs").get_by_role("button", name="whole").click()

    grown.error("calm day")
    tab.get_by_role("button", name="Dead letters").click()
    expect(tab.locator(".records")).to_contain_text("no_route")
    tab.get_by_role("button", name="Rewire").click()
    tab.get_by_label("A diff").fill("add_edges:\n  - {from: sort, to: otu, default: true}")
    tab.get_by_role("button", name="Apply").click()
    expect(tab.locator("dialog.rewire [role=alert]")).to_contain_text("Did you mean out?")
    tab.get_by_label("A diff").fill("add_edges:\n  - {from: sort, to: out, default: true}")
    tab.get_by_role("button", name="Apply").click()
    expect(tab.locator('.picture [data-edge="sort→out"]')).to_be_attached()
    tab.get_by_role("button", name="Send again").click()
    expect(tab.locator(".records")).to_contain_text("It was sent again.")
    assert grown.answer_to(max(grown.list("prompts"), key=lambda prompt: prompt["created_at"])) == "calm day"

    tab.get_by_role("button", name="History").click()
    tab.get_by_role("button", name="Revert mutation 1").click()
    expect(tab.locator('.picture [data-edge="sort→out"]')).to_have_count(0)


def test_the_builders_change_is_approved_from_its_graphs(bench, tab, model):
    diff = {"remove_edges": edges("a>out"), "add_nodes": nodes(b=label("B")), "add_edges": edges("a>b", "b>out")}
    model.script = lambda request: (
        reply("Done.") if request.results else calls(call("mutate", diff=diff, reason="Asked."))
    )
    grown = bench.wire({"a": label("A")}, "in>a", "a>out")
    tab.goto(f"{bench.user.url}/{grown.path}#wiring")

    tab.get_by_role("button", name="Rewire").click()
    tab.get_by_label("In plain words").fill("Put a B in front.")
    tab.get_by_role("button", name="Ask the builder").click()

    card = tab.get_by_role("group", name="An approval for mutate")
    expect(card.locator(".before .marked")).to_have_attribute("data-edge", "a→out")
    expect(card.locator(".after .node.marked")).to_have_attribute("data-node", "b")
    assert violations(tab) == [] and grown.list("mutations") == []
    card.get_by_role("button", name="Allow once").click()
    expect(tab.locator('.picture [data-node="b"]')).to_be_visible()
    tab.get_by_role("button", name="History").click()
    expect(tab.locator(".records")).to_contain_text(f"approved by {bench.user.username}")
    assert grown.answer() == "B A go"


def test_the_first_run_page_offers_the_example(runtime, page):
    sign_in(page, runtime.user())
    page.goto(f"{runtime.url}/start/")

    page.get_by_role("button", name="Try a tissue").click()
    expect(page.locator(".picture .node")).to_have_count(1)
    page.get_by_role("button", name="Say good morning").click()
    expect(page.locator("#conversation")).to_contain_text("Hello, visitor 1.")
    page.get_by_role("button", name="Grow it").click()
    expect(page.locator(".after .node.marked")).to_have_count(2)
    page.get_by_role("button", name="Apply").click()
    expect(page.locator(".picture .node")).to_have_count(3)
    private = page.get_by_role("button", name="a private address")
    assert private.get_attribute("data-suggest") == f"Please read {runtime.url}/healthz"  # this test's own server
    private.click()

    expect(page.locator("#conversation")).to_contain_text("Refused, and rightly so:")
    expect(page.locator('.traced[data-edge="fetch→refused"]')).to_be_attached()
    assert page.problems == []
