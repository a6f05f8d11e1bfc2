"""This module defines `SummaryDraft`, a summary that has not been applied yet."""

from dataclasses import dataclass, field

from inspector.context.view import Context
from inspector.operations import requests
from inspector.operations.plan import range_of
from inspector.operations.results import Range
from inspector.summaries.dropped import Mentions


def identity(context: Context, chosen: Range) -> tuple[str, ...]:
    """Return the ids of a range's messages. Unlike row numbers, they stay the same when the file is read again."""
    return tuple(context.message(row).id for row in chosen.rows)


@dataclass(eq=False)
class SummaryDraft:
    ids: tuple[str, ...]
    chosen: Range
    budget: int
    text: str | None = None
    """`text` is the summary, or None until the built-in summariser has written the first version."""
    mentions: Mentions = field(default_factory=Mentions)
    model: str = ""
    edited: bool = False

    @property
    def irreplaceable(self) -> bool:
        """Return whether the user or a model wrote the text, so that it cannot simply be made again."""
        return self.edited or bool(self.model)

    def find_in(self, context: Context) -> bool:
        """Update `chosen` to these messages' rows in a context, and return whether that still holds exactly them."""
        ends = {self.ids[0], self.ids[-1]}
        rows = [row for row in context.order.tolist() if context.message(row).id in ends]
        chosen = range_of(requests.CompressRows(rows), context)
        found = identity(context, chosen) == self.ids
        self.chosen = chosen if found else self.chosen
        return found
