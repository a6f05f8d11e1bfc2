"""A session under a list of edits. Built by `derive`; read by the list, the chart, the gauge and the writers."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from inspector.context.ledger import Ledger
from inspector.context.unexplained import Unexplained
from inspector.model.draft import Draft
from inspector.model.edits import BringBack, Edit, Mask, ReplaceImage, Rewind
from inspector.model.masking import Masks, masked
from inspector.model.message import Content, Image, Kind, Message, State
from inspector.model.session import Action, Author, Cut, DividerPlace, Session
from inspector.tokens.timing import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class Context:
    """Its arrays have an entry for each of the session's rows, then one for each divider that the edits added."""

    ledger: Ledger
    edits: tuple[Edit, ...]
    call: int
    """The call whose input this is: `ledger.next_call` for the present."""
    added: tuple[Message, ...]
    cuts: Mapping[int, Cut]
    """The cuts in force, by the number that `Restore` takes."""
    dropped: Ints
    """Thinking that the edits made invalid."""
    kinds: Ints
    states: Ints
    sizes: Ints
    """The tokens of each row in full."""
    tokens: Ints
    """What each row adds to this call: its size, its stub's size, or 0."""
    places: Floats
    """Sorts rows into reading order."""
    stubs: Mapping[int, str]
    pinned: frozenset[int]
    gap: Unexplained
    """Where the unexplained tokens came from, which decides how many a further summary takes."""
    unexplained: int

    @property
    def session(self) -> Session:
        return self.ledger.session

    @property
    def overhead(self) -> int:
        return self.ledger.counts.overhead

    @cached_property
    def total(self) -> int:
        return int(self.tokens.sum()) + self.overhead + self.unexplained

    @property
    def estimated(self) -> bool:
        """False only when `total` is a figure that the provider reported."""
        return not (self.ledger.reported[self.call] and self.total == self.ledger.totals[self.call])

    @cached_property
    def by_kind(self) -> dict[Kind, int]:
        sums = np.bincount(self.kinds, weights=self.tokens, minlength=len(Kind))
        return {kind: int(sums[kind]) for kind in Kind}

    @cached_property
    def is_sent(self) -> Flags:
        return self.states <= State.CLEARED.value

    @cached_property
    def order(self) -> Ints:
        """Every row that is present, in reading order."""
        order = np.argsort(self.places, kind="stable")
        present: Ints = order[self.states[order] != State.ABSENT.value]
        return present

    @cached_property
    def is_cuttable(self) -> Flags:
        """Whether a cut can take each row: it is sent, or is thinking that an edit dropped."""
        held = self.is_sent.copy()
        held[self.dropped] = True
        return held

    @cached_property
    def cuttable(self) -> Ints:
        """The rows that a cut can take, in reading order."""
        rows: Ints = self.order[self.is_cuttable[self.order]]
        return rows

    @cached_property
    def requests(self) -> Ints:
        """The user's messages, sent or not, less those on abandoned branches."""
        return np.flatnonzero((self.kinds == Kind.USER.value) & (self.states != State.ABANDONED.value))

    @cached_property
    def sent(self) -> Ints:
        """The rows that the model gets, in the order sent."""
        rows = self.order[self.is_sent[self.order]]
        where = self.session.traits.divider_place
        if where is DividerPlace.AS_SHOWN:
            return rows
        places, calls = self.places.copy(), self.session.calls
        for cut in self.cuts.values():
            if cut.divider is not None and cut.sent_at is not None:
                places[cut.divider] = cut.sent_at
            elif cut.divider is not None and where is DividerPlace.FIRST and cut.rows:
                places[cut.divider] = places[list(cut.rows)].min()
            elif cut.divider is not None and where is DividerPlace.NEWEST:
                places[cut.divider] = calls[cut.call].row - 1.5 if cut.call < len(calls) else len(places)
        return rows[np.argsort(places[rows], kind="stable")]

    @cached_property
    def dividers(self) -> dict[int, int]:
        """The number of the cut that each divider row stands for."""
        return {cut.divider: number for number, cut in self.cuts.items() if cut.divider is not None}

    def message(self, row: int) -> Message:
        recorded = self.session.messages
        return recorded[row] if row < len(recorded) else self.added[row - len(recorded)]

    def state(self, row: int) -> State:
        return State(self.states.item(row))

    def original(self, row: int) -> Content:
        """The row's own text, also when it has been cleared."""
        return self.session.content(row) if row < len(self.session.messages) else Content(self.message(row).ref)

    def content(self, row: int) -> Content:
        """The row's text as the model gets it: its stub if it has been cleared, and without what has been masked."""
        is_cleared = self.states.item(row) == State.CLEARED
        content = Content(self.stubs[row]) if is_cleared else self.original(row).with_images(self.images)
        return content._replace(text=masked(content.text, self.masks)) if self.masks else content

    @cached_property
    def masks(self) -> tuple[Masks, ...]:
        return tuple(edit.masks for edit in self.edits if isinstance(edit, Mask))

    @cached_property
    def images(self) -> dict[str, Image]:
        """The images that edits put in place of the file's, by the digest of those."""
        return {edit.digest: edit.image for edit in self.edits if isinstance(edit, ReplaceImage)}

    @cached_property
    def rewritten_rows(self) -> list[int]:
        """The rows that keep their state, but are sent with another image or with something masked."""
        return sorted({row for edit in self.edits if isinstance(edit, ReplaceImage | Mask) for row in edit.rows})

    def cut_of(self, row: int) -> int | None:
        """The number of the cut that a row stands for, or else of the newest one that took or cleared it."""
        if row in self.dividers:
            return self.dividers[row]
        return self.taken_by(row)

    def taken_by(self, row: int) -> int | None:
        """The number of the newest cut that took or cleared a row, be it a divider or not."""
        number = int(self._newest_cut[row])
        return None if number < 0 else number

    def is_undone(self, cut: Cut) -> bool:
        """Whether its divider was dropped, as the rows that it stood for have come back or the session was rewound."""
        number = None if cut.divider is None else self.taken_by(cut.divider)
        return number is not None and self.cuts[number].action is Action.DROP

    def cleared_by(self, number: int) -> Ints:
        """The rows that are sent with this cut's stub."""
        return np.flatnonzero((self.states == State.CLEARED.value) & (self._newest_cut == number))

    @cached_property
    def _newest_cut(self) -> Ints:
        numbers, recorded = np.full(len(self.states), -1, dtype=np.int64), self.ledger.counts.timing.cut_rows
        for number, cut in self.cuts.items():
            as_recorded = number < len(recorded) and cut is self.session.cuts[number]
            numbers[recorded[number] if as_recorded else list(cut.rows)] = number
        return numbers

    def is_dropped(self, row: int) -> bool:
        """Whether it is thinking that left by itself: on the user's say, or because an edit made it invalid."""
        if self.kinds[row] != Kind.THINKING or self.states[row] != State.SNIPPED:
            return False
        number = self.cut_of(row)
        return number is None or self.cuts[number].action is Action.DROP

    def why_not_restorable(self, number: int) -> str:
        """A sentence, or nothing when the cut can be restored."""
        cut = self.cuts[number]
        if cut.author is not Author.USER:
            return "Only your own edits can be restored."
        if cut.action is Action.DROP and (self.kinds[list(cut.rows)] != Kind.THINKING).any():
            return "These were taken out by the doctor or by going back, and cannot be restored as a whole."
        if not cut.count:
            return "This stands for no messages."
        if cut.action is Action.DROP and self.session.traits.edits_drop_thinking:
            return "This thinking was signed over messages that have since changed, so it cannot be sent again."
        if cut.missing or not cut.rows:
            return "These messages were left out of this file."
        if cut.action is Action.DROP:
            return "" if self._replies_are_sent(cut.rows) else "A later cut covers some of this thinking."
        if cut.action is Action.CLEAR:
            intact = bool((self.states[list(cut.rows)] == State.CLEARED).any())
        else:
            intact = cut.divider is not None and bool(self.is_sent[cut.divider])
        if not intact:
            return "A later cut covers this one."
        return (
            "Restore the cut around this one first: a session cannot begin with a reply."
            if self._would_open(cut)
            else ""
        )

    def _replies_are_sent(self, thinking: tuple[int, ...]) -> bool:
        """Whether the responses that this thinking led to are all still there for it to come back to."""
        units = self.ledger.units
        mates = np.isin(units, units[list(thinking)]) & (self.kinds[: len(units)] != Kind.THINKING)
        kept = self.is_sent[: len(units)] | (self.states[: len(units)] == State.ABANDONED)
        return bool(np.isin(units[list(thinking)], units[mates]).all() and kept[mates].all())

    def _would_open(self, cut: Cut) -> bool:
        """Whether the first thing sent would be a reply of this cut's, because a later snip took all before it."""
        if cut.action is Action.CLEAR or not cut.rows or self.session.traits.divider_place is DividerPlace.FIRST:
            return False
        before = self.places < self.places[cut.rows[0]]
        if not self.message(cut.rows[0]).response or (self.is_sent & before & (self.kinds != Kind.SYSTEM)).any():
            return False
        return bool((before & (self.states == State.SNIPPED)).any())

    def draft(self, unedited: "Context", keep_removed: bool = True) -> Draft:
        count = len(unedited.states)
        differs = np.flatnonzero(self.states[:count] != unedited.states).tolist()
        restubbed = [row for row, stub in self.stubs.items() if unedited.stubs.get(row) != stub]
        new = [row for row in range(count, len(self.states)) if self.states[row] != State.ABSENT]
        cuts = list(self.cuts.values())
        if len(self.dropped):
            cuts.append(Cut(Action.DROP, tuple(self.dropped.tolist()), self.call, Author.USER))
        return Draft(
            session=self.session,
            messages=(*self.session.messages, *self.added),
            states=[State(state) for state in self.states.tolist()],
            tokens=self.tokens.tolist(),
            order=self.order.tolist(),
            sent=self.sent.tolist(),
            stubs=self.stubs,
            cuts=cuts,
            changed=frozenset([*differs, *restubbed, *new, *self.rewritten_rows]),
            pinned=self.pinned,
            total=self.total,
            overhead=self.overhead,
            calibration=self.ledger.counts.calibration,
            keep_removed=keep_removed,
            images=self.images,
            masks=self.masks,
            outdates_usage=any(isinstance(edit, BringBack | Rewind) for edit in self.edits)
            or any(masks.secrets for masks in self.masks),
        )
