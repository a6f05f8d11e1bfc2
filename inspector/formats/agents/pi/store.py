"""This module loads a pi row's text from its line in the file, and keeps what the writer needs."""

from dataclasses import dataclass, field

from inspector.files import records
from inspector.files.source import Place, Source
from inspector.formats import edit_notes
from inspector.formats.agents.pi.entries import Entry, entry_content
from inspector.formats.agents.pi.lines import PiNode, PiRef
from inspector.formats.agents.pi.tree import Tree
from inspector.model.message import Content, Message


@dataclass(eq=False)
class Entries:
    source: Source
    tree: Tree
    order: list[PiNode] = field(default_factory=list)
    """This lists all the entries of the tree in reading order."""
    branches: set[str] = field(default_factory=set)
    """These are the ids of the entries on abandoned branches."""
    from_openclaw: bool = False
    _last_read: tuple[Place, bool, Entry] | None = None

    def of_node(self, node: PiNode | None) -> Entry:
        return self.source.record_at(node.place) if node else {}

    def entry(self, ref: PiRef) -> Entry:
        entry: Entry = self.source.record_at(ref.place)
        return entry[edit_notes.KEY]["original"] if ref.original else entry

    def line(self, node: PiNode) -> bytes:
        """Return the JSON of the entry that a node's rows come from. If we changed it, that may be its original."""
        data = self.source.line_at(node.place)
        if node.original_rows is None:
            return data
        if node.rows == node.original_rows:
            return dict(records.members(dict(records.members(data))[edit_notes.KEY]))["original"]
        return records.patch(data, {}, without=[edit_notes.KEY])

    def content(self, message: Message) -> Content:
        # The blocks of one entry are mostly wanted one after another, so its line is parsed only once.
        ref, last = message.ref, self._last_read
        if last is None or last[:2] != (ref.place, ref.original):
            self._last_read = last = ref.place, ref.original, self.entry(ref)
        return entry_content(last[2], ref.block)

    def raw(self, message: Message) -> str:
        return records.pretty(self.entry(message.ref))
