"""Our own summary in place of one that only its provider can read."""

from dataclasses import replace

from inspector.compaction.compress import builtin_summary
from inspector.compaction.ranges import Range
from inspector.context.view import Context
from inspector.model.errors import Progress, no_progress
from inspector.model.message import Kind, State


def stand_ins(context: Context, progress: Progress = no_progress) -> dict[int, str]:
    """For each such summary that is sent, a summary of the messages that it replaced, if the file still holds any."""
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
    """The rows behind a summary, and behind any unreadable ones among those, in reading order."""
    rows, waiting = set(), [summary]
    while waiting:
        for row in context.cuts[context.dividers[waiting.pop()]].rows:
            if _is_unreadable(context, row):
                waiting.append(row)
            elif context.states.item(row) == State.COMPRESSED:
                rows.add(row)
    return sorted(rows, key=lambda row: context.places[row])
