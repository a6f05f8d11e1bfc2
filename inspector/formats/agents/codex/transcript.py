"""This module holds every row that was ever in a rollout's context, while the rollout is being read.

Rows are referred to by id and not by number, because a checkpoint can change their order.
"""

from dataclasses import dataclass, field

from msgspec import structs

from inspector.formats.agents.codex.rows import text_digest
from inspector.model.message import WRITTEN_BY_MODEL, Kind, Message
from inspector.model.session import Action


@dataclass
class CutByIds:
    """A `CutByIds` is a `Cut` that names its rows by id, before the rows have been numbered."""

    action: Action
    rows: list[str]
    responses: int
    """This is the number of responses before the cut, including those that were rolled back."""
    divider: str | None = None
    adds: list[str] = field(default_factory=list)
    stubs: list[str] = field(default_factory=list)
    automatic: bool = False


@dataclass
class CodexTranscript:
    """A `CodexTranscript` holds the rows read so far, their reading order, the present context and the cuts."""

    rows: dict[str, Message] = field(default_factory=dict)
    digests: dict[str, int] = field(default_factory=dict)
    order: list[str] = field(default_factory=list)
    live: list[str] = field(default_factory=list)
    """These are the ids of the rows that Codex would send now."""
    changes: list[CutByIds] = field(default_factory=list)

    def unused_id(self, wanted: str) -> str:
        number = len(self.rows)
        while not wanted or wanted in self.rows:
            number += 1
            wanted = f"item-{number}"
        return wanted

    def register(self, row: Message, digest: int) -> str:
        """Store a row under an unused id, and return that id.

        The row is not yet in the reading order or the context.
        """
        identifier = self.unused_id(row.id)
        self.rows[identifier] = row if row.id == identifier else structs.replace(row, id=identifier)
        self.digests[identifier] = digest
        return identifier

    def register_text(self, kind: Kind, text: str, time: str, identifier: str = "") -> str:
        label = "" if text else "summary not stored in the file" if kind is Kind.SUMMARY else "new window, no summary"
        return self.register(Message(identifier, kind, text, len(text), time=time, label=label), text_digest(text))

    def go_on_with(self, live: list[str], new: set[str]) -> None:
        """Make `live` the context, and group the model's consecutive rows among the `new` ones into responses.

        A reply that only a checkpoint holds has no known call, but must still be cut as a whole.
        """
        self.live, response = live, ""
        for identifier in live:
            row = self.rows[identifier]
            response = (response or identifier) if identifier in new and row.kind in WRITTEN_BY_MODEL else ""
            if response:
                self.rows[identifier] = structs.replace(row, response=response)
