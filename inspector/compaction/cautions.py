"""This module words the cautions that the user sees before removing some rows. A caution never forbids an edit."""

from collections.abc import Sequence

import numpy as np

from inspector.context.deeds import failure_of, purpose_of
from inspector.context.view import Context
from inspector.model.message import Kind
from inspector.text.wording import plural
from inspector.tokens.timing import Flags, Ints
from inspector.tools import Purpose

# Reading arguments is the slow part of a preview, and a range with more commands than this is a warning in itself.
_MOST_COMMANDS_READ = 200
_MOST_OUTPUTS_READ = 100


def cautions(context: Context, rows: Sequence[int], hurried: bool = False) -> list[str]:
    """Return a noun phrase, such as "3 file edits", for each thing in these rows that the agent may miss.

    Set `hurried` for a preview that follows the mouse. Only a limited number of new outputs are then read, and the
    count of errors says "at least".
    """
    held = np.zeros(len(context.kinds), dtype=np.bool_)
    taken = np.fromiter(rows, np.int64, len(rows))
    held[taken] = True
    found = []
    requests = context.requests
    if len(requests) and held[requests[0]]:
        found.append("your first request")
    left = requests[context.is_sent[requests]]
    if len(left) and left[-1] != requests[0] and held[left[-1]]:
        found.append("your latest request")
    if answers := answers_among(context, taken):
        found.append(f"{answers:,} of your answers to the agent")
    if (context.kinds[taken] == Kind.SUMMARY.value).any():
        found.append("a summary of earlier work")
    if edits := _file_edits(context, held):
        found.append(plural(edits, "file edit"))
    if errors := _errors(context, np.flatnonzero(held[: len(context.ledger.failed)]), hurried):
        found.append(errors)
    if pinned := sum(bool(held[row]) for row in context.pinned):
        found.append(plural(pinned, "pinned message"))
    return found


def answers_among(context: Context, rows: Ints) -> int:
    """Count the tool results among these rows that hold the user's own words."""
    return int(context.ledger.by_user[rows[context.kinds[rows] == Kind.TOOL_RESULT.value]].sum())


def _errors(context: Context, rows: Ints, hurried: bool) -> str:
    """Return a phrase that counts the errors among these rows, or "" if there are none.

    An error is a row that the agent flagged, or an output whose text shows a failure according to `failure_of`.
    """
    flagged = context.ledger.failed[rows]
    outputs = rows[~flagged & (context.kinds[rows] == Kind.TOOL_RESULT.value)]
    put_off = np.flatnonzero(failure_of.unread(context, outputs))[_MOST_OUTPUTS_READ if hurried else len(outputs) :]
    number = int(flagged.sum()) + len(failure_of.among(context, np.delete(outputs, put_off)))
    return f"{'at least ' if len(put_off) else ''}{plural(number, 'error')}" if number else ""


def _file_edits(context: Context, held: Flags) -> int:
    """Count the tool calls among the `held` rows that edit a file, including those that do so through the shell."""
    edits, commands = (context.ledger.calls_for[purpose] for purpose in (Purpose.EDIT, Purpose.COMMAND))
    read = commands[held[commands]][:_MOST_COMMANDS_READ]
    return int(held[edits].sum()) + list(purpose_of.among(context, read).values()).count(Purpose.EDIT)
