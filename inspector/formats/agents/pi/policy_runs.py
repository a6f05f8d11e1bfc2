"""This module reads the notes that our policy leaves in a pi session, which mark its `context_edit` entries as ours.

One run appends its `context_edit` entries, then a `custom` entry with `RunNotes`, then a `custom` entry with a
`NotedDivider` for each new marker or summary. pi ignores the `custom` entries.
"""

from collections.abc import Iterator, Sequence
from typing import TypeVar

import msgspec

from inspector.formats import edit_notes
from inspector.formats.agents.pi.lines import POLICY_RUN, PiNode
from inspector.formats.agents.pi.store import Entries
from inspector.formats.compaction_hook import BY_POLICY
from inspector.formats.reading.builder import DIVIDER_ACTIONS, SessionBuilder
from inspector.model.session import Action, Author

NotedRow = tuple[str, int]
"""A `NotedRow` identifies a row by its entry's id and its position among that entry's rows."""


class RunNotes(msgspec.Struct):
    version: int
    edits: int
    """This many of the entries directly before the notes are the run's `context_edit` entries."""
    cleared: list[tuple[NotedRow, str]]
    """This pairs each cleared row with its stub."""
    dropped: list[NotedRow]


class NotedDivider(msgspec.Struct):
    version: int
    text: str
    follows: str
    """The divider is shown after the entry with this id."""
    replaced: list[NotedRow]


_Noted = TypeVar("_Noted", RunNotes, NotedDivider)


def noted(store: Entries, node: PiNode, kind: type[_Noted]) -> _Noted | None:
    """Return the notes in one of our entries, or None if they are damaged or from a newer version."""
    try:
        notes = msgspec.convert(store.of_node(node).get("data"), kind)
    except (msgspec.ValidationError, UnicodeError):
        return None
    return notes if notes.version <= edit_notes.VERSION else None


def is_noted_divider(node: PiNode) -> bool:
    return node.type == "custom" and bool(node.rows)


def runs_among(store: Entries, nodes: Sequence[PiNode], start: int) -> Iterator[tuple[int, RunNotes]]:
    """Yield the notes of each run from position `start` on, with their position among `nodes`."""
    for at in range(start, len(nodes)):
        if (nodes[at].type, nodes[at].name) == ("custom", POLICY_RUN) and (notes := noted(store, nodes[at], RunNotes)):
            yield at, notes


def with_dividers_in_place(store: Entries, order: list[PiNode], later: Sequence[PiNode]) -> list[PiNode]:
    """Return the reading order with each noted divider among `later` moved to just after the rows that it replaced."""
    for node in filter(is_noted_divider, later):
        divider = noted(store, node, NotedDivider)
        if divider and divider.follows != node.id and divider.follows in store.tree.by_id:
            order = [each for each in order if each is not node]
            order.insert(next((at + 1 for at, each in enumerate(order) if each.id == divider.follows), 0), node)
    return order


def add_policy_cuts(builder: SessionBuilder, store: Entries, nodes: Sequence[PiNode], start: int) -> set[int]:
    """Add the cuts of the runs from position `start` on, and return the positions of their `context_edit` entries."""

    def rows(keys: Sequence[NotedRow]) -> list[int]:
        return [row for entry, index in keys for row in builder.rows_of([entry])[index : index + 1]]

    edits = set[int]()
    for at, notes in runs_among(store, nodes, start):
        edits.update(range(at - notes.edits, at))
        cleared = {row: stub for key, stub in notes.cleared for row in rows([key])}
        builder.add_cut_of_rows(Action.CLEAR, cleared, at, stubs=tuple(cleared.values()), **BY_POLICY)
        builder.add_cut_of_rows(Action.DROP, rows(notes.dropped), at, author=Author.USER)
    for at in range(start, len(nodes)):
        if is_noted_divider(node := nodes[at]) and (divider := noted(store, node, NotedDivider)):
            (row,) = builder.rows_of([node.id])
            builder.add_cut_of_rows(
                DIVIDER_ACTIONS[node.rows[0].kind], rows(divider.replaced), at, divider=row, **BY_POLICY
            )
    return edits
