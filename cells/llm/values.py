"""JSON on its way to a provider, and whatever a provider sent back made fit to store."""

import json
import math
from typing import Any

from pydantic_core import from_json, to_json

MAX_DEPTH = 64

# The standard library is slower, but takes half characters, broken UTF-8 and deep nesting.
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode
# Small models put raw line breaks inside strings, which can mean only one thing.
decoder = json.JSONDecoder(strict=False)


def to_bytes(value: object) -> bytes:
    try:
        return to_json(value)
    except ValueError:
        return _encode(value).encode(errors="replace")


def to_text(value: object) -> str:
    try:
        return to_json(value).decode()
    except ValueError:
        return _encode(value)


def from_bytes(raw: bytes) -> Any:
    try:
        return from_json(raw)
    except ValueError:
        return decoder.decode(raw.decode(errors="replace"))


def members(fields: dict[str, Any]) -> bytes:
    """An object's members, ready to follow others."""
    return b"," + to_bytes(fields)[1:-1] if fields else b""


def storable_text(text: str) -> str:
    if not text.isascii():
        # This also joins the halves of a character that a stream delivered apart.
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return text.replace("\0", "")


def storable(value: Any, depth: int = 0) -> Any:
    """Raises ValueError for what cannot be cleaned without changing its meaning."""
    if isinstance(value, str):
        return storable_text(value)
    if depth > MAX_DEPTH:
        raise ValueError(f"values are nested more than {MAX_DEPTH} deep")
    if isinstance(value, dict):
        return {storable_text(key): storable(part, depth + 1) for key, part in value.items()}
    if isinstance(value, list):
        return [storable(part, depth + 1) for part in value]
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("numbers must be finite")
    return value


def count(value: Any) -> int | None:
    """A number of tokens, however it was written; None if it is not one."""
    try:
        number = int(value)
    except TypeError, ValueError, OverflowError:
        return None
    return number if 0 <= number < 2**31 else None
