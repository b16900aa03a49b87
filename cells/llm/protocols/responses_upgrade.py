"""The Responses API of a chat-completions endpoint whose model refused a request over chat completions."""

import re
from collections.abc import Callable
from dataclasses import replace

from cells.llm.client import Client
from cells.llm.errors import Failure, ModelError
from cells.llm.messages import Endpoint
from cells.llm.protocols import openai

MISSING_ROUTE_STATUSES = (403, 404, 405, 501)
UNSUPPORTED_API = re.compile(r"responses|api.version|operation is unsupported", re.IGNORECASE)


class ResponsesUpgrade(openai.Protocol):
    def __init__(self, endpoint: Endpoint, create_fallback: Callable[[], Client]) -> None:
        """`create_fallback` builds the client to use if the server has no Responses API."""
        super().__init__(replace(endpoint, kind="openai", reasons=True))
        self._create_fallback = create_fallback

    def create_replacement(self, error: ModelError) -> Client | None:
        unsupported = error.failure is Failure.REJECTED and UNSUPPORTED_API.search(error.detail)
        if not self.has_completed and (error.status in MISSING_ROUTE_STATUSES or unsupported):
            return self._create_fallback()
        return None
