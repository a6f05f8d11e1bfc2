"""One candidate answer while a plan is being searched for."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from inspector.compaction.clear import stubs_for
from inspector.compaction.fit.plan import Size, merged
from inspector.compaction.names import mentions, names_of, names_sent, worth_keeping
from inspector.compaction.snip import snip_of
from inspector.context.derive import after
from inspector.context.view import Context
from inspector.model.edits import Clear, Compress, Drop, Snip
from inspector.model.message import Kind

_NAMES_PER_ROW = 8


@dataclass(frozen=True, eq=False)
class Choice:
    """Where they overlap, a compression takes the place of a snip, and either that of a clear."""

    context: Context
    size: Size
    clears: tuple[int, ...] = ()
    """Least missed first."""
    runs: tuple[tuple[int, ...], ...] = ()
    compressions: tuple[Compress, ...] = ()
    thinking: tuple[int, ...] = ()

    @cached_property
    def snips(self) -> list[Snip]:
        compressed = {row for edit in self.compressions for row in edit.rows}
        left = ([row for row in run if row not in compressed] for run in self.runs)
        runs = [rows for rows in left if rows]
        known = names_sent(self.context, without=[*self.clears, *compressed, *chain(*runs)]) if runs else set()
        return [self._snip(rows, known) for rows in reversed(runs)][::-1]

    def _snip(self, rows: list[int], known: set[str]) -> Snip:
        """A snip of these rows, whose marker keeps names, as a stub does."""
        held: Counter[str] = Counter()
        for row in rows:
            if self.context.kinds[row] not in (Kind.THINKING, Kind.SYSTEM):
                held.update(names_of(self.context, row))
        names = worth_keeping(held, known, _NAMES_PER_ROW * len(rows))
        known.update(names)
        plain = snip_of(rows)
        return replace(plain, note=f"{plain.note.removesuffix(']')}{mentions(names)}]")

    @cached_property
    def stubs(self) -> dict[int, str]:
        return stubs_for(self.context, [row for row in self.clears if row not in self.removed], removed=self.removed)

    @cached_property
    def removed(self) -> set[int]:
        cuts: list[Snip | Compress] = [*self.snips, *self.compressions]
        return {row for edit in cuts for row in edit.rows}

    @cached_property
    def drop(self) -> Drop:
        return Drop(tuple(row for row in self.thinking if row not in self.removed))

    @cached_property
    def outcome(self) -> Context:
        clear = Clear(tuple(self.stubs), tuple(self.stubs.values()))
        return after(self.context, *merged([clear, self.drop, *self.snips, *self.compressions]))

    @cached_property
    def total(self) -> int:
        return self.size(self.outcome)

    def saving(self, row: int) -> int:
        """The tokens that clearing this row frees."""
        return int(self.context.tokens[row] - self.outcome.tokens[row])
