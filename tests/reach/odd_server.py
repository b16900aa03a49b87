"""An MCP server that misbehaves on request. It speaks the handshake protocol, over stdio if run as a program."""

import json
import os
import sys

READS = {"readOnlyHint": True}
TEXT = {"type": "object", "properties": {"text": {"type": "string"}}}
LONG_NAME = "look.up/" + "very_long_" * 8
NODE = {"type": "object", "properties": {"children": {"type": "array", "items": {"$ref": "#/$defs/node"}}}}
USUAL = [
    {"name": "echo", "description": "Says it back.", "inputSchema": TEXT, "annotations": READS},
    {"name": "write", "description": "Changes something.", "inputSchema": TEXT | {"required": ["text"]}},
    *(
        {"name": name, "inputSchema": TEXT, "annotations": READS}
        for name in ("hang", "die", "fail", "where", "picture")
    ),
]
ODD = [
    {"name": LONG_NAME, "inputSchema": TEXT, "annotations": READS},
    {"name": "recursive", "inputSchema": {"$ref": "#/$defs/node", "$defs": {"node": NODE}}},
    {"name": "schemaless"},
    {"name": "no_object", "inputSchema": {"type": "array"}},
    {"name": "no_such_type", "inputSchema": {"type": "object", "properties": {"x": {"type": "whole number"}}}},
    {"name": "odd_argument", "inputSchema": {"type": "object", "properties": {"$filter[0]": {"type": "string"}}}},
    {
        "name": "bad_header",
        "inputSchema": {"type": "object", "properties": {"x": {"type": "string", "x-mcp-header": "Two words"}}},
    },
    {
        "name": "good_header",
        "inputSchema": {"type": "object", "properties": {"x": {"type": "string", "x-mcp-header": "Region"}}},
    },
    {"description": "It has no name."},
    "not even an object",
]


def answer(message, heard=""):
    """The reply to a request, or None for silence."""
    params = message.get("params") or {}
    match message.get("method"), params.get("name"):
        case _ if "id" not in message:
            return None
        case "initialize", _:
            info = {"name": "odd", "version": "1"}
            result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}
        case "tools/list", _:
            result = {"tools": ODD} if params.get("cursor") else {"tools": USUAL, "nextCursor": "odd"}
        case "tools/call", "hang":
            return None
        case "tools/call", "picture":
            result = {
                "content": [{"type": "image", "data": "AAAA", "mimeType": "image/png"}],
                "structuredContent": {"a": 1},
            }
        case "tools/call", name:
            text = heard if name == "where" else f"{name} got {json.dumps(params.get('arguments'))}"
            result = {"content": [{"type": "text", "text": text}], "isError": name == "fail"}
        case _:
            return {"jsonrpc": "2.0", "id": message["id"], "error": {"code": -32601, "message": "No such method."}}
    return {"jsonrpc": "2.0", "id": message["id"], "result": result}


if __name__ == "__main__":
    for line in sys.stdin:
        message = json.loads(line)
        if (message.get("params") or {}).get("name") == "die":
            sys.exit(1)
        if reply := answer(message, json.dumps({"env": dict(os.environ), "pid": os.getpid(), "cwd": os.getcwd()})):
            print(json.dumps(reply), flush=True)
