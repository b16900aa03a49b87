"""JSON and JSON Lines, with escapes resolved and each record on a line of its own."""

import json
import re
from collections.abc import Iterator
from typing import Any

from organisms.documents.readers.faults import Unreadable

LINE = 600
SPACE = re.compile(r"\s*")


class Literal(str):
    """A number as it was written: 1.10 and a 30-digit id would not survive a float."""


class Pairs(list[tuple[str, Any]]):
    """An object, which keeps a key that occurs twice."""


DECODER = json.JSONDecoder(
    parse_float=Literal, parse_int=Literal, parse_constant=Literal, object_pairs_hook=Pairs, strict=False
)
_scalar = json.JSONEncoder(ensure_ascii=False).encode


def read_json(text: str) -> str:
    try:
        return "\n".join(_written(value, "") for value in _values(text))
    except json.JSONDecodeError as error:
        raise Unreadable(
            f"It is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg.removesuffix(' at')}."
            " Mend it, or rename it to .txt to have it read as it is."
        ) from None


def _values(text: str) -> Iterator[Any]:
    at = 0
    while (at := SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        value, at = DECODER.raw_decode(text, at)
        yield value


def _written(value: Any, indent: str) -> str:
    if not isinstance(value, list):
        return value if isinstance(value, Literal) else _scalar(value)
    inner = indent + " "
    if isinstance(value, Pairs):
        (left, right), parts = "{}", [f"{_scalar(key)}: {_written(item, inner)}" for key, item in value]
    else:
        (left, right), parts = "[]", [_written(item, inner) for item in value]
    if sum(map(len, parts)) <= LINE:
        return left + ", ".join(parts) + right
    return f"{left}\n{inner}" + f",\n{inner}".join(parts) + f"\n{indent}{right}"
