"""This module manages the summary of a session's selection: who writes it, its text, and its preview."""

import time
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from inspector.context.deeds import failure_of
from inspector.model.errors import InspectorError, Progress
from inspector.operations import requests
from inspector.operations.plan import range_of
from inspector.operations.results import Proposal
from inspector.operations.summarising import builtin_summary, default_budget, summary_by_model
from inspector.summaries.by_model import Writing
from inspector.summaries.client import Client
from inspector.summaries.dropped import Mentions, mentions
from inspector.summaries.endpoints import Endpoint, SummaryError, remember
from inspector.summaries.keys import ApiKey, find_key, store_key
from inspector.summaries.own_agent import OwnAgent
from inspector.text.wording import one_line, plural
from inspector.ui.features.compress.drafts import SummaryDraft, identity
from inspector.ui.kit.jobs import Job
from inspector.ui.session.workspace import COMPRESS_MODE, Workspace

# The summariser first waits this many seconds, so that during a drag only the range where it rests is summarised.
_SETTLE = 0.06


class Order(NamedTuple):
    """An `Order` is the user's agreed request for a summary: the server or agent to send to, a focus and an API key."""

    to: Endpoint | OwnAgent
    focus: str = ""
    key: ApiKey | None = None
    keep_key: bool = False

    @property
    def author(self) -> str:
        return self.to.agent.name if isinstance(self.to, OwnAgent) else one_line(self.to.model, 60)


class SummaryTask(NamedTuple):
    """A `SummaryTask` is a summary that a model is writing now, with the order for it and its progress."""

    draft: SummaryDraft
    order: Order
    state: Writing


