"""Give a Claude Code session skills and MCP servers."""

from tests.support.growing import aged
from tests.support.logs import ClaudeLog


def equipped(log, skills=(), servers=()):
    """`skills` gives the number of words in each skill's description."""

    def attach(kind, text, **fields):
        log.attachment(text, kind)
        log.records[-1]["attachment"].update(fields)

    listing = "\n".join(f"- {name}:{' word' * words}" for name, words in dict(skills).items())
    attach("skill_listing", listing, content=listing)
    for server in servers:
        names = [f"mcp__{server.replace('.', '_').replace(' ', '_')}__tool{number}" for number in range(40)]
        attach("deferred_tools_delta", "\n".join(names), addedNames=names)
        attach("mcp_instructions_delta", "Search first.", addedNames=[server], addedBlocks=["Search first."])
    return log


def write_sessions(home, count, first=0, project="shop", calls=(), typed="Go", **equipment):
    """Write short sessions, an hour apart, into Claude Code's folder. Returns their paths."""
    folder, paths = home / ".claude/projects" / project, []
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(first, first + count):
        log = equipped(ClaudeLog(), **equipment)
        log.user(typed)
        log.reply("Working", calls=calls)
        log.reply("Done")
        for record in log.records:
            record.update(timestamp=f"2026-01-01T{number:02}:00:00.000Z", cwd=f"/home/dev/{project}")
            if record["type"] == "assistant":
                record["message"]["id"] += f"_{number}"
        paths.append(aged(log.write(folder / f"s{number}.jsonl")))
    return paths
