"""Load a row's item from its line, and remember what the writer needs."""

from dataclasses import dataclass, field
from typing import Any

from inspector.files import records
from inspector.files.json_values import mapping
from inspector.files.source import Place, Source
from inspector.formats.agents.codex import items
from inspector.formats.agents.codex.lines import CodexRecord
from inspector.formats.agents.codex.rows import CodexRef
from inspector.model.message import Content, Message


@dataclass(eq=False)
class Rollout:
    source: Source
    lines: list[CodexRecord] = field(default_factory=list)
    """The inherited ones first, and each only once."""
    inherited: dict[Place, Source] = field(default_factory=dict)
    header: dict[str, Any] = field(default_factory=dict)
    """The payload of this file's own."""
    usage_lines: dict[str, Place] = field(default_factory=dict)
    """Where the usage of each response since the newest compaction was reported."""
    _checkpoint: tuple[Place, list[items.Item]] | None = None

    def line(self, place: Place) -> bytes:
        return self.inherited.get(place, self.source).line_at(place)

    def payload(self, place: Place) -> dict[str, Any]:
        record = records.parse_to_show(self.line(place))
        return mapping(record.get("payload", record))

    def item(self, ref: CodexRef) -> items.Item:
        """The item as Codex loads it."""
        if ref.position is None:
            item = self.payload(ref.place)
            return items.shortened(item, ref.limit) if 0 < ref.limit < ref.place.length else item
        # Its rows are mostly wanted together, and a checkpoint can be a megabyte.
        checkpoint = self._checkpoint
        if checkpoint is None or checkpoint[0] != ref.place:
            self._checkpoint = checkpoint = (ref.place, self.payload(ref.place)["replacement_history"])
        return checkpoint[1][ref.position]

    def content(self, message: Message) -> Content:
        return Content(message.ref) if isinstance(message.ref, str) else items.item_content(self.item(message.ref))

    def raw(self, message: Message) -> str:
        ref = message.ref
        if isinstance(ref, str):
            return records.pretty(items.message(ref) if ref else {})
        return records.pretty(records.parse_to_show(self.line(ref.place)) if ref.position is None else self.item(ref))
