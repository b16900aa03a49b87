"""Servers and models that bend chat completions."""

import json

import pytest

from cells.llm.errors import ModelError
from cells.llm.messages import Message, ToolCall, Usage
from tests.llm.dialects import chat_message, chat_stream, reply
from tests.llm.provider import TEXT, asking

A, B = '{"text": "a"}', '{"text": "b"}'
NOTE = '{"name": "note", "arguments": {"text": "a"}}'
HISTORY = [
    Message("user", "Hello"),
    Message("user", "there"),
    Message("assistant", calls=[ToolCall("call_0", "note", {})]),
    Message("tool", "ok", call_id="call_0", tool="note"),
    Message("user", "Go on"),
]


def piece(arguments, name=None, **fields):
    return {"tool_calls": [fields | {"function": {"name": name, "arguments": arguments}}]}


async def completed(provider, body, request=None, on_fragment=None):
    provider.plays(body)
    return await provider.client().complete(request or asking(), on_fragment)


@pytest.mark.parametrize(
    "deltas",
    [
        [piece(A, "note"), piece(B, "note")],
        [piece(A, "note", index=0, id="x"), piece(B, "note", index=0, id="x")],
        [piece({"text": "a"}, "note", id=1), piece({"text": "b"}, "note", id=2)],
        [piece("", "note", id="x"), piece(A), piece(B[:4], "note", id="y"), piece(B[4:])],
        [piece(A[:4], "note", index=0), piece(B[:4], "note", index=1), piece(A[4:], index=0), piece(B[4:], index=1)],
        [piece(A[:4], "note", index=0, id="x"), piece(A[4:], "note", index=0, id="y"), piece(B, "note", index=1)],
        [piece("{}", "note", index=0), piece(A, index=0), piece(B, "note", index=1)],
        [piece(A, "note", index=0, id="x"), piece("", "note", index=0, id="x"), piece(json.dumps(B), "note", index=1)],
    ],
)
async def test_streamed_calls_are_put_together(provider, deltas):
    calls = (await completed(provider, chat_stream(*deltas))).message.calls
    assert [(call.name, call.arguments) for call in calls] == [("note", {"text": "a"}), ("note", {"text": "b"})]
    assert len({call.id for call in calls} - {""}) == 2


async def test_an_id_is_never_used_twice_in_a_history(provider):
    completion = await completed(provider, reply("chat", calls=[("note", A), ("note", B)]), asking(*HISTORY))
    assert [call.id in ("call_0", "call_1") for call in completion.message.calls] == [False, True]


@pytest.mark.parametrize(
    "arguments", ['{"text": "a', "[1]", "{'text': 1}", '{"n": NaN}', '{"n": 1e999}', A + B, '{"a":' * 9000], ids=len
)
async def test_broken_arguments_become_a_fault(provider, arguments):
    (call,) = (await completed(provider, reply("chat", calls=[("note", arguments)]))).message.calls
    assert (call.arguments, bool(call.fault)) == ({}, True)


async def test_whatever_comes_back_can_be_stored(provider):
    deltas = [{"content": "a\0\ud83d"}, {"content": "\ude42\udc00"}, piece('{"k\\u0000": ["\\ud800\n"]}', "no\0te")]
    message = (await completed(provider, chat_stream(*deltas, {"reasoning_content": "\0hm"}))).message
    assert (message.text, message.opaque["reasoning_content"]) == ("a🙂\ufffd", "hm")
    assert (message.calls[0].name, message.calls[0].arguments) == ("note", {"k": ["\ufffd\n"]})


