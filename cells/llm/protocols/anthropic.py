"""Anthropic's Messages API."""

from typing import Any

from anthropic import AsyncAnthropic

from cells.llm import schemas
from cells.llm.client import CLAUDE_TOOL_PROMPT_TOKENS, EMPTY, order_to_call, order_to_fit
from cells.llm.draft import Draft
from cells.llm.failures import reported
from cells.llm.layout import Part, laid_out
from cells.llm.messages import Json, Listed, Message, Request, ToolCall, ToolSpec
from cells.llm.names import fitted_id, fitted_name
from cells.llm.sdk_client import SdkClient
from cells.llm.values import count, members, to_bytes

CACHED = {"type": "ephemeral"}
LENGTH = ("max_tokens", "model_context_window_exceeded", "pause_turn")
US_ONLY_MARKUP = 1.1
STREAMED_FIELDS = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}
USER_TURN = b'{"role":"user","content":['
ASSISTANT_TURN = b'{"role":"assistant","content":['


class Protocol(SdkClient):
    sdk_class = AsyncAnthropic
    path = "/v1/messages"
    hidden_tokens = CLAUDE_TOOL_PROMPT_TOKENS
    most_markup = US_ONLY_MARKUP
    complaints = {
        "no_forced_tool": r"tool_choice",
        "no_adaptive_thinking": r"adaptive.{0,40}not (supported|available)|thinking.{0,40}'adaptive'",
        "no_json_schema": r"output_config|output.format|structured output|schema is too complex|compiled grammar",
        "no_caching": r"cache_control",
    }

    def write_request(self, request: Request, stream: bool) -> bytes:
        quirks = self.quirks
        options: Json = {"model": self.endpoint.model_id, "max_tokens": request.max_output} | self.routing_options
        system, messages, tools = request.system, list(request.messages), self.written_tools(request.tools)
        if stream:
            options["stream"] = True
        if self.endpoint.reasons and "no_adaptive_thinking" not in quirks:
            options["thinking"] = {"type": "adaptive"}
        if request.forced_tool and "no_forced_tool" in quirks:
            messages.append(Message("user", order_to_call(request.forced_tool)))
        elif request.forced_tool:
            options["tool_choice"] = {"type": "tool", "name": request.forced_tool}
        elif not tools and (called := {fitted_name(call.name) for message in messages for call in message.calls}):
            # A history with calls needs tools to be declared.
            options["tools"] = [{"name": name, "input_schema": {"type": "object"}} for name in sorted(called)]
            options["tool_choice"] = {"type": "none"}
        if request.schema is not None:
            system += "\n\n" + order_to_fit(request.schema)
            schema = schemas.closed(schemas.plain(request.schema), {"const"}, all_required=False)
            if schema and "no_json_schema" not in quirks:
                options["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        caching = {} if "no_caching" in quirks else {"cache_control": CACHED}
        if system.strip():
            # This breakpoint serves every cell that has the same tools and instructions.
            options["system"] = [{"type": "text", "text": system} | caching]
        if tools and not request.forced_tool:
            # Writing to the cache costs extra, so only a conversation that will go on is written.
            options |= caching
        return b'{"messages":[%b]%b%b}' % (self._turns(messages), tools, members(options))

    def _turns(self, messages: list[Message]) -> bytes:
        """Turns alternate, the user's first and last, and the results of one turn's calls share a turn."""
        if not messages or messages[0].role == "assistant":
            messages.insert(0, Message("user", "Begin."))
        if messages[-1].role == "assistant":
            messages.append(Message("user", "Go on."))
        pieces, speaker = [], None
        for message, blocks in zip(messages, self.written(messages), strict=True):
            turn = ASSISTANT_TURN if message.role == "assistant" else USER_TURN
            pieces += [b",", blocks] if turn is speaker else [b"]},", turn, blocks]
            speaker = turn
        return b"".join([*pieces[1:], b"]}"])

    def write_message(self, message: Message, own: Json) -> bytes:
        text = message.text if message.text.strip() else EMPTY
        blocks: list[Json] = []
        if message.role == "tool":
            result = {"type": "tool_result", "tool_use_id": fitted_id(message.call_id), "content": text}
            blocks = [result | {"is_error": True} if message.failed else result]
        elif message.role == "assistant":
            blocks = [_block(part) for part, _ in laid_out(message, own.get("layout", []))]
        return to_bytes(blocks or [_block(text)])[1:-1]

    def write_tool(self, tool: ToolSpec) -> Json:
        return {"name": tool.name, "description": tool.description, "input_schema": schemas.parameters(tool.parameters)}

    def read_reply(self, reply: Json, draft: Draft) -> None:
        if reply.get("error") or "content" not in reply:
            raise reported(reply.get("error") or reply)
        layout: list[Json] = []
        for block in reply["content"] or ():
            draft.reasoned |= block["type"] in ("thinking", "redacted_thinking")
            if block["type"] == "text":
                draft.add_text(text := block.get("text") or "")
                layout.append({"characters": len(text)})
            elif block["type"] == "tool_use":
                draft.add_call(block.get("id"), block.get("name"), block.get("partial_json") or block.get("input"))
                layout.append({})
            elif block["type"] == "redacted_thinking" or block.get("signature"):
                layout.append({"reasoning": block})
                draft.opaque["layout"] = layout
        usage = reply.get("usage") or {}
        fresh, read, written = (
            count(usage.get(f"{kind}input_tokens")) or 0 for kind in ("", "cache_read_", "cache_creation_")
        )
        draft.set_usage(fresh + read + written, usage.get("output_tokens"), read, written)
        draft.set_cost(usage)
        if draft.usage and usage.get("inference_geo") == "us":
            draft.usage.markup = US_ONLY_MARKUP
        reason = reply.get("stop_reason")
        draft.retryable = reason == "schema_enforcement_failed"
        if reason == "refusal" or draft.retryable:
            draft.discard()
            draft.add_text((reply.get("stop_details") or {}).get("explanation") or "")
        draft.stop = "length" if reason in LENGTH else "refusal" if reason == "refusal" else "end"

    def read_event(self, event: Json, draft: Draft) -> None:
        """Puts the whole reply together, and reads that."""
        match event.get("type"):
            case "content_block_delta" if field := STREAMED_FIELDS.get(event["delta"]["type"]):
                block, pieces = draft.open[event["index"]]
                pieces.setdefault(field, []).append(piece := event["delta"].get(field) or "")
                if field == "text":
                    draft.show_text(piece)
                elif field == "partial_json":
                    draft.show_arguments(block.get("name"), piece)
            case "content_block_start":
                draft.open[event["index"]] = (event["content_block"], {})
            case "message_start":
                draft.open["reply"] = event["message"]
            case "message_delta":
                reply = draft.open.setdefault("reply", {})
                reply |= {key: event["delta"].get(key) for key in ("stop_reason", "stop_details")}
                counted = {
                    kind: tokens for kind, tokens in (event.get("usage") or {}).items() if tokens or kind == "cost"
                }
                reply["usage"] = (reply.get("usage") or {}) | counted
            case "message_stop":
                reply = draft.open.pop("reply", {})
                draft.end_stream()
                self.read_reply(reply | {"content": [_joined(*parts) for parts in draft.open.values()]}, draft)
            case "error":
                raise reported(event.get("error") or event)

    async def fetch_models(self) -> list[Listed]:
        return [
            Listed(
                model["id"],
                count(model.get("max_input_tokens")) or None,
                count(model.get("max_tokens")) or None,
                ((model.get("capabilities") or {}).get("thinking") or {}).get("supported"),
            )
            for model in (await self.get("/v1/models?limit=1000"))["data"]
            if model.get("lifecycle") != "retired"
        ]


def _block(part: Part) -> Json:
    if isinstance(part, ToolCall):
        return {"type": "tool_use", "id": fitted_id(part.id), "name": fitted_name(part.name), "input": part.arguments}
    return {"type": "text", "text": part} if isinstance(part, str) else part


def _joined(block: Json, pieces: dict[str, list[Any]]) -> Json:
    return block | {field: (block.get(field) or "") + "".join(parts) for field, parts in pieces.items()}
