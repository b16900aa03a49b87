"""A mind's turn under a JSON schema, for a model whose tool calls could not be parsed twice in one task."""

from dataclasses import replace

from cells.llm import schemas
from cells.llm.messages import Completion, Json, Request, ToolCall, ToolSpec
from cells.llm.names import new_id
from cells.llm.text_calls import calls_in
from cells.llm.values import storable

INSTRUCTION = "Call exactly one tool in each turn, by writing its name and arguments as JSON. To answer, call reply."


def build_request(request: Request) -> Request:
    """Replace `request.tools` with an output schema that admits one call of any of them."""
    options = [_build_call_schema(tool) for tool in request.tools]
    schema = {"type": "object", "properties": {"function": {"anyOf": options}}, "required": ["function"]}
    return Request(f"{request.system}\n\n{INSTRUCTION}", request.messages, schema=schema)


def _build_call_schema(tool: ToolSpec) -> Json:
    properties = {"name": {"type": "string", "enum": [tool.name]}, "arguments": schemas.parameters(tool.parameters)}
    return {"type": "object", "description": tool.description, "properties": properties, "required": [*properties]}


def parse_completion(completion: Completion, request: Request) -> Completion:
    """Turn the JSON in `completion` into calls of `request.tools`. Other JSON counts as a stray call."""
    if completion.message.calls or completion.stop == "refusal":
        return completion
    text, written_calls, is_stray = calls_in(completion.message.text, request)
    calls = [ToolCall(new_id(), name, storable(arguments)) for name, arguments in written_calls]
    message = replace(completion.message, text=text, calls=calls)
    return replace(completion, message=message, stray_call=is_stray or (not calls and text.lstrip().startswith("{")))
