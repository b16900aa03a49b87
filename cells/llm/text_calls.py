"""Tool calls that a model wrote as text, as small models and servers with the wrong template do.

Only text that can mean nothing else becomes a call: a call that is quoted or discussed must never run.
"""

import re
from typing import Any

from cells.llm.messages import Json, Request
from cells.llm.values import decoder

type Written = list[tuple[str, Json]]

FENCED = re.compile(r"```(?:json|tool_call|tool_code|xml)?[ \t]*\n((?:(?!\n```).)*)\n?```", re.DOTALL)
QUOTED = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
OPENER = re.compile(
    r"<(?:tool_calls?|function_calls?|\|python_tag\|)>|\[TOOL_CALLS\]|<function=|<invoke name=|<\|tool.call"
)
FILLER = re.compile(r"(?:[\s,;]|</?(?:tool_calls?|function_calls?|\|python_tag\|)>|</function>|\[TOOL_CALLS\])*")
NAME_FIRST = re.compile(r"<function=([\w.-]+)>\s*|([\w.-]+)\[ARGS\]")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "input")
NAMED = re.compile(r"""["'](?:name|tool|function)["']\s*:\s*["']([\w.-]+)["']""")
WITH_ARGUMENTS = re.compile(r"""["'](?:arguments|parameters|args|input)["']\s*:""")
CALL_END = re.compile(r"\}|</(?:tool_calls?|function_calls?|function|invoke)>")
CALLED_LIKE_CODE = re.compile(r"\[?([\w-]+)(?:\(\s*(?:\w+\s*=|[\"'{)])|\s*\{\s*\")")


def unfenced(text: str) -> str:
    """The inside of a text that is one code block."""
    fenced = FENCED.fullmatch(text.strip())
    return fenced[1].strip() if fenced else text


def calls_in(text: str, request: Request) -> tuple[str, Written, bool]:
    """The remaining text, the calls, and whether there seems to be a call that could not be read."""
    offered = {tool.name for tool in request.tools}
    bare = unfenced(text).strip()
    opener = OPENER.search(QUOTED.sub(lambda quoted: " " * len(quoted[0]), bare))
    start = opener.start() if opener else 0
    calls = _read_calls(bare[start:])
    if calls and all(name in offered for name, _ in calls):
        return bare[:start].strip(), calls, False
    if not calls and (arguments := _forced_arguments(bare, request)):
        return "", [(request.forced_tool or "", arguments)], False
    return text, [], bool(opener) or _looks_like_a_call(bare, offered)


def find_stray_call_end(text: str) -> int:
    """The offset after an unparsed call. A small model often goes on to invent its result, and then believes that."""
    call = text.partition("<tool_response>")[0]
    ends = [match.end() for match in CALL_END.finditer(call)]
    return ends[-1] if ends else len(call)


def _read_calls(text: str) -> Written:
    """Empty unless the text is calls from start to end."""
    calls: Written = []
    at = 0
    try:
        while (at := _past_filler(text, at)) < len(text):
            named = NAME_FIRST.match(text, at)
            value, at = decoder.raw_decode(text, named.end() if named else at)
            if named:
                value = {"name": named[1] or named[2], "arguments": value}
            elif isinstance(value, dict) and value.keys() == {"tool_calls"}:
                value = value["tool_calls"]
            calls += map(_read_call, value if isinstance(value, list) else [value])
    except ValueError, RecursionError:
        return []
    return calls


def _past_filler(text: str, at: int) -> int:
    filler = FILLER.match(text, at)
    return filler.end() if filler else at


def _read_call(value: Any) -> tuple[str, Json]:
    if isinstance(value, dict) and isinstance(value.get("function"), dict):
        value = value["function"]
    if isinstance(value, dict) and isinstance(value.get("name"), str):
        keys = value.keys() - {"name", "id", "type"}
        if len(keys) == 1 and (key := keys.pop()) in ARGUMENT_KEYS:
            arguments = decoder.decode(value[key]) if isinstance(value[key], str) else value[key]
            if isinstance(arguments, dict):
                return value["name"], arguments
    raise ValueError("not a call")


def _forced_arguments(text: str, request: Request) -> Json | None:
    """With only one tool to call, an object that has just its parameters is a call of it."""
    tool = next((tool for tool in request.tools if tool.name == request.forced_tool), None)
    if tool is None or not text.startswith("{"):
        return None
    try:
        value = decoder.decode(text)
    except ValueError, RecursionError:
        return None
    fits = set(tool.parameters.get("required", ())) <= value.keys() <= set(tool.parameters.get("properties", ()))
    return value if fits else None


def _looks_like_a_call(text: str, offered: set[str]) -> bool:
    if text.startswith("<tool_response>"):  # it made up the result of a call
        return True
    if (called := CALLED_LIKE_CODE.match(text)) and called[1] in offered:
        return True
    names = NAMED.findall(text)
    if not names or not WITH_ARGUMENTS.search(text):
        return False
    if text.startswith(("{", "[")):
        return not offered.isdisjoint(names) or bool(re.search(r'"arguments"\s*:\s*\{', text) and _read_calls(text))
    return not offered.isdisjoint(names) and text.rstrip("` \n").endswith(("}", "]"))
