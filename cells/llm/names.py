"""Call ids and tool names in the forms that every provider accepts."""

import hashlib
import re
import secrets

PLAIN_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
SHORT_ID = re.compile(r"[A-Za-z0-9]{9}")
"""The narrowest rule in use, which is Mistral's."""
NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_-]")


def new_id() -> str:
    return secrets.token_hex(5)[:9]


def fitted_id(call_id: str, allowed: re.Pattern[str] = PLAIN_ID) -> str:
    """Depends on the id alone, so a call and its result still match."""
    return call_id if allowed.fullmatch(call_id) else hashlib.sha256(call_id.encode(errors="replace")).hexdigest()[:9]


def fitted_name(name: str) -> str:
    """A model can make up any name, and it then stays in the history."""
    return NOT_IN_A_NAME.sub("_", name)[:64] or "unnamed"
