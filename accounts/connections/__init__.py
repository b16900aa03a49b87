"""What a user's cells may reach with that user's keys: search services and MCP servers."""
