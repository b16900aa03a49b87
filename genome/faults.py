"""Says what is wrong with a field, and what would be right."""

from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from accounts.errors import Invalid

MOST_FAULTS = 50
MOST_CHOICES = 30
FEW_CHOICES = 8

SENTENCES = {
    "missing": "This field is required.",
    "string_type": "Must be text. In YAML, put it in quotes.",
    "string_too_short": "Must not be empty.",
    "string_too_long": "Must be at most {max_length:,} characters.",
    "too_long": "Must have at most {max_length:,} entries.",
    "tuple_type": "Must be a list, such as [one, two].",
    "dict_type": "Must be a mapping of names to values.",
    "model_type": "Must be a mapping of fields to values.",
}


def quoted(value: object) -> str:
    text = str(value)
    return f"“{text[:60]}…”" if len(text) > 60 else f"“{text}”"


def unknown(what: str, name: object, allowed: Collection[str]) -> str:
    near = get_close_matches(str(name)[:100].lower(), list(allowed), n=1)
    hint = f" Did you mean {near[0]}?" if near else ""
    if near and len(allowed) > FEW_CHOICES:
        return f"There is no {what} {quoted(name)}.{hint}"
    choices = ", ".join(sorted(allowed)[:MOST_CHOICES]) + (", …" if len(allowed) > MOST_CHOICES else "")
    return f"There is no {what} {quoted(name)}.{hint} Allowed: {choices or 'none'}."


def sentence(error: Mapping[str, Any]) -> str:
    """One of pydantic's errors, in the words of someone who writes YAML."""
    if error["type"] in SENTENCES:
        return SENTENCES[error["type"]].format(**error.get("ctx", {}))
    return error["msg"].removeprefix("Value error, ").replace("Input should be", "Must be").rstrip(".") + "."


def refuse(faults: Iterable[tuple[str, str]]) -> None:
    """Raises `Invalid` if there is any (field, fault)."""
    fields: dict[str, list[str]] = {}
    for _, (field, fault) in zip(range(MOST_FAULTS), faults, strict=False):
        fields.setdefault(field[:200], []).append(fault)
    if fields:
        raise Invalid(fields)
