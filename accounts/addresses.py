"""Addresses, from the ways in which people and models write them."""

import re
from urllib.parse import urlsplit

from yarl import URL

from accounts.errors import Invalid
from accounts.models import Kind
from accounts.outbound import is_public

USUAL: dict[str, str] = {
    Kind.ANTHROPIC: "https://api.anthropic.com",
    Kind.OPENAI: "https://api.openai.com/v1",
    Kind.GEMINI: "https://generativelanguage.googleapis.com/v1beta/openai",
    Kind.GROQ: "https://api.groq.com/openai/v1",
    Kind.OLLAMA: "http://127.0.0.1:11434",
}
VENDORS = (Kind.ANTHROPIC, Kind.OPENAI, Kind.GEMINI, Kind.GROQ)
VENDOR_HOSTS = {urlsplit(USUAL[kind]).hostname: kind for kind in VENDORS}
PRIVATE_SUFFIXES = (".localhost", ".local", ".internal", ".lan", ".home.arpa")
CALL_PATH = re.compile(r"/(chat/completions|responses|messages|api/chat)$")
MAX_URL = 8000


def base_url_for(kind: str, given: str) -> str:
    """The address as that kind's client wants it, from any of the ways in which people write it."""
    given = given.strip()
    if not given and kind in USUAL:
        return USUAL[kind]
    bare = kind == Kind.OLLAMA and "://" not in given  # as OLLAMA_HOST is written
    try:
        parts = urlsplit(f"http://{given}" if bare else given)
        port = parts.port or (11434 if bare else None)
        host = (parts.hostname or ("127.0.0.1" if bare else "")).encode("idna").decode()
        if parts.scheme not in ("http", "https") or not re.fullmatch(r"[\w.:-]+", host) or parts.port == 0:
            raise ValueError
        if not re.fullmatch(r"[!-~]*", parts.path):
            raise ValueError
    except ValueError:
        raise Invalid.field("base_url", "Give an http or https address, such as https://example.com/v1.") from None
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise Invalid.field("base_url", "Leave out any password, ? or #. The key has a field of its own.")

    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    path = CALL_PATH.sub("", parts.path.rstrip("/"))
    if kind in (Kind.ANTHROPIC, Kind.OLLAMA):
        path = path.removesuffix("/v1").removesuffix("/api" if kind == Kind.OLLAMA else "")
    elif not path:
        path = urlsplit(USUAL.get(kind, "/v1")).path
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{f':{port}' if port else ''}{path}"


def web_url(given: str) -> URL:
    """An http or https address in one spelling, without its fragment. With no scheme, it is taken for https."""
    given = given.strip().removeprefix("<").removesuffix(">")
    try:
        url = URL(given if re.match(r"[A-Za-z][\w+.-]*:(?!\d)", given) else f"https://{given.removeprefix('//')}")
        if url.scheme not in ("http", "https") or not re.fullmatch(r"[\w.:-]+", url.raw_host or "") or not url.port:
            raise ValueError
        if len(given) > MAX_URL or not url.host:
            raise ValueError
    except ValueError:
        raise Invalid.field("url", "Give an http or https address, such as https://example.com/page.") from None
    if url.raw_user or url.raw_password:
        raise Invalid.field("url", "Leave any user name and password out of the address.")
    return url.with_path(url.raw_path, encoded=True, keep_query=True)


def host_and_port(url: str) -> tuple[str, int]:
    parts = urlsplit(url)
    return parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)


def looks_private(host: str) -> bool:
    """Judged by the spelling alone, with no look-up."""
    try:
        return not is_public(host)
    except ValueError:
        return "." not in host or host.endswith(PRIVATE_SUFFIXES)
