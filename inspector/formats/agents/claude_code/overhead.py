"""Name the parts of Claude Code's overhead. Only newer versions store the system prompt and tool definitions."""

import re
from collections.abc import Iterator

from inspector import tools
from inspector.files.json_values import listed, mapping, mappings, string
from inspector.formats.agents.claude_code.store import Records
from inspector.formats.reading.overhead import list_entries, tool_text
from inspector.model.message import Kind
from inspector.model.overhead import NamedText, OverheadKind, OverheadNames, Preamble
from inspector.model.session import Session

_LISTINGS = ("skill listing", "deferred tools delta", "mcp instructions delta")
_COMMAND = re.compile(r"<command-name>/?([^<\s]+)")
_NOT_IN_TOOL_NAMES = re.compile(r"[^A-Za-z0-9_-]")


def _preamble(session: Session) -> Preamble:
    """Return the system prompt and the tool definitions of the first recorded request that has tools.

    A request without tools is one made on the side, as for a title.
    """
    store = session.store
    assert isinstance(store, Records)
    shapes = (mapping(store.record(note.place).get("shape")) for note in store.request_shapes)
    shape = next((shape for shape in shapes if shape.get("tools")), {})
    prompt = "".join(string(block.get("text")) for block in mappings(shape.get("system")))
    sent = (tool for tool in mappings(shape.get("tools")) if not tool.get("defer_loading"))
    definitions = [tool_text(string(tool.get("name")), tools.arguments_text(tool)) for tool in sent]
    return Preamble([NamedText(OverheadKind.PROMPT, "system prompt", prompt), *definitions], is_whole=bool(shape))


def _in_row(session: Session, row: int) -> Iterator[NamedText]:
    assert isinstance(session.store, Records)
    attachment = mapping(session.store.record(session.messages[row].ref[0]).get("attachment"))
    kind, names = string(attachment.get("type")), map(string, listed(attachment.get("addedNames")))
    if kind == "skill_listing":
        for name, entry in list_entries(string(attachment.get("content"))):
            yield NamedText(OverheadKind.SKILL, name, entry)
    elif kind == "deferred_tools_delta":
        for name in names:
            text = tool_text(name, f"{name}\n")
            yield text if text.kind is OverheadKind.MCP else text._replace(name="names of deferred tools")
    elif kind == "mcp_instructions_delta":
        for name, block in zip(names, listed(attachment.get("addedBlocks")), strict=False):
            # The server is named as in the names of its tools, so that the two count together.
            yield NamedText(OverheadKind.MCP, _NOT_IN_TOOL_NAMES.sub("_", name), string(block))
    elif kind == "instructions":
        for file in mappings(attachment.get("files")):
            yield NamedText(OverheadKind.MEMORY, string(file.get("path")), string(file.get("content")))
    elif kind == "nested_memory":
        yield NamedText(OverheadKind.MEMORY, string(attachment.get("path")), session.content(row).text)
    elif kind.startswith("hook_"):
        name = string(attachment.get("hookName")) or string(attachment.get("hookEvent")) or "hook"
        yield NamedText(OverheadKind.HOOK, name, session.content(row).text)


def _skills_used(session: Session) -> Iterator[str]:
    for row, message in enumerate(session.messages):
        if message.kind is Kind.TOOL_CALL and message.tool == "Skill":
            yield string(tools.arguments(session.content(row).text).get("skill")).removeprefix("/")
        elif message.kind is Kind.USER or message.label == "command":
            yield from _COMMAND.findall(session.content(row).text)


OVERHEAD_NAMES = OverheadNames(_preamble, _in_row, _LISTINGS.__contains__, _skills_used)
