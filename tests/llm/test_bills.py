"""A call's reservation against what its provider bills, through the runtime's one way to a model."""

from types import SimpleNamespace
from unittest.mock import AsyncMock, MagicMock

import pytest

from accounts.catalogue import look_up, reasons
from accounts.offers import Offer
from accounts.prices import Prices
from cells.life.lines import Line
from cells.life.thinking import Call, call_model
from cells.llm.limiter import Limiter
from cells.llm.messages import Message
from tests.llm.dialects import SIGNATURE, reply
from tests.llm.provider import asking


def cell_on(provider, kind):
    """A cell whose prompt has no limits, and keeps each claim with what it came to."""
    offer = Offer("m", kind, "m", "", "", 1, 200_000, None, Prices(2, 10, 0.2, 2.5), False, False, None)
    line, settled = Line(offer, provider.client(kind), Limiter(1), ""), []
    run = MagicMock(out_of_steps=False, budget=AsyncMock(), lines=MagicMock(open=AsyncMock(return_value=line)))
    run.settle = lambda claim, model, usage, cost: settled.append(SimpleNamespace(claim=claim, cost=cost))
    return MagicMock(run=run, notes={}, organism=MagicMock(pending=AsyncMock())), settled


async def test_claudes_own_instructions_and_its_us_prices_are_reserved(provider):
    cell, settled = cell_on(provider, "anthropic")
    usage = {"cache_creation_input_tokens": 804 + 150, "output_tokens": 4096, "inference_geo": "us"}
    provider.plays(reply("anthropic", "Hi") | {"usage": usage})
    await call_model(cell, Call(asking()))
    assert provider.sizes[0] < 804
    assert settled[0].cost == pytest.approx(1.1 * (954 * 2.5 + 4096 * 10) / 1e6)
    assert settled[0].cost <= settled[0].claim.cost
    assert settled[0].claim.input_tokens >= 954


async def test_the_least_reply_that_openai_allows_is_reserved_and_asked_for(provider):
    cell, settled = cell_on(provider, "openai")
    provider.plays(reply("openai", "Hi"))
    await call_model(cell, Call(asking(), most_output=1))
    assert provider.bodies[0]["max_output_tokens"] == settled[0].claim.output_tokens == 16


async def test_reasoning_that_was_left_out_hides_nothing_that_is_added_later(provider):
    cell, settled = cell_on(provider, "anthropic")
    thought = reply("anthropic", "Hi", reasoning=True)
    thought["content"][0]["signature"] = SIGNATURE * 1000
    provider.plays(thought)
    history = [Message("user", "Hello"), (await call_model(cell, Call(asking()))).message, Message("user", "Go on")]
    provider.plays({"error": {"message": "Invalid `signature` in `thinking` block"}}, 400)
    for more in ([], [Message("user", "7" * 13_000)]):
        provider.plays(reply("anthropic", "Hi"))
        await call_model(cell, Call(asking(*history, *more), thread="one"))
    assert settled[-1].claim.input_tokens > 13_000


def test_openai_costs_more_at_a_regional_address():
    for model in ("gpt-6.2-sol", "gpt-of-tomorrow"):
        usual, regional = (
            look_up("openai", f"https://{region}api.openai.com/v1", model, private=False) for region in ("", "eu.")
        )
        for size in (1000, 500_000):
            assert regional.prices.cost(size, 500, 200) == pytest.approx(1.1 * usual.prices.cost(size, 500, 200))


def test_a_fee_for_each_call_is_charged_and_reserved():
    prices = look_up("openai_compatible", "https://api.perplexity.ai", "sonar", private=False).prices
    per_input, per_output = prices.worst_rates(400)
    assert 0.005 < prices.cost(100, 10) <= 400 * per_input + 10 * per_output


def test_geminis_aliases_reason():
    assert reasons("gemini-flash-latest")
