"""This module holds the state that the widgets of one open session share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication

from inspector.context.costs import Costs
from inspector.context.turns import turn_at
from inspector.context.view import Context
from inspector.document.document import NEARLY_FULL, Document, UndoStep
from inspector.model.errors import InspectorError
from inspector.operations.connecting import policy_threshold
from inspector.operations.plan import plan
from inspector.operations.requests import Request
from inspector.operations.results import Proposal
from inspector.tokens.timing import Flags, Ints
from inspector.ui.session.outline import Outline
from inspector.ui.session.visibility import Visibility

COMPRESS_MODE = "compress"


class Threshold(NamedTuple):
    """A `Threshold` is a named size at which something compacts, which the gauge and the chart mark."""

    name: str
    tokens: int
    is_users: bool = False
    """`is_users` is True for the threshold of the user's own policy inside the agent, which has its own colour."""


class Mode(NamedTuple):
    """A `Mode` is a kind of edit for the selection, such as Snip, which is offered as a button on the preview bar."""

    key: str
    label: str
    tip: str
    plan: Callable[["Workspace"], Proposal | None]
    """`plan` returns the proposal for the selection.

    It is called whenever the selection changes, so it must be quick. It may call `propose` later, from a job.
    """
    spans: bool = False
    """`spans` is True if the mode acts on everything from the first selected row to the last."""
    for_turns: bool = False
    """`for_turns` is True for the mode that previews a selection in the outline until the user chooses another."""
    applies: Callable[["Workspace"], bool] = lambda workspace: True
    """`applies` says whether to offer the mode for the selection. It must be quick, as each step of a drag calls it."""


