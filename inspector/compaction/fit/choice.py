"""This module defines `Choice`, a candidate set of cuts that the search for a fit tries and measures."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from inspector.compaction.call_notes import call_runs, joined_neighbours, noted, with_names
from inspector.compaction.clear import stubs_for
from inspector.compaction.fit.need import Clearable
from inspector.compaction.fit.plan import Size, merged
from inspector.compaction.fit.ranking import Ranking
from inspector.compaction.names import names_by_block, names_sent
from inspector.compaction.task import remarks_on_commands
from inspector.context.derive import after
from inspector.context.row_cache import cached_per_context
from inspector.context.view import Context
from inspector.model.edits import Clear, Compress, Drop, Snip
from inspector.model.message import Kind

_NAMES_PER_ROW = 8


@dataclass(frozen=True, eq=False)
class Choice:
    """A `Choice` is a candidate set of cuts for a fit. It computes the context and the size that they would leave.

    Where cuts overlap, a compression overrides a snip, and either overrides a clear.
    """

    ranking: Ranking
    size: Size
    clears: tuple[Clearable, ...] = ()
    """`clears` lists the pieces to clear, with the least needed first. A piece that is a tool call means that the
    call is removed together with its result.
    """
    work: tuple[tuple[int, ...], ...] = ()
    """`work` lists the ranges of rows to snip that hold the tool activity of turns and steps that are finished."""
    runs: tuple[tuple[int, ...], ...] = ()
    """`runs` lists the other ranges of rows to snip."""
    compressions: tuple[Compress, ...] = ()
    thinking: tuple[int, ...] = ()
    previews: tuple[tuple[int, str], ...] = ()
    """`previews` pairs each huge output among the newest rows with the shortened text that replaces it. No other cut
    touches those rows.
    """

    @property
    def context(self) -> Context:
        return self.ranking.context

    @cached_property
    def calls(self) -> list[tuple[int, ...]]:
        """Return the ranges of rows that are removed only because their tool calls have bulky arguments."""
        taken = set(chain(*self.work, *self.runs, *(edit.rows for edit in self.compressions)))
        kinds = self.context.kinds
        calls = [
            piece.row for piece in self.clears if kinds.item(piece.row) == Kind.TOOL_CALL and piece.row not in taken
        ]
        return call_runs(self.context, calls) if calls else []

    @cached_property
    def removed(self) -> set[int]:
        return set(chain(*self.calls, *self.work, *self.runs, *(edit.rows for edit in self.compressions)))

    @cached_property
    def cleared(self) -> dict[int, set[int]]:
        """Return the numbers of the blocks to clear, for each row that is cleared and not removed."""
        blocks = defaultdict(set)
        for piece in self.clears:
            if piece.row not in self.removed:
                blocks[piece.row].add(piece.block)
        return dict(blocks)

    @cached_property
    def kept(self) -> dict[int, set[int]]:
        """Return the numbers of the blocks that stay, for each row that is cleared only in part."""
        sent = self.ranking.blocks
        return {row: set(sent[row]) - gone for row, gone in self.cleared.items() if len(gone) < len(sent[row])}

    @cached_property
    def stubs(self) -> dict[int, str]:
        return stubs_for(self.context, list(self.cleared), removed=self.removed | self.ranking.distant, kept=self.kept)

    @cached_property
    def snips(self) -> list[Snip]:
        """Return the choice's snips in reading order. Their markers list names from the removed rows, as stubs do."""
        context, compressed = self.context, {row for edit in self.compressions for row in edit.rows}
        left = (tuple(row for row in run if row not in compressed) for run in (*self.calls, *self.work, *self.runs))
        with_remarks = bool(self.work or self.runs)
        plain = [_noted(context, rows, with_remarks) for rows in joined_neighbours(context, filter(None, left))]
        if not plain:
            return []
        known = names_sent(context, without=[*self.cleared, *self.removed, *self.ranking.distant])
        known.update(*(names_by_block(context, row)[block] for row, kept in self.kept.items() for block in kept))
        return with_names(context, plain, known, per_row=_NAMES_PER_ROW)

    @cached_property
    def drop(self) -> Drop:
        return Drop(tuple(row for row in self.thinking if row not in self.removed))

    @cached_property
    def outcome(self) -> Context:
        stubs = self.stubs | dict(self.previews)
        clear = Clear(tuple(stubs), tuple(stubs.values()))
        return after(self.context, *merged(self.context, [clear, self.drop, *self.snips, *self.compressions]))

    @cached_property
    def total(self) -> int:
        return self.size(self.outcome)


@cached_per_context
def _noted(context: Context, rows: tuple[int, ...], with_remarks: bool) -> Snip:
    """Return the snip of these rows with its note. It is cached, as most snips recur between trials."""
    return noted(context, rows, remarks_on_commands(context) if with_remarks else {})
