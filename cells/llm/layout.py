"""The order of a reply's reasoning, text and calls, for the protocols that want reasoning back in its place.

A layout holds the reasoning itself, but only marks where the text and the calls go: the message has those.
"""

from collections.abc import Iterator

from cells.llm.messages import Json, Message, ToolCall

type Part = Json | str | ToolCall


def laid_out(message: Message, layout: list[Json]) -> list[tuple[Part, Json]]:
    """Each part of an assistant's message, with the provider's own fields for it. A dict is reasoning."""
    parts = [(part, kept) for part, kept in _parts(message, layout) if not isinstance(part, str) or part.strip()]
    # Reasoning that led to nothing, as in a reply that was cut off, is refused.
    while parts and isinstance(parts[-1][0], dict):
        parts.pop()
    return parts


def _parts(message: Message, layout: list[Json]) -> Iterator[tuple[Part, Json]]:
    text, calls = message.text, iter(message.calls)
    texts_left = sum("characters" in mark for mark in layout)
    if not layout:
        yield text, {}
        text = ""
    for mark in layout:
        if "reasoning" in mark:
            yield mark["reasoning"], {}
        elif "characters" in mark:
            texts_left -= 1
            end = mark["characters"] if texts_left else len(text)
            yield text[:end], mark.get("kept", {})
            text = text[end:]
        elif call := next(calls, None):
            yield call, mark.get("kept", {})
    yield text, {}
    for call in calls:
        yield call, {}
