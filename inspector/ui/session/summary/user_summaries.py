"""This module keeps the summaries that the user wrote in place of a plan's built-in ones."""

from collections.abc import Sequence

from inspector.context.view import Context
from inspector.model.edits import Compress, Edit
from inspector.model.message import Kind

UNUSED_SUMMARY = "Your own summary was for other messages, so it is not used."
MessageKey = tuple[str, Kind, str]
RangeKey = frozenset[MessageKey]


def message_key(context: Context, row: int) -> MessageKey:
    """Return a key for a row that, unlike its number, stays the same when the file is read again."""
    message = context.message(row)
    return message.id, message.kind, message.tool_id


def range_key(context: Context, edit: Compress) -> RangeKey:
    """Return the keys of the messages that an edit compresses.

    The dividers of unsaved edits are left out, as they may be part of the same plan.
    """
    return frozenset(message_key(context, row) for row in edit.rows if row < len(context.session.messages))


class UserSummaries(dict[RangeKey, str]):
    """`UserSummaries` maps a set of messages to the user's summary, for any plan that compresses exactly those."""

    def rewrite(self, key: RangeKey, summary: str | None) -> bool:
        """Set a summary, or go back to the built-in one if it is None. Return whether that changed anything."""
        before = self.pop(key, None)
        if summary is not None:
            self[key] = summary
        return summary != before

    def among(self, context: Context, edits: Sequence[Edit]) -> dict[int, str]:
        """Return the user's summaries for these edits, by the position of each edit."""
        keys = {at: range_key(context, edit) for at, edit in enumerate(edits) if self and isinstance(edit, Compress)}
        return {at: self[key] for at, key in keys.items() if key in self}

    def drop_unusable(self, context: Context) -> None:
        """Forget the summaries whose messages have left the context, as happens when a summary is applied."""
        present = {message_key(context, row) for row in context.cuttable.tolist()} if self else set()
        for key in [key for key in self if not key <= present]:
            del self[key]
