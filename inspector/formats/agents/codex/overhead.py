"""Name the parts of Codex's overhead. Most of its files lack the tool definitions, which then stay unnamed."""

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
    """The host application's tools are left out, as the file does not tell how many of them were sent."""
    assert isinstance(session.store, Rollout)
    text = string(mapping(session.store.header.get("base_instructions")).get("text"))
    return Preamble([NamedText(OverheadKind.PROMPT, "base instructions", text)] if session.overhead_text else [])


def _in_row(session: Session, row: int) -> Iterator[NamedText]:
    """One message holds several blocks, each in a tag of its own."""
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
    """A call names its server in a field of its own, or in the code that it runs."""
    for message in session.messages:
        if message.kind is Kind.TOOL_CALL:
            yield from _SERVER.findall(session.store.raw(message))


# Any block can come first in its message, and so give the row its label.
OVERHEAD_NAMES = OverheadNames(_preamble, _in_row, lambda label: True, skills_read, _servers_used)
