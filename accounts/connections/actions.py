import json
import re
from collections.abc import Mapping
from typing import Any

from django.db import transaction

from accounts.actions.checks import checked_key, lock
from accounts.addresses import web_url
from accounts.connections.access import connection_for, connections_for, operator_servers
from accounts.connections.configured import checked_headers, checked_name
from accounts.connections.models import HIDDEN, KEY_IN_PATH, VENDOR_URLS, Connection, Service
from accounts.errors import Conflict, Invalid
from accounts.models import User
from accounts.outbound import check_address
from accounts.vault import seal

MAX_CONNECTIONS = 100
MAX_HEADERS = 32
MAX_URL = 500


def save_connection(
    user: User,
    connection: Connection | None = None,
    /,
    *,
    name: str | None = None,
    kind: str | None = None,
    url: str | None = None,
    api_key: str | None = None,
    headers: Mapping[str, str] | None = None,
    enabled: bool | None = None,
) -> Connection:
    """Creates a connection, or changes the one given. What is None stays as it is; an empty secret is removed."""
    draft = connection_for(user, connection.pk) if connection else Connection(owner=user, kind=kind or "")
    if draft.kind not in Service.values:
        raise Invalid.field("kind", f"Choose one of {', '.join(Service.values)}.")
    if kind not in (None, draft.kind):
        raise Invalid.field("kind", "A connection keeps its kind. Add a new one.")
    if name is not None or not connection:
        draft.name = _checked_name((name or "").strip(), draft)
    if enabled is not None:
        draft.enabled = enabled
    if not connection or (url, api_key, headers) != (None, None, None):
        _aim(draft, url, api_key, headers)  # outside the transaction, since it may wait for DNS
    with transaction.atomic():
        lock(user)
        others = connections_for(user).exclude(pk=draft.pk)
        if others.filter(name=draft.name).exists():
            raise Invalid.field("name", "You already have a connection of this name.")
        if others.count() >= MAX_CONNECTIONS:
            raise Conflict(f"You can have at most {MAX_CONNECTIONS} connections.")
        draft.save()
    return draft


def delete_connection(user: User, connection: Connection) -> None:
    connection_for(user, connection.pk).delete()


def _checked_name(name: str, draft: Connection) -> str:
    if name != draft.name and draft.kind == Service.MCP and name in operator_servers():
        raise Invalid.field("name", "The site already has a server of this name.")
    try:
        return checked_name(name)
    except ValueError as error:
        raise Invalid.field("name", str(error)) from None


def _aim(draft: Connection, url: str | None, api_key: str | None, headers: Mapping[str, str] | None) -> None:
    """Sets its address, and the secrets that are sent there."""
    secrets = draft.secrets or {}
    given: dict[str, Any] = {"api_key": api_key and checked_key(api_key), "headers": headers and _checked(headers)}
    if url is not None or not draft.url:
        address, query = _checked_url(draft, (url or "").strip())
        moved = address not in (draft.url, secrets.get("address"))
        if moved:
            for name in [name for name in given if given[name] is None and name in secrets]:
                raise Invalid.field(name, "Enter it again: a saved secret is never sent to a new address.")
            if query is None and "query" in secrets:
                raise Invalid.field(
                    "url",
                    "Enter the query again: a saved secret is never sent to a new address. "
                    "To remove the query, end the address with ?.",
                )
            draft.url = _without_keys(address)
            given["address"] = "" if draft.url == address else address
        given["query"] = query
    secrets |= {name: value for name, value in given.items() if value is not None}
    if draft.kind in VENDOR_URLS and not secrets.get("api_key"):
        raise Invalid.field("api_key", f"{draft.get_kind_display()} needs a key.")
    if draft.kind not in VENDOR_URLS and secrets.get("api_key"):
        raise Invalid.field("api_key", "Give it in headers, such as Authorization: Bearer KEY.")
    kept = {name: value for name, value in secrets.items() if value}
    if kept != draft.secrets:  # encrypting again would change the connection's fingerprint
        draft.sealed = seal(json.dumps(kept) if kept else "")


def _checked_url(draft: Connection, given: str) -> tuple[str, str | None]:
    """The address, and its query: None if `given` has none, and empty if `given` ends in a bare `?`."""
    if draft.kind in VENDOR_URLS and given in ("", VENDOR_URLS[draft.kind]):
        return VENDOR_URLS[draft.kind], None
    url = web_url(given)
    address = str(url.with_query(None))
    if len(address) > MAX_URL:
        raise Invalid.field("url", f"At most {MAX_URL} characters before any ?.")
    if address != draft.url:
        check_address(url.raw_host or "", url.port or 0, "url", added_by_admin=draft.owner.is_superuser)
    if draft.kind == Service.MCP:
        return address, url.raw_query_string or ("" if given.endswith("?") else None)
    return re.sub(r"(/res/v1/web)?/search$", "", address.rstrip("/")), None


def _without_keys(address: str) -> str:
    """Hosted servers often put the key in the path."""
    scheme, _, host, *path = address.split("/")
    if HIDDEN in path:
        raise Invalid.field("url", f"Enter the whole address: {HIDDEN} stands for a part that is kept secret.")
    return "/".join([scheme, "", host, *(HIDDEN if KEY_IN_PATH.fullmatch(part) else part for part in path)])


def _checked(headers: Mapping[str, str]) -> dict[str, str]:
    if len(headers) > MAX_HEADERS:
        raise Invalid.field("headers", f"At most {MAX_HEADERS} headers.")
    try:
        return checked_headers(headers)
    except ValueError as error:
        raise Invalid.field("headers", str(error)) from None
