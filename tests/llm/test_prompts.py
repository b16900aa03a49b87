"""Provider behaviour that involves reservations, retries or pauses, through a running server."""

import json
import threading

import pytest

from tests.accounts.openrouter import API_KEY, serve_openrouter
from tests.accounts.servers import site
from tests.llm.dialects import chat_message, reply
from tests.llm.test_gateways import NOTE_CALL, TOOLS_WITH_REASONING
from tests.support.processes import wait_for

ANSWER = [("reply", '{"text": "Done."}')]
CONTEXT_FULL = 500, {"error": {"code": 500, "message": "Context size has been exceeded.", "type": "server_error"}}


@pytest.fixture
def user(served):
    return served.user(admin=True)


def add_model(user, base_url, kind="openai_compatible", api_key="", model_id="house", **fields):
    user.create("providers/", name="p", kind=kind, base_url=base_url, api_key=api_key)
    return user.create("models/", name="m", provider="p", model_id=model_id, **fields)


def create_organism(user):
    return user.create("organisms/", name="x", settings={"appraisal": "self"})


def list_event_types(user, organism):
    return [event["type"] for event in user.list(f"organisms/{organism['id']}/events/")]


def serve_responses(*responses):
    queue = list(responses)
    return site(lambda _: queue.pop(0))


def list_bodies(server):
    return [json.loads(visit.body) for visit in server.visits]


@pytest.mark.parametrize(("model_id", "markup"), [("acme/large", 0.5), ("acme/large", 2), ("acme/large:free", 1)])
def test_openrouters_reported_cost_is_settled_within_the_limit(user, model_id, markup):
    with serve_openrouter() as server:
        server.upstream_markup = markup
        add_model(user, server.base_url, api_key=API_KEY, model_id=model_id)
        prompt = user.ask(create_organism(user), "Hello", max_cost_usd=0.1)
    assert prompt["answer"] == "Done."
    assert prompt["usage"]["cost_usd"] == pytest.approx(sum(server.bills))
    assert sum(server.bills) <= 0.1


def test_an_upstream_price_above_the_reservation_is_never_billed(user):
    with serve_openrouter() as server:
        server.upstream_markup = 2.1
        add_model(user, server.base_url, api_key=API_KEY, model_id="acme/large")
        prompt = user.ask(create_organism(user), "Hello")
    assert (prompt["status"], server.bills) == ("paused", [])
    assert "save the model with higher prices" in prompt["error"]


def test_a_prompt_waits_for_openrouters_price_list(user):
    with serve_openrouter() as server:
        server.lists_models = False
        assert add_model(user, server.base_url, api_key=API_KEY, model_id="acme/large")["price_source"] == "pending"
        prompt = user.ask(create_organism(user), "Hello")
        assert (prompt["status"], server.bills) == ("paused", [])
        server.lists_models = True
        wait_for(lambda: user.read(f"prompts/{prompt['id']}/")["status"] == "done", "the automatic retry", 60)
    assert len(server.bills) == 1 and server.bills[0] > 0


def test_a_cost_reported_by_another_server_does_not_replace_entered_prices(user):
    response = reply("openai_compatible", calls=ANSWER)
    response["usage"]["cost"] = 0
    with serve_responses(response) as server:
        add_model(user, server.url, input_price=10, output_price=10)
        assert user.ask(create_organism(user), "Hello")["usage"]["cost_usd"] == pytest.approx(0.0012)


@pytest.mark.parametrize(
    "responses", [[reply("openai", calls=ANSWER)], [404, reply("openai_compatible", calls=ANSWER)]], ids=len
)
def test_a_model_that_refuses_tools_with_reasoning_answers_in_one_turn(user, responses):
    with serve_responses((400, {"error": {"message": TOOLS_WITH_REASONING}}), *responses) as server:
        add_model(user, server.url, input_price=1, output_price=1)
        prompt = user.ask(create_organism(user), "Hello")
    assert (prompt["answer"], prompt["usage"]["turns"], prompt["usage"]["assumed_cost_usd"]) == ("Done.", 1, 0)


def test_a_model_that_returns_reasoning_gets_a_higher_output_limit(user):
    first = chat_message(reasoning="Hmm", tool_calls=[NOTE_CALL])
    with serve_responses(first, reply("openai_compatible", calls=ANSWER)) as server:
        add_model(user, server.url)
        assert user.ask(create_organism(user), "Hello")["answer"] == "Done."
    assert [body["max_tokens"] for body in list_bodies(server)] == [4096, 16_384]


def test_requests_that_fill_a_shared_context_together_are_retried_without_compaction(user):
    barrier = threading.Barrier(2, timeout=30)

    def respond(request):
        if request in server.visits[:2]:
            barrier.wait()
            return CONTEXT_FULL
        return reply("openai_compatible", calls=ANSWER)

    with site(respond) as server:
        add_model(user, server.url)
        organisms = [create_organism(user) for _ in range(2)]
        prompts = [user.send(organism, "Hello") for organism in organisms]
        assert [user.finish(prompt)["answer"] for prompt in prompts] == ["Done."] * 2
    assert len(server.visits) == 4
    assert not any("compaction" in list_event_types(user, organism) for organism in organisms)


def test_a_request_that_fills_the_context_alone_is_compacted(user):
    first, summary = chat_message(tool_calls=[NOTE_CALL]), chat_message(content="Notes.")
    with serve_responses(first, CONTEXT_FULL, CONTEXT_FULL, summary, reply("groq", calls=ANSWER)) as server:
        add_model(user, server.url)
        organism = create_organism(user)
        assert user.ask(organism, "Hello")["answer"] == "Done."
    assert [name for name in list_event_types(user, organism) if name in ("model_retry", "compaction")] == [
        "model_retry",
        "compaction",
    ]


def test_schema_enforcement_failed_is_billed_and_retried_once(user):
    discarded = reply("anthropic", "{") | {"stop_reason": "schema_enforcement_failed"}
    with serve_responses(discarded, discarded, reply("anthropic", calls=ANSWER)) as server:
        add_model(user, server.url, kind="anthropic")
        prompt = user.ask(create_organism(user), "Hello")
    first, second, third = list_bodies(server)
    assert first == second != third
    assert (prompt["answer"], prompt["usage"]["output_tokens"]) == ("Done.", 60)
