"""This module plans an edited copy: which rows it holds, where the new dividers go, and what each divider records."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from inspector.formats.edit_notes import VERSION, dump_notes
from inspector.model.draft import Draft
from inspector.model.session import Cut

N = TypeVar("N")


class PlannedRecord(NamedTuple, Generic[N]):
    """A `PlannedRecord` is one record of the new file: `node` is the old file's record, or None for a new divider."""

    id: str
    rows: list[int]
    node: N | None


class CopyPlan:
    """A `CopyPlan` gives a draft's new dividers their ids, and places them among the records of the old file."""

    def __init__(self, draft: Draft, new_id: Callable[[Cut], str]) -> None:
        """Plan a copy of the draft. `new_id` returns an id in the agent's own style for a cut's new divider."""
        self.draft, self.new_cuts = draft, new_cuts(draft)
        self.new_ids = {row: new_id(cut) for row, cut in self.new_cuts.items()}

    def id_of(self, row: int) -> str:
        return self.new_ids.get(row, self.draft.messages[row].id)

    def items(self, nodes: Mapping[str, N]) -> Iterator[PlannedRecord[N]]:
        """Yield the old file's records, each with its rows, and the new dividers in their places among them.

        `nodes` holds the old records by id, in reading order.
        """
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
        """Return the JSON that a divider stores about its cut, which is the same in every format."""
        return {
            "version": VERSION,
            "divider": cut.action.value,
            "removedIds": list(dict.fromkeys(map(self.id_of, cut.rows))),
            "removedCount": cut.count,
            "tokensFreed": tokens_freed(cut),
        }

    def notes(self, written: Sequence[int]) -> dict[str, Any]:
        """Return our edit notes for a copy that will be read back as the rows in `written`."""
        return dump_notes(self.draft, written, self.new_ids)


def new_cuts(draft: Draft) -> dict[int, Cut]:
    """Return the cuts whose dividers are not yet in the file, keyed by the divider's row."""
    return {cut.divider: cut for cut in draft.cuts if cut.divider is not None and draft.is_new(cut.divider)}


def tokens_freed(cut: Cut) -> int:
    return (cut.tokens_before or 0) - (cut.tokens_after or 0)
