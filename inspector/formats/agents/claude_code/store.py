"""This module loads a Claude Code row's text from its line in the file, and keeps what the writer needs."""

from dataclasses import dataclass, field
from typing import Any

from inspector.files import records
from inspector.files.source import Place, Source
from inspector.formats.agents.claude_code.attachments import sent_content
from inspector.formats.agents.claude_code.layout import ClaudeLayout
from inspector.formats.agents.claude_code.lines import ORIGINAL, QUEUE_OPERATION, ClaudeNode, SideRecord
from inspector.formats.reading.blocks import block_content
from inspector.model.message import Content, Message


@dataclass(eq=False)
class Records:
    source: Source
    layout: ClaudeLayout = field(default_factory=ClaudeLayout)
    unknown: list[SideRecord] = field(default_factory=list)
    request_shapes: list[SideRecord] = field(default_factory=list)
    """These records each hold a system prompt with its tool definitions."""
    sidechains: list[ClaudeNode] = field(default_factory=list)
    """This lists the first record of each subagent that an old version stored in this file."""

    def record(self, place: Place) -> dict[str, Any]:
        record: dict[str, Any] = self.source.record_at(place)
        return record["record"] if record.get("type") == ORIGINAL else record

    def of_node(self, node: ClaudeNode) -> dict[str, Any]:
        return self.record(node.place) if node.place else {}

    def line(self, node: ClaudeNode) -> bytes:
        assert node.place is not None
        data = self.source.line_at(node.place)
        return dict(records.members(data))["record"] if node.wrapped else data

    def content(self, message: Message) -> Content:
        place, index = message.ref
        record = self.record(place)
        if record["type"] == "attachment":
            return sent_content(record["attachment"], record.get("rendered")) or Content("")
        if record["type"] in ("system", QUEUE_OPERATION):
            return block_content(record.get("content"))
        content = record["message"]["content"]
        return block_content(content[index] if isinstance(content, list) else content)

    def text(self, message: Message) -> str:
        return self.content(message).text

    def raw(self, message: Message) -> str:
        return records.pretty(self.record(message.ref[0]))
