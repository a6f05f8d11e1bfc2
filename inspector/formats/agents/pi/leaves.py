"""This module follows OpenClaw's two additions to pi's tree of entries.

A `leaf` entry moves the end of the conversation, and a side entry is appended without becoming that end.
"""

from msgspec.structs import replace

from inspector.formats.agents.pi.lines import PiNode


def follow_leaves(entries: list[PiNode]) -> tuple[list[PiNode], str | None]:
    """Return the entries without the `leaf` ones, each linked to its real parent, and the id of the path's end."""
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
