"""Chat completions, as Gemini, Groq and most self-hosted servers speak it."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from cells.llm import schemas
from cells.llm.client import EMPTY, LOCAL_SILENCE, Client, function_tool, opening, order_to_call, order_to_fit
from cells.llm.draft import Draft, DraftCall
from cells.llm.errors import ModelError
from cells.llm.failures import GarbledCall, reported
from cells.llm.messages import Endpoint, Json, Listed, Message, Request, ToolSpec
from cells.llm.names import SHORT_ID, fitted_id, fitted_name
from cells.llm.openai_sdk import RepeatingOpenAI
from cells.llm.protocols.responses_upgrade import ResponsesUpgrade
from cells.llm.reasoning_details import merge_fragment
from cells.llm.sdk_client import SdkClient
from cells.llm.values import count, decoder, members, to_bytes, to_text


@dataclass(frozen=True)
class Vendor:
    quirks: tuple[str, ...] = ()
    """Known from the start; any other is learnt from the server's first refusal."""
    silence: float = SdkClient.silence


VENDORS = {
    "gemini": Vendor(("signed_calls", "named_results", "gemini_schemas")),
    "groq": Vendor(("max_completion_tokens", "no_reasoning_replay")),
    "openai_compatible": Vendor(silence=LOCAL_SILENCE),
}
HOST_QUIRKS = {"api.deepseek.com": ("reasoning_content_required",)}

REQUIRES_RESPONSES = re.compile(
    r"tools with reasoning.{0,20}not supported|(use|only supported in) (the )?/?v1/responses", re.IGNORECASE
)
REASONING_TEXT_FIELDS = ("reasoning_content", "reasoning")
UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
"""What Gemini accepts on a call that another model made."""
ANY_ID = re.compile(r".{1,40}")
LENGTH = ("length", "max_tokens", "model_length")
REFUSAL = ("content_filter", "safety", "recitation", "prohibited_content")
CONTEXT_KEYS = ("context_window", "context_length", "max_model_len", "max_context_length")
USER = b'{"role":"user","content":"'
ACKNOWLEDGEMENT = b'{"role":"assistant","content":"Noted."}'


