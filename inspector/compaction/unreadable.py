"""This module writes our own summary to replace an agent's summary that only the provider can read."""

from dataclasses import replace

from inspector.compaction.compress import builtin_summary
from inspector.compaction.ranges import Range
from inspector.context.view import Context
from inspector.model.errors import Progress, no_progress
from inspector.model.message import Kind, State


def stand_ins(context: Context, progress: Progress = no_progress) -> dict[int, str]:
    """Return our own summary for each unreadable summary that is sent, if the file still holds the rows behind it."""
    found = {}
    for summary in (row for row in context.sent.tolist() if _is_unreadable(context, row)):
        if rows := _replaced_by(context, summary):
            states = context.states.copy()
            states[rows] = [State.CLEARED if row in context.stubs else State.LIVE for row in rows]
            whole = replace(context, states=states, tokens=context.sizes)
            found[summary] = builtin_summary(whole, Range(tuple(rows)), progress=progress)
    return {row: text for row, text in found.items() if text}


def _is_unreadable(context: Context, row: int) -> bool:
    return context.kinds.item(row) == Kind.SUMMARY and row in context.dividers and not context.content(row).text.strip()


def _replaced_by(context: Context, summary: int) -> list[int]:
    """Return the rows that a summary replaced, in reading order, expanding any unreadable summaries among them."""
    rows, waiting = set(), [summary]
    while waiting:
        for row in context.cuts[context.dividers[waiting.pop()]].rows:
            if _is_unreadable(context, row):
                waiting.append(row)
            elif context.states.item(row) == State.COMPRESSED:
                rows.add(row)
    return sorted(rows, key=lambda row: context.places[row])
