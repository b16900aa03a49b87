"""Text: made fit for both databases, shortened and counted."""

import math
from contextlib import suppress
from typing import Any

import orjson
from pydantic_core import to_json

from genome.values import UNSTORABLE


def clean(text: str) -> str:
    if text.isascii() and "\x00" not in text:
        return text
    return UNSTORABLE.sub("\ufffd", text)


def clean_json(value: Any) -> Any:
    match value:
        case str():
            return clean(value)
        case float():
            return value if math.isfinite(value) else None
        case dict():
            return {clean(str(key)): clean_json(item) for key, item in value.items()}
        case list() | tuple():
            return [clean_json(item) for item in value]
    return value


def clean_bytes(value: Any) -> bytes:
    """As JSON. Text is cleaned where it enters; this is the net beneath that."""
    with suppress(orjson.JSONEncodeError):
        if b"\\u0000" not in (encoded := orjson.dumps(value)):
            return encoded
    return to_json(clean_json(value))


def preview(text: str, length: int = 160) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
