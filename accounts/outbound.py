"""The one guard on connections that users and models can aim. It judges the address really dialled."""

import socket
import time
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import TYPE_CHECKING, Any

from django.conf import settings

from accounts.errors import Invalid, Refusal

if TYPE_CHECKING:
    import aiohttp

Address = IPv4Address | IPv6Address
type Admit = Callable[[str, int], None]

NAT64 = ip_network("64:ff9b::/96")
GLOBAL_UNICAST = ip_network("2000::/3")
# Older Pythons take part of the first for global; the second is a cloud platform's address for its own host.
NOT_PUBLIC = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"), ip_network("2001::/23"))
NAME_CACHE_SECONDS = 30
MAX_REDIRECTS = 10


class TargetBlocked(Refusal, RuntimeError):
    """A RuntimeError, because aiohttp then tries a name's other addresses, and passes it on as it is if all fail."""

    code = "target_blocked"


def _parse(ip: str) -> Address:
    address = ip_address(ip.partition("%")[0])
    return (isinstance(address, IPv6Address) and address.ipv4_mapped) or address


def is_public(ip: str) -> bool:
    """Whether an IP address is an ordinary host on the internet. One that wraps an IPv4 address is judged by that."""
    address = _parse(ip)
    if isinstance(address, IPv6Address):
        if address in NAT64:
            address = IPv4Address(address.packed[-4:])
        elif address.sixtofour:
            address = address.sixtofour
        elif address not in GLOBAL_UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in block for block in NOT_PUBLIC)


def resolve(host: str) -> list[str]:
    """Empty if the name has no address."""
    try:
        return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    except OSError, UnicodeError:
        return []


@lru_cache(maxsize=256)
def _addresses(host: str, period: int) -> frozenset[Address]:
    return frozenset(map(_parse, resolve(host)))


@dataclass(frozen=True, slots=True)
class Guard:
    """Admits public addresses, and the private `host:port` pairs that the operator listed."""

    allowed: tuple[str, ...]

    def __call__(self, ip: str, port: int) -> None:
        if not self.admits(ip, port):
            raise TargetBlocked(
                "The address is private (target_blocked). The operator can list it in ZYGOTE_ALLOW_PRIVATE."
            )

    def admits(self, ip: str, port: int) -> bool:
        if is_public(ip):
            return True
        period = int(time.monotonic() // NAME_CACHE_SECONDS)
        pairs = (pair.rpartition(":") for pair in self.allowed)
        return any(at == str(port) and _parse(ip) in _addresses(host.strip("[]"), period) for host, _, at in pairs)


def guard(*, added_by_admin: bool = False) -> Guard | None:
    """The rule for a provider or connection: None admits anything. For a page that a model chose, use `guard()`."""
    return None if added_by_admin else Guard(tuple(settings.ZYGOTE_ALLOW_PRIVATE))


def check_address(host: str, port: int, field: str, *, added_by_admin: bool) -> list[str]:
    """Refuses, when it is saved, an address that the guard would refuse at each call. Returns what it resolves to."""
    addresses, rule = resolve(host), guard(added_by_admin=added_by_admin)
    if rule and addresses and not any(rule.admits(ip, port) for ip in addresses):
        fault = f"Only a site admin can add a private address, unless ZYGOTE_ALLOW_PRIVATE lists {host}:{port}."
        raise Invalid.field(field, fault, code=TargetBlocked.code)
    return addresses


def guarded_session(admit: Admit | None, *, seconds: float | None = 30, **options: Any) -> aiohttp.ClientSession:
    """A session that raises TargetBlocked rather than dial what `admit` refuses, after DNS and after each redirect."""
    import aiohttp

    def open_socket(target: Any) -> socket.socket:
        family, kind, protocol, _, address = target
        if admit:
            admit(address[0], address[1])
        return socket.socket(family, kind, protocol)

    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(socket_factory=open_socket),
        timeout=aiohttp.ClientTimeout(total=seconds),
        cookie_jar=aiohttp.DummyCookieJar(),
        **options,
    )


@dataclass(frozen=True, slots=True)
class Download:
    url: str
    """After redirects."""
    status: int
    headers: Mapping[str, str]
    media_type: str
    charset: str | None
    body: bytes


async def download(admit: Admit | None, url: str, *, limit: int, seconds: float = 30, **options: Any) -> Download:
    """One request, whatever its status. Raises a Refusal if it is blocked, slow, too large or not answered."""
    import aiohttp

    method = options.pop("method", "GET")
    try:
        async with (
            guarded_session(admit, seconds=seconds, headers={"User-Agent": user_agent()}) as session,
            session.request(method, url, max_redirects=MAX_REDIRECTS + 1, **options) as reply,
        ):
            body = b"".join([chunk async for chunk in chunks(reply, limit)])
            return Download(str(reply.url), reply.status, reply.headers, reply.content_type, reply.charset, body)
    except TimeoutError:
        raise Refusal(f"It did not answer in full within {seconds:g} seconds.", code="timeout") from None
    except (aiohttp.ClientError, OSError, ValueError) as error:
        raise unreachable(error) from None


async def chunks(reply: aiohttp.ClientResponse, limit: int) -> AsyncIterator[bytes]:
    """The body, decompressed, up to `limit` bytes."""
    size = 0
    async for chunk in reply.content.iter_any():
        size += len(chunk)
        if max(size, reply.content_length or 0) > limit:
            raise Refusal(f"Its answer is larger than {limit / 2**20:g} MB.", code="too_large")
        yield chunk


def unreachable(error: Exception) -> Refusal:
    """Says why without quoting the error, which may quote an address with a key in it."""
    import aiohttp

    reasons: dict[type[Exception], str] = {
        aiohttp.TooManyRedirects: f"It redirects more than {MAX_REDIRECTS} times.",
        aiohttp.RedirectClientError: "It redirects to something that is no http or https address.",
        aiohttp.ClientConnectorDNSError: "Its host name was not found.",
        aiohttp.ClientConnectorCertificateError: "Its TLS certificate is not valid.",
        aiohttp.ClientSSLError: "No TLS connection could be made to it.",
        aiohttp.ClientConnectorError: "It takes no connection.",
        aiohttp.InvalidURL: "Its address is not valid.",
    }
    known = (reason for kind, reason in reasons.items() if isinstance(error, kind))
    return Refusal(next(known, f"Its answer broke off or is damaged ({type(error).__name__})."), code="unreachable")


def user_agent(contact: str = "") -> str:
    """With the site's address as a contact, which Wikipedia asks of programs."""
    return f"Zygote/0.1 ({contact or settings.ZYGOTE_URL or 'self-hosted research assistant'})"
