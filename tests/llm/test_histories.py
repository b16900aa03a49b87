"""Awkward histories are written validly for every provider, judged by the SDKs' own types and the documented rules."""

import json
import random
import re
from collections.abc import Iterator
from functools import cache

import pytest
from pydantic import TypeAdapter

from cells.llm.messages import Message, ToolCall
from tests.llm.dialects import reply
from tests.llm.provider import TEXT, TOOLS, asking

TEXTS = ["", " \n", "plain", 'quote " and \\ and 🙂', "lone \ud800 half"]
IDS = ["call_{}", "toolu_01A{}", "functions.note:{}", "x" * 90 + "{}", "ü {}"]
NAMES = ["note", "no_longer_offered", "made up.name", "n" * 100]


def random_history(rng):
    history = [Message("user", rng.choice(TEXTS))]
    for turn in range(rng.randint(0, 5)):
        calls = [
            ToolCall(rng.choice(IDS).format(f"{turn}{at}"), rng.choice(NAMES), rng.choice([{}, {"text": "é"}]))
            for at in range(rng.randint(0, 3))
        ]
        opaque = rng.choice([None, {"origin": "elsewhere", "layout": [{"reasoning": {"type": "foreign"}}]}])
        history.append(Message("assistant", rng.choice(TEXTS), calls, opaque=opaque))
        history += [
            Message("tool", rng.choice(TEXTS), call_id=call.id, tool=call.name, failed=rng.random() < 0.3)
            for call in calls
        ]
        history += [Message("user", rng.choice(TEXTS)) for _ in range(rng.randint(0, 2))]
    return history


@cache
def sdk_type(kind):
    if kind == "anthropic":
        from anthropic.types.message_create_params import MessageCreateParamsNonStreaming as Params
    elif kind == "openai":
        from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming as Params
    elif kind == "ollama":
        from ollama._types import ChatRequest as Params
    else:
        from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming as Params
    return TypeAdapter(Params)


def known_parts(value):
    """Lists are validated only as they are read, and unknown fields are dropped."""
    if isinstance(value, dict):
        return {key: known_parts(part) for key, part in value.items()}
    return [known_parts(part) for part in value] if isinstance(value, list | Iterator) else value


def check_calls(calls, results):
    assert [call_id for call_id, _ in calls] == results
    assert all(len(call_id) <= 40 and re.fullmatch(r"[\w-]{1,64}", name, re.ASCII) for call_id, name in calls)


def check_anthropic(body):
    turns = body["messages"]
    assert [turn["role"] for turn in turns] == ["user", "assistant"] * (len(turns) // 2) + ["user"]
    for said, answer in zip(turns[1::2], turns[2::2], strict=True):
        calls = [(block["id"], block["name"]) for block in said["content"] if block["type"] == "tool_use"]
        check_calls(calls, [block["tool_use_id"] for block in answer["content"][: len(calls)]])
        assert all(re.fullmatch(r"[\w-]+", call_id, re.ASCII) for call_id, _ in calls)
        assert body.get("tools") or not calls
    assert all(block.get("text", "x").strip() for turn in turns for block in turn["content"])


def check_responses(body):
    calls = [(item["call_id"], item["name"]) for item in body["input"] if item["type"] == "function_call"]
    check_calls(calls, [item["call_id"] for item in body["input"] if item["type"] == "function_call_output"])


def check_chat(body):
    calls = [(c["id"], c["function"]["name"]) for message in body["messages"] for c in message.get("tool_calls", ())]
    check_calls(calls, [message["tool_call_id"] for message in body["messages"] if message["role"] == "tool"])
    assert all(message["content"] or message["tool_calls"] for message in body["messages"])


def check_gemini(body):
    check_chat(body)
    for message in body["messages"]:
        if "tool_calls" in message:
            signature = message["tool_calls"][0].pop("extra_content")["google"]["thought_signature"]
            assert signature == "skip_thought_signature_validator"
        assert message["role"] != "tool" or message.pop("name")


CHECKS = {"anthropic": check_anthropic, "openai": check_responses, "groq": check_chat, "gemini": check_gemini}


@pytest.mark.parametrize("kind", [*CHECKS, "ollama"])
async def test_random_histories_are_valid(provider, kind):
    rng = random.Random(kind)
    shapes = [{}, {"tools": ()}, {"tools": TOOLS[1:], "forced_tool": "reply"}, {"tools": (), "schema": TEXT}]
    for _ in range(60):
        provider.plays(reply(kind, "Fine"))
        await provider.client(kind, reasons=True).complete(asking(*random_history(rng), **rng.choice(shapes)))
        body = provider.bodies[-1]
        assert "foreign" not in json.dumps(body)
        assert "tool_choice" not in body or body["tools"]
        if kind == "ollama":
            assert len(sdk_type(kind).validate_python(body).messages) == len(body["messages"])
        else:
            CHECKS[kind](body)
            assert known_parts(sdk_type(kind).validate_python(body)) == body


@pytest.mark.parametrize("kind", ["anthropic", "openai"])
async def test_replayed_reasoning_is_valid_and_never_comes_last(provider, kind):
    client, history = provider.client(kind), [Message("user", "Hello")]
    for turn in ({"text": "So.", "calls": [("note", "{}")]}, {"cut": True}, {}):
        provider.plays(reply(kind, **turn, reasoning=True))
        said = (await client.complete(asking(*history))).message
        history += [said, *(Message("tool", "ok", call_id=call.id) for call in said.calls), Message("user", "Go on")]
    body = provider.bodies[-1]
    assert known_parts(sdk_type(kind).validate_python(body)) == body
    assert len(re.findall('"signature"|"encrypted_content"', json.dumps(body))) == 1
