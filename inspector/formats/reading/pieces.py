"""This module turns records into rows and cuts, for agents whose records are lists of parts."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from msgspec import structs

from inspector.files.json_values import Record
from inspector.formats.reading.builder import SessionBuilder
from inspector.formats.reading.memory_store import row_with_text
from inspector.model.message import WRITTEN_BY_MODEL, Content, Kind, Message
from inspector.model.session import Action


class RecordPiece(NamedTuple):
    """A `RecordPiece` is the group of a record's parts that becomes one row.

    The reader and the writer split a record into the same pieces.
    """

    kind: Kind
    content: Content
    parts: list[Record]
    details: dict[str, Any]
    """These are the other fields of the row's `Message`."""


class RecordedCompaction(NamedTuple):
    """A `RecordedCompaction` is a compaction found in a file, which names its records by their ids."""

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
    """Yield a row for each of a record's pieces.

    The ids of tool calls are added to `calls`. A result whose call is not in that set is marked abandoned, as it is
    never sent.
    """
    for kind, content, _, details in pieces:
        row = row_with_text(identifier, kind, content, time=time, **details)
        if kind is Kind.TOOL_CALL:
            calls.add(row.tool_id)
        elif kind is Kind.TOOL_RESULT and row.tool_id not in calls:
            row = structs.replace(row, abandoned=True)
        yield (
            structs.replace(row, response=response or identifier)
            if kind in WRITTEN_BY_MODEL and not row.abandoned
            else row
        )