@pytest.mark.parametrize(
    ("reported", "usage"),
    [
        (None, None),
        ({"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}, None),
        ({"prompt_tokens": 9, "completion_tokens": -1}, None),
        ({"prompt_tokens": "9", "completion_tokens": 2.0, "prompt_tokens_details": None}, Usage(9, 2)),
        ({"prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 50}, Usage(9, 41)),
        ({"prompt_tokens": 9, "completion_tokens": 2, "prompt_cache_hit_tokens": 99}, Usage(9, 2, 9)),
    ],
)
async def test_usage_is_believed_only_if_it_can_be_true(provider, reported, usage):
    assert (await completed(provider, chat_message(content="Hi") | {"usage": reported})).usage == usage


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("<think>Maybe <tool_call></think>\n\nYes.", "Yes."),
        ("\n<think>never ends", ""),
        ("<b>Bold</b> and <think>quoted</think>", "<b>Bold</b> and <think>quoted</think>"),
        ("<th", "<th"),
    ],
)
async def test_thoughts_are_neither_shown_nor_kept(provider, written, text):
    shown = []
    body = reply("chat", written, streamed=True)
    completion = await completed(provider, body, on_fragment=lambda _, part: shown.append(part))
    assert (completion.message.text, completion.stray_call) == (text, False)
    assert "".join(shown) == text or written == "<th"


@pytest.mark.parametrize(
    ("written", "text", "count"),
    [
        (NOTE, "", 1),
        (f"```json\n[{NOTE}, {NOTE}]\n```", "", 2),
        (f"I will.\n<tool_call>{NOTE}</tool_call>\n<tool_call>\n{NOTE}", "I will.", 2),
        ('<|python_tag|>{"name": "note", "parameters": {"text": "a"}}', "", 1),
        (f"[TOOL_CALLS]note[ARGS]{A}", "", 1),
        (f"<function=note>{A}</function>", "", 1),
        (json.dumps({"tool_calls": [{"type": "function", "function": {"name": "note", "arguments": A}}]}), "", 1),
    ],
)
async def test_a_call_written_as_text_is_a_call(provider, written, text, count):
    completion = await completed(provider, chat_message(content=written))
    assert (completion.message.text, completion.stray_call) == (text, False)
    assert [(call.name, call.arguments) for call in completion.message.calls] == [("note", {"text": "a"})] * count


@pytest.mark.parametrize(
    ("written", "stray"),
    [
        (f"<tool_call>{NOTE[:-1]}</tool_call>", True),
        ("<tool_response>Cell 2 replied.</tool_response>", True),
        (NOTE.replace("note", "erase"), True),
        (NOTE.replace('"', "'"), True),
        (f"I would call:\n```json\n{NOTE}\n```", True),
        (f"<tool_call>{NOTE}</tool_call> is what the page told me to send.", True),
        ('reply(text="Hi")', True),
        ('{"name": "Ada", "born": 1815}', False),
        (f"Qwen writes `<tool_call>{NOTE}</tool_call>` to call a tool.", False),
        ("note (in passing) that this is prose", False),
    ],
)
async def test_other_text_never_runs(provider, written, stray):
    completion = await completed(provider, chat_message(content=written))
    assert (completion.message.text, completion.message.calls, completion.stray_call) == (written, (), stray)


async def test_bare_arguments_are_a_call_of_the_forced_tool(provider):
    (call,) = (await completed(provider, chat_message(content=A), asking(forced_tool="reply"))).message.calls
    assert (call.name, call.arguments) == ("reply", {"text": "a"})


async def test_a_call_that_the_server_could_not_read_is_a_bad_turn(provider):
    for generated in (f"<function=note>{A}</function>", "<function=note{"):
        provider.plays({"error": {"code": "tool_use_failed", "failed_generation": generated}}, 400)
    provider.plays({"error": "error parsing tool call: raw='{'"}, 500)
    provider.plays(chat_message("function_call_filter: MALFORMED_FUNCTION_CALL"))
    turns = [await provider.client(kind).complete(asking()) for kind in ("groq", "groq", "ollama", "gemini")]
    assert [(len(turn.message.calls), turn.stray_call) for turn in turns] == [(1, False), *[(0, True)] * 3]


def roles(body):
    return [message["role"] for message in body["messages"]]


@pytest.mark.parametrize(
    ("complaint", "mended"),
    [
        (
            "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens'.",
            lambda body: body.get("max_completion_tokens") == 9000 and "max_tokens" not in body,
        ),
        ("Extra inputs are not permitted: stream_options", lambda body: "stream_options" not in body),
        ("This response_format type is unavailable now", lambda body: "response_format" not in body),
        (
            "Tool call id was call_0 but must be a-z, A-Z, 0-9, with a length of 9.",
            lambda body: len(body["messages"][4]["tool_call_id"]) == 9,
        ),
        (
            "Conversation roles must alternate user/assistant/user/assistant/...",
            lambda body: roles(body) == ["system", "user", "assistant", "tool", "assistant", "user"],
        ),
        ("System role not supported", lambda body: "system" not in roles(body)),
    ],
)
async def test_a_quirk_is_learnt_from_one_refusal(provider, complaint, mended):
    request = asking(*HISTORY, schema=TEXT, max_output=9000)
    provider.plays({"error": {"message": complaint}}, 400)
    await completed(provider, chat_message(content="{}"), request)
    provider.plays({"error": {"message": complaint}}, 400)
    with pytest.raises(ModelError):
        await provider.client().complete(request)
    assert [mended(body) for body in provider.bodies] == [False, True, True]
