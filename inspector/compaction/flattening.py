"""This module reduces several edits to the simplest ones with the same result, for an agent that applies them
itself.
"""

from inspector.context.view import Context
from inspector.model.edits import Clear, Compress, Drop, Edit, Snip
from inspector.model.message import Kind, State
from inspector.model.session import Intent
from inspector.text.pointers import without_pointers


def flattened(before: Context, planned: Context) -> list[Edit]:
    """Return edits of `before` that send what `planned` sends. They lack their pointers to saved text.

    No edit takes another's divider, each removed message belongs to the first new divider after it, and dividers with
    no message between them become one. A reader can then tell the cuts from the two lists of messages alone.
    """
    count = len(before.states)
    gone = [row for row in before.sent.tolist() if not planned.is_sent[row]]
    is_gone, staying = set(gone), {planned.message(row).response for row in planned.sent.tolist()}
    groups: list[tuple[list[int], list[int]]] = []
    waiting, is_adjacent = list[int](), False
    for row in planned.order.tolist():
        if row in is_gone:
            is_lone_thinking = before.kinds[row] == Kind.THINKING and before.message(row).response in staying
            waiting += [] if is_lone_thinking else [row]
        elif planned.is_sent[row] and row >= count:
            if not is_adjacent:
                groups.append(([], []))
            groups[-1][0].extend(waiting)
            groups[-1][1].append(row)
            waiting, is_adjacent = [], True
        elif planned.is_sent[row] and before.kinds[row] != Kind.SYSTEM:
            is_adjacent = False
    stubs = {
        row: planned.stubs[row]
        for row in before.sent.tolist()
        if planned.states[row] == State.CLEARED and planned.stubs[row] != before.stubs.get(row)
    }
    replaced = {row for rows, _ in groups for row in rows}
    dropped = tuple(row for row in gone if row not in replaced)
    return [
        *([Clear(tuple(stubs), tuple(stubs.values()))] if stubs else []),
        *([Drop(dropped)] if dropped else []),
        *(_one_edit(planned, rows, dividers) for rows, dividers in groups if rows),
    ]


def _one_edit(planned: Context, rows: list[int], dividers: list[int]) -> Snip | Compress:
    text = "\n\n".join(without_pointers(planned.content(row).text) for row in dividers)
    is_summary = any(planned.kinds[row] == Kind.SUMMARY for row in dividers)
    return Compress(tuple(rows), text) if is_summary else Snip(tuple(rows), text, Intent.SPACE)
