"""What the scripted model does in the browser tests, and how they read the monitor."""

from playwright.sync_api import expect

from tests.support.browser import sign_in
from tests.support.scripted import call, calls

APP = """(await import(document.querySelector('script[src$="live.js"]').src)).app"""
ANSWER = "## Two tides\n\nThe **Moon** raises both. See `notes-moon`."


def team(gate=None):
    """The root spawns two writers. Each writes two versions of an artifact and, once `gate` opens, replies."""

    def script(request):
        if "verdict" in request.tools:
            return calls(call("verdict", quality=90, intent=90, flags=[], reason="Sound."))
        if "PART" not in request.task:
            if request.turn:
                return calls(call("reply", text=ANSWER))
            return calls(*(call("spawn", phenotype="writer", task=f"PART {part}") for part in ("moon", "sun")))
        part = "moon" if "PART moon" in request.task else "sun"
        if request.turn < 2:
            return calls(call("artifact_put", slug=f"notes-{part}", content=f"# {part}\ndraft {request.turn + 1}"))
        return calls(call("reply", text=f"The {part} pulls.", value=80), until=gate)

    return script


def address(user, organism, rest=""):
    return f"{user.url}/organisms/{organism['id']}/{rest}"


def watch(page, user, organism, rest=""):
    page.goto(address(user, organism, rest))
    expect(page.locator("#connection")).to_have_attribute("data-status", "live")


def teammate(served, ada, role, new_page):
    crew, bo = ada.create("teams/", name="Crew"), served.user()
    ada.create(f"teams/{crew['id']}/members/", username=bo.username, role=role)
    page = new_page()
    sign_in(page, bo)
    return crew, bo, page


def send(page, text):
    page.get_by_role("textbox", name="Prompt").fill(text)
    page.keyboard.press("Enter")


def census(page):
    return page.locator(".census li")


def click_cell(page, id):
    """With the mouse, where the graph has drawn it."""
    canvas = page.locator(".graph canvas")
    spot = """async (canvas, id) => {
        for (let frames = 0; frames < 3; frames++) await new Promise(requestAnimationFrame);
        const node = canvas.scene.nodes.get(id);
        return node && canvas.scene.camera.transform.apply([node.x, node.y]).map(Math.round);
    }"""
    before, now = None, canvas.evaluate(spot, id)
    while now is None or now != before:
        page.wait_for_timeout(150)
        before, now = now, canvas.evaluate(spot, id)
    canvas.click(position={"x": now[0], "y": now[1]})


def shown_state(page, which="live"):
    """The reducer's state, without what events do not carry and with floats rounded."""
    return page.evaluate(
        f"""async () => {{
            const state = {APP}.{which};
            const carried = ({{ organism, params, created_at, finished_at, ...rest }}) => rest;
            const [prompts, cells] = [[...state.prompts.values()].map(carried), [...state.cells.values()]];
            const plain = {{ ...state, prompts, cells, artifacts: [...state.artifacts].sort() }};
            const rounded = (key, value) => (typeof value === "number" ? +value.toFixed(9) : value);
            return JSON.parse(JSON.stringify(plain, rounded));
        }}"""
    )


def caught_up(page, user, organism):
    last = user.read(f"organisms/{organism['id']}/")["last_seq"]
    expect(page.get_by_role("slider")).to_have_attribute("max", str(last))
    return last
