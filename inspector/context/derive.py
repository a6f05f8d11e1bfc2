"""Derive each row's state and tokens from a session and a list of edits, with the pure function `derive`.

A preview is `derive` with one more edit, and undo is `derive` with one fewer.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from inspector.context.ledger import Ledger
from inspector.context.reopened import reopened_span
from inspector.context.unexplained import Unexplained, bounded, calls_covered
from inspector.context.view import Context
from inspector.model.edits import (
    CUTTING,
    DIVIDING,
    BringBack,
    Clear,
    Compress,
    Cutting,
    Edit,
    Mark,
    Mask,
    Pin,
    ReplaceImage,
    Restore,
    Rewind,
    Reword,
    Snip,
)
from inspector.model.message import Kind, Message, State
from inspector.model.session import Action, Author, Cut, DividerPlace
from inspector.tokens.timing import NEVER, Flags, Floats, Ints

_LONGEST_RESPONSE = 500
"""The search for a response's last tool result looks at most this many rows ahead."""
_STATE_AFTER = {
    Action.SNIP: State.SNIPPED,
    Action.DROP: State.SNIPPED,
    Action.COMPRESS: State.COMPRESSED,
    Action.CLEAR: State.CLEARED,
}


def derive(
    ledger: Ledger,
    edits: Sequence[Edit] = (),
    call: int | None = None,
    author: Author = Author.USER,
    made_at: Sequence[int] | None = None,
) -> Context:
    """Return the context that is the input of `call` (by default the next), after the recorded cuts and then `edits`.

    A replay makes its edits along the way, and gives in `made_at` the call that each edit came just before.
    """
    if _sends_estimated_rows(ledger, edits):
        ledger = ledger.fully_counted()
    call = ledger.next_call if call is None else call
    restored = {edit.cut for edit in edits if isinstance(edit, Restore)}
    rows = _Derivation.as_recorded(ledger, call, ledger.unexplained_at(call, restored))
    recorded = ledger.session.cuts
    for number, cut in enumerate(recorded):
        if cut.call <= call and number not in restored:
            rows.take(number, cut, ledger.counts.timing.cut_rows[number], ledger.stub_sizes[number])
    for number in sorted(number for number in restored if number < len(recorded)):
        rows.restore(recorded[number])
    return rows.edited(edits, made_at or [call] * len(edits), author, restored)


def after(context: Context, *edits: Edit) -> Context:
    """Return the context with further edits applied, as for a preview.

    The work continues from `context`, unless an edit restores a cut or brings back estimated rows. Then everything is
    derived again.
    """
    if any(isinstance(edit, Restore) for edit in edits) or _sends_estimated_rows(context.ledger, edits):
        return derive(context.ledger, (*context.edits, *edits), context.call)
    return _Derivation.of(context).edited(edits, [context.call] * len(edits), Author.USER, restored=set())


def _sends_estimated_rows(ledger: Ledger, edits: Sequence[Edit]) -> bool:
    """Return whether an edit brings back rows whose size is only estimated. Whatever is sent has to be counted."""
    recorded, estimated = ledger.session.cuts, ledger.counts.estimated
    rows = [row for edit in edits if isinstance(edit, BringBack) for row in edit.rows if row < len(estimated)]
    for edit in edits:
        if isinstance(edit, Restore) and edit.cut < len(recorded):
            rows += recorded[edit.cut].rows
    return bool(rows) and bool(estimated[rows].any())


def divider_for(edit: Snip | Mark | Compress, last_replaced: float, number: int) -> tuple[Message, float]:
    """Return the divider row that stands for an edit, and its place in reading order.

    The divider comes just after the last row that it replaces, and after any earlier divider there. `number` counts
    dividers from 1.
    """
    kind, text = (Kind.SUMMARY, edit.summary) if isinstance(edit, Compress) else (Kind.SNIP_MARKER, edit.note)
    return Message(f"edit-{number}", kind, text, len(text)), int(last_replaced) + 1 - 1 / (number + 1)


