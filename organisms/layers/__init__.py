"""Channels' two layers, each with a way to send all that one commit has to say. Every signal is a message."""

from collections.abc import Iterable
from typing import Any

Messages = Iterable[tuple[str, dict[str, Any]]]
