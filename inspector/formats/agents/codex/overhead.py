"""This module splits Codex's overhead into named parts, such as instructions, skills and tools.

Most rollouts do not record the tool definitions, so that part stays unnamed.
"""

import re
from collections.abc import Iterator

from inspector.files.json_values import mapping, string
from inspector.formats.agents.codex.store import Rollout
from inspector.formats.reading.overhead import list_entries, skills_read, tool_text
from inspector.model.message import Kind
from inspector.model.overhead import NamedText, OverheadKind, OverheadNames, Preamble
from inspector.model.session import Session

_SERVER = re.compile(r"mcp__([\w-]+?)(?:__|(?![\w-]))")
_OPENING = re.compile(r"^(?:<([a-z_ ]{1,60})>|# AGENTS\.md instructions(?: for (.*))?$)", re.MULTILINE)


def _preamble(session: Session) -> Preamble:
    """Return the overhead that is outside the rows, which is the base instructions in the rollout's header.

    The host application's tools are left out, as the file does not say how many of them were sent.
    """
    assert isinstance(session.store, Rollout)
    text = string(mapping(session.store.header.get("base_instructions")).get("text"))
    return Preamble([NamedText(OverheadKind.PROMPT, "base instructions", text)] if session.overhead_text else [])


def _in_row(session: Session, row: int) -> Iterator[NamedText]:
    """Yield the named parts of the overhead in a row that Codex injected. Each part is in a tag of its own."""
    text, at = session.content(row).text, 0
    if session.messages[row].label == "additional tools":
        yield NamedText(OverheadKind.TOOL, "tool definitions", text)
        return
    while opening := _OPENING.search(text, at):
        tag, folder = opening.groups()
        body, closing, _ = text[opening.end() :].partition(f"</{tag or 'INSTRUCTIONS'}>")
        if not closing:
            return
        at = opening.end() + len(body) + len(closing)
        if tag is None:
            yield NamedText(OverheadKind.MEMORY, f"{folder}/AGENTS.md" if folder else "AGENTS.md", body)
        elif tag == "skills_instructions":
            listing = body.partition("### Available skills")[2].partition("\n### ")[0]
            yield from (NamedText(OverheadKind.SKILL, name, entry) for name, entry in list_entries(listing))
        elif tag == "tools":
            yield from (tool_text(name, entry) for name, entry in list_entries(body))
        else:
            yield NamedText(OverheadKind.PROMPT, tag.replace("_", " "), body)


def _servers_used(session: Session) -> Iterator[str]:
    """Yield the name of the MCP server for each use of one in the session's tool calls.

    The whole record is searched, because a call names its server either in a separate field or in the code that it
    runs.
    """
    for message in session.messages:
        if message.kind is Kind.TOOL_CALL:
            yield from _SERVER.findall(session.store.raw(message))


# Rows with any label may hold overhead, because a row's label comes from whichever block is first in its message.
OVERHEAD_NAMES = OverheadNames(_preamble, _in_row, lambda label: True, skills_read, _servers_used)
