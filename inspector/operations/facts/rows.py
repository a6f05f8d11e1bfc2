"""This module describes a session's rows for `list` (all, as recorded) and `context` (only those sent, as sent)."""

from typing import NamedTuple

from msgspec import Struct

from inspector.context.deeds import poll_headline
from inspector.context.receipts import receipt
from inspector.context.view import Context
from inspector.model.message import Content
from inspector.text.headlines import headline


class RowFacts(Struct, kw_only=True):
    n: int
    id: str
    kind: str
    state: str
    tokens: int
    tool: str | None
    text: str


class RowListing(NamedTuple):
    """A `RowListing` describes the rows of a context one at a time, so that a long session is printed as it is read."""

    context: Context
    as_sent: bool

    @property
    def rows(self) -> list[int]:
        rows: list[int] = (self.context.sent if self.as_sent else self.context.order).tolist()
        return rows

    def facts(self, row: int) -> RowFacts:
        message = self.context.message(row)
        return RowFacts(
            n=row + 1,
            id=message.id,
            kind=message.kind.key,
            state=self.context.state(row).key,
            tokens=self.tokens(row),
            tool=message.tool or None,
            text=self._content(row).text,
        )

    def tokens(self, row: int) -> int:
        return int(self.context.tokens[row] if self.as_sent else self.context.sizes[row])

    def headline(self, row: int) -> str:
        context = self.context
        if row in context.dividers:
            return f"== {receipt(context, context.cuts[context.dividers[row]])} =="
        return poll_headline(context, row) or headline(
            context.message(row), self._content(row), context.session.project
        )

    def _content(self, row: int) -> Content:
        return self.context.content(row) if self.as_sent else self.context.original(row)
