"""Checking a model's JSON against a schema that a model may have written too, with bounded work."""

import time
from collections.abc import Callable, Hashable, Iterator
from contextvars import ContextVar
from functools import lru_cache
from itertools import count
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, exceptions, validators
from pydantic_core import SchemaError as PatternError
from pydantic_core import SchemaValidator, core_schema, from_json, to_json
from referencing import Registry
from referencing.exceptions import Unresolvable

from accounts.errors import Refusal
from genome.schema import find_schema_error
from organisms.log import Json
from organisms.text import preview

MOST_TESTS = 50_000
LARGEST_SCHEMA = 100_000
MAX_CPU_SECONDS = 5
MAX_SHOWN_CHOICES = 100

_budget: ContextVar[tuple[Iterator[int], float]] = ContextVar("budget")
"""Of the running validation: its counter of tests, and its deadline in thread CPU time."""


class ValidationTimeoutError(Refusal):
    pass


@lru_cache(maxsize=256)
def check_schema(encoded: bytes) -> None:
    if len(encoded) > LARGEST_SCHEMA:
        raise Refusal(f"A schema may take at most {LARGEST_SCHEMA:,} bytes.", code="invalid")
    if error := find_schema_error(encoded):
        raise Refusal(f"The schema is not a valid JSON schema: {error[1]}.", code="invalid")
    _validator(encoded)


def validate(value: Any, schema: Json, max_cpu_seconds: float = MAX_CPU_SECONDS) -> None:
    _budget.set((count(), time.thread_time() + max_cpu_seconds))
    try:
        fault = exceptions.best_match(_validator(to_json(schema)).iter_errors(value))
    except RecursionError, Unresolvable:
        raise Refusal("A $ref in the schema leads nowhere, or only to itself.", code="invalid") from None
    if fault:
        problem = f"{fault.json_path}: {preview(fault.message, 300)}"
        raise Refusal(f"The model's JSON does not fit the schema. {problem}", code="bad_output")


@lru_cache(maxsize=256)
def _validator(encoded: bytes) -> Any:
    if b'"patternProperties":' in encoded:
        raise Refusal("The schema has patternProperties. Use properties or additionalProperties.", code="invalid")
    # $schema would switch to a validator without bounds, and the empty registry keeps a $ref from being fetched.
    return _Bounded(from_json(encoded.replace(b'"$schema":', b'"$comment":')), registry=Registry())


@lru_cache(maxsize=256)
def _matcher(pattern: str) -> SchemaValidator:
    """Matches in linear time, which Python's own engine does not."""
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))
    except PatternError:
        raise Refusal(f"The pattern {preview(pattern)!r} may not look around or refer back.", code="invalid") from None


def _pattern(validator: Any, pattern: str, instance: Any, schema: Json) -> Iterator[ValidationError]:
    if isinstance(instance, str) and not _matcher(pattern).isinstance_python(instance):
        yield ValidationError(f"{instance!r} does not match {pattern!r}")


def _check_unique_items(validator: Any, is_required: bool, instance: Any, schema: Json) -> Iterator[ValidationError]:
    """In linear time. The library compares every pair of objects."""
    if is_required and isinstance(instance, list) and len(set(map(_to_hashable, instance))) < len(instance):
        yield ValidationError("The array has non-unique elements")


def _check_enum(validator: Any, choices: list[Any], instance: Any, schema: Json) -> Iterator[ValidationError]:
    """`==` rules out most choices many times faster than the library's comparison."""
    if not any(_to_hashable(choice) == _to_hashable(instance) for choice in choices if choice == instance):
        yield ValidationError(f"{instance!r} is not one of {choices[:MAX_SHOWN_CHOICES]!r}")


def _to_hashable(value: Any) -> Hashable:
    """Equal exactly for values that JSON Schema calls equal: 1 equals 1.0, and not true."""
    if isinstance(value, dict):
        return frozenset((name, _to_hashable(item)) for name, item in value.items())
    if isinstance(value, list):
        return tuple(map(_to_hashable, value))
    return repr(int(value) if isinstance(value, float) and value.is_integer() else value)  # numbers' hashes can collide


def _counted(test: Callable[..., Any]) -> Callable[..., Any]:
    def counted(*arguments: Any) -> Any:
        counter, deadline = _budget.get()
        if next(counter) > MOST_TESTS:
            raise Refusal("Checking the JSON against this schema takes too many steps.", code="invalid")
        if time.thread_time() > deadline:
            raise ValidationTimeoutError("Checking the JSON against this schema takes too long.", code="invalid")
        return test(*arguments)

    return counted


_REPLACED_KEYWORDS = {"pattern": _pattern, "uniqueItems": _check_unique_items, "enum": _check_enum}
_KEYWORDS = {**Draft202012Validator.VALIDATORS, **_REPLACED_KEYWORDS}
_Bounded = validators.extend(Draft202012Validator, {name: _counted(test) for name, test in _KEYWORDS.items()})
