"""What the cloud providers document, or are known to answer, played in their own words."""

import json

import pytest

from cells.llm import ceiling
from cells.llm.errors import Failure
from cells.llm.messages import ToolSpec, Usage
from tests.llm.dialects import chat_message, chat_stream, reply
from tests.llm.provider import asking, events
from tests.llm.test_failures import failure_of

TOO_LARGE = "Request too large for model `openai/gpt-oss-120b` in organization `org_1` on {}: Limit {}, Requested {}."
A_MINUTE = "tokens per minute (TPM)"


def outputs_asked(provider):
    return [body.get("max_tokens") or body["max_completion_tokens"] for body in provider.bodies]


@pytest.mark.parametrize(
    ("kind", "status", "complaint"),
    [
        ("anthropic", 400, "max_tokens: 32768 > 8192, which is the maximum allowed number of output tokens for claude"),
        ("groq", 400, "`max_completion_tokens` must be less than or equal to `8192`, the maximum value for it"),
        ("groq", 429, TOO_LARGE.format("output tokens per minute (OTPM)", 8192, 9000)),
        ("gemini", 400, "maxOutputTokens is 32768 but the supported range is from 1 (inclusive) to 8193 (exclusive)"),
        (
            "openai_compatible",
            400,
            "max_tokens is too large: 32768. This model supports at most 8192 completion tokens",
        ),
        ("openai_compatible", 400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]"),
    ],
)
async def test_the_longest_reply_is_learnt_from_one_refusal(provider, kind, status, complaint):
    provider.plays({"error": {"message": complaint}}, status)
    for wanted in (32768, 32768, 100):
        provider.plays(reply(kind, "Hi"))
        assert (await provider.client(kind).complete(asking(max_output=wanted))).message.text == "Hi"
    assert outputs_asked(provider) == [32768, 8192, 8192, 100]


@pytest.mark.parametrize(("kept", "later"), [(900, 4000), (-1, 16384)])
async def test_a_reply_is_fitted_to_a_small_plans_minute(provider, monkeypatch, kept, later):
    monkeypatch.setattr(ceiling, "KEPT_SECONDS", kept)
    provider.plays({"error": {"message": TOO_LARGE.format(A_MINUTE, 8000, 5000 + 16384)}}, 413)
    for _ in range(2):
        provider.plays(reply("groq", "Hi"))
        await provider.client("groq").complete(asking(max_output=16384))
    assert outputs_asked(provider) == [16384, 3000, later]


@pytest.mark.parametrize(("requested", "tries"), [(7900 + 4096, 1), (8001, 4)])
async def test_a_prompt_that_fills_the_minute_is_an_overflow(provider, requested, tries):
    for _ in range(tries):
        provider.plays({"error": {"message": TOO_LARGE.format(A_MINUTE, 8000, requested)}}, 413)
    assert (await failure_of(provider.client("groq"))).failure is Failure.OVERFLOW
    assert len(provider.bodies) == tries


@pytest.mark.parametrize(("wait", "seconds"), [("13m45.6s", 825.6), ("1h2m", 3720), ("6m 11s", 371)])
async def test_a_daily_allowance_that_refills_is_waited_for(provider, wait, seconds):
    said = f"Rate limit reached on tokens per day (TPD): Limit 200000, Used 199383. Please try again in {wait}."
    provider.plays({"error": {"message": said}}, 429)
    error = await failure_of(provider.client("groq"))
    assert (error.failure, error.retry_after) == (Failure.RATE_LIMIT, seconds)


async def test_reasoning_that_groq_could_not_parse_is_a_bad_turn(provider):
    provider.plays({"error": {"code": "output_parse_failed", "failed_generation": "We need to"}}, 400)
    completion = await provider.client("groq").complete(asking())
    assert (completion.stray_call, completion.message.text) == (True, "")


