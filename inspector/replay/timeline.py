"""This module prepares a session for replays, by taking out its recorded compactions and listing its rows by call."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from inspector.compaction.auto_snip import SnipRules, protections
from inspector.compaction.clear import clear_old, cut_oversized
from inspector.compaction.proposal import Proposal
from inspector.compaction.rules import safety_named
from inspector.context.derive import derive
from inspector.context.incremental import Stub
from inspector.context.ledger import Ledger
from inspector.context.view import Context
from inspector.model.edits import Clear
from inspector.model.message import Kind
from inspector.model.session import Action, Author, Cut
from inspector.replay.assumptions import assumed_size
from inspector.replay.policy import Budget
from inspector.tokens.timing import Flags, Ints, timing_of

_REMEMBERED_BUDGETS = 8


@dataclass(frozen=True, eq=False)
class _Uncompacted(Ledger):
    """`_Uncompacted` is the ledger of a session without its compactions. Its unexplained tokens are given to it."""

    gaps: Ints
    as_reported: Flags

    @cached_property
    def _summaries(self) -> list[tuple[int, int]]:
        return []

    def _measured_gaps(self) -> tuple[Flags, Ints]:
        return np.ones(len(self.gaps), dtype=np.bool_), self.gaps

    def rows_measured(self, call: int) -> int:
        return int(self.totals[call] - self.unexplained[call]) - self.counts.overhead

    @cached_property
    def reported(self) -> Flags:
        return self.as_reported


@dataclass(frozen=True, eq=False)
class Timeline:
    """A `Timeline` is a session as it would have run with no compaction. Every replay of the session starts from it.

    Its lists by call have an entry for the next call too. Rows keep the numbers that they have in the session.
    """

    recorded: Ledger
    _previews: dict[Budget, dict[int, Stub]] = field(default_factory=dict, repr=False)
    _read_for: set[str] = field(default_factory=set, repr=False)

    @cached_property
    def calls(self) -> int:
        return self.recorded.next_call

    @cached_property
    def taken_out(self) -> list[Cut]:
        return [cut for cut in self.recorded.session.cuts if _can_be_taken_out(cut)]

    @cached_property
    def ledger(self) -> Ledger:
        """Return a ledger of what every call would have held if nothing had ever been compacted."""
        recorded = self.recorded
        kept = tuple(cut for cut in recorded.session.cuts if not _can_be_taken_out(cut))
        session = replace(recorded.session, cuts=kept, pinned=frozenset())
        timing = timing_of(session, recorded.counts.timing.lapses)
        for cut in self.taken_out:
            # Without the cut, its summary and injected context never arrive. The user's next message still does.
            came_with = [row for row in cut.adds if timing.kinds[row] != Kind.USER]
            timing.first_call[came_with if cut.divider is None else [*came_with, cut.divider]] = self.calls + 1

        def measure(text: str, kind: Kind) -> int:
            return (kind is Kind.SUMMARY and assumed_size(text)) or recorded.counts.measure(text, kind)

        as_reported = recorded.reported.copy()
        as_reported[min((cut.call for cut in self.taken_out), default=self.calls) :] = False
        return _Uncompacted(
            session, replace(recorded.counts, timing=timing, measure=measure), self._gaps(), as_reported
        )

    def _gaps(self) -> Ints:
        """Return the unexplained tokens at each call, without the jumps that recorded compactions caused.

        A compaction causes a jump because it drops hidden text and injects its own.
        """
        changes = np.diff(self.recorded.unexplained, prepend=0)
        changes[self.disturbed] = 0
        return np.cumsum(changes)

    @cached_property
    def disturbed(self) -> Flags:
        """Return a flag for each call, set from each recorded cut up to the first call that reported a size after
        it.
        """
        measured = np.append(np.flatnonzero(self.recorded.reported), self.calls)
        disturbed = np.zeros(self.calls + 1, dtype=np.bool_)
        for cut in self.taken_out:
            disturbed[cut.call : measured[np.searchsorted(measured, cut.call)] + 1] = True
        return disturbed

    @cached_property
    def arrivals(self) -> list[list[int]]:
        """Return, for each call, the rows that it is the first to hold."""
        timing = self.ledger.counts.timing
        return self._by_call(np.where(timing.abandoned, self.calls + 1, timing.first_call))

    @cached_property
    def departures(self) -> list[list[int]]:
        """Return, for each call, the rows that stop counting there under any policy, such as thinking that lapses."""
        timing = self.ledger.counts.timing
        return self._by_call(np.where(timing.abandoned, self.calls + 1, np.maximum(timing.ends, timing.first_call)))

    def _by_call(self, calls: Ints) -> list[list[int]]:
        rows: list[list[int]] = [[] for _ in range(self.calls + 1)]
        for row, call in enumerate(calls.tolist()):
            if call <= self.calls:
                rows[call].append(row)
        return rows

    @cached_property
    def turn_starts(self) -> list[bool]:
        kinds = self.ledger.counts.timing.kinds.tolist()
        return [any(kinds[row] == Kind.USER for row in rows) for rows in self.arrivals]

    @cached_property
    def whole(self) -> Context:
        return derive(self.ledger)

    @cached_property
    def stubs(self) -> dict[int, Stub]:
        """Return the stub for each tool output that clearing would shrink. A stub is the same at every call."""
        return self._stubs_of(clear_old(self.whole, keep_results=0, keep_names=False))

    def read_for_snips(self, rules: str) -> None:
        """Fill the snip planner's cache for every row now, so that the first snip of a later replay is not slow."""
        if rules not in self._read_for:
            protections(self.whole, SnipRules(safety=safety_named(rules)))
            self._read_for.add(rules)

    def previews(self, budget: Budget) -> dict[int, Stub]:
        """Return the preview that replaces each tool output that is over the budget."""
        if not budget.on:
            return {}
        previews = self._previews.get(budget)
        if previews is None:
            if len(self._previews) >= _REMEMBERED_BUDGETS:
                self._previews.clear()
            previews = self._previews[budget] = self._stubs_of(cut_oversized(self.whole, budget.above, budget.keep))
        return previews

    def _stubs_of(self, proposal: Proposal) -> dict[int, Stub]:
        measure = self.ledger.counts.measure
        clears = [edit for edit in proposal.edits if isinstance(edit, Clear)]
        pairs = (pair for edit in clears for pair in zip(edit.rows, edit.stubs, strict=True))
        return {row: Stub(text, measure(text, Kind.TOOL_RESULT)) for row, text in pairs}


def _can_be_taken_out(cut: Cut) -> bool:
    """Return whether a replay can undo this recorded cut.

    A summary of rows that the file lacks must stay, as nothing else is left of them. Rows that the agent dropped stay
    dropped, because that was no compaction.
    """
    return bool(cut.rows) and not (cut.action is Action.DROP and cut.author is Author.AGENT)
