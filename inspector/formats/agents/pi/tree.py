"""This module links a pi file's entries into a tree, whatever its version, and finds the path that pi follows."""

from msgspec import structs
from msgspec.structs import replace

from inspector.files.salvage import several_sessions
from inspector.formats.agents.pi.lines import PiNode
from inspector.formats.reading.tree import path_to
from inspector.model.session import Problem

_BROKEN = "broken_chain"


class Tree:
    def __init__(self, nodes: list[PiNode]) -> None:
        self.problems: list[Problem] = []
        self.header = next((node for node in nodes if node.type == "session"), None)
        other = next((n for n in nodes if self.header and n.type == "session" and n.id != self.header.id), None)
        if other:
            self.problems.append(several_sessions(other.place.line, "the last entry decides which is the context"))
        entries = _each_once([node for node in nodes if node.type != "session"])
        self.is_flat = not any(node.id for node in entries if node.rows)
        if self.is_flat:
            entries = [_linked(node, number) for number, node in enumerate(entries, 1)]
        self.has_leaves = any(node.type == "leaf" or node.is_side for node in entries)
        leaf = next((node.id for node in reversed(entries) if node.id), None)
        if self.has_leaves:
            entries, leaf = _follow_leaves(entries)
        self.unlinked = [node for node in entries if not node.id]
        """These records have no id, and so no place in the tree."""
        # Where an id repeats, the later line wins and the earlier keeps its place.
        self.by_id = {node.id: node for node in entries if node.id}
        self.nodes = list(self.by_id.values())
        self.path = self._path(self.by_id[leaf]) if leaf else []
        for node in self.unlinked:
            if node.rows:
                self._warn(node, "was skipped: it is a message without an id")
        if entries and not entries[-1].id:
            self._warn(
                entries[-1], "has no id, so pi would resume with an empty context; a saved copy is mended", _BROKEN
            )

    def _warn(self, node: PiNode, fault: str, kind: str = "") -> None:
        self.problems.append(Problem(node.place.line, f"Line {node.place.line} {fault}.", kind, node.id))

    def _path(self, leaf: PiNode) -> list[PiNode]:
        written_before = dict(zip(list(self.by_id)[1:], self.nodes, strict=False))
        path, broken = path_to(leaf, self.by_id, lambda node: written_before.get(node.id), set())
        for link in broken:
            joined = f", so it was joined to line {self.by_id[link.joined_to].place.line}" if link.joined_to else ""
            fault = f"{link.fault}{joined}. pi cannot read past it; a saved copy is mended"
            self._warn(self.by_id[link.node], fault, _BROKEN)
        return path


def _follow_leaves(entries: list[PiNode]) -> tuple[list[PiNode], str | None]:
    """Return the entries without the `leaf` ones, each linked to its real parent, and the id of the path's end.

    OpenClaw adds two things to pi's tree. A `leaf` entry moves the end of the conversation, and a side entry is
    appended without becoming that end.
    """
    kept: list[PiNode] = []
    stands_for: dict[str | None, str | None] = {None: None}
    since_reset: set[str | None] = set()
    leaf = newest = None
    for node in entries:
        if node.type == "leaf":
            # A `leaf` entry that points back past a reset is ignored, as is one that points at nothing.
            if node.target in stands_for and (not since_reset or stands_for[node.target] in since_reset):
                leaf = stands_for[node.target]
                newest = node.append_to or node.target
            stands_for[node.id] = leaf
            continue
        if node.id:
            parent = stands_for.get(node.parent, node.parent)
            is_astray = node.parent == newest or (bool(since_reset) and parent not in since_reset)
            node = replace(node, parent=leaf if is_astray and not node.is_side else parent)
            if node.type == "reset" or node.parent in since_reset:
                since_reset = {node.id} if node.type == "reset" else since_reset
                since_reset.add(node.id)
            stands_for[node.id] = newest = node.id
            leaf = leaf if node.is_side else node.id
        kept.append(node)
    return kept, leaf


def flat_id(number: int) -> str:
    """Return an id for the entry with this number in a file of version 1, which has no ids of its own."""
    return f"{number:08x}"


def _linked(node: PiNode, number: int) -> PiNode:
    identifier = flat_id(number)
    response = identifier if node.name == "assistant" else ""
    rows = tuple(structs.replace(row, id=identifier, response=response) for row in node.rows)
    return replace(node, id=identifier, parent=flat_id(number - 1) if number > 1 else None, rows=rows)


def _each_once(nodes: list[PiNode]) -> list[PiNode]:
    """Return the nodes without repeated lines. Entries are timed to the millisecond, so equal lines are one entry."""
    first: dict[tuple[int, int, str], PiNode] = {}
    for node in nodes:
        first.setdefault((node.place.length, node.place.checksum, node.id), node)
    return list(first.values())
