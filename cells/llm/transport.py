"""The HTTP underneath every SDK: pooled, bounded, guarded, and deaf to credentials in the environment."""

import socket
import urllib.request
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from functools import partial
from typing import Any

import aiohttp
from yarl import URL

from cells.llm.errors import Failure, ModelError
from cells.llm.failures import refusal
from cells.llm.messages import Endpoint
from cells.llm.per_loop import PerLoop

CONNECT_SECONDS = 15
IDLE_SECONDS = 4
"""Many servers close an idle connection after five, and a call that meets the close has an unknown outcome."""
MAX_REPLY_BYTES = 64 << 20
MAX_ERROR_BYTES = 256 << 10
SDK_HEADERS = ("accept", "content-type", "user-agent", "anthropic-version")
"""All that is passed on: SDKs add keys, organisations and any other header that the environment names."""

type Admit = Callable[[str, int], None]

# One pool for each guard, so that nobody is handed a connection that their own guard would have refused.
_pools: PerLoop[Admit | None, aiohttp.ClientSession] = PerLoop()
_refused: ContextVar[list[str]] = ContextVar("refused")


def _guarded_socket(admit: Admit, address: Any) -> socket.socket:
    family, kind, protocol, _, (host, port, *_) = address
    try:
        admit(host, port)
    except Exception as error:
        _refused.get().append(str(error))
        # To the connector, an OSError means: try the name's next address.
        raise PermissionError(str(error)) from error
    return socket.socket(family, kind, protocol)


def _pool(admit: Admit | None) -> aiohttp.ClientSession:
    pools = _pools.here()
    if admit not in pools:
        connector = aiohttp.TCPConnector(
            limit=0, keepalive_timeout=IDLE_SECONDS, socket_factory=admit and partial(_guarded_socket, admit)
        )
        pools[admit] = aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar())
    return pools[admit]


async def close_pools() -> None:
    pools = _pools.here()
    while pools:
        await pools.popitem()[1].close()


def _proxy_for(endpoint: Endpoint) -> str | None:
    """A guard cannot see what a proxy dials, so only unguarded endpoints use one."""
    url = URL(endpoint.base_url)
    if endpoint.admit or url.scheme != "https" or urllib.request.proxy_bypass(url.host or ""):
        return None
    return urllib.request.getproxies().get("https")


class Transport:
    def __init__(self, endpoint: Endpoint, silence: float) -> None:
        self._endpoint = endpoint
        self._timeout = aiohttp.ClientTimeout(total=None, sock_connect=CONNECT_SECONDS, sock_read=silence)
        self._proxy = _proxy_for(endpoint)
        self._headers: dict[str, str] = {}

    async def open(self, method: str, url: str, sdk_headers: Mapping[str, str], body: bytes) -> Body:
        """Returns only a successful response."""
        refused: list[str] = []
        _refused.set(refused)
        try:
            response = await _pool(self._endpoint.admit).request(
                method,
                url,
                data=body or None,
                headers=self._headers or self._choose_headers(sdk_headers),
                allow_redirects=False,
                timeout=self._timeout,
                proxy=self._proxy,
            )
        except (aiohttp.ClientSSLError, aiohttp.InvalidURL) as error:
            raise ModelError(Failure.ACCOUNT, f"Check the provider's base URL. {error}") from None
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError) as error:
            if refused:
                raise ModelError(Failure.ACCOUNT, refused[0]) from None
            reason = getattr(error, "strerror", None) or type(error).__name__
            raise ModelError(Failure.OUTAGE, f"Cannot connect to {URL(url).origin()}: {reason}") from None
        except (aiohttp.ClientError, OSError) as error:
            raise _lost(error) from None
        if response.status < 300:
            return Body(response, MAX_REPLY_BYTES)
        try:
            said = await Body(response, MAX_ERROR_BYTES).read()
        except ModelError:
            said = b""
        raise refusal(response.status, said or (response.reason or "").encode(errors="replace"), response.headers)

    def _choose_headers(self, sdk_headers: Mapping[str, str]) -> dict[str, str]:
        key = self._endpoint.api_key
        if not (key.isascii() and key.isprintable()):
            raise ModelError(Failure.ACCOUNT, "The API key holds characters that no key has. Enter it again.")
        self._headers = {"content-type": "application/json"}
        self._headers |= {name: sdk_headers[name] for name in SDK_HEADERS if name in sdk_headers}
        if key:
            self._headers |= _build_auth_headers(self._endpoint)
        return self._headers


def _build_auth_headers(endpoint: Endpoint) -> dict[str, str]:
    bearer, api_key = {"authorization": f"Bearer {endpoint.api_key}"}, {"x-api-key": endpoint.api_key}
    host = URL(endpoint.base_url).host or ""
    if endpoint.kind != "anthropic" or host == "api.anthropic.com":
        return bearer
    if host.endswith(".azure.com"):
        # Microsoft Foundry reads a bearer token as an Entra ID token, which is a JWT.
        return bearer if endpoint.api_key.startswith("eyJ") else api_key
    return bearer | api_key  # a gateway may read either


class Body:
    """A response's bytes as they arrive. Closing it early hangs up, which is what stops a model."""

    def __init__(self, response: aiohttp.ClientResponse, limit: int) -> None:
        self._response = response
        self._limit = limit
        self._size = 0

    async def next_chunk(self) -> bytes:
        """Empty at the end."""
        try:
            chunk = await self._response.content.readany()
        except (aiohttp.ClientError, OSError) as error:
            raise _lost(error) from None
        self._size += len(chunk)
        if self._size > self._limit:
            raise ModelError(Failure.LOST, f"The provider's reply is larger than {self._limit >> 20} MB.")
        return chunk

    async def read(self) -> bytes:
        chunks = []
        try:
            while chunk := await self.next_chunk():
                chunks.append(chunk)
        finally:
            self.close()
        return b"".join(chunks)

    def close(self) -> None:
        # A response that was read to its end has already given its connection back to the pool.
        self._response.close()


def _lost(error: Exception) -> ModelError:
    if isinstance(error, TimeoutError):
        return ModelError(Failure.LOST, "The provider stopped answering.")
    return ModelError(Failure.LOST, f"The connection to the provider broke ({type(error).__name__}).")
