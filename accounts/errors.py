"""How `access` and `actions` say no. Each interface turns a `Refusal` into its own kind of reply."""

from math import ceil
from typing import Self

from pydantic import ValidationError


class Refusal(Exception):
    status = 400
    code = "refused"
    headers: dict[str, str] = {}

    def __init__(self, detail: str, *, code: str | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code or self.code


class Invalid(Refusal):
    """Bad input. `fields` maps each wrong field, dotted where it is nested, to what is wrong with it."""

    code = "invalid"

    def __init__(self, fields: dict[str, list[str]], *, code: str | None = None) -> None:
        super().__init__(" ".join(f"{name}: {' '.join(faults)}" for name, faults in fields.items()), code=code)
        self.fields = fields

    @classmethod
    def field(cls, name: str, fault: str, *, code: str | None = None) -> Self:
        return cls({name: [fault]}, code=code)

    @classmethod
    def of(cls, error: ValidationError, *within: str) -> Self:
        fields: dict[str, list[str]] = {}
        for fault in error.errors():
            name = ".".join(map(str, (*within, *fault["loc"]))) or "input"
            fields.setdefault(name, []).append(fault["msg"].removeprefix("Value error, ").rstrip(".") + ".")
        return cls(fields)


class Forbidden(Refusal):
    """For someone who may see the object, but not do this to it."""

    status = 403
    code = "forbidden"


class NotFound(Refusal):
    """Says nothing more, so that a forbidden object and a missing one look the same to an outsider."""

    status = 404
    code = "not_found"

    def __init__(self) -> None:
        super().__init__("Not found.")


class Conflict(Refusal):
    status = 409
    code = "conflict"


class Busy(Refusal):
    """It may be sent again in so many seconds."""

    status = 429

    def __init__(self, detail: str, code: str, seconds: float) -> None:
        super().__init__(detail, code=code)
        self.headers = {"Retry-After": str(ceil(seconds))}
