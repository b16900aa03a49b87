"""The addresses in the environment, checked. No message repeats one, since it may hold a password."""

import os
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

USUAL_URL = "http://127.0.0.1:7891"
POOL_CHECK_INTERVAL_SECONDS = 0.5
POOL_SIZE = 16


def address(variable: str, schemes: tuple[str, ...], example: str) -> str:
    value = os.environ.get(variable, "").strip()
    try:
        parts = urlsplit(value)
        if not value or (parts.scheme in schemes and parts.port != 0):
            return value
    except ValueError:
        pass
    raise ImproperlyConfigured(f"{variable} must look like {example}, with any special character percent-encoded.")


def public_url() -> str:
    parts = urlsplit(address("ZYGOTE_URL", ("http", "https"), "https://zygote.example.com"))
    if not parts.scheme:
        return ""
    if not parts.hostname or parts.path.strip("/"):
        raise ImproperlyConfigured("ZYGOTE_URL must be a host without a path, such as https://zygote.example.com.")
    return f"{parts.scheme}://{parts.netloc.lower()}"


def private_pairs() -> list[str]:
    pairs = [pair.strip() for pair in os.environ.get("ZYGOTE_ALLOW_PRIVATE", "").split(",") if pair.strip()]
    for pair in pairs:
        host, _, port = pair.rpartition(":")
        if not host or "/" in host or not port.isdecimal():
            raise ImproperlyConfigured("ZYGOTE_ALLOW_PRIVATE must list host:port pairs, such as 10.0.0.5:8080,wiki:80.")
    return pairs


def sqlite(home: Path) -> dict[str, Any]:
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": home / "zygote.sqlite3",
        "CONN_MAX_AGE": None,  # Each of a bounded number of threads keeps its connection.
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        },
    }


def check_pooled_connection(connection: Any) -> None:
    """The pool's `check`: ping `connection` unless it was pinged in the last `POOL_CHECK_INTERVAL_SECONDS`."""
    if time.monotonic() - getattr(connection, "checked_at", 0) > POOL_CHECK_INTERVAL_SECONDS:
        connection.execute("")
        connection.checked_at = time.monotonic()


def database(home: Path) -> dict[str, Any]:
    url = address("DATABASE_URL", ("postgres", "postgresql"), "postgresql://user:password@host:5432/zygote")
    if not url:
        return sqlite(home)
    given = environ.Env.db_url_config(url)
    # The engine waits longer than this for a busy pool, and has the pool try again as soon as the server is back.
    pool = {
        "min_size": 2,
        "max_size": POOL_SIZE,
        "timeout": 0.5,
        "reconnect_timeout": 1,
        "check": check_pooled_connection,
    }
    options = {"connect_timeout": 5, "application_name": "zygote", **given.get("OPTIONS", {}), "pool": pool}
    return given | {"ENGINE": "zygote_site.postgres", "CONN_MAX_AGE": 0, "OPTIONS": options}
