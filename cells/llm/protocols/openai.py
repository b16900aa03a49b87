"""OpenAI's Responses API, used without state: the provider is asked to store nothing."""

import re
from typing import Any

from cells.llm import schemas
from cells.llm.client import EMPTY, order_to_call, order_to_fit
from cells.llm.draft import Draft
from cells.llm.failures import reported
from cells.llm.layout import Part, laid_out
from cells.llm.messages import Json, Listed, Message, Request, ToolCall, ToolSpec
from cells.llm.names import fitted_id, fitted_name
from cells.llm.openai_sdk import RepeatingOpenAI
from cells.llm.sdk_client import SdkClient
from cells.llm.values import members, to_bytes, to_text

STRICT_KEYWORDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minItems", "maxItems"}
REASONING_FIELDS = ("type", "id", "summary", "encrypted_content")
FORBIDDEN = re.compile(r"invalid_prompt|.*_policy(_violation)?")


class Protocol(SdkClient):
    sdk_class = RepeatingOpenAI
    path = "/responses"
    least_output = 16
    complaints = {
        "no_service_tier": r"service.tier",
        "no_include": r"encrypted content is not supported|parameter.{0,10}'include'",
        "no_forced_tool": r"tool.choice",
        "no_json_schema": r"text\.format|response_format|json_schema",
    }

    def write_request(self, request: Request, stream: bool) -> bytes:
        quirks = self.quirks
        options: Json = {"model": self.endpoint.model_id, "max_output_tokens": request.max_output, "store": False}
        options |= self.routing_options
        system = request.system
        if stream:
            options["stream"] = True
        if "no_service_tier" not in quirks:
            options["service_tier"] = "default"  # else the project's own, which can cost several times the list price
        if self.reasons and "no_include" not in quirks:
            options["include"] = ["reasoning.encrypted_content"]
        if request.forced_tool and "no_forced_tool" in quirks:
            system += "\n\n" + order_to_call(request.forced_tool)
        elif request.forced_tool:
            options["tool_choice"] = {"type": "function", "name": request.forced_tool}
        if request.schema is not None:
            schema = schemas.plain(request.schema)
            if schema.get("type") != "object" or "no_json_schema" in quirks:
                system += "\n\n" + order_to_fit(request.schema)
            else:
                strict = schemas.closed(schema, STRICT_KEYWORDS, all_required=True)
                wanted = {"type": "json_schema", "name": "answer", "schema": strict or schema, "strict": bool(strict)}
                options["text"] = {"format": wanted}
        if system:
            options["instructions"] = system
        items = b",".join(self.written(request.messages))
        return b'{"input":[%b]%b%b}' % (items, self.written_tools(request.tools), members(options))

    def write_message(self, message: Message, own: Json) -> bytes:
        text = message.text or EMPTY
        items: list[Json] = []
        if message.role == "tool":
            items = [{"type": "function_call_output", "call_id": fitted_id(message.call_id), "output": text}]
        elif message.role == "assistant":
            items = [_item(part, kept) for part, kept in laid_out(message, own.get("layout", []))]
        return to_bytes(items or [{"type": "message", "role": message.role, "content": text}])[1:-1]

    def write_tool(self, tool: ToolSpec) -> Json:
        # Strict mode, the default here, would make every optional parameter a required one.
        described = {"type": "function", "name": tool.name, "description": tool.description, "strict": False}
        return described | {"parameters": schemas.parameters(tool.parameters)}

    def read_reply(self, reply: Json, draft: Draft) -> None:
        usage = reply.get("usage") or {}
        cache = usage.get("input_tokens_details") or {}
        tokens = usage.get("input_tokens"), usage.get("output_tokens")
        draft.set_usage(*tokens, cache.get("cached_tokens"), cache.get("cache_write_tokens"))
        draft.set_cost(usage)
        if reply.get("error") or "output" not in reply or reply.get("status") in ("failed", "cancelled"):
            _read_error(reply.get("error") or reply.get("status") or reply, draft)
            return
        layout: list[Json] = []
        for item in reply["output"] or ():
            draft.reasoned |= item["type"] == "reasoning"
            # An item's id ties it to the reasoning before it, and means nothing without.
            keys = ("id", "phase") if any("reasoning" in mark for mark in layout) else ("phase",)
            kept = {key: item[key] for key in keys if item.get(key)}
            if item["type"] == "function_call":
                draft.add_call(item.get("call_id"), item.get("name"), item.get("arguments"))
                layout.append({"kept": kept})
            elif item["type"] == "message":
                parts = item.get("content") or ()
                draft.add_text(text := "".join(part.get("text") or part.get("refusal") or "" for part in parts))
                layout.append({"characters": len(text), "kept": kept})
                if any(part.get("refusal") for part in parts):
                    draft.stop = "refusal"
            elif item["type"] == "reasoning" and item.get("encrypted_content"):
                layout.append({"reasoning": {key: item[key] for key in REASONING_FIELDS if key in item}})
        if any(mark.get("reasoning") or mark["kept"] for mark in layout):
            draft.opaque["layout"] = layout
        if reply.get("status") == "incomplete":
            filtered = (reply.get("incomplete_details") or {}).get("reason") == "content_filter"
            draft.stop = "refusal" if filtered else "length"

    def read_event(self, event: Json, draft: Draft) -> None:
        """The last event repeats the whole reply, so the pieces are only shown."""
        match event.get("type"):
            case "response.output_text.delta":
                draft.show_text(event["delta"])
            case "response.function_call_arguments.delta":
                draft.show_arguments(draft.open.get(event.get("output_index"), {}).get("name"), event["delta"])
            case "response.output_item.added" | "response.output_item.done":
                draft.open[event.get("output_index")] = event["item"]
            case "response.completed" | "response.incomplete" | "response.failed":
                reply = event["response"]
                draft.end_stream()
                self.read_reply(reply | {"output": reply.get("output") or list(draft.open.values())}, draft)
            case "error" | None:
                _read_error(event.get("error") or event, draft)

    async def fetch_models(self) -> list[Listed]:
        return [Listed(model["id"]) for model in (await self.get("/models"))["data"]]


def _read_error(error: Any, draft: Draft) -> None:
    """A block by the usage policies is the model's refusal: the same request would be blocked, and billed, again."""
    if not (isinstance(error, dict) and FORBIDDEN.fullmatch(str(error.get("code")))):
        raise reported(error)
    draft.end_stream()
    draft.discard()
    draft.add_text(str(error.get("message") or ""))
    draft.stop = "refusal"


def _item(part: Part, kept: Json) -> Json:
    if isinstance(part, ToolCall):
        call = {"type": "function_call", "call_id": fitted_id(part.id), "name": fitted_name(part.name)}
        return call | {"arguments": to_text(part.arguments)} | kept
    if isinstance(part, dict):
        return part
    said: Json = {"type": "message", "role": "assistant", "content": part} | kept
    if "id" in kept:
        said |= {"status": "completed", "content": [{"type": "output_text", "text": part, "annotations": []}]}
    return said