class Workspace(QObject):
    """A `Workspace` holds one open session's document, selection, folds and previewed edit.

    Widgets change these through its methods, and learn of each other's changes through its signals.
    """

    changed = Signal()
    """`changed` is emitted when the edits, the token counts, the window's size or the file itself have changed."""
    renumbered = Signal()
    """`renumbered` is emitted just before `changed` if the file was read again, which may change row numbers."""
    applied = Signal()
    shown_changed = Signal()
    visibility_changed = Signal()
    selection_changed = Signal()
    current_changed = Signal()
    proposal_changed = Signal()
    mode_changed = Signal()
    call_changed = Signal()
    costs_changed = Signal()
    thresholds_changed = Signal()
    reveal_requested = Signal(int)

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self.document = document
        self.selection: Ints = np.zeros(0, dtype=np.int64)
        self.armed = False
        """`armed` is True if an edit of the selection is previewed, and False if it was only clicked to be read."""
        self.current: int | None = None
        """`current` is the row that the detail pane shows."""
        self.current_span: range | None = None
        """`current_span` is the turn or step that the pane shows in place of one row. `current` is its first row."""
        self.visibility = Visibility.at_first(document.context)
        self.proposal: Proposal | None = None
        self.modes: list[Mode] = []
        self.plan_for_removed: Callable[[Workspace], Proposal] | None = None
        """`plan_for_removed` is used in place of the mode's `plan` when none of the selected rows is sent."""
        self._chosen_mode = ""
        self.call: int | None = None
        """`call` is the call that is chosen on the chart, or None for the present."""
        self.costs: Costs | None = None
        """`costs` holds the cost of the recorded calls, and is None until that has been worked out."""
        self.keeps_names = True
        """`keeps_names` is True if a clear's stubs keep the paths and symbols that would be nowhere else."""
        self.caption = ""
        """`caption` describes the other context that the list shows, and is empty while it shows the present."""
        self.selecting = False
        """`selecting` is True while `select` moves the cursor, so that the detail pane can tell a drag from a click."""
        self._other: Context | None = None
        self._outline: Outline | None = None
        self._thresholds: list[Threshold] | None = None
        self._policy_runs_at = policy_threshold(document.session, self.window)
        # A policy is installed or stopped in a dialog or in another program, so the focus moves afterwards.
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.focusWindowChanged.connect(self._read_policy_threshold)

    @property
    def context(self) -> Context:
        """Return the context of the next call, with the applied edits."""
        return self.document.context

    def plan(self, request: Request) -> Proposal:
        """Return the proposal for a request that is quick to plan. A slow one needs a job and a snapshot instead."""
        return plan(request, self.document.snapshot)

    @property
    def shown(self) -> Context:
        """Return the context that the list and the detail pane show, which is `context` or one from a replay."""
        return self._other or self.context

    @property
    def shown_costs(self) -> Costs | None:
        """Return the recorded costs, or None while another context is shown, to which they do not apply."""
        return self.costs if self._other is None else None

    def set_costs(self, costs: Costs) -> None:
        self.costs = costs
        self.costs_changed.emit()

    @property
    def outline(self) -> Outline:
        """Return the lines of the list for the shown context, which are cached until it or the folds change."""
        known = self._outline
        if known is None or known.context is not self.shown or known.visibility is not self.visibility:
            known = self._outline = Outline(self.shown, self.visibility, known)
        return known

    @property
    def mode(self) -> str:
        """Return the key of the mode that previews a selection."""
        usual = (mode.key for mode in self.modes if mode.for_turns == self.visibility.by_turn)
        return self._chosen_mode or next(usual, "")

    @property
    def window(self) -> int:
        """Return the size of the model's context window, in tokens."""
        return self.document.window.size

    @property
    def is_nearly_full(self) -> bool:
        """Return whether the context is close to the size at which the agent compacts, or past it."""
        return self.context.total >= NEARLY_FULL * self.document.snapshot.largest

    @property
    def thresholds(self) -> list[Threshold]:
        """Return the thresholds to mark on the gauge.

        Unless a panel has set others, they are the agent's own and that of any policy that runs inside the agent.
        """
        if self._thresholds is not None:
            return self._thresholds
        policy = self.document.policy
        name = f"{self.document.session.agent} compacts" if policy.agent else "Time to compact"
        if policy.compress.running_sum:
            name += " with its running sum"
        users = [Threshold("Your policy runs", self._policy_runs_at, is_users=True)] if self._policy_runs_at else []
        return [*users, Threshold(name, policy.compress.threshold(self.window))]

    def _read_policy_threshold(self) -> None:
        """Read the size at which the user's policy runs inside the agent, and announce it if it has changed."""
        if (tokens := policy_threshold(self.document.session, self.window)) != self._policy_runs_at:
            self._policy_runs_at = tokens
            self.thresholds_changed.emit()

    def set_thresholds(self, thresholds: list[Threshold] | None) -> None:
        """Mark these thresholds on the gauge. None brings back the usual ones, which the chart then draws too."""
        self._thresholds = thresholds
        self.thresholds_changed.emit()

    @property
    def shows_agent_threshold(self) -> bool:
        return self._thresholds is None

    def select(
        self,
        rows: Sequence[int] | Ints,
        current: int | None = None,
        reveal: bool = False,
        span: range | None = None,
        arm: bool = True,
    ) -> None:
        """Select rows of `shown`, and preview the mode's edit of them.

        If `arm` is False, nothing is previewed for the selection, and a panel's preview stays.
        """
        self.selection = np.asarray(rows, dtype=np.int64)
        replan, self.armed = arm or self.armed, arm and bool(len(self.selection))
        self.selection_changed.emit()
        if len(self.selection):
            self.selecting = True
            try:
                self.look_at(int(self.selection[0]) if current is None else current, reveal, span, keep_selection=True)
            finally:
                self.selecting = False
        if replan:
            self._plan()
        else:
            self.proposal_changed.emit()

    def select_scattered(self, rows: Sequence[int] | Ints, current: int | None = None) -> None:
        """Select rows that a panel picked out, first leaving any mode that would take everything between them."""
        if any(mode.spans for mode in self.modes if mode.key == self.mode):
            self.cancel()
            self.set_mode("")
        self.select(rows, current, reveal=True)

    def select_to_compress(self, rows: Sequence[int] | Ints) -> None:
        """Select rows of the present context, and preview replacing them by a summary."""
        self.show_context(None)
        self.select(rows)
        self.set_mode(COMPRESS_MODE)

    def look_at(self, row: int, reveal: bool = True, span: range | None = None, keep_selection: bool = False) -> None:
        """Move the cursor to a row, and show that row in the detail pane.

        A selection that the cursor leaves is given up with its preview, or the next key would cut rows out of sight. A
        panel's preview, which has no selection, stays.
        """
        if len(self.selection) and not keep_selection and row not in self.selection:
            self.select((), arm=False)
        if (row, span) != (self.current, self.current_span):
            self.current, self.current_span = row, span
            self.current_changed.emit()
        if reveal:
            self.reveal_requested.emit(row)

    def look_at_line(self, row: int, reveal: bool = True, keep_selection: bool = False) -> None:
        """Move the cursor to the line that holds a row: the row itself, or the turn or step that it is folded into."""
        outline = self.outline
        line = outline.line_of(row)
        span = outline.span(line) if line >= 0 else None
        self.look_at(int(outline.rows[line]) if span else row, reveal, span, keep_selection)

    def unfold_to(self, row: int) -> None:
        """Show a row on a line of its own, unfolding whatever holds it."""
        self.set_visibility(self.visibility.revealing(self.shown, row))
        for _ in ("turn", "step"):
            if (line := self.outline.line_of(row)) >= 0 and self.outline.span(line):
                self.set_visibility(self.outline.toggled(line))
        self.look_at(row)

    def list_by_turn(self, by_turn: bool) -> None:
        """Switch the list to the outline of turns or to the flat list. The previewed edit stays."""
        self._chosen_mode = self.mode if self.armed else ""
        self.set_visibility(replace(self.visibility, by_turn=by_turn))
        self.mode_changed.emit()
        if self.current is not None:
            span = self.current_span
            answer = turn_at(self.shown.ledger, span.start).answer if span and not by_turn else ()
            self.look_at_line(
                answer[-1] if span and answer and answer[-1] in span else self.current, keep_selection=True
            )

    def set_visibility(self, visibility: Visibility) -> None:
        self.visibility = visibility
        self.visibility_changed.emit()

    def fold(self, dividers: Iterable[int]) -> None:
        """Hide the messages of these dividers, and show those of all others."""
        self.set_visibility(replace(self.visibility, folded=frozenset(dividers)))

    def set_filter(self, key: str, shown: Flags | None) -> None:
        """Show only the flagged rows. None lifts the filter with this key, and leaves any others."""
        filters = {**self.visibility.filters, key: shown}
        if shown is not None or key in self.visibility.filters:
            kept = {name: flags for name, flags in filters.items() if flags is not None}
            self.set_visibility(replace(self.visibility, filters=kept))

    def add_mode(self, mode: Mode) -> None:
        self.modes.append(mode)
        self.mode_changed.emit()

    def set_mode(self, key: str) -> None:
        """Choose the mode with this key, and preview its edit of the selection."""
        self._chosen_mode, self.armed = key, bool(len(self.selection))
        self.mode_changed.emit()
        self._plan()

    def propose(self, proposal: Proposal | None, keep_selection: bool = False) -> None:
        """Preview an edit of `context`, or nothing. A proposal that was planned for an earlier state is ignored."""
        if proposal is not None and not self.document.is_current(proposal):
            return
        if proposal is not None:
            self.show_context(None)
        if not keep_selection and len(self.selection):
            self.selection, self.armed = self.selection[:0], False
            self.selection_changed.emit()
        self.proposal, self.armed = proposal, bool(len(self.selection))
        self.proposal_changed.emit()

    def cancel(self) -> None:
        self.propose(None)

    def apply(self, proposal: Proposal | None = None) -> None:
        """Apply the given proposal, or else the previewed one."""
        proposal = proposal or self.proposal
        if proposal and proposal.edits:
            self.document.apply(proposal)
            self._edited()
            if len(self.context.added) > len(proposal.before.added):
                self.look_at_line(len(self.context.states) - 1)
            self.applied.emit()

    def undo(self) -> None:
        # Undoing takes an added card away, so the cursor moves to the row above that card first.
        if self.current is not None and self.current >= len(self.document.session.messages):
            self.look_at(int(self.shown.places[self.current]), reveal=False)
        self.document.undo()
        self._edited()

    def redo(self) -> None:
        self.document.redo()
        self._edited()

    def replace_edits(self, steps: Sequence[UndoStep]) -> None:
        self.document.replace_edits(steps)
        self._edited()

    def set_window(self, size: int | None) -> None:
        self.document.chosen_window = size
        self._read_policy_threshold()
        self.changed.emit()
        self.proposal_changed.emit()

    def choose_call(self, call: int | None) -> None:
        call = None if call is None or call >= self.context.ledger.next_call else call
        if call != self.call:
            self.call = call
            self.call_changed.emit()

    def show_context(self, context: Context | None, caption: str = "") -> None:
        """Show another context of this session in the list, such as a replayed one, which cannot be edited.

        None goes back to the present context.
        """
        if context is None and self._other is None:
            return
        self._other, self.caption = context, caption
        self._forget_selection()
        self.shown_changed.emit()

    def reloaded(self, new_row: Callable[[int], int | None] | None = None) -> None:
        """Bring the workspace and its widgets up to date after `document.adopt`.

        If the file was read again, `new_row` gives each row's new number, for the selection and the folds.
        """
        on_heading = self.current_span is not None
        if new_row is not None:
            rows = (new_row(row) for row in self.selection.tolist()) if self._other is None else ()
            self.selection = np.array([row for row in rows if row is not None], dtype=np.int64)
            self.current = None if self.current is None or self._other else new_row(self.current)
            self.current_span = None
            self._other, self.caption, self.proposal = None, "", None
            self.call = self.call if self.call is not None and self.call < self.context.ledger.next_call else None
            self.visibility = self.visibility.renumbered(new_row)
            self.costs = None
            self.renumbered.emit()
        elif self.proposal is not None:
            self.proposal = self.proposal.on(self.context)
        self._read_policy_threshold()
        self.changed.emit()
        self.shown_changed.emit()
        self.selection_changed.emit()
        if new_row is not None and on_heading and self.current is not None:
            self.look_at_line(self.current, reveal=False, keep_selection=True)
        if self.proposal is None:
            self._plan()
        else:
            self.proposal_changed.emit()

    def _edited(self) -> None:
        self._other, self.caption = None, ""
        self._forget_selection()
        self.changed.emit()
        self.shown_changed.emit()

    def _forget_selection(self) -> None:
        self.selection, self.proposal, self.armed = self.selection[:0], None, False
        if self.current is not None and self.current >= len(self.shown.states):
            self.current = None
        self.selection_changed.emit()
        self.proposal_changed.emit()

    def _plan(self) -> None:
        """Preview the current mode's edit of the selection, or nothing if the selection is not armed."""
        mode = next((mode for mode in self.modes if mode.key == self.mode), None)
        is_wanted = self.armed and len(self.selection) and self._other is None
        plan = mode and mode.plan
        if is_wanted and not self.context.is_cuttable[self.selection].any():
            plan = self.plan_for_removed or plan
        try:
            self.proposal = plan(self) if plan and is_wanted else None
        except InspectorError as error:
            self.proposal = Proposal.nothing(self.context, "failed", str(error))
        self.proposal_changed.emit()