@dataclass
class _Derivation:
    """A `_Derivation` is a mutable `Context` under construction, to which cuts and edits are applied one by one."""

    ledger: Ledger
    call: int
    kinds: Ints
    states: Ints
    sizes: Ints
    tokens: Ints
    places: Floats
    dropped: Flags
    pinned: frozenset[int]
    gap: Unexplained
    edits: tuple[Edit, ...] = ()
    added: list[Message] = field(default_factory=list)
    cuts: dict[int, Cut] = field(default_factory=dict)
    stubs: dict[int, str] = field(default_factory=dict)
    last_answer: float = -1
    """This is the place of the last finished answer. Some providers ignore the reasoning before that answer."""

    @classmethod
    def as_recorded(cls, ledger: Ledger, call: int, gap: Unexplained) -> "_Derivation":
        """Start a derivation from the rows as they stand at `call`, before any cut is applied."""
        timing, sizes = ledger.counts.timing, ledger.counts.sizes
        states = np.where(
            timing.first_call > call, State.ABSENT, np.where(timing.abandoned, State.ABANDONED, State.LIVE)
        )
        tokens = np.where((states == State.LIVE) & (timing.lapses > call), sizes, 0)
        places, dropped = np.arange(len(states), dtype=np.float64), np.zeros(len(states), dtype=np.bool_)
        return cls(ledger, call, timing.kinds, states, sizes, tokens, places, dropped, ledger.session.pinned, gap)

    @classmethod
    def of(cls, context: Context) -> "_Derivation":
        dropped = np.zeros(len(context.states), dtype=np.bool_)
        dropped[context.dropped] = True
        arrays = context.kinds, context.states, context.sizes, context.tokens, context.places, dropped
        so_far = context.edits, list(context.added), dict(context.cuts), dict(context.stubs)
        return cls(context.ledger, context.call, *arrays, context.pinned, context.gap, *so_far)

    @property
    def recorded(self) -> int:
        return len(self.ledger.session.messages)

    def edited(self, edits: Sequence[Edit], moments: Sequence[int], author: Author, restored: set[int]) -> Context:
        self._extend(sum(isinstance(edit, DIVIDING) for edit in edits))
        number = len(self.ledger.session.cuts) + sum(isinstance(edit, CUTTING) for edit in self.edits)
        self._count_reopened_reasoning()
        for edit, moment in zip(edits, moments, strict=True):
            if isinstance(edit, Pin):
                self.pinned = self.pinned.union(edit.rows) if edit.pinned else self.pinned.difference(edit.rows)
            elif isinstance(edit, ReplaceImage):
                self._replace_image(edit, moment)
            elif isinstance(edit, Mask):
                self._mask(edit, moment)
            elif isinstance(edit, BringBack):
                self._bring_back(edit, moment)
                self._count_reopened_reasoning()
            elif isinstance(edit, CUTTING):
                self._edit(number, edit, moment, author, in_force=number not in restored)
                number += 1
        return Context(
            ledger=self.ledger,
            edits=(*self.edits, *edits),
            call=self.call,
            added=tuple(self.added),
            cuts=self.cuts,
            dropped=np.flatnonzero(self.dropped),
            kinds=self.kinds,
            states=self.states,
            sizes=self.sizes,
            tokens=self.tokens,
            places=self.places,
            stubs=self.stubs,
            pinned=frozenset(self.pinned),
            gap=self.gap,
            unexplained=self.unexplained(),
        )

    def _extend(self, dividers: int) -> None:
        """Make room for new dividers. Each array is copied, so that no edit changes a ledger or another context."""
        self.places = np.append(self.places, np.arange(dividers) + len(self.places))
        self.kinds = np.append(self.kinds, np.full(dividers, Kind.SNIP_MARKER, dtype=np.int64))
        self.states = np.append(self.states, np.full(dividers, State.ABSENT, dtype=np.int64))
        self.sizes = np.append(self.sizes, np.zeros(dividers, dtype=np.int64))
        self.tokens = np.append(self.tokens, np.zeros(dividers, dtype=np.int64))
        self.dropped = np.append(self.dropped, np.zeros(dividers, dtype=np.bool_))

    def take(self, number: int, cut: Cut, rows: Ints, stub_sizes: Ints) -> None:
        self.cuts[number] = cut
        sent = self.states[rows] <= State.CLEARED.value
        self.states[rows[sent]] = _STATE_AFTER[cut.action]
        if cut.action is Action.CLEAR:
            self.tokens[rows[sent]] = stub_sizes[sent]
            self.stubs.update(zip(cut.rows, cut.stubs, strict=True))
        else:
            self.tokens[rows] = 0

    def restore(self, cut: Cut) -> None:
        """Hide the divider of a restored recorded cut, and drop the thinking that the restore invalidates.

        The cut's rows need no change, because `derive` never applies a restored cut.
        """
        if cut.divider is not None:
            self.states[cut.divider], self.tokens[cut.divider] = State.ABSENT, 0
        self._drop_thinking(after=min(cut.rows, default=self.recorded), moment=self.call)

    def _bring_back(self, edit: BringBack, moment: int) -> None:
        cut, wanted = self.cuts.get(edit.cut), set(edit.rows)
        if cut is None:
            return  # The whole cut has been restored since.
        stubs = tuple(stub for row, stub in zip(cut.rows, cut.stubs, strict=False) if row not in wanted)
        self.cuts[edit.cut] = replace(cut, rows=tuple(row for row in cut.rows if row not in wanted), stubs=stubs)
        rows = np.array([row for row in cut.rows if row in wanted], dtype=np.int64)
        if cut.action is Action.CLEAR:
            rows = rows[self.states[rows] == State.CLEARED]
        lapses = np.append(self.ledger.counts.timing.lapses, NEVER).take(rows, mode="clip")
        self.states[rows], self.tokens[rows] = State.LIVE, np.where(lapses > self.call, self.sizes[rows], 0)
        # Any other clear of these rows is still in force.
        cleared = {row: stub for each in self.cuts.values() for row, stub in zip(each.rows, each.stubs, strict=False)}
        for row in cleared.keys() & rows.tolist():
            self.states[row], self.stubs[row] = State.CLEARED, cleared[row]
            self.tokens[row] = self.ledger.measure(cleared[row], Kind(self.kinds[row]))
        self._drop_thinking(after=self.places[rows].min(initial=np.inf), moment=moment)

    def _edit(self, number: int, edit: Cutting, moment: int, author: Author, in_force: bool) -> None:
        rows = np.array(edit.rows, dtype=np.int64)
        before = self._total()
        stubs = edit.stubs if isinstance(edit, Clear | Reword) else ()
        sizes = [self.ledger.measure(stub, Kind(self.kinds[row])) for row, stub in zip(edit.rows, stubs, strict=False)]
        divider = self._add_divider(edit, rows, in_force) if isinstance(edit, DIVIDING) else None
        if not in_force:
            return
        # Thinking inside the range belongs to this cut, even if an earlier edit had already dropped it.
        self.states[rows[self.dropped[rows]]] = State.LIVE
        self.dropped[rows] = False
        cut = Cut(edit.action, edit.rows, moment, author, divider, stubs=stubs, intent=edit.intent)
        self.take(number, cut, rows, np.array(sizes, dtype=np.int64))
        if isinstance(edit, Compress):
            self.gap = self.gap.summarised(*calls_covered(self.ledger.counts.timing, rows), moment)
        if isinstance(edit, Rewind):
            self._rewind_gap(moment)
        self._drop_thinking(after=edit.before if isinstance(edit, Mark) else self.places[rows].min(), moment=moment)
        # Removing rows before the last answer makes no reasoning count again, so skip the check: a long fit removes
        # hundreds of such ranges.
        if divider is None or self.places[np.append(rows, divider)].max() >= self.last_answer:
            self._count_reopened_reasoning()
        self.cuts[number] = replace(cut, tokens_before=before, tokens_after=self._total())

    def _rewind_gap(self, moment: int) -> None:
        """Reset the unexplained tokens to those of the call that wrote the newest row left after a rewind."""
        ledger, saved = self.ledger, self.ledger.session.saved
        left = ledger.counts.timing.first_call[self.states[: self.recorded] <= State.CLEARED]
        call = max(int(left.max(initial=0)) - 1, 0)
        if not saved or saved.complete or call >= saved.call:
            self.gap = self.gap.rewound(call, int(ledger.unexplained[call]), moment)

    def _replace_image(self, edit: ReplaceImage, moment: int) -> None:
        for row in edit.rows:
            self.sizes[row] = max(1, self.sizes[row] - edit.freed)
            if self.states[row] == State.LIVE:
                self.tokens[row] = self.sizes[row]
        self._drop_thinking(after=self.places[list(edit.rows)].min(), moment=moment)

    def _mask(self, edit: Mask, moment: int) -> None:
        changed = [(row, freed) for row, freed in zip(edit.rows, edit.freed, strict=True) if self.tokens[row]]
        for row, freed in changed:
            self.tokens[row] = max(1, self.tokens[row] - freed)
            if self.states[row] == State.LIVE:
                self.sizes[row] = self.tokens[row]
        self._drop_thinking(after=self.places[[row for row, _ in changed]].min(initial=np.inf), moment=moment)

    def _add_divider(self, edit: Snip | Mark | Compress, rows: Ints, in_force: bool) -> int:
        row = self.recorded + len(self.added)
        follows = edit.before - 1 if isinstance(edit, Mark) else self._end_of_record(rows)
        divider, self.places[row] = divider_for(edit, follows, len(self.added) + 1)
        self.added.append(divider)
        self.kinds[row], self.sizes[row] = divider.kind, self.ledger.measure(divider.ref, divider.kind)
        if in_force:
            self.states[row], self.tokens[row] = State.LIVE, self.sizes[row]
        return row

    def _end_of_record(self, rows: Ints) -> float:
        """Return the place after which the divider for these rows goes.

        That is the end of the last row's record, because no file has room for a divider inside a record.
        """
        messages, last = self.ledger.session.messages, int(rows[self.places[rows].argmax()])
        if last < len(messages) and self.ledger.session.traits.divider_place is DividerPlace.AS_SHOWN:
            # Go past the response's other results: they may be brought back, and must stay next to their tool calls.
            units, near = self.ledger.units, slice(last, min(last + _LONGEST_RESPONSE, len(messages)))
            results = (units[near] == units[last]) & (self.kinds[near] == Kind.TOOL_RESULT.value)
            last += int(np.flatnonzero(results).max(initial=0))
        while last + 1 < len(messages) and messages[last + 1].id == messages[last].id:
            last += 1
        return float(self.places[last])

    def _drop_thinking(self, after: float, moment: int) -> None:
        if self.ledger.session.traits.edits_drop_thinking:
            invalid = (self.kinds == Kind.THINKING) & (self.states == State.LIVE) & (self.places >= after)
            if moment < self.call:
                invalid[: self.recorded] &= self.ledger.counts.timing.first_call <= moment
            self.states[invalid], self.tokens[invalid], self.dropped[invalid] = State.SNIPPED, 0, True

    def _count_reopened_reasoning(self) -> None:
        traits = self.ledger.session.traits
        if traits.thinking_lapses and traits.thinking_outlasts_interruptions:
            lapsed = np.flatnonzero(self.ledger.counts.timing.lapses <= self.call)
            if not len(lapsed):
                return
            arrays = self.kinds, self.states, self.places
            self.last_answer, end = reopened_span(self.ledger, self.call, self.cuts.values(), *arrays)
            places = self.places[lapsed]
            reopened = (places > self.last_answer) & (places < end) & (self.states[lapsed] == State.LIVE)
            self.tokens[lapsed] = np.where(reopened, self.sizes[lapsed], 0)

    def unexplained(self) -> int:
        gap = self.gap.at(self.call)
        return gap if gap >= 0 else bounded(gap, int(self.tokens.sum()), self.ledger.rows_measured(self.call))

    def _total(self) -> int:
        return int(self.tokens.sum()) + self.ledger.counts.overhead + self.unexplained()
