"""A user's connections, and the targets that their cells may dial."""

import re
from dataclasses import dataclass, field
from hashlib import sha256
from urllib.parse import parse_qsl, urlsplit

from django.conf import settings
from django.db.models import QuerySet
from pydantic import TypeAdapter

from accounts.access import one
from accounts.connections.configured import ConfiguredServer, ExternalMcps
from accounts.connections.models import KEY_IN_PATH, Connection, Service
from accounts.models import User
from accounts.outbound import Guard, guard
from accounts.vault import UNREADABLE

SECRET_NAME = re.compile("key|token|secret|passw|auth|cookie|credential", re.IGNORECASE)
SHORTEST_SECRET = 8

_servers = TypeAdapter[dict[str, ConfiguredServer]](ExternalMcps)


@dataclass(frozen=True, slots=True)
class Target:
    """A service with all that it takes to reach it. Equal targets can share a session."""

    name: str
    kind: str
    url: str = field(default="", repr=False)
    api_key: str = field(default="", repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    admit: Guard | None = None
    configured: ConfiguredServer | None = field(default=None, repr=False)
    """For one of the operator's servers."""
    fault: str = ""
    """Why it cannot be used."""

    def without_secrets(self, text: str) -> str:
        """For whatever it answers, since a server may quote the key that it was sent."""
        named = [*self.headers.items(), *parse_qsl(self.url.partition("?")[2]), ("key", self.api_key)]
        named += [("key", part) for part in urlsplit(self.url).path.split("/") if KEY_IN_PATH.fullmatch(part)]
        named += self.configured.env.items() if self.configured else ()
        for name, value in named:
            if len(secret := value.rpartition(" ")[2]) >= SHORTEST_SECRET and SECRET_NAME.search(name):
                text = text.replace(secret, "[secret]")
        return text


def connections_for(user: User) -> QuerySet[Connection]:
    return Connection.objects.filter(owner=user).select_related("owner").order_by("pk")


def connection_for(user: User, id: int | str) -> Connection:
    return one(connections_for(user), id)


def target_of(connection: Connection) -> Target:
    if (secrets := connection.secrets) is None:
        return Target(connection.name, connection.kind, fault=f"Its key {UNREADABLE}")
    url = secrets.get("address", connection.url) + (f"?{secrets['query']}" if "query" in secrets else "")
    admit = guard(added_by_admin=connection.owner.is_superuser)
    return Target(connection.name, connection.kind, url, secrets.get("api_key", ""), secrets.get("headers", {}), admit)


def operator_servers() -> dict[str, Target]:
    servers = _servers.validate_python(settings.ZYGOTE_CONFIG.get("external_mcps", {}))
    return {
        name: Target(name, Service.MCP, server.url, headers=server.headers, configured=server)
        for name, server in servers.items()
    }


def servers_for(user_id: int | None) -> dict[str, Target]:
    """The operator's MCP servers and the user's own, which win a name."""
    return operator_servers() | {row.name: target_of(row) for row in _enabled(user_id).filter(kind=Service.MCP)}


def load_server_fingerprints(user_id: int | None) -> dict[str, str]:
    """By name, a digest that changes if the name comes to stand for another MCP server, or another account on it."""
    identities = {
        name: target.configured.model_dump_json(include={"command", "args", "cwd", "url"})
        for name, target in operator_servers().items()
        if target.configured
    }
    for row in Connection.objects.filter(owner_id=user_id or 0, kind=Service.MCP):
        if row.enabled or row.name not in identities:
            identities[row.name] = f"{row.pk} {row.name} {row.url} {row.sealed}"
    return {name: sha256(identity.encode()).hexdigest() for name, identity in identities.items()}


def search_services_for(user_id: int | None) -> list[Target]:
    return [target_of(row) for row in _enabled(user_id).exclude(kind=Service.MCP)]


def _enabled(user_id: int | None) -> QuerySet[Connection]:
    return Connection.objects.filter(owner_id=user_id or 0, enabled=True).select_related("owner").order_by("pk")
