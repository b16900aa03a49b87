external_mcps:
  time:
    command: mcp-server-time
    args: [--local-timezone, UTC]
    env: [PATH]
    read_only: ["*"]
