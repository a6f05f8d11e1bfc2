"""This module tells from a tool's name which MCP server the tool belongs to."""


def server_of(tool: str) -> str:
    """Return the MCP server in a tool name such as `mcp__tickets__find` or `mcp__tickets`, or else an empty string."""
    return tool.split("__")[1] if tool.startswith("mcp__") else ""
