"""For agents whose records are lists of parts: the rows of a record, and the compactions among records."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from inspector.files.json_values import Record
from inspector.formats.reading.builder import SessionBuilder
from inspector.formats.reading.memory_store import row_with_text
from inspector.model.message import Content, Kind, Message
from inspector.model.session import Action

_BY_MODEL = (Kind.ASSISTANT, Kind.THINKING, Kind.TOOL_CALL)


class RecordPiece(NamedTuple):
    """The parts of a record that make one row. The reader and the writer split a record alike."""

    kind: Kind
    content: Content
    parts: list[Record]
    details: dict[str, Any]
    """Other fields of the row."""


class RecordedCompaction(NamedTuple):
    """By the ids of the records."""

    when: int
    replaced: Sequence[str]
    summary: str | None = None
    adds: Sequence[str] = ()
    automatic: bool = False
    tokens_before: int | None = None

    def add_to(self, builder: SessionBuilder) -> None:
        details: dict[str, Any] = {"automatic": self.automatic, "tokens_before": self.tokens_before}
        builder.add_cut(Action.COMPRESS, self.replaced, self.when, divider=self.summary, adds=self.adds, **details)


def rows_of(
    identifier: str, pieces: Iterable[RecordPiece], time: str, calls: set[str], response: str = ""
) -> Iterator[Message]:
    """A record's rows. `calls` gathers the ids of the tool calls so far, as a result without one is never sent."""
    for kind, content, _, details in pieces:
        row = row_with_text(identifier, kind, content, time=time, **details)
        if kind is Kind.TOOL_CALL:
            calls.add(row.tool_id)
        elif kind is Kind.TOOL_RESULT and row.tool_id not in calls:
            row = row._replace(abandoned=True)
        yield row._replace(response=response or identifier) if kind in _BY_MODEL and not row.abandoned else row
