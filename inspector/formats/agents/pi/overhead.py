"""Name the parts of pi's overhead. Newer versions store all of it, in a system message."""

import re
from collections.abc import Iterator

from inspector import tools
from inspector.files.json_values import mapping, mappings, string
from inspector.formats.agents.pi.entries import Entry, blocks_content, blocks_of
from inspector.formats.reading.overhead import skills_read, tool_text
from inspector.model.overhead import NamedText, OverheadKind, OverheadNames, Preamble

_ELEMENTS = {
    "project_context": (OverheadKind.MEMORY, "</project_instructions>", r'<project_instructions path="([^"\n]*)">'),
    "skills": (OverheadKind.SKILL, "</skill>", r"<skill>\s*<name>([^<]*)</name>"),
}
"""This maps each listing section of the prompt to its items' kind, their closing tag, and a pattern for their names."""


def overhead_names(first_system_message: Entry) -> OverheadNames:
    """Return the means to name the parts of a pi session's overhead, from its first system message ({} if none)."""
    return OverheadNames(
        lambda _: Preamble(list(_texts(first_system_message)), is_whole=bool(first_system_message.get("toolsAdded"))),
        skills_used=skills_read,
    )


def _texts(message: Entry) -> Iterator[NamedText]:
    yield NamedText(OverheadKind.PROMPT, "system prompt", blocks_content(blocks_of(message)).text)
    for section, text in mapping(message.get("sections")).items():
        yield from _in_section(section, string(text))
    for tool in mappings(message.get("toolsAdded")):
        yield tool_text(string(tool.get("name")), tools.arguments_text(tool))


def _in_section(section: str, text: str) -> Iterator[NamedText]:
    rest = text
    if section in _ELEMENTS:
        (kind, closing, opening), rest = _ELEMENTS[section], ""
        for piece in text.split(closing):
            found = re.search(opening, piece)
            rest += piece[: found.start()] if found else piece
            if found:
                yield NamedText(kind, found[1], piece[found.start() :] + closing)
    yield NamedText(OverheadKind.PROMPT, f"{section.replace('_', ' ')} section", rest)
