"""Questions and approvals in the chat."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.accounts.servers import site
from tests.support.browser import sign_in, violations
from tests.support.processes import wait_for
from tests.support.scripted import call, calls
from tests.web.stories import address, caught_up, send, shown_state, teammate, watch


@pytest.fixture
def organism(ada):
    tools = ["ask_user", "browser_fetch"]
    ada.create("phenotypes/", name="helper", description="Helps.", system_prompt="Help.", tools=tools)
    return ada.create("organisms/", name="Errands", root="helper", settings={"appraisal": "self"})


def one_by_one(*made):
    """Makes each call in a turn of its own, then answers."""
    return lambda request: calls(made[request.turn]) if request.turn < len(made) else "All done."


def test_a_question_outlives_a_reload_is_answered_and_replays(tab, ada, organism, model):
    model.script = one_by_one(call("ask_user", question="Which **week**? <b>x"), call("ask_user", question="Sure?"))
    watch(tab, ada, organism)
    send(tab, "Book it")
    card = tab.get_by_role("group", name="A question")
    expect(card.locator(".prose")).to_have_text("Which week? <b>x")
    expect(tab.locator(".outcome")).to_contain_text("Waiting for an answer")
    expect(tab).to_have_title(re.compile(r"^\(1\) Errands"))
    assert violations(tab) == []

    asked_at, followed = caught_up(tab, ada, organism), shown_state(tab)
    card.get_by_label("Your answer").fill("The third")
    watch(tab, ada, organism)
    assert shown_state(tab) == followed
    card.get_by_label("Your answer").press("Enter")
    expect(card).to_contain_text("Sure?")
    card.get_by_role("button", name="Decline").click()
    expect(tab.locator(".answer")).to_have_text("All done.")
    expect(card).to_have_count(0)
    expect(tab).to_have_title(re.compile("^Errands"))
    answer, refusal = model.requests[-1].results
    assert "The third" in answer and "no answer" in refusal

    tab.get_by_role("slider").fill(str(asked_at))
    expect(card).to_contain_text("Which week?")
    expect(card.get_by_role("textbox")).to_have_count(0)


def test_only_the_payer_can_answer_and_stopping_withdraws_the_card(served, ada, organism, model, new_page):
    model.script = one_by_one(call("ask_user", question="Which week?"))
    crew, bo, theirs = teammate(served, ada, "member", new_page)
    prompt = ada.ask(organism, "Book it")
    ada.patch(f"organisms/{organism['id']}/", team=crew["id"])
    watch(theirs, bo, organism)
    card = theirs.get_by_role("group", name="A question")
    expect(card).to_contain_text(f"Only {ada.username}")
    expect(card.get_by_role("textbox")).to_have_count(0)
    [request] = bo.list(f"prompts/{prompt['id']}/requests/")
    assert bo.post(f"prompts/{prompt['id']}/requests/{request['id']}/", text="Mine").status_code == 403
    theirs.get_by_role("button", name="Stop").click()
    expect(card).to_have_count(0)

    theirs.get_by_role("button", name="Approvals").click()
    theirs.get_by_label("Approve a tool beforehand").fill("jira__comment")
    theirs.keyboard.press("Enter")
    expect(theirs.get_by_role("dialog").get_by_role("listitem")).to_contain_text("jira__comment")
    assert violations(theirs) == []
    assert [len(user.list(f"organisms/{organism['id']}/approvals/")) for user in (ada, bo)] == [0, 1]


def test_a_call_is_refused_allowed_once_or_always_and_the_leave_withdrawn(new_product, page, model):
    with site(lambda request: {"page": request.route}) as web:
        product = new_product(ZYGOTE_ALLOW_PRIVATE=web.address)
        product.serve()
        ada = product.user(admin=True)
        ada.use(model)
        organism = ada.create("organisms/", name="Errands", root="researcher")
        path = f"organisms/{organism['id']}/"
        ada.http.post(path + "documents/", files={"file": ("pay.txt", b"Private figures.")}).raise_for_status()
        wait_for(lambda: ada.list(path + "documents/")[0]["status"] == "ready", "the document")
        model.script = one_by_one(*(call("browser_fetch", url=f"{web.url}/{name}") for name in "abcd"))
        sign_in(page, ada)
        watch(page, ada, organism)
        send(page, "Look it up")

        card = page.get_by_role("group", name="An approval for browser_fetch")
        expect(card.locator("pre")).to_contain_text(f'"url": "{web.url}/a"')
        assert violations(page) == []
        card.get_by_role("textbox").fill("Not that site")
        page.keyboard.press("Enter")
        for name, button in (("b", "Allow once"), ("c", "Always allow")):
            expect(card).to_contain_text(f"{web.url}/{name}")
            card.get_by_role("button", name=button).click()
        expect(page.locator(".answer")).to_have_text("All done.")
    assert [visit.route for visit in web.visits] == ["/b", "/c", "/d"]
    assert "Not that site" in model.requests[-1].results[0]

    page.goto(address(ada, organism, "settings/"))
    page.get_by_label("Approve a tool beforehand").fill("two words")
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("#approvals")).to_contain_text("Give a tool's name")
    page.get_by_role("button", name="Withdraw browser_fetch").click()
    expect(page.locator("#approvals")).to_contain_text("None yet")
    assert (ada.list(path + "approvals/"), page.problems) == ([], [])


def test_arguments_show_every_digit_and_every_hidden_character(tab, ada, organism):
    ada.ask(organism, "Hello")
    last = ada.list(f"organisms/{organism['id']}/events/")[-1]
    arguments = {"id": 1234567890123456789, "to": "a\u202eb\U000e0041"}
    data = {"id": "1", "kind": "approval", "text": "Why", "tool": "mail__send", "arguments": arguments}
    event = last | {"seq": last["seq"] + 1, "type": "request_opened", "cell": 1, "data": data}

    tab.route_web_socket("**/ws/**", lambda socket: socket.send(json.dumps({"events": [event]})))
    watch(tab, ada, organism)
    shown = tab.get_by_role("group", name="The exact arguments")
    expect(shown).to_have_text(json.dumps(arguments, indent=2))
