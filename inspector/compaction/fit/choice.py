"""One candidate answer while a plan is being searched for."""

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
from inspector.context.view import Context
from inspector.model.edits import Clear, Compress, Drop, Snip
from inspector.model.message import Kind

_NAMES_PER_ROW = 8


@dataclass(frozen=True, eq=False)
class Choice:
    """Where they overlap, a compression takes the place of a snip, and either that of a clear."""

    ranking: Ranking
    size: Size
    clears: tuple[Clearable, ...] = ()
    """Least missed first. A piece that is a tool call stands for the removal of that call with its result."""
    work: tuple[tuple[int, ...], ...] = ()
    """Runs of the work of finished turns and steps."""
    runs: tuple[tuple[int, ...], ...] = ()
    """Other runs to snip."""
    compressions: tuple[Compress, ...] = ()
    thinking: tuple[int, ...] = ()
    previews: tuple[tuple[int, str], ...] = ()
    """The huge outputs among the newest rows, which nothing else takes, each with the text that it is shortened to."""

    @property
    def context(self) -> Context:
        return self.ranking.context

    @cached_property
    def calls(self) -> list[tuple[int, ...]]:
        """The runs that leave for their bulky arguments, and that nothing else takes."""
        taken = set(chain(*self.work, *self.runs, *(edit.rows for edit in self.compressions)))
        kinds = self.context.kinds
        calls = [
            piece.row for piece in self.clears if kinds[piece.row] == Kind.TOOL_CALL.value and piece.row not in taken
        ]
        return call_runs(self.context, calls) if calls else []

    @cached_property
    def removed(self) -> set[int]:
        return set(chain(*self.calls, *self.work, *self.runs, *(edit.rows for edit in self.compressions)))

    @cached_property
    def cleared(self) -> dict[int, set[int]]:
        """The blocks that go, of each row that is not removed."""
        blocks = defaultdict(set)
        for piece in self.clears:
            if piece.row not in self.removed:
                blocks[piece.row].add(piece.block)
        return dict(blocks)

    @cached_property
    def kept(self) -> dict[int, set[int]]:
        """The blocks that stay, of each row that is cleared in part."""
        sent = self.ranking.blocks
        return {row: set(sent[row]) - gone for row, gone in self.cleared.items() if len(gone) < len(sent[row])}

    @cached_property
    def stubs(self) -> dict[int, str]:
        return stubs_for(self.context, list(self.cleared), removed=self.removed, kept=self.kept)

    @cached_property
    def snips(self) -> list[Snip]:
        """In reading order. Their markers keep names, as stubs do."""
        context, compressed = self.context, {row for edit in self.compressions for row in edit.rows}
        left = (tuple(row for row in run if row not in compressed) for run in (*self.calls, *self.work, *self.runs))
        plain = [self._noted(rows) for rows in joined_neighbours(context, filter(None, left))]
        if not plain:
            return []
        known = names_sent(context, without=[*self.cleared, *self.removed])
        known.update(*(names_by_block(context, row)[block] for row, kept in self.kept.items() for block in kept))
        return with_names(context, plain, known, per_row=_NAMES_PER_ROW)

    def _noted(self, rows: tuple[int, ...]) -> Snip:
        """Most runs are the same from one trial to the next, so the ranking keeps their notes."""
        with_remarks, notes = bool(self.work or self.runs), self.ranking.notes
        if (rows, with_remarks) not in notes:
            remarks = remarks_on_commands(self.context) if with_remarks else {}
            notes[rows, with_remarks] = noted(self.context, rows, remarks)
        return notes[rows, with_remarks]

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
