"""Turns what a person or a model gave into bounded JSON that both databases can store."""

import json
import math
import re
from typing import Any

from accounts.errors import Invalid
from genome import limits

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(data: Any, field: str) -> Any:
    return _Walk(field).copy(data, 0, field)


class _Walk:
    def __init__(self, field: str) -> None:
        self.field, self.values, self.characters = field, 0, 0

    def copy(self, value: Any, depth: int, place: str) -> Any:
        self.values += 1
        self.characters += len(value) if isinstance(value, str) else 1
        if self.values > limits.VALUES or self.characters > limits.BYTES:
            most = f"{limits.BYTES:,} characters and {limits.VALUES:,} values"
            raise Invalid.field(self.field, f"Must be at most {most}.")
        if depth > limits.DEPTH:
            raise Invalid.field(place, f"Must be nested at most {limits.DEPTH} deep.")
        match value:
            case str():
                return UNSTORABLE.sub("\ufffd", value)
            case int() | None:
                return value
            case dict():
                copied = {}
                for name, item in value.items():
                    spelt = json.dumps(name) if name is None or isinstance(name, bool) else str(name)
                    key = self.copy(spelt, depth, place)
                    copied[key] = self.copy(item, depth + 1, key if place == "phenotype" else place)
                return copied
            case list() | tuple():
                return [self.copy(item, depth + 1, place) for item in value]
            case float() if math.isfinite(value):
                return value
        raise Invalid.field(place, "Must hold only text, finite numbers, true, false, lists and mappings.")
