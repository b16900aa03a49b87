"""The ASGI application at /mcp. It admits a caller by the same tokens and hosts as REST."""

import json
from typing import Any

from channels.db import database_sync_to_async
from django.conf import settings
from django.http.request import split_domain_port, validate_host

from accounts.allowance import admit
from accounts.authentication import user_for_token
from accounts.errors import Busy
from cells.external import imported

PATHS = ("/mcp", "/mcp/")

_user_for_token = database_sync_to_async(user_for_token, thread_sensitive=False)


async def mcp_application(scope: Any, receive: Any, send: Any) -> None:
    headers = {name.decode("latin-1").lower(): value.decode("latin-1") for name, value in scope["headers"]}
    if not _is_ours(headers.get("host", "")):
        return await _refuse(send, 400, "bad_host", "This host is not the site's. The operator can set ZYGOTE_URL.")
    if "origin" in headers and not _is_ours(headers["origin"].partition("://")[2]):
        return await _refuse(send, 403, "forbidden", "A page of another site may not call this server.")
    scheme, _, token = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not (user := await _user_for_token(token.strip())):
        return await _refuse(send, 401, "not_authenticated", "Send Authorization: Bearer TOKEN, with a valid token.")
    try:
        admit(user, headers.get("content-length"))
    except Busy as busy:
        return await _refuse(send, busy.status, busy.code, busy.detail)
    transport = await imported("monitor.mcp.transport")
    return await transport.serve(user, headers, scope, receive, send)


def _is_ours(host: str) -> bool:
    return validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)


async def _refuse(send: Any, status: int, code: str, detail: str) -> None:
    headers = [(b"content-type", b"application/json"), *([(b"www-authenticate", b"Bearer")] if status == 401 else [])]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": json.dumps({"code": code, "detail": detail}).encode()})
