"""This module parses the lists of tools and skills that agents put in the context, where several agents do it alike."""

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
    """Return a tool's definition as named overhead: under its MCP server's name if it has one, or else its own."""
    server = server_of(name)
    return NamedText(OverheadKind.MCP, server, text) if server else NamedText(OverheadKind.TOOL, name, text)


def list_entries(listing: str) -> Iterator[tuple[str, str]]:
    """Yield the name and whole text of each `- name: description` entry in a list. An entry may span several lines."""
    for entry in re.split(r"^(?=- \S+(?:: |:?$))", listing, flags=re.MULTILINE)[1:]:
        yield entry.split(maxsplit=2)[1].removesuffix(":"), entry


def skills_read(session: Session) -> Iterator[str]:
    """Yield the name of each skill that a session used, for an agent that has no skill tool.

    In such an agent, either the model reads the skill's `SKILL.md`, or the agent inserts a `<skill>` block.
    """
    folders: set[str] = set()
    for row, message in enumerate(session.messages):
        if message.kind is Kind.TOOL_CALL and tools.purpose(message.tool) is not tools.Purpose.EDIT:
            folders.update(_skill_folders(session.content(row).text))
        elif message.kind is Kind.USER or message.label == "skill":
            yield from _SKILL_BLOCK.findall(session.content(row).text)
    yield from folders
    # A skill's folder need not have the skill's name. The list of skills gives both.
    for part in _named_overhead(session) if folders else ():
        if part.kind is OverheadKind.SKILL and not folders.isdisjoint(_skill_folders(part.text)):
            yield part.name


def _skill_folders(text: str) -> Iterator[str]:
    """Yield the name of the folder of each `SKILL.md` that a text names."""
    for before in _SKILL_FILE.split(text)[:-1] if "SKILL.md" in text else ():
        yield from _LAST_NAME.findall(before[-_LONGEST_NAME:])[:1]


def _named_overhead(session: Session) -> Iterator[NamedText]:
    names = session.overhead_names
    yield from names.preamble(session).texts
    for row, message in enumerate(session.messages):
        if message.kind is Kind.SYSTEM and names.may_list(message.label):
            yield from names.in_row(session, row)
