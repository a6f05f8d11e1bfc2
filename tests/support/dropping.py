"""Drafts in which chosen thinking has left with no divider."""

from inspector.context.derive import after
from inspector.model.edits import Drop
from inspector.model.message import Kind


def live_thinking(context):
    return [row for row in context.sent.tolist() if context.kinds[row] == Kind.THINKING]


def without_thinking(context, rows):
    return after(context, Drop(tuple(rows))) if rows else context
