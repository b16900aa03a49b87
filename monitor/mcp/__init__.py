"""Zygote as an MCP server."""