class Protocol(SdkClient):
    sdk_class = RepeatingOpenAI
    path = "/chat/completions"
    complaints = {
        "max_completion_tokens": r"max_tokens.{0,80}(not supported|unsupported|use .?max_completion_tokens)"
        r"|(unsupported|unknown|unrecognized).{0,30}max_tokens",
        "no_stream_options": r"stream_options|include_usage",
        "no_forced_tool": r"tool.choice",
        "gemini_schemas": r"specify the schema type field|other fields alongside any_of",
        "no_json_schema": r"response.(format|schema)|json.schema",
        "no_empty_objects": r"should be non-empty for OBJECT type",
        "reasoning_content_required": r"reasoning_content.{0,60}(must be passed back|is missing)"
        r"|missing .?reasoning_content",
        "no_reasoning_replay": r"reasoning(_content|_details)?\b.{0,60}(unsupported|not (permitted|allowed|supported))"
        r"|(unknown|unrecognized|unexpected|extra).{0,120}\breasoning(_content|_details)?\b",
        "signed_calls": r"missing a thought.signature",
        "short_ids": r"tool.call.ids?.{0,80}length.{0,4} 9",
        "alternating_roles": r"roles must alternate|role 'user' after role 'tool'|successive user",
        "no_system_role": r"system (role|messages?) .{0,10}not supported|developer instruction is not enabled",
    }

    def __init__(self, endpoint: Endpoint, *, disable_reasoning: bool = False) -> None:
        self._vendor = VENDORS[endpoint.kind]
        self.silence = self._vendor.silence
        super().__init__(endpoint)
        self.quirks = frozenset(self._vendor.quirks + HOST_QUIRKS.get(urlsplit(endpoint.base_url).netloc, ()))
        self._disable_reasoning = disable_reasoning

    def create_replacement(self, error: ModelError) -> Client | None:
        if self._disable_reasoning or not REQUIRES_RESPONSES.search(error.detail):
            return None
        return ResponsesUpgrade(self.endpoint, lambda: Protocol(self.endpoint, disable_reasoning=True))

    def write_request(self, request: Request, stream: bool) -> bytes:
        quirks = self.quirks
        limit = "max_completion_tokens" if "max_completion_tokens" in quirks else "max_tokens"
        options: Json = {"model": self.endpoint.model_id, limit: request.max_output} | self.routing_options
        system = request.system
        if self._disable_reasoning and request.tools:
            options["reasoning_effort"] = "none"
        if stream:
            options["stream"] = True
            if "no_stream_options" not in quirks:
                options["stream_options"] = {"include_usage": True}
        if request.forced_tool and "no_forced_tool" in quirks:
            system += "\n\n" + order_to_call(request.forced_tool)
        elif request.forced_tool:
            options["tool_choice"] = {"type": "function", "function": {"name": request.forced_tool}}
        if request.schema is not None:
            # Many servers only constrain the output, or ignore the format, and never show the model the schema.
            system += "\n\n" + order_to_fit(request.schema)
            if "no_json_schema" not in quirks:
                schema = self._fit_schema(schemas.plain(request.schema))
                options["response_format"] = {
                    "type": "json_schema",
                    "json_schema": {"name": "answer", "schema": schema},
                }
        parts = self.written(request.messages)
        if system:
            parts.insert(0, opening("user" if "no_system_role" in quirks else "system", system))
        if "alternating_roles" in quirks:
            parts = _alternating(parts)
        return b'{"messages":[%b]%b%b}' % (b",".join(parts), self.written_tools(request.tools), members(options))

    def write_message(self, message: Message, own: Json) -> bytes:
        ids = SHORT_ID if "short_ids" in self.quirks else ANY_ID
        written: Json = {"role": message.role, "content": message.text or ("" if message.calls else EMPTY)}
        if message.role == "tool":
            written["tool_call_id"] = fitted_id(message.call_id, ids)
            if "named_results" in self.quirks:
                written["name"] = fitted_name(message.tool)
        elif message.calls:
            calls = written["tool_calls"] = [
                {
                    "id": fitted_id(call.id, ids),
                    "type": "function",
                    "function": {"name": fitted_name(call.name), "arguments": to_text(call.arguments)},
                }
                for call in message.calls
            ]
            written["content"] = message.text or None
            if "signed_calls" in self.quirks:
                calls[0]["extra_content"] = UNSIGNED
            for position, call in enumerate(calls):
                if extra := own.get(f"call {position}"):
                    call["extra_content"] = extra
        replayed = ["extra_content"]
        if "no_reasoning_replay" not in self.quirks:
            # OpenRouter's `reasoning` repeats the text of its `reasoning_details`.
            replayed += ["reasoning_content", "reasoning_details" if "reasoning_details" in own else "reasoning"]
            if message.role == "assistant" and "reasoning_content_required" in self.quirks:
                written["reasoning_content"] = ""
        return to_bytes(written | {key: own[key] for key in replayed if key in own})

    def _fit_schema(self, schema: Json) -> Json:
        return schemas.for_gemini(schema) if "gemini_schemas" in self.quirks else schema

    def write_tool(self, tool: ToolSpec) -> Json:
        schema = self._fit_schema(schemas.parameters(tool.parameters))
        if "no_empty_objects" in self.quirks:
            schema = schemas.without_empty_objects(schema)
        return function_tool(tool, schema)

    def read_reply(self, reply: Any, draft: Draft) -> None:
        reply = reply[0] if isinstance(reply, list) else reply
        if not reply.get("choices"):
            raise reported(reply.get("error") or reply)
        self.read_event(reply, draft)

    def read_event(self, event: Json, draft: Draft) -> None:
        if event.get("error") or event.get("object") == "error":
            raise reported(event.get("error") or event)
        groq = event.get("x_groq") or {}
        if usage := event.get("usage") or groq.get("usage"):
            _read_usage(usage, draft)
        if groq.get("error"):
            raise reported(groq["error"])
        if not event.get("choices"):
            return
        choice = event["choices"][0]
        if delta := choice.get("delta"):
            _read_message(delta, draft, whole=False)
        elif (message := choice.get("message")) and not draft.open:
            _read_message(message, draft, whole=True)
        if reason := choice.get("finish_reason"):
            _read_finish(str(reason).lower(), choice, draft)

    async def fetch_models(self) -> list[Listed]:
        listing = await self.get("/models")
        return [
            Listed(
                str(model["id"]).removeprefix("models/"),
                next(filter(None, (count(model.get(key)) for key in CONTEXT_KEYS)), None),
                count(model.get("max_completion_tokens")),
            )
            for model in (listing if isinstance(listing, list) else listing["data"] or ())
        ]