class Composer(QObject):
    """A `Composer` keeps the draft summary of the selected messages, and previews replacing them by it.

    A draft that the user typed or a model wrote is kept when the selection changes, so a stray click cannot lose it.
    """

    changed = Signal()
    begun = Signal()
    """`begun` is emitted when several messages are selected for a summary and there was no draft before."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.workspace = workspace
        self.draft: SummaryDraft | None = None
        """`draft` is the draft summary of the selected messages, or None if there is nothing to summarise."""
        self.writing: SummaryTask | None = None
        self.problem = ""
        self._kept: list[SummaryDraft] = []
        self._usable: list[SummaryDraft] = []
        self._builtin, self._model = Job(self), Job(self)
        self._model.busy_changed.connect(self._model_ended)
        workspace.proposal_changed.connect(self._follow_preview)
        workspace.changed.connect(self._follow_edits)

    @property
    def shelved(self) -> SummaryDraft | None:
        """Return the newest draft that is kept for other messages than the selected ones, and can still be applied."""
        return next((draft for draft in reversed(self._usable) if draft is not self.draft), None)

    @property
    def can_write(self) -> bool:
        return self.draft is not None and self.draft.text is not None and self.writing is None

    def plan(self) -> Proposal | None:
        context, selection = self.workspace.context, self.workspace.selection
        chosen = range_of(requests.CompressRows(selection), context)
        if not chosen.rows or (len(selection) == 1 and int(selection[0]) in context.dividers):
            self._leave()
            return None if chosen.rows else self.workspace.plan(requests.CompressRows(selection, ""))
        ids, first = identity(context, chosen), self.draft is None
        if self.draft is None or self.draft.ids != ids:
            self._builtin.cancel()
            kept = next((draft for draft in self._kept if draft.ids == ids), None)
            self.draft, self.problem = kept or SummaryDraft(ids, chosen, default_budget(context, chosen)), ""
        self.draft.chosen = chosen
        if self.draft.text is None:
            self._summarise(self.draft)
        self.changed.emit()
        if first and len(selection) > 1:
            self.begun.emit()
        return self._proposal(self.draft)

    def edit(self, text: str) -> None:
        if self.draft and text != self.draft.text:
            self.draft.text, self.draft.edited = text, True
            self._builtin.cancel()
            self._keep(self.draft)
            self._preview()

    def set_budget(self, tokens: int) -> None:
        if self.draft and tokens != self.draft.budget:
            self.draft.budget = tokens
            if not self.draft.irreplaceable:
                self._summarise(self.draft)

    @property
    def has_unapplied_text(self) -> bool:
        return any(draft.irreplaceable for draft in (*self._usable, self.draft) if draft)

    def use_builtin(self) -> None:
        if self.draft:
            self._summarise(self.draft)

    def write(self, order: Order) -> None:
        if self.draft is None or not self.can_write:
            return
        draft, context = self.draft, self.workspace.context
        chosen, budget = draft.chosen, draft.budget

        def work(progress: Progress) -> str:
            def watch(state: Writing) -> None:
                progress(state.share)
                self._model.post(partial(self._streamed, state))

            model = order.to if isinstance(order.to, OwnAgent) else self._client(order.to, order)
            return summary_by_model(context, chosen, budget, model, watch, order.focus)

        self._builtin.cancel()
        self._model.start(work, partial(self._written, draft, order.author), self._failed)
        self.writing, self.problem = SummaryTask(draft, order, Writing(1, 0, True, "")), ""
        self._keep(draft)
        self._preview()

    def stop(self) -> None:
        self._model.cancel()

    def _client(self, endpoint: Endpoint, order: Order) -> Client:
        """Return a client for a server, after remembering that server and, if the user asked, storing its key.

        This runs on the worker's thread, as a keyring can wait for its password. A failure to store either is reported,
        but does not stop the summary.
        """
        steps = [partial(remember, endpoint)]
        if order.key and order.keep_key:
            steps.append(partial(store_key, endpoint, order.key))
        for step in steps:
            try:
                step()
            except SummaryError as error:
                self._model.post(partial(self._tell, str(error)))
        return Client(endpoint, order.key or find_key(endpoint))

    def _summarise(self, draft: SummaryDraft) -> None:
        context, chosen, budget = self.workspace.context, draft.chosen, draft.budget

        def work(progress: Progress) -> tuple[str, Mentions]:
            time.sleep(_SETTLE)
            # Find each row's failure here, so that the preview can count all errors without stalling the window.
            for row in chosen.rows:
                progress(0.0)
                failure_of(context, row)
            return builtin_summary(context, chosen, budget, progress), mentions(context, chosen.rows, progress)

        def done(result: tuple[str, Mentions]) -> None:
            (draft.text, draft.mentions), draft.model, draft.edited = result, "", False
            self._prune()
            self._preview()

        self._builtin.start(work, done, self._unreadable)

    def _proposal(self, draft: SummaryDraft) -> Proposal:
        context, selection = self.workspace.context, self.workspace.selection
        if draft.text is None or (self.writing and self.writing.draft is draft):
            return Proposal.nothing(context, "working", f"Summarising {plural(len(draft.chosen.rows), 'message')}…")
        return self.workspace.plan(requests.CompressRows(selection, draft.text, hurried=True))

    def _preview(self) -> None:
        if self.draft:
            self.workspace.propose(self._proposal(self.draft), keep_selection=True)
        self.changed.emit()

    def _keep(self, draft: SummaryDraft) -> None:
        self._kept = [*(other for other in self._kept if other is not draft), draft]
        self._usable = [*(other for other in self._usable if other is not draft), draft]

    def _prune(self) -> None:
        busy = self.writing.draft if self.writing else None
        self._kept = [draft for draft in self._kept if draft.irreplaceable or draft is busy]
        self._usable = [draft for draft in self._usable if draft in self._kept]

    def _leave(self) -> None:
        self._builtin.cancel()
        self.draft, self.problem = None, ""
        self.changed.emit()

    def _follow_preview(self) -> None:
        workspace = self.workspace
        if self.draft and (
            workspace.mode != COMPRESS_MODE or workspace.proposal is None or not len(workspace.selection)
        ):
            self._leave()
        if not len(workspace.selection):
            self.stop()

    def _follow_edits(self) -> None:
        self._usable = [draft for draft in self._kept if draft.find_in(self.workspace.context)]
        self.changed.emit()

    def _streamed(self, state: Writing) -> None:
        if self.writing and state != self.writing.state:
            self.writing = self.writing._replace(state=state)
            self.changed.emit()

    def _written(self, draft: SummaryDraft, model: str, text: str) -> None:
        draft.text, draft.model, draft.edited = text, model, False

    def _model_ended(self, busy: bool) -> None:
        if not busy and self.writing:
            self.writing = None
            self._prune()
            self._preview()

    def _failed(self, error: InspectorError) -> None:
        self._tell(f"{error} The summary is unchanged.")

    def _unreadable(self, error: InspectorError) -> None:
        self.workspace.propose(Proposal.nothing(self.workspace.context, "failed", str(error)), keep_selection=True)
        self._tell(str(error))

    def _tell(self, problem: str) -> None:
        self.problem = problem
        self.changed.emit()
