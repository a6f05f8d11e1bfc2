"""What the agents have in common in how they list their tools and skills."""

import re
from collections.abc import Iterator

from inspector import tools
from inspector.model.message import Kind
from inspector.model.overhead import NamedText, OverheadKind
from inspector.model.session import Session
from inspector.tools.servers import server_of

_SKILL_FILE = re.compile(r"[/\\]+SKILL\.md")
_LAST_NAME = re.compile(r"[^/\\\s\"']*\Z")
_SKILL_BLOCK = re.compile(r"""<skill(?:>\s*<name>| name=")([^<"\n]+)""")
_LONGEST_NAME = 200


def tool_text(name: str, text: str) -> NamedText:
    """The text of a tool counts under its MCP server, if it has one."""
    server = server_of(name)
    return NamedText(OverheadKind.MCP, server, text) if server else NamedText(OverheadKind.TOOL, name, text)


def list_entries(listing: str) -> Iterator[tuple[str, str]]:
    """The name and the text of each `- name: description` in a list. A description may run over several lines."""
    for entry in re.split(r"^(?=- \S+(?:: |:?$))", listing, flags=re.MULTILINE)[1:]:
        yield entry.split(maxsplit=2)[1].removesuffix(":"), entry


def skills_read(session: Session) -> Iterator[str]:
    """The skills used with an agent that has no tool for them: the model reads `SKILL.md`, or the agent inserts it."""
    for row, message in enumerate(session.messages):
        if message.kind is Kind.TOOL_CALL and tools.purpose(message.tool) is not tools.Purpose.EDIT:
            for before in _SKILL_FILE.split(session.content(row).text)[:-1]:
                yield from _LAST_NAME.findall(before[-_LONGEST_NAME:])[:1]
        elif message.kind is Kind.USER or message.label == "skill":
            yield from _SKILL_BLOCK.findall(session.content(row).text)
