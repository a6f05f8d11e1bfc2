"""Everything that was ever in a rollout's context, while it is being read. Rows go by id, as their order can change."""

from dataclasses import dataclass, field

from inspector.formats.agents.codex.rows import text_digest
from inspector.model.message import Kind, Message
from inspector.model.session import Action

WRITTEN_BY_MODEL = (Kind.THINKING, Kind.ASSISTANT, Kind.TOOL_CALL)


@dataclass
class CutByIds:
    """A `Cut` whose rows are still ids."""

    action: Action
    rows: list[str]
    responses: int
    """How many there had been, rolled back or not."""
    divider: str | None = None
    adds: list[str] = field(default_factory=list)
    stubs: list[str] = field(default_factory=list)
    automatic: bool = False


@dataclass
class CodexTranscript:
    rows: dict[str, Message] = field(default_factory=dict)
    digests: dict[str, int] = field(default_factory=dict)
    order: list[str] = field(default_factory=list)
    live: list[str] = field(default_factory=list)
    """What Codex would send now."""
    changes: list[CutByIds] = field(default_factory=list)

    def unused_id(self, wanted: str) -> str:
        number = len(self.rows)
        while not wanted or wanted in self.rows:
            number += 1
            wanted = f"item-{number}"
        return wanted

    def register(self, row: Message, digest: int) -> str:
        """Make a row known, neither shown nor sent yet, and return its id."""
        identifier = self.unused_id(row.id)
        self.rows[identifier] = row if row.id == identifier else row._replace(id=identifier)
        self.digests[identifier] = digest
        return identifier

    def register_text(self, kind: Kind, text: str, time: str, identifier: str = "") -> str:
        label = "" if text else "summary not stored in the file" if kind is Kind.SUMMARY else "new window, no summary"
        return self.register(Message(identifier, kind, text, len(text), time=time, label=label), text_digest(text))

    def go_on_with(self, live: list[str], new: set[str]) -> None:
        """Replies that only a checkpoint has are cut whole too, although no call is known for them."""
        self.live, response = live, ""
        for identifier in live:
            row = self.rows[identifier]
            response = (response or identifier) if identifier in new and row.kind in WRITTEN_BY_MODEL else ""
            if response:
                self.rows[identifier] = row._replace(response=response)
