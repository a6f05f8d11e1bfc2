"""This module holds the store of a Codex session, which loads each row's item from the file on demand."""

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
    """A `Rollout` is the `Store` of a Codex session. It also keeps the parsed lines that the writer copies."""

    source: Source
    lines: list[CodexRecord] = field(default_factory=list)
    """These are the session's lines without duplicates, starting with those inherited from parent rollouts."""
    inherited: dict[Place, Source] = field(default_factory=dict)
    header: dict[str, Any] = field(default_factory=dict)
    """This is the payload of this file's own header, not that of a parent."""
    usage_lines: dict[str, Place] = field(default_factory=dict)
    """This maps each response since the newest compaction to the line that reported its usage."""
    _checkpoint: tuple[Place, list[items.Item]] | None = None

    def line(self, place: Place) -> bytes:
        return self.inherited.get(place, self.source).line_at(place)

    def payload(self, place: Place) -> dict[str, Any]:
        record = records.parse_to_show(self.line(place))
        return mapping(record.get("payload", record))

    def item(self, ref: CodexRef) -> items.Item:
        """Return the item that a reference points to, with a long output shortened as Codex shortens it."""
        if ref.position is None:
            item = self.payload(ref.place)
            return items.shortened(item, ref.limit) if 0 < ref.limit < ref.place.length else item
        # The last checkpoint is cached, as its rows are mostly loaded together and it can be a megabyte long.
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
