import json
import re
from typing import Any

from django.conf import settings
from django.db import models

from accounts.vault import unseal


class Service(models.TextChoices):
    BRAVE = "brave", "Brave Search"
    TAVILY = "tavily", "Tavily"
    SEARXNG = "searxng", "SearXNG"
    MCP = "mcp", "MCP server"


VENDOR_URLS: dict[str, str] = {Service.BRAVE: "https://api.search.brave.com", Service.TAVILY: "https://api.tavily.com"}
HIDDEN = "***"
KEY_IN_PATH = re.compile(r".{16,}|(?=.*[0-9A-Z]).{8,}")
"""A part of a path that may be a key: anything but a short word."""


class Connection(models.Model):
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="connections")
    name = models.CharField(max_length=32)
    kind = models.CharField(max_length=10, choices=Service.choices)
    url = models.CharField(max_length=500, help_text="Without its query, which is sealed: it often holds a key.")
    sealed = models.TextField(blank=True, editable=False)
    enabled = models.BooleanField(default=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "name"], name="one_connection_of_a_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def secrets(self) -> dict[str, Any] | None:
        """Any of `api_key`, `headers`, `query` and the whole `address`. None if the site's secret has changed."""
        text = unseal(self.sealed)
        return None if text is None else json.loads(text or "{}")

    @property
    def has_key(self) -> bool:
        return "api_key" in (self.secrets or {})

    @property
    def header_names(self) -> list[str]:
        return list((self.secrets or {}).get("headers", ()))
