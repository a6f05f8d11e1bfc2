"""This module puts a pi session's entries in reading order, with each summary after what it replaced."""

from collections import defaultdict
from collections.abc import Container
from typing import Any, NamedTuple

from msgspec.structs import replace

from inspector.files.json_values import listed, mapping
from inspector.formats.agents.pi.lines import PiNode
from inspector.formats.agents.pi.policy_runs import with_dividers_in_place
from inspector.formats.agents.pi.store import Entries
from inspector.formats.agents.pi.tree import Tree, flat_id
from inspector.formats.reading.tree import side_branches

BOUNDARIES = ("compaction", "reset")


class PiThread(NamedTuple):
    """A `PiThread` holds the entries of a pi conversation in the order that they happened."""

    nodes: list[PiNode]
    settled: int = 0
    """This counts the leading nodes that we wrote in a copy.

    They are in reading order, and our notes give their states.
    """

    def unsettled(self, types: Container[str]) -> list[tuple[int, PiNode]]:
        """Return the entries of these types that pi added after ours, each with its position."""
        return [(at, node) for at, node in enumerate(self.nodes) if at >= self.settled and node.type in types]


def thread_through(tree: Tree, notes: PiNode, stored: Any) -> PiThread:
    """Return the conversation of a saved copy as it was before our edits, followed by what pi has added since.

    What an edit removed is off the path, just as abandoned branches are, so our notes list the real branches.
    """
    branches = set(map(str, listed(mapping(stored).get("branches"))))
    later = tree.path[tree.path.index(notes) :]
    others = branches | {node.id for node in later}
    ours = [_as_it_was(node) for node in tree.nodes[: tree.nodes.index(notes)] if node.id not in others]
    return PiThread([*ours, *later], len(ours))


def _as_it_was(node: PiNode) -> PiNode:
    return node if node.original_rows is None else replace(node, rows=node.original_rows)


def lay_out(store: Entries, thread: PiThread) -> list[PiNode]:
    ahead = _boundaries_by_first_kept(store, thread)
    moved = {node.id for nodes in ahead.values() for node in nodes}
    behind = side_branches((node for node in store.tree.nodes if node.id not in moved), {n.id for n in thread.nodes})
    order = behind[None]
    for at, node in enumerate(thread.nodes):
        order += [*ahead.get(at, ()), *([] if node.id in moved else [node]), *behind.get(node.id, ())]
    return with_dividers_in_place(store, order, thread.nodes[thread.settled :])


def _boundaries_by_first_kept(store: Entries, thread: PiThread) -> dict[int, list[PiNode]]:
    position = {node.id: at for at, node in enumerate(thread.nodes)}
    ahead: dict[int, list[PiNode]] = defaultdict(list)
    # Only the newest compaction decides the context, so an older one cannot be said to have taken what the newest
    # keeps.
    kept_from = len(thread.nodes)
    for at in range(len(thread.nodes) - 1, thread.settled - 1, -1):
        if (node := thread.nodes[at]).type in BOUNDARIES:
            entry = store.of_node(node)
            number = entry.get("firstKeptEntryIndex")
            first = flat_id(number) if store.tree.is_flat and isinstance(number, int) else entry.get("firstKeptEntryId")
            kept_from = min(kept_from, at, position.get(str(first), at))
            ahead[kept_from].insert(0, node)
    return ahead
