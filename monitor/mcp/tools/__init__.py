"""Importing this gives the server its tools. Each is a thin caller of `access` and `actions`."""

from monitor.mcp.server import server
from monitor.mcp.tools import artifacts, organisms, prompts

__all__ = ["artifacts", "organisms", "prompts", "server"]
