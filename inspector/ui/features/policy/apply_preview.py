"""This module previews the edits that the tuned policy would make to the session before its next call."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from inspector.context.derive import after
from inspector.model.edits import Compress
from inspector.operations import requests
from inspector.operations.plan import plan
from inspector.operations.results import Proposal
from inspector.text.pointers import pointers_in, without_pointers
from inspector.ui.features.policy.tuning import Tuning
from inspector.ui.session.planning import PanelPreview
from inspector.ui.session.summary.dialog import SummaryDialog
from inspector.ui.session.summary.user_summaries import UNUSED_SUMMARY, UserSummaries, range_key


class ApplyPreview(PanelPreview):
    """`ApplyPreview` plans and previews the tuned policy's edits, with any summary that the user has rewritten."""

    shown = Signal()

    def __init__(self, tuning: Tuning, parent: QWidget) -> None:
        super().__init__(tuning.workspace, parent)
        self._tuning, self._parent = tuning, parent
        self._planned: Proposal | None = None
        """`_planned` is the proposal as the policy made it, before the user's summaries replace the built-in ones."""
        self.summaries = UserSummaries()
        tuning.policy_changed.connect(self._withdraw)
        tuning.workspace.changed.connect(self._drop_unusable)
        self.outdated.connect(self._plan_again)
        self.lost.connect(tuning.planning.cancel)

    @property
    def summary_at(self) -> int | None:
        """Return the index of the last summary among the previewed edits, or None if there is none.

        The last summary is the one to edit, as it includes any earlier one.
        """
        edits = self._planned.edits if self._planned and self.showing else ()
        return max((at for at, edit in enumerate(edits) if isinstance(edit, Compress)), default=None)

    def plan(self) -> None:
        request, snapshot = requests.ApplyPolicy(self._tuning.policy), self._workspace.document.snapshot
        self._tuning.planning.start(lambda progress: plan(request, snapshot, progress), self._adopt)

    def edit_summary(self) -> bool:
        """Open the dialog for editing the previewed summary, and return whether there was a summary to edit."""
        planned, at = self._planned, self.summary_at
        if planned is None or at is None or not isinstance(builtin := planned.edits[at], Compress):
            return False
        context = after(planned.before, *planned.edits[:at])
        key = range_key(context, builtin)

        def rewrite(text: str | None) -> None:
            if self.summaries.rewrite(key, text) and self._planned and self.showing:
                self._adopt(self._planned)

        edit = replace(builtin, summary=self.summaries.get(key, without_pointers(builtin.summary)))
        SummaryDialog(self._parent, context, edit, key in self.summaries, rewrite).open()
        return True

    def _adopt(self, planned: Proposal) -> None:
        context = self._workspace.context
        if not self._workspace.document.is_current(planned):
            return
        self._planned, own = planned, self.summaries.among(context, planned.edits)
        edits = tuple(
            replace(edit, summary="".join([own[at], *pointers_in(edit.summary)]))
            if at in own and isinstance(edit, Compress)
            else edit
            for at, edit in enumerate(planned.edits)
        )
        unused = (UNUSED_SUMMARY,) if self.summaries and not own else ()
        self.show(replace(planned, before=context, edits=edits, notes=(*unused, *planned.notes)))
        self.shown.emit()

    def _plan_again(self) -> None:
        self._planned = None
        self.wait()
        self.shown.emit()
        self.plan()

    def _drop_unusable(self) -> None:
        self.summaries.drop_unusable(self._workspace.context)

    def _withdraw(self) -> None:
        """Cancel the preview when the policy changes, as its edits were planned for the policy before."""
        if self.showing:
            self._workspace.cancel()
