"""The summaries that the user wrote in place of a plan's built-in ones."""

from collections.abc import Sequence

from inspector.context.view import Context
from inspector.model.edits import Compress, Edit
from inspector.model.message import Kind

MessageKey = tuple[str, Kind, str]
RangeKey = frozenset[MessageKey]


def message_key(context: Context, row: int) -> MessageKey:
    """Outlasts a new reading of the file, as a row's number does not."""
    message = context.message(row)
    return message.id, message.kind, message.tool_id


def range_key(context: Context, edit: Compress) -> RangeKey:
    """Without the dividers of unsaved edits, which may be part of the same plan."""
    return frozenset(message_key(context, row) for row in edit.rows if row < len(context.session.messages))


class OwnSummaries(dict[RangeKey, str]):
    """Each is used by any plan that takes exactly its messages."""

    def rewrite(self, key: RangeKey, summary: str | None) -> bool:
        """None goes back to the built-in one. Returns whether that changed anything."""
        before = self.pop(key, None)
        if summary is not None:
            self[key] = summary
        return summary != before

    def among(self, context: Context, edits: Sequence[Edit]) -> dict[int, str]:
        """By the position of the edit that each belongs to."""
        keys = {at: range_key(context, edit) for at, edit in enumerate(edits) if self and isinstance(edit, Compress)}
        return {at: self[key] for at, key in keys.items() if key in self}

    def drop_unusable(self, context: Context) -> None:
        """Those whose messages have left the context, as they do when the summary is applied."""
        present = {message_key(context, row) for row in context.cuttable.tolist()} if self else set()
        for key in [key for key in self if not key <= present]:
            del self[key]
