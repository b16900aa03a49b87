"""Secrets at rest: keys are encrypted, and tokens are kept only as digests."""

import base64
import hashlib
import hmac
from functools import cache

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings

UNREADABLE = "was saved under a different site secret and cannot be read. Enter it again, or restore the old secret."


@cache
def _cipher(secret: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(hmac.digest(secret.encode(), b"zygote stored keys", "sha256")))


def seal(key: str) -> str:
    return _cipher(settings.SECRET_KEY).encrypt(key.encode()).decode() if key else ""


def unseal(sealed: str) -> str | None:
    """None if the site's secret has changed since it was sealed."""
    try:
        return _cipher(settings.SECRET_KEY).decrypt(sealed).decode() if sealed else ""
    except InvalidToken:
        return None


def digest(token: str) -> str:
    """Tokens are random and long, so a fast hash is enough."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
