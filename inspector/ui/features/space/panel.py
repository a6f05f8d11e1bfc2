"""This module holds the Free space panel: why the context is full, a choice of methods, and the button that cuts."""

import time
from collections.abc import Mapping

from PySide6.QtCore import QEvent, QObject, QSignalBlocker
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame

from inspector.context.causes import why_it_is_full
from inspector.context.view import Context
from inspector.text.numbers import format_estimate
from inspector.ui.features.space.findings.method import FindingsMethod
from inspector.ui.features.space.offer import MARGINS, Method, SpaceOffer
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.widgets import STRETCH, ElidedLabel, button, column, combo_box, frame, label, row, scaled
from inspector.ui.session.planning import cautions_of

_SECONDS_TO_PRESS = 10


class SpacePanel(QFrame):
    """`SpacePanel` shows the chosen method's controls and the button that applies its plan.

    While the panel is on screen, it plans again whenever the context changes.
    """

    def __init__(self, offer: SpaceOffer, methods: Mapping[str, Method], findings: FindingsMethod) -> None:
        """Build the panel. `methods` maps each method's title to the method, with the default one first."""
        super().__init__()
        self.offer, self._workspace, self._findings = offer, offer.workspace, findings
        self._methods = list(methods.values())
        self.method = self._methods[0]
        self._planned_for: tuple[Context, int] | None = None
        """`_planned_for` holds the context and the window size for which the present offer was planned."""
        self._causes_job = Job(self)
        self._press_by = 0.0
        """`_press_by` is the time until which reloading waits because the pointer is on the Free button."""
        self.setProperty("role", "surface")
        self.causes = label(wrap=True)
        self.causes.setFont(scaled(self.font(), 1.05))
        self.notice = button("", lambda: self.choose(findings), "link")
        self.choice = combo_box("Method", {title: title for title in methods})
        self.free_button = button("Free the space", self._free, "primary")
        self.preview_button = button("Preview", offer.start_previewing, "link")
        self.effect, self.caution = ElidedLabel(role="muted"), label(role="warning", wrap=True)
        choosing = row(label("Method"), self.choice, grow=self.choice)
        top = frame(column(self.causes, row(self.notice, STRETCH), choosing, margins=MARGINS), "top")
        acting = row(self.free_button, self.effect, self.preview_button, spacing=12, grow=self.effect)
        body = column(*self._methods, spacing=0)
        bottom = frame(column(self.caution, acting, margins=(12, 8, 12, 8)), "bottom")
        self.setLayout(column(top, body, bottom, spacing=0, grow=body))
        for method in self._methods[1:]:
            method.hide()

        self.free_button.installEventFilter(self)
        self.choice.currentIndexChanged.connect(lambda at: self.preview(self._methods[at]))
        self._workspace.changed.connect(self._catch_up)
        offer.preview.outdated.connect(self._replan)
        offer.changed.connect(self._refresh)
        offer.changed.connect(self._survey)
        findings.noticed.connect(self._refresh)
        self._refresh()

    def preview(self, method: Method) -> None:
        """Show a method's controls, and preview its plan in the session."""
        self.choose(method)
        self.offer.start_previewing()

    def choose(self, method: Method) -> None:
        """Show a method's controls and put its plan on offer, without starting a preview."""
        if method is not self.method:
            self.method.stop()
            self.method.hide()
            self.method = method
            method.show()
            with QSignalBlocker(self.choice):
                self.choice.setCurrentIndex(self._methods.index(method))
            self._replan()
        elif self._is_outdated:
            self._replan()

    def needs_a_moment(self) -> bool:
        """Return whether reloading the file should wait, because a plan is being made or is about to be applied.

        An agent that keeps writing would otherwise make every plan out of date before it could be used.
        """
        return self.isVisible() and (self.offer.is_waiting or time.monotonic() < self._press_by)

    def eventFilter(self, button: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Enter, QEvent.Type.Leave):
            self._press_by = time.monotonic() + _SECONDS_TO_PRESS if event.type() == QEvent.Type.Enter else 0.0
        return False

    def showEvent(self, event: QShowEvent) -> None:
        self._catch_up()

    @property
    def _is_outdated(self) -> bool:
        planned = self._planned_for
        return planned is None or planned[0] is not self._workspace.context or planned[1] != self._workspace.window

    def _catch_up(self) -> None:
        if not self._is_outdated:
            return
        if self.isVisible() or self.offer.is_previewed:
            self._replan()
        else:
            self._planned_for = None
            self.method.stop()
            self.offer.wait()

    def _replan(self) -> None:
        context = self._workspace.context
        if self._is_outdated:
            self._planned_for = (context, self._workspace.window)
            self._causes_job.start(
                lambda progress: why_it_is_full(context, progress),
                self.causes.setText,
                lambda error: self.causes.setText(str(error)),
            )
        self.method.start()

    def _survey(self) -> None:
        """Start the search for secrets and noise once the plan is ready, as it would slow the planning down."""
        if not self.offer.is_waiting and not self._is_outdated:
            self._findings.survey()

    def _free(self) -> None:
        self._press_by = 0.0
        if self.offer.proposal is not None:
            self._workspace.apply(self.offer.proposal)

    def _refresh(self) -> None:
        proposal, window = self.offer.proposal, self._workspace.window
        is_ready = proposal is not None and bool(proposal.edits)
        action, effect, caution = "Free the space", "Planning…", ""
        if proposal is not None and is_ready:
            frees = proposal.freed > 0 and proposal.outcome != "redacted"
            action = f"Free {format_estimate(proposal.freed)}" if frees else "Apply"
            effect = f"{proposal.before.total / window:.0%} → {proposal.after.total / window:.0%}"
            # The preview bar has these warnings while the plan is previewed.
            caution = "" if self.offer.is_previewed else cautions_of(proposal, self._workspace)
        elif not self.offer.is_waiting:
            effect = ""
        self.free_button.setText(action)
        self.free_button.setAccessibleName(action)
        self.free_button.setEnabled(is_ready)
        self.effect.setText(effect)
        self.caution.setText(caution)
        self.caution.setVisible(bool(caution))
        self.preview_button.setVisible(is_ready and not self.offer.is_previewed)
        notice = self._findings.notice
        self.notice.setText(notice)
        self.notice.setAccessibleName(notice or "Secrets and noise")
        self.notice.setVisible(bool(notice) and self.method is not self._findings)
