"""A `Ledger` holds a session, its token counts, and the cached facts about it that no edit can change."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from inspector.context.unexplained import Unexplained, calls_covered
from inspector.model.errors import Progress, no_progress
from inspector.model.message import Kind
from inspector.model.pairing import pairs
from inspector.model.session import Action, Author, Problem, Session
from inspector.text.for_models import FOLDER_UNNAMED
from inspector.tokens.counts import Counts, count_session
from inspector.tokens.tally import Tally
from inspector.tokens.timing import Flags, Ints
from inspector.tools import Purpose, purpose

_LONG_NAME = "2027-01-02T03-04-05-678Z_1a2b3c4d-5e6f-7a8b-9c0d-1e2f3a4b5c6d.cut"


@dataclass(frozen=True, eq=False)
class Ledger:
    """A `Ledger` is a counted session before any edit, from which `derive` builds each `Context`."""

    session: Session
    counts: Counts
    _fully_counted: list["Ledger"] = field(default_factory=list, init=False, repr=False)
    """This list caches the result of `fully_counted`, once there is one."""

    @property
    def next_call(self) -> int:
        return len(self.session.calls)

    @property
    def warnings(self) -> tuple[Problem, ...]:
        """Return the problems that were found while the file was read and its tokens were counted."""
        return (*self.session.problems, self.counts.warning) if self.counts.warning else self.session.problems

    def fully_counted(self, progress: Progress = no_progress) -> "Ledger":
        """Return the ledger of the same session in which no row is estimated. The first call reads every such row."""
        if not self.counts.estimated.any():
            return self
        if not self._fully_counted:
            counts = count_session(self.counts.tally, progress, everything=True)
            self._fully_counted.append(Ledger(self.session, counts))
        return self._fully_counted[0]

    @property
    def fullest_tally(self) -> Tally:
        """Return the tally with every row counted so far, so that a reload of the file need not count them again."""
        return (self._fully_counted or [self])[0].counts.tally

    def prepare(self) -> None:
        """Compute every cached property now, on a worker's thread, so that the window does not wait for one later."""
        for name, member in vars(Ledger).items():
            if isinstance(member, cached_property):
                getattr(self, name)

    def measure(self, text: str, kind: Kind) -> int:
        """Return the tokens of a text that an edit adds.

        A folder that is only named on saving counts as a long path.
        """
        if FOLDER_UNNAMED in text:
            text = text.replace(FOLDER_UNNAMED, str(self.session.address.path.absolute().with_name(_LONG_NAME)))
        return self.counts.measure(text, kind)

    @cached_property
    def stub_sizes(self) -> tuple[Ints, ...]:
        """Return the tokens of each recorded cut's stubs. The array is empty for a cut that is not a clear."""
        messages, measure = self.session.messages, self.counts.measure
        return tuple(
            np.array(
                [measure(stub, messages[row].kind) for row, stub in zip(cut.rows, cut.stubs, strict=False)],
                dtype=np.int64,
            )
            for cut in self.session.cuts
        )

    @cached_property
    def by_kind(self) -> Ints:
        """Return the recorded tokens as a table indexed by `Kind` and then by call, including the next call."""
        timing, calls = self.counts.timing, self.next_call + 1
        changes = np.zeros((len(Kind), calls + 1), dtype=np.int64)

        def carry(rows: Ints, since: Ints, tokens: Ints) -> None:
            until = np.clip(timing.ends[rows], since, calls)
            np.add.at(changes, (timing.kinds[rows], since), tokens)
            np.add.at(changes, (timing.kinds[rows], until), -tokens)

        current = self.counts.sizes.copy()
        carry(np.arange(len(current)), timing.first_call, current)
        for cut, rows, stubs in zip(self.session.cuts, timing.cut_rows, self.stub_sizes, strict=True):
            if cut.action is Action.CLEAR:
                carry(rows, np.maximum(timing.first_call[rows], cut.call), stubs - current[rows])
                current[rows] = stubs
        return np.cumsum(changes[:, :calls], axis=1)

    @cached_property
    def reported(self) -> Flags:
        return np.array([*(bool(call.input) for call in self.session.calls), False], dtype=np.bool_)

    @cached_property
    def unexplained(self) -> Ints:
        """Return the reported input less the rows and the overhead, at every call and the next. It can be negative.

        A call that reported nothing inherits the figure before it, less what a summary took in between.
        """
        return self._unexplained[0]

    def unexplained_at(self, call: int, restored: Collection[int] = ()) -> Unexplained:
        """Return the `Unexplained` tokens after the recorded summaries up to this call, except the `restored` ones."""
        found = Unexplained.of(self._unexplained[1])
        for moment, number in self._summaries:
            if moment <= call and number not in restored:
                found = self._after_summary(found, moment, number)
        return found

    @cached_property
    def _summaries(self) -> list[tuple[int, int]]:
        """Return the call and the cut number of each recorded summary, in order.

        A save that changed the rows is listed too, with the number -1.
        """
        saved, cuts = self.session.saved, enumerate(self.session.cuts)
        found = [(cut.call, number) for number, cut in cuts if cut.action is Action.COMPRESS]
        rebuilt = [(saved.call, -1)] if saved and not saved.complete else []
        return sorted([*found, *rebuilt], key=lambda summary: summary[0])

    def _after_summary(self, before: Unexplained, call: int, number: int) -> Unexplained:
        if number < 0 or self.session.cuts[number].author is Author.AGENT:
            return before.emptied(call - 1)
        timing = self.counts.timing
        return before.summarised(*calls_covered(timing, timing.cut_rows[number]), call - 1)

    @cached_property
    def _unexplained(self) -> tuple[Ints, Ints]:
        """Return the unexplained tokens at each call twice: as they were, and as if no summary had taken any."""
        known, gaps = self._measured_gaps()
        newest = np.maximum.accumulate(np.where(known, np.arange(len(known)), 0))
        changes = np.diff(gaps[newest], prepend=0)
        state, gone = Unexplained(gaps[newest], changes), np.zeros_like(changes)
        for call, number in self._summaries:
            later = self._after_summary(state, call, number)
            taken, state = later.gone - state.gone, later
            gone[call:] += taken
            # The next reported input shows what the summary took, and that fall must not be counted a second time.
            if (measured := call + int(known[call:].argmax())) < len(known) and known[measured]:
                state.by_call[measured:] += taken
                state.unsummarised[measured] += taken
        return state.by_call - gone, state.by_call

    def _measured_gaps(self) -> tuple[Flags, Ints]:
        """Return which calls have a known size, and how many tokens each held beyond its rows and the overhead."""
        session, counts = self.session, self.counts
        explained = self.by_kind.sum(axis=0) + counts.overhead
        inputs = np.array([*(call.input or 0 for call in session.calls), 0], dtype=np.int64)
        known, gaps = self.reported.copy(), np.where(self.reported, inputs - explained, 0)
        saved = session.saved
        if saved and not saved.complete and not self.reported[saved.call]:
            later = counts.timing.counted_at(saved.call)[saved.rows :]
            gaps[saved.call] = saved.total - explained[saved.call] + counts.sizes[saved.rows :][later].sum()
            rewound = counts.timing.abandoned[: saved.rows]
            if rewound[-1:].any():
                gaps[saved.call] -= counts.sizes[: saved.rows][rewound].sum()
            known[saved.call] = True
        return known, gaps

    def rows_measured(self, call: int) -> int:
        """Return the tokens that the rows had when this call's unexplained tokens were measured."""
        saved = self.session.saved
        if saved and saved.complete and call >= saved.call and not self.reported[saved.call : call + 1].any():
            # Our saved edits are recorded cuts now, but the figure is still from before them.
            call = int(np.flatnonzero(self.reported[:call]).max()) if self.reported[:call].any() else call
        return int(self.totals[call] - self.unexplained[call]) - self.counts.overhead

    @cached_property
    def totals(self) -> Ints:
        """Return the size of the context at every call and the next, as recorded and without edits."""
        rows = self.by_kind.sum(axis=0)
        totals: Ints = rows + self.counts.overhead + self.unexplained
        return totals

    @cached_property
    def units(self) -> Ints:
        """Return, for each row, the first row of its unit, which is the group of rows that must be cut together.

        A unit is a response with its tool results, or the rows of one record.
        """
        records, responses, tools = dict[str, int](), dict[str, int](), dict[str, int]()
        units = []
        for row, message in enumerate(self.session.messages):
            if message.kind is Kind.TOOL_CALL:
                # Some providers number their calls afresh in each response.
                tools.pop(message.tool_id, None)
            if message.abandoned:
                units.append(row)
                continue
            keys = (
                (records, message.id),
                (responses, message.response),
                (tools, message.tool_id),
                (records, message.cut_with),
            )
            unit = row
            for first_rows, key in keys:
                if key and (first := first_rows.get(key, row)) < unit:
                    unit = first
            for first_rows, key in keys:
                first_rows[key] = unit
            units.append(unit)
        return np.array(units, dtype=np.int64)

    @cached_property
    def partners(self) -> dict[int, int]:
        """Return a mapping from each tool call's row to its result's row, and from each result's row to its call's."""
        messages, partners = self.session.messages, {}
        for call, result, _ in pairs(messages):
            if messages[call].tool_id:
                partners[result] = call
                if call not in partners or not messages[result].abandoned:
                    partners[call] = result
        return partners

    @cached_property
    def call_of(self) -> Ints:
        """Return, for each tool result, the row of its tool call. Any other row gives itself."""
        rows = np.arange(len(self.session.messages))
        rows[list(self.partners)] = list(self.partners.values())
        return np.minimum(rows, np.arange(len(rows)))

    @cached_property
    def message_array(self) -> NDArray[np.object_]:
        """Return the session's rows as a numpy array, which can be indexed with many rows at once."""
        return np.fromiter(self.session.messages, dtype=np.object_)

    @cached_property
    def standing(self) -> Flags:
        return np.array([message.standing for message in self.session.messages], dtype=np.bool_)

    @cached_property
    def by_user(self) -> Flags:
        """Return whether a person speaks in each row: it is a `USER` row, or a tool result that holds their words."""
        spoken = [message.kind is Kind.USER or message.holds_users_words for message in self.session.messages]
        return np.array(spoken, dtype=np.bool_)

    @cached_property
    def blank(self) -> Flags:
        """Return whether each row has nothing to read, like thinking that the provider hides."""
        return np.array([not (message.size or message.images) for message in self.session.messages], dtype=np.bool_)

    @cached_property
    def failed(self) -> Flags:
        return np.array([message.error for message in self.session.messages], dtype=np.bool_)

    @cached_property
    def calls_for(self) -> dict[Purpose, Ints]:
        """Return the rows of the tool calls, grouped by the purpose that their tool's name indicates."""
        rows: dict[Purpose, list[int]] = {each: [] for each in Purpose}
        for row, message in enumerate(self.session.messages):
            if message.kind is Kind.TOOL_CALL:
                rows[purpose(message.tool)].append(row)
        return {each: np.array(found, dtype=np.int64) for each, found in rows.items()}
