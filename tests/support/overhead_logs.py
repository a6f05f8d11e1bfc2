"""Give a Claude Code session skills and MCP servers."""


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
