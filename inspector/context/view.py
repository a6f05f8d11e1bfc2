"""This module defines `Context`, which `derive` builds and the list, the chart, the gauge and the writers read."""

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
    """A `Context` is the input of one call under a list of edits: each row's state, tokens and place in order.

    Its arrays have an entry for each of the session's rows, then one for each divider that the edits added.
    """

    ledger: Ledger
    edits: tuple[Edit, ...]
    call: int
    """The context is the input of this call. For the present context it is `ledger.next_call`."""
    added: tuple[Message, ...]
    cuts: Mapping[int, Cut]
    """These are the cuts in force, keyed by the number that `Restore` takes."""
    dropped: Ints
    """These are the thinking rows that were dropped because an edit made them invalid."""
    kinds: Ints
    states: Ints
    sizes: Ints
    """This array holds the tokens of each row in full, whether or not the row is sent."""
    tokens: Ints
    """This array holds the tokens that each row adds to this call: its size, its stub's size, or 0."""
    places: Floats
    """This array holds each row's sort key for reading order. An added divider has a fraction between two rows."""
    stubs: Mapping[int, str]
    pinned: frozenset[int]
    gap: Unexplained
    """This records at which calls the unexplained tokens appeared, which decides how many a further summary takes."""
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
        """Return whether `total` is an estimate, as opposed to a figure that the provider reported."""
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
        """Return every row that is not `ABSENT`, in reading order."""
        order = np.argsort(self.places, kind="stable")
        present: Ints = order[self.states[order] != State.ABSENT.value]
        return present

    @cached_property
    def is_cuttable(self) -> Flags:
        """Return whether a cut can take each row: the row is sent, or is thinking that an edit dropped."""
        held = self.is_sent.copy()
        held[self.dropped] = True
        return held

    @cached_property
    def cuttable(self) -> Ints:
        """Return the rows that a cut can take, in reading order."""
        rows: Ints = self.order[self.is_cuttable[self.order]]
        return rows

    @cached_property
    def requests(self) -> Ints:
        """Return the rows of the user's messages, sent or not, except those on abandoned branches."""
        return np.flatnonzero((self.kinds == Kind.USER.value) & (self.states != State.ABANDONED.value))

    @cached_property
    def sent(self) -> Ints:
        """Return the rows that the model gets, in the order in which they are sent."""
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
        """Return a mapping from each divider row to the number of the cut that it stands for."""
        return {cut.divider: number for number, cut in self.cuts.items() if cut.divider is not None}

    def message(self, row: int) -> Message:
        recorded = self.ledger.session.messages
        return recorded[row] if row < len(recorded) else self.added[row - len(recorded)]

    def state(self, row: int) -> State:
        return State(self.states.item(row))

    def original(self, row: int) -> Content:
        """Return the row's original content, even if the row has been cleared."""
        return self.session.content(row) if row < len(self.session.messages) else Content(self.message(row).ref)

    def content(self, row: int) -> Content:
        """Return the row's content as the model gets it, with its stub, replaced images and masks applied."""
        is_cleared = self.states.item(row) == State.CLEARED
        content = Content(self.stubs[row]) if is_cleared else self.original(row).with_images(self.images)
        return content._replace(text=masked(content.text, self.masks)) if self.masks else content

    @cached_property
    def masks(self) -> tuple[Masks, ...]:
        return tuple(edit.masks for edit in self.edits if isinstance(edit, Mask))

    @cached_property
    def images(self) -> dict[str, Image]:
        """Return the images that edits put in, keyed by the digest of the image that each one replaces."""
        return {edit.digest: edit.image for edit in self.edits if isinstance(edit, ReplaceImage)}

    @cached_property
    def rewritten_rows(self) -> list[int]:
        """Return the rows that keep their state, but are sent with another image or with something masked."""
        return sorted({row for edit in self.edits if isinstance(edit, ReplaceImage | Mask) for row in edit.rows})

    def cut_of(self, row: int) -> int | None:
        """Return the number of the cut that a divider row stands for. For any other row, return `taken_by`."""
        if row in self.dividers:
            return self.dividers[row]
        return self.taken_by(row)

    def taken_by(self, row: int) -> int | None:
        """Return the number of the newest cut that took or cleared a row, even a divider row, or None if none did."""
        number = int(self._newest_cut[row])
        return None if number < 0 else number

    def is_undone(self, cut: Cut) -> bool:
        """Return whether the cut's divider was dropped, because its rows were brought back or the session
        was rewound.
        """
        number = None if cut.divider is None else self.taken_by(cut.divider)
        return number is not None and self.cuts[number].action is Action.DROP

    def cleared_by(self, number: int) -> Ints:
        """Return the rows that are sent with a stub of the cut that has this number."""
        return np.flatnonzero((self.states == State.CLEARED.value) & (self._newest_cut == number))

    @cached_property
    def _newest_cut(self) -> Ints:
        numbers, recorded = np.full(len(self.states), -1, dtype=np.int64), self.ledger.counts.timing.cut_rows
        for number, cut in self.cuts.items():
            as_recorded = number < len(recorded) and cut is self.session.cuts[number]
            numbers[recorded[number] if as_recorded else list(cut.rows)] = number
        return numbers

    def is_dropped(self, row: int) -> bool:
        """Return whether the row is thinking that was dropped by itself, at the user's request or as invalid."""
        if self.kinds[row] != Kind.THINKING or self.states[row] != State.SNIPPED:
            return False
        number = self.cut_of(row)
        return number is None or self.cuts[number].action is Action.DROP

    def why_not_restorable(self, number: int) -> str:
        """Return a sentence on why the cut with this number cannot be restored, or "" if it can."""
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
        """Return whether all the responses that these thinking rows belong to are still sent."""
        units = self.ledger.units
        mates = np.isin(units, units[list(thinking)]) & (self.kinds[: len(units)] != Kind.THINKING)
        kept = self.is_sent[: len(units)] | (self.states[: len(units)] == State.ABANDONED)
        return bool(np.isin(units[list(thinking)], units[mates]).all() and kept[mates].all())

    def _would_open(self, cut: Cut) -> bool:
        """Return whether restoring the cut would make the session open with a reply, as a snip took all before it."""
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
