"""A real agent is given a memory file, two skills and an MCP server here, which all add to its fixed overhead."""

import json
import sys
from pathlib import Path

from tests.support.real_agents.home import AgentHome

MEMORY = "- A booking is never deleted. Cancel it, and keep the reason, as the accounts refer to it.\n" * 20
SKILLS = {"release-notes": "Write the notes for a release.", "tide-tables": "Import a year of tide tables."}
MCP_SERVER = """
import json, sys
server = {"name": "tickets", "version": "1"}
greeting = {"protocolVersion": "2024-11-05", "capabilities": {"tools": {}}, "serverInfo": server}
greeting["instructions"] = "Search before you start."
tool = {"name": "find", "description": "Search the tickets.", "inputSchema": {"type": "object"}}
answers = {"initialize": {"result": greeting}, "tools/list": {"result": {"tools": [tool]}}}
for message in map(json.loads, sys.stdin):
    if "id" in message:
        answer = answers.get(message["method"], {"error": {"code": -32601, "message": "No such method"}})
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer}), flush=True)
"""


def equipped_session(home: AgentHome) -> Path:
    """Have Claude Code, Codex or pi work for one turn with all that equipment, using none of it. Return the file."""
    is_claude = home.name == "Claude Code"
    home.write(f"project/{'CLAUDE' if is_claude else 'AGENTS'}.md", MEMORY)
    home.write("project/VERSION", "1.4")
    for name, description in SKILLS.items():
        text = f"---\nname: {name}\ndescription: {description}\n---\nDo it."
        home.write(f".{'claude' if is_claude else 'agents'}/skills/{name}/SKILL.md", text)
    server = {"command": sys.executable, "args": [str(home.write("tickets.py", MCP_SERVER))]}
    if is_claude:
        home.add_settings(".claude.json", {"mcpServers": {"tickets": server}})
    elif home.name == "Codex":
        # Codex waits for a server only if it is required.
        lines = (
            f"mcp_servers.tickets.{key} = {json.dumps(value)}" for key, value in {**server, "required": True}.items()
        )
        home.add_settings(".codex/config.toml", "\n".join(lines))
    else:
        home.write(".pi/agent/mcp.json", {"mcpServers": {"tickets": {**server, "exposure": "direct"}}})
    done = home.ask("Which version is this? RUN[cat VERSION]", *home.setup.allowing_the_shell)
    assert done.returncode == 0, done.output
    return home.sessions[-1]
