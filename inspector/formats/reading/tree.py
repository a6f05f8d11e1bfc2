"""This module finds the conversation in a log whose records name their parents, and so form a tree."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping
from typing import NamedTuple, Protocol, TypeVar


class Linked(Protocol):
    id: str
    parent: str | None


N = TypeVar("N", bound=Linked)


class BrokenLink(NamedTuple):
    """A `BrokenLink` is a record whose parent is missing or leads into a loop, and the record joined on instead."""

    node: str
    is_loop: bool
    joined_to: str | None

    @property
    def fault(self) -> str:
        return "is part of a loop" if self.is_loop else "follows a record that is missing"


def path_to(
    leaf: N,
    by_id: Mapping[str, N],
    written_before: Callable[[N], N | None],
    seen: set[str],
    detour: Callable[[N, N], N | None] = lambda parent, child: None,
) -> tuple[list[N], list[BrokenLink]]:
    """Return the records from the root to a leaf, and the broken links on the way. Their ids are added to `seen`.

    At a broken link the path goes on with the record written just before, because the running agent still had that
    history. `detour` may return a record to go on from in place of a parent.
    """
    path, broken = [], []
    node: N | None = leaf
    while node is not None:
        seen.add(node.id)
        path.append(node)
        parent = by_id.get(node.parent or "")
        if node.parent and (parent is None or parent.id in seen):
            is_loop, earlier = parent is not None, written_before(node)
            parent = earlier if earlier and earlier.id not in seen else None
            broken.append(BrokenLink(node.id, is_loop, parent.id if parent else None))
        node = parent and (detour(parent, node) or parent)
    return path[::-1], broken


def side_branches(written: Iterable[N], on_path: Container[str]) -> dict[str | None, list[N]]:
    """Return the records that are not on the path, grouped by the id of the last path record written before them."""
    following: dict[str | None, list[N]] = defaultdict(list)
    previous = None
    for node in written:
        if node.id in on_path:
            previous = node.id
        else:
            following[previous].append(node)
    return following
