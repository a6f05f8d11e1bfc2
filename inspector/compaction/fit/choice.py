"""One candidate answer while a plan is being searched for."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from inspector.compaction.call_notes import call_runs, joined_neighbours, noted
from inspector.compaction.clear import stubs_for
from inspector.compaction.fit.need import Piece
from inspector.compaction.fit.plan import Size, merged
from inspector.compaction.fit.ranking import Ranking
from inspector.compaction.names import mentions, names_by_block, names_of, names_sent, together, worth_keeping
from inspector.context.derive import after
from inspector.context.view import Context
from inspector.model.edits import Clear, Compress, Drop, Snip
from inspector.model.message import Kind
from inspector.text.names import names_in

_NAMES_PER_ROW = 8


@dataclass(frozen=True, eq=False)
class Choice:
    """Where they overlap, a compression takes the place of a snip, and either that of a clear."""

    ranking: Ranking
    size: Size
    clears: tuple[Piece, ...] = ()
    """Least missed first. A piece that is a tool call stands for the removal of that call with its result."""
    work: tuple[tuple[int, ...], ...] = ()
    """Runs of the work of finished turns."""
    runs: tuple[tuple[int, ...], ...] = ()
    """Other runs to snip."""
    compressions: tuple[Compress, ...] = ()
    thinking: tuple[int, ...] = ()

    @property
    def context(self) -> Context:
        return self.ranking.context

    @cached_property
    def calls(self) -> list[tuple[int, ...]]:
        """The runs that leave for their bulky arguments, and that nothing else takes."""
        taken = set(chain(*self.work, *self.runs, *(edit.rows for edit in self.compressions)))
        kinds = self.context.kinds
        calls = [piece.row for piece in self.clears if kinds[piece.row] == Kind.TOOL_CALL and piece.row not in taken]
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
        plain = [noted(context, rows) for rows in joined_neighbours(context, filter(None, left))]
        if not plain:
            return []
        known = names_sent(context, without=[*self.cleared, *self.removed])
        known.update(*(names_by_block(context, row)[block] for row, kept in self.kept.items() for block in kept))
        return [self._with_names(snip, known) for snip in reversed(plain)][::-1]

    def _with_names(self, snip: Snip, known: set[str]) -> Snip:
        rows = [row for row in snip.rows if self.context.message(row).kind not in (Kind.THINKING, Kind.SYSTEM)]
        held = together([names_of(self.context, row) for row in rows])
        known.update(names_in(snip.note))
        names = worth_keeping(held, known, _NAMES_PER_ROW * len(snip.rows))
        known.update(names)
        return replace(snip, note=f"{snip.note.removesuffix(']')}{mentions(names)}]")

    @cached_property
    def drop(self) -> Drop:
        return Drop(tuple(row for row in self.thinking if row not in self.removed))

    @cached_property
    def outcome(self) -> Context:
        clear = Clear(tuple(self.stubs), tuple(self.stubs.values()))
        return after(self.context, *merged(self.context, [clear, self.drop, *self.snips, *self.compressions]))

    @cached_property
    def total(self) -> int:
        return self.size(self.outcome)
