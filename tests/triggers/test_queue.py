"""The cap's estimate and held prompts, against a running server."""

import re
import threading

import httpx
import pytest
from playwright.sync_api import expect

from cells.store.loading import PROMPTS_AT_ONCE
from tests.support.browser import sign_in, violations
from tests.support.processes import wait_for
from tests.support.scripted import Reply
from tests.tissues.bench import Bench


class WebhookClient:
    def __init__(self, user, organism=None, **fields):
        self.user, self.organism = user, organism or user.create("organisms/", name="Alerts")
        self.organism_path = f"organisms/{self.organism['id']}/"
        self.trigger = user.create(self.organism_path + "triggers/", kind="webhook", name="Pager", **fields)
        self.path = f"triggers/{self.trigger['id']}/"

    def send_call(self, text):
        params = {"secret": self.trigger["secret"]}
        response = httpx.post(self.trigger["url"], content=text, params=params, trust_env=False)
        assert response.status_code == 202
        return response.json()["prompt"]

    def update_trigger(self, **fields):
        return self.user.patch(self.path, **fields).raise_for_status().json()

    def list_statuses(self):
        prompts = sorted(self.user.list(self.organism_path + "prompts/"), key=lambda prompt: prompt["seq"])
        return ["held" if prompt["stop_reason"] == "held" else prompt["status"] for prompt in prompts]


@pytest.fixture
def user(served, model):
    user = served.user(admin=True)
    user.use(model, input_price=3, output_price=15)
    return user


def create_held_prompts(user, model, count):
    """Stops a webhook while one of its prompts runs and `count` are queued, and lets the running one finish."""
    stopped = threading.Event()
    model.script = lambda request: Reply("Done.", until=stopped)
    webhook = WebhookClient(user, max_cost_usd=0.5, daily_cap_usd=10, daily_cap_tokens=10**9)
    running_id, *held_ids = [webhook.send_call(f"Call {index}") for index in range(count + 1)]
    wait_for(lambda: model.in_flight)
    assert webhook.update_trigger(enabled=False)["held"] == count
    stopped.set()
    user.finish({"id": running_id})
    return webhook, held_ids


def create_long_conversation(user):
    organism = user.create("organisms/", name="Alerts")
    user.ask(organism, "Log line. " * 8000)
    return organism


def create_fork(user):
    (prompt,) = user.list(f"organisms/{create_long_conversation(user)['id']}/prompts/")
    return user.create(f"prompts/{prompt['id']}/fork/")


@pytest.mark.parametrize(
    ("create_organism", "max_usd"),
    [(lambda user: None, 0.25), (create_long_conversation, 0.25), (create_fork, 0.5)],
    ids=["first prompt", "long context", "fork"],
)
def test_the_estimated_amount_pays_for_a_turn(user, model, create_organism, max_usd):
    model.script = lambda request: Reply("Done.", usage=(request.size // 4, 20))
    webhook = WebhookClient(user, create_organism(user), daily_cap_usd=0.001)
    assert webhook.send_call("The disk is full. " * 50) is None
    required_usd = float(re.search(r"\$([\d.]+)", user.read(webhook.path)["note"])[1])

    webhook.update_trigger(daily_cap_usd=required_usd)
    prompt_id = wait_for(lambda: user.list(webhook.path + "firings/")[0]["prompt"], "the call to be sent", 30)
    assert user.finish({"id": prompt_id})["stop_reason"] == "answered"
    assert model.requests[-1].max_tokens >= 2048 and required_usd < max_usd


def test_a_call_waits_while_the_cap_cannot_pay_for_a_tissues_most_expensive_node(user, model):
    user.use(model, "expensive", default=False, input_price=150, output_price=750)
    bench = Bench(user)
    bench.save("expert", kind="reflex", system_prompt="Answer.", model="expensive")
    webhook = WebhookClient(user, bench.wire({"expert": "expert"}, "in>expert", "expert>out").organism, daily_cap_usd=1)
    model.script = lambda request: Reply("Done.", usage=(100, 500))
    assert user.finish({"id": webhook.send_call("First.")})["stop_reason"] == "answered"
    assert webhook.send_call("Second.") is None


def test_held_prompts_block_no_other_and_run_when_the_trigger_starts(user, model):
    count = PROMPTS_AT_ONCE + 1
    webhook, held_ids = create_held_prompts(user, model, count)
    assert user.ask(webhook.organism, "Mine")["answer"] == "Done."
    assert webhook.list_statuses() == ["done", *["held"] * count, "done"] and len(model.requests) == 2

    assert webhook.update_trigger(enabled=True)["held"] == 0
    prompts = [user.finish({"id": id}) for id in held_ids]
    assert {(prompt["stop_reason"], prompt["error"]) for prompt in prompts} == {("answered", None)}
    assert prompts == sorted(prompts, key=lambda prompt: prompt["finished_at"])


def test_released_prompts_wait_for_a_later_prompt_that_has_started(user, model):
    count = PROMPTS_AT_ONCE + 1
    webhook, held_ids = create_held_prompts(user, model, count)
    model.script = lambda request: Reply("Wrong key.", status=401)
    paused = user.ask(webhook.organism, "Mine")
    assert paused["status"] == "paused"

    model.script = lambda request: "Done."
    webhook.update_trigger(enabled=True)
    user.post(f"prompts/{held_ids[-1]}/cancel/")  # once this is obeyed, the runner has seen the release
    user.finish({"id": held_ids[-1]})
    assert webhook.list_statuses() == ["done", *["queued"] * (count - 1), "cancelled", "paused"]
    user.post(f"prompts/{paused['id']}/resume/")
    assert user.finish({"id": held_ids[-2]})["finished_at"] > user.finish(paused)["finished_at"]


def test_deleting_a_stopped_trigger_cancels_its_held_prompts(user, model):
    webhook, held_ids = create_held_prompts(user, model, 2)
    user.delete(webhook.path)
    assert [user.finish({"id": id})["status"] for id in held_ids] == ["cancelled"] * 2 and len(model.requests) == 1


def test_the_chat_and_the_card_show_held_prompts(user, model, new_page):
    webhook, _ = create_held_prompts(user, model, 2)
    page = new_page()
    sign_in(page, user)
    page.goto(f"{user.url}/{webhook.organism_path}triggers/")
    expect(page.locator(".facts")).to_contain_text("2 prompts, until it is started again")

    page.goto(f"{user.url}/{webhook.organism_path}")
    notices = page.locator(".outcome .notice", has_text="Held. Its trigger, Pager, is stopped.")
    expect(notices).to_have_count(2)
    assert violations(page) == []
    notices.last.get_by_role("button", name="Withdraw").click()
    expect(notices).to_have_count(1)

    finish = threading.Event()
    model.script = lambda request: Reply("Done.", until=finish)
    user.post(webhook.organism_path + "prompts/", text="Mine").raise_for_status()
    wait_for(lambda: model.in_flight)
    for enabled, held_count in [(True, 0), (False, 1)]:
        webhook.update_trigger(enabled=enabled)
        expect(notices).to_have_count(held_count)
    finish.set()
    assert page.problems == []
