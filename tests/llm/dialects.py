"""One reply as each protocol writes it, whole or streamed: 100 tokens in, of which 60 cached, and 20 out."""

import json

from tests.llm.provider import events

SIGNATURE = "c2lnbmF0dXJl"


def reply(kind, text="", calls=(), *, streamed=False, cut=False, reasoning=False):
    """A call is a name and its arguments as text."""
    return {"anthropic": _anthropic, "openai": _responses, "ollama": _ollama}.get(kind, _chat)(
        text, calls, streamed, cut, reasoning
    )


def chat_message(finish="stop", **message):
    return {"choices": [{"message": message, "finish_reason": finish}]}


def chat_stream(*deltas):
    return events(*({"choices": [{"delta": delta}]} for delta in deltas), "[DONE]")


def _pieces(text):
    return [text[at : at + 3] for at in range(0, len(text), 3)]


def _chat(text, calls, streamed, cut, reasoning):
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "prompt_tokens_details": {"cached_tokens": 60}}
    finish = "length" if cut else "tool_calls" if calls else "stop"
    made = [
        {"id": f"call_{at}", "type": "function", "function": {"name": name, "arguments": arguments}}
        for at, (name, arguments) in enumerate(calls)
    ]
    if reasoning:
        made[0]["extra_content"] = {"google": {"thought_signature": SIGNATURE}}
    if not streamed:
        return chat_message(finish, content=text or None, tool_calls=made) | {"usage": usage}
    deltas = [{"content": piece} for piece in _pieces(text)]
    for at, (call, (name, arguments)) in enumerate(zip(made, calls, strict=True)):
        deltas.append({"tool_calls": [call | {"index": at, "function": {"name": name, "arguments": ""}}]})
        deltas += [{"tool_calls": [{"index": at, "function": {"arguments": piece}}]} for piece in _pieces(arguments)]
    chunks = [{"choices": [{"delta": delta}]} for delta in deltas]
    return events(*chunks, {"choices": [{"finish_reason": finish}]}, {"choices": [], "usage": usage}, "[DONE]")


def _anthropic(text, calls, streamed, cut, reasoning):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 30, "output_tokens": 20}
    stop = "max_tokens" if cut else "tool_use" if calls else "end_turn"
    blocks = [{"type": "thinking", "thinking": "Let me see.", "signature": SIGNATURE}] if reasoning else []
    blocks += [{"type": "text", "text": text}] if text else []
    blocks += [{"type": "tool_use", "id": f"toolu_{at}", "name": c[0], "input": c[1]} for at, c in enumerate(calls)]
    if not streamed:
        content = [block | {"input": json.loads(block["input"])} if "input" in block else block for block in blocks]
        return {"type": "message", "content": content, "stop_reason": stop, "usage": usage}
    stream = [{"type": "message_start", "message": {"content": [], "usage": usage | {"output_tokens": 1}}}]
    for at, block in enumerate(blocks):
        fields = [key for key in ("thinking", "signature", "text", "input") if key in block]
        empty = block | {key: {} if key == "input" else "" for key in fields}
        stream += [{"type": "content_block_start", "index": at, "content_block": empty}, {"type": "ping"}]
        for key in fields:
            kind, name = ("input_json_delta", "partial_json") if key == "input" else (f"{key}_delta", key)
            deltas = [{"type": kind, name: piece} for piece in _pieces(block[key])]
            stream += [{"type": "content_block_delta", "index": at, "delta": delta} for delta in deltas]
        stream.append({"type": "content_block_stop", "index": at})
    stream.append({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 20}})
    return b"".join(f"event: {e['type']}\n".encode() + events(e) for e in [*stream, {"type": "message_stop"}])


def _responses(text, calls, streamed, cut, reasoning):
    items = [{"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SIGNATURE}] if reasoning else []
    if text:
        content = [{"type": "output_text", "text": text, "annotations": []}]
        items.append({"type": "message", "id": "msg_1", "role": "assistant", "content": content})
    items += [
        {"type": "function_call", "id": f"fc_{at}", "call_id": f"call_{at}", "name": name, "arguments": arguments}
        for at, (name, arguments) in enumerate(calls)
    ]
    usage = {"input_tokens": 100, "output_tokens": 20, "input_tokens_details": {"cached_tokens": 60}}
    whole = {"status": "incomplete" if cut else "completed", "output": items, "usage": usage, "error": None}
    if not streamed:
        return whole
    stream = []
    for at, item in enumerate(items):
        stream.append({"type": "response.output_item.added", "output_index": at, "item": item})
        kind = "output_text" if item["type"] == "message" else "function_call_arguments"
        for piece in _pieces(text if item["type"] == "message" else item.get("arguments", "")):
            stream.append({"type": f"response.{kind}.delta", "output_index": at, "delta": piece})
    return events(*stream, {"type": f"response.{whole['status']}", "response": whole})


def _ollama(text, calls, streamed, cut, reasoning):
    end = {"done": True, "done_reason": "length" if cut else "stop", "prompt_eval_count": 100, "eval_count": 20}
    message = {"tool_calls": [{"function": {"name": name, "arguments": json.loads(given)}} for name, given in calls]}
    if reasoning:
        message["thinking"] = SIGNATURE
    if not streamed:
        return {"message": message | {"content": text}} | end
    parts = [{"message": {"content": piece}, "done": False} for piece in _pieces(text)] + [{"message": message}, end]
    return "".join(json.dumps(part) + "\n" for part in parts).encode()