def _alternating(parts: list[bytes]) -> list[bytes]:
    """For chat templates that take a user's message only at the start or after the assistant's."""
    joined = parts[:1]
    for part in parts[1:]:
        if part.startswith(USER) and joined[-1].startswith(USER):
            joined[-1] = joined[-1].removesuffix(b'"}') + b"\\n\\n" + part.removeprefix(USER)
        elif part.startswith(USER) and joined[-1].startswith(b'{"role":"tool"'):
            joined += [ACKNOWLEDGEMENT, part]
        else:
            joined.append(part)
    return joined


def _read_message(message: Json, draft: Draft, whole: bool) -> None:
    if content := message.get("content"):
        if isinstance(content, list):
            content = "".join(part if isinstance(part, str) else part.get("text") or "" for part in content)
        draft.add_text(content if isinstance(content, str) else to_text(content))
    if refusal := message.get("refusal"):
        draft.add_text(str(refusal))
        draft.stop = "refusal"
    _read_reasoning(message, draft, whole)
    if extra := message.get("extra_content"):
        draft.opaque["extra_content"] = extra
    calls = message.get("tool_calls") or message.get("function_call") or ()
    for call in [calls] if isinstance(calls, dict) else calls:
        _read_call(call, draft, whole)


def _read_reasoning(message: Json, draft: Draft, whole: bool) -> None:
    for key in REASONING_TEXT_FIELDS:
        # DeepSeek requires an empty `reasoning_content` back too.
        if isinstance(piece := message.get(key), str) and (piece or key == "reasoning_content"):
            draft.opaque[key] = draft.opaque.get(key, "") + piece
            draft.reasoned |= bool(piece.strip())
    if details := message.get("reasoning_details"):
        draft.reasoned = True
        if whole:
            draft.opaque["reasoning_details"] = details
        else:
            for fragment in details:
                merge_fragment(draft.opaque.setdefault("reasoning_details", []), fragment)


def _read_call(piece: Json, draft: Draft, whole: bool) -> None:
    function = piece.get("function") or piece
    call_id, name, arguments = piece.get("id"), function.get("name"), function.get("arguments")
    index = piece.get("index")
    call = None if whole else draft.open.get(index) if index is not None else draft.calls[-1] if draft.calls else None
    if call is None and not whole and not name and not call_id and draft.calls:
        call = draft.calls[-1]
    # Indexes and ids go missing or repeat, so a name after complete arguments also starts a call.
    if call is None or (name and call.name and _starts_another(call, call_id, name, arguments)):
        call = draft.add_call(call_id, name)
        if not whole:
            draft.open[index] = call
    call.id, call.name = call.id or str(call_id or ""), call.name or str(name or "")
    if call.pieces == ["{}"] and arguments:
        call.pieces.clear()  # it only held the place
    draft.add_arguments(call, arguments)
    if extra := piece.get("extra_content"):
        position = next(at for at, other in enumerate(draft.calls) if other is call)
        draft.opaque[f"call {position}"] = extra


def _starts_another(call: DraftCall, call_id: Any, name: str, arguments: Any) -> bool:
    if name != call.name:
        return True
    if not call.pieces:
        return bool(call_id and call.id and str(call_id) != call.id and not arguments)
    if not call.pieces[-1].rstrip().endswith("}") or (not arguments and call_id and str(call_id) == call.id):
        return False
    try:
        decoder.decode("".join(call.pieces))
    except ValueError:
        return bool(call_id) and str(call_id) != call.id
    return True


def _read_finish(reason: str, choice: Json, draft: Draft) -> None:
    if reason == "error":
        raise reported(choice.get("error") or "the model stopped with an error")
    if "malformed_function_call" in reason:
        raise GarbledCall("The model wrote a tool call that the provider could not read.", "")
    draft.finished = True
    if reason in LENGTH:
        draft.stop = "length"
    elif reason.startswith(REFUSAL):
        draft.stop = "refusal"


def _read_usage(usage: Any, draft: Draft) -> None:
    if not isinstance(usage, dict):
        return
    prompt = count(usage.get("prompt_tokens", usage.get("input_tokens")))
    output = count(usage.get("completion_tokens", usage.get("output_tokens")))
    if prompt and (total := count(usage.get("total_tokens"))):
        output = max(output or 0, total - prompt)  # Gemini bills reasoning, but counts it only in the total
    details = usage.get("prompt_tokens_details") or {}
    cached = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens")
    draft.set_usage(prompt, output, cached, details.get("cache_write_tokens"))
    draft.set_cost(usage)
    draft.reasoned |= bool(count((usage.get("completion_tokens_details") or {}).get("reasoning_tokens")))
