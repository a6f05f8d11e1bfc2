"""The plan of an edited copy: which rows it holds, where the new dividers go, and what each says about itself."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from inspector.formats.edit_notes import VERSION, dump_notes
from inspector.model.draft import Draft
from inspector.model.session import Cut

N = TypeVar("N")


class PlannedRecord(NamedTuple, Generic[N]):
    """A record of the new file: one from the old file, or without `node` a new divider."""

    id: str
    rows: list[int]
    node: N | None


class CopyPlan:
    def __init__(self, draft: Draft, new_id: Callable[[Cut], str]) -> None:
        """`new_id` makes the id of a cut's new divider, in the agent's own style."""
        self.draft, self.new_cuts = draft, new_cuts(draft)
        self.new_ids = {row: new_id(cut) for row, cut in self.new_cuts.items()}

    def id_of(self, row: int) -> str:
        return self.new_ids.get(row, self.draft.messages[row].id)

    def items(self, nodes: Mapping[str, N]) -> Iterator[PlannedRecord[N]]:
        """These records, given by id in reading order, each with its rows, and the new dividers among them."""
        rows: dict[str, list[int]] = defaultdict(list)
        dividers: dict[str, list[PlannedRecord[N]]] = defaultdict(list)
        previous = ""
        for row in self.draft.order:
            if self.draft.is_new(row):
                dividers[previous].append(PlannedRecord(self.new_ids[row], [row], None))
            elif self.id_of(row) in nodes:
                previous = self.id_of(row)
                rows[previous].append(row)
        yield from dividers[""]
        for identifier, node in nodes.items():
            yield PlannedRecord(identifier, rows[identifier], node)
            yield from dividers.get(identifier, ())

    def divider_details(self, cut: Cut) -> dict[str, Any]:
        """What a divider records about its cut, in whichever format it is written."""
        return {
            "version": VERSION,
            "divider": cut.action.value,
            "removedIds": list(dict.fromkeys(map(self.id_of, cut.rows))),
            "removedCount": cut.count,
            "tokensFreed": tokens_freed(cut),
        }

    def notes(self, written: Sequence[int]) -> dict[str, Any]:
        """Our notes for a copy that will be read as these rows."""
        return dump_notes(self.draft, written, self.new_ids)


def new_cuts(draft: Draft) -> dict[int, Cut]:
    """The unsaved cuts that have a divider, by its row."""
    return {cut.divider: cut for cut in draft.cuts if cut.divider is not None and draft.is_new(cut.divider)}


def tokens_freed(cut: Cut) -> int:
    return (cut.tokens_before or 0) - (cut.tokens_after or 0)
