"""A model's words stay words, wherever they are shown."""

from playwright.sync_api import expect

from tests.support.scripted import call, calls
from tests.web.stories import click_cell, watch

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script><b hx-get="/" hx-trigger="load">bold</b>'
HOSTILE = f"""{MARKUP}

![beacon](/beacon.png?secret) [run](javascript:window.ran=1) [page](data:text/html,x) [in](/accounts/logout/)
[fine](https://example.org/a) <javascript:window.ran=1>

```"><i>
{MARKUP}
```

| {MARKUP} |
|--:|
| {"> " * 300} {"[" * 2000} |
"""
OWN_SCRIPTS = "[type='application/json'], [src^='/static/']"
FOREIGN = f"main :is(img, iframe, script:not({OWN_SCRIPTS}), [onerror], b[hx-get], a[href^='javascript'])"


def hostile(request):
    if request.turn or "spawn" not in request.tools:
        return HOSTILE
    return calls(
        call("artifact_put", slug="notes", content=HOSTILE),
        call("add_phenotype", name="odd", description=MARKUP, system_prompt=MARKUP),
        call("spawn", phenotype="writer", task=MARKUP),
    )


def test_hostile_text_is_never_markup_and_loads_nothing(tab, ada, model):
    model.script = hostile
    organism = ada.create("organisms/", name=MARKUP)
    ada.ask(organism, "Say " + MARKUP)
    asked = []
    tab.on("request", lambda request: asked.append(request.url))
    watch(tab, ada, organism)

    expect(tab.locator(".answer p").first).to_have_text(MARKUP)
    assert tab.locator(".answer a").evaluate_all("links => links.map(a => [a.href, a.rel])") == [
        ["https://example.org/a", "noopener noreferrer nofollow"]
    ]
    expect(tab.locator(".answer")).to_contain_text("[image: beacon]")
    tab.get_by_text("Progress notes").click()
    click_cell(tab, 2)
    expect(tab.locator("#cell-panel .prose")).to_contain_text(MARKUP)
    for name in ("Events", "Timeline", "Artifacts", "Genome"):
        tab.get_by_role("tab", name=name).click()
        expect(tab.get_by_role("tabpanel")).to_contain_text("<img src=x")
    expect(tab.locator(FOREIGN)).to_have_count(0)
    assert tab.evaluate("window.ran") is None

    for path in ("/", "/spending/"):
        response = tab.goto(ada.url + path)
        expect(tab.locator("main")).to_contain_text("<img src=x")
        expect(tab.locator(FOREIGN)).to_have_count(0)
        policy = response.headers["content-security-policy"]
        assert "default-src 'self'" in policy and "unsafe" not in policy
    assert [url for url in asked if "beacon" in url or url.endswith("/x") or not url.startswith(ada.url)] == []