@pytest.mark.parametrize("delta", [{"content": "Half"}, {"reasoning": "Let me see"}])
async def test_a_stream_that_groq_stops_early_is_lost(provider, delta):
    stopped = events({"choices": [], "x_groq": {"error": "over_capacity"}})
    provider.plays(chat_stream(delta).replace(b"data: [DONE]", stopped + b"data: [DONE]"))
    error = await failure_of(provider.client("groq"))
    assert (error.failure, "over_capacity" in error.detail) == (Failure.LOST, True)


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("ending", "stop", "text"),
    [
        ('"refusal", "stop_details": {"explanation": "Not this."}', "refusal", "Not this."),
        ('"schema_enforcement_failed"', "end", ""),
    ],
)
async def test_what_claude_says_to_discard_is_paid_for_and_never_run(provider, streamed, ending, stop, text):
    body = reply("anthropic", "I will", [("note", "{}")], streamed=streamed, reasoning=True)
    body = body.decode() if streamed else json.dumps(body)
    provider.plays(body.replace('"stop_reason": "tool_use"', f'"stop_reason": {ending}').encode())
    completion = await provider.client("anthropic").complete(asking())
    message = completion.message
    assert (completion.stop, message.text, message.calls, message.opaque) == (stop, text, (), None)
    assert completion.usage == Usage(100, 20, 60, 30)


async def test_a_call_in_a_filtered_reply_is_never_run(provider):
    calls = [{"id": "1", "function": {"name": "note", "arguments": ""}}]
    provider.plays(chat_message("content_filter", tool_calls=calls))
    completion = await provider.client("gemini").complete(asking())
    assert (completion.stop, completion.message.calls) == ("refusal", ())


@pytest.mark.parametrize("code", ["bio_policy", "misalignment_policy_violation", "invalid_prompt"])
async def test_a_block_by_openais_policies_is_a_refusal(provider, code):
    error = {"code": code, "message": "Flagged."}
    begun = {"type": "response.output_item.added", "output_index": 0, "item": {"type": "reasoning"}}
    failed = {"type": "response.failed", "response": {"status": "failed", "error": error}}
    provider.plays(events(begun, {"type": "error"} | error, failed))
    completion = await provider.client("openai").complete(asking())
    assert (completion.stop, completion.message.text) == ("refusal", "Flagged.")


async def test_openai_is_asked_for_the_tier_that_is_priced(provider):
    provider.plays({"error": {"message": "Unknown parameter: 'service_tier'."}}, 400)
    provider.plays(reply("openai", "Hi"))
    assert (await provider.client("openai").complete(asking())).resent
    assert [body.get("service_tier") for body in provider.bodies] == ["default", None]


async def test_an_object_without_properties_is_mended_for_a_gemini_that_refuses_it(provider):
    def refuses(where):
        provider.plays([{"error": {"message": f"* {where}.properties: should be non-empty for OBJECT type"}}], 400)
        provider.plays(reply("gemini", "{}"))

    schema = {"type": "object", "properties": {"params": {"type": "object"}}}
    refuses("GenerateContentRequest.tools[0].function_declarations[0].parameters")
    await provider.client("gemini").complete(asking(tools=(ToolSpec("look", "", {}), ToolSpec("spawn", "", schema))))
    look, spawn = (tool["function"]["parameters"]["properties"] for tool in provider.bodies[-1]["tools"])
    assert look and spawn["params"]["properties"]
    refuses("GenerateContentRequest.generation_config.response_schema")
    await provider.client("gemini").complete(asking(tools=(), schema=schema))
    assert "response_format" not in provider.bodies[-1]


async def test_ollamas_cached_tokens_are_counted(provider):
    provider.plays(reply("ollama", "Hi") | {"prompt_eval_cached_count": 60})
    assert (await provider.client("ollama").complete(asking())).usage == Usage(100, 20, 60)


async def test_reasoning_beyond_the_limit_does_not_make_a_whole_reply_a_cut_one(provider):
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 9000}
    provider.plays(chat_message(content="Whole.") | {"usage": usage})
    completion = await provider.client().complete(asking())
    assert (completion.stop, completion.usage.output_tokens) == ("end", 8900)
