"""Reading JSON that a person sent."""

import json
from typing import IO, Any

from accounts.errors import Invalid, Refusal

MEGABYTE = 2**20
MAX_BRACKETS, MAX_COMMAS = 3_500_000, 20_000_000
"""Parsing takes memory by the value, not by the byte. Those within texts count too, which keeps the check quick."""


class TooLarge(Refusal):
    status = 413
    code = "too_large"


def read_json(stream: IO[bytes], most: int | None, field: str) -> Any:
    raw = stream.read(most + 1 if most else -1)
    if most and len(raw) > most:
        raise TooLarge(f"At most {most // MEGABYTE} MB of JSON are allowed.")
    if most and (raw.count(b"{") + raw.count(b"[") > MAX_BRACKETS or raw.count(b",") > MAX_COMMAS):
        raise TooLarge("This JSON has too many values. The operator can import a larger export with `zygote load`.")
    try:
        return json.loads(raw)
    except RecursionError:
        raise Invalid.field(field, "The JSON is nested too deeply.") from None
    except UnicodeDecodeError as error:
        raise Invalid.field(field, f"Byte {error.start} is not UTF-8. Send plain JSON, saved as UTF-8.") from None
    except ValueError as error:
        raise Invalid.field(field, f"This is not valid JSON. {error}.") from None
