"""Which MCP server a tool belongs to."""


def server_of(tool: str) -> str:
    """The server in a name such as `mcp__tickets__find` or `mcp__tickets`. Any other tool has none."""
    return tool.split("__")[1] if tool.startswith("mcp__") else ""
