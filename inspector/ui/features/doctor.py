"""This feature says when a session's last requests failed, finds the cause, and previews the repair."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QFrame, QWidget

from inspector.operations.plan import examine, repairs
from inspector.operations.results import Diagnosis, Fault, Proposal, Verdict, where
from inspector.text.failures import failed_requests
from inspector.text.wording import escape_controls
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.widgets import STRETCH, ElidedLabel, button, check_box, column, frame, label, row
from inspector.ui.session.planning import PanelPreview
from inspector.ui.shell.actions import SessionAction
from inspector.ui.shell.opener import DEMO
from inspector.ui.shell.session_view import SessionView
from inspector.ui.shell.window import MainWindow

_BANNER = "failures"


def install(window: MainWindow) -> None:
    window.on_session(lambda view: view.keep(Doctor(view)))
    window.commands.add(
        SessionAction("doctor", "session", "Run the &Doctor", lambda view: view.part(Doctor).open(), (), 3)
    )


class Doctor(QFrame):
    """`Doctor` is the strip above the list that shows the session's faults while their repair is previewed.

    It also keeps the banner about failed requests up to date.
    """

    def __init__(self, view: SessionView) -> None:
        super().__init__()
        self._view, self._workspace = view, view.workspace
        self._job, self._recheck, self._preview = Job(self), Job(self), PanelPreview(view.workspace, self)
        self._told = ""
        self._boxes: list[tuple[Fault, QCheckBox]] = []
        self._body = QWidget()
        self._layout = column(self._body)
        self.diagnosis: Diagnosis | None = None
        self.setLayout(self._layout)
        self.setProperty("role", "notice")
        self.setAccessibleName("Doctor")
        self.hide()
        view.add_above_list(self)
        self._preview.lost.connect(self._job.cancel)
        self._preview.lost.connect(self.hide)
        self._preview.outdated.connect(self.open)
        view.workspace.changed.connect(self._refresh_banner)
        self._refresh_banner()

    def open(self) -> None:
        snapshot = self._workspace.document.snapshot
        self._preview.wait("Checking the context…")

        def work(_: object) -> tuple[Diagnosis, Proposal]:
            diagnosis = examine(snapshot)
            return diagnosis, repairs(diagnosis)

        self._job.start(work, lambda found: self._show(*found), self._preview.fail)

    def _show(self, diagnosis: Diagnosis, proposal: Proposal) -> None:
        self.diagnosis, self._boxes = diagnosis, []
        links = []
        if not proposal.edits and (diagnosis.verdict is Verdict.MENDED or any(f.by_saving for f in diagnosis.faults)):
            links += [button(name, chosen, "link") for name, chosen in self._saving()]
        if self._view.address == DEMO:
            links.append(button("See it mend a stuck session", partial(self._trigger, "stuck-demo"), "link"))
        heading = label(diagnosis.summary, "heading", wrap=True)
        body = frame(
            column(row(heading, *links, grow=heading), *map(self._entry, diagnosis.faults), margins=(14, 8, 12, 8))
        )
        self._layout.replaceWidget(self._body, body)
        self._body.hide()
        self._body.deleteLater()
        self._body = body
        self._preview.show(proposal)
        self.show()
        if first := next((fault for fault in diagnosis.faults if fault.rows), None):
            self._workspace.look_at(first.rows[0])

    def _entry(self, fault: Fault) -> QWidget:
        places = [button(where(fault), partial(self._next_row, fault), "link")] if fault.rows else []
        remedy: QWidget = ElidedLabel(fault.remedy, "muted")
        if fault.repair:
            remedy = box = check_box(fault.remedy, checked=True)
            box.toggled.connect(lambda: self._replan())
            self._boxes.append((fault, box))
        message = label(escape_controls(fault.message), wrap=True)
        return frame(column(row(message, *places, grow=message), row(remedy, STRETCH), spacing=2))

    def _next_row(self, fault: Fault) -> None:
        current = self._workspace.current
        self._workspace.look_at(
            next((row for row in fault.rows if current is not None and row > current), fault.rows[0])
        )

    def _replan(self) -> None:
        if (diagnosis := self.diagnosis) and self._preview.showing:
            skipped = [diagnosis.faults.index(fault) for fault, box in self._boxes if not box.isChecked()]
            self._preview.wait()
            self._job.start(lambda _: repairs(diagnosis, skipped), self._preview.show, self._preview.fail)

    def _refresh_banner(self) -> None:
        """Update the banner about failed requests.

        The session is examined again only if it has edits, since nothing else can have mended it.
        """
        context = self._workspace.context
        self._recheck.cancel()
        if context.session.failures and context.edits:
            snapshot = self._workspace.document.snapshot
            self._recheck.start(lambda _: examine(snapshot), self._tell, lambda _: self._tell(None))
        else:
            self._tell(None)

    def _tell(self, diagnosis: Diagnosis | None) -> None:
        """Show, change or remove the banner that says that requests failed, or that the edits mend them.

        The banner is shown again only when its words change, so that one which was dismissed stays away.
        """
        document, banners = self._workspace.document, self._view.banners
        is_mended = diagnosis is not None and diagnosis.verdict is Verdict.MENDED
        text = failed_requests(document.session)
        if is_mended:
            next_step = document.session.traits.cannot_save or "Save a new session to carry on."
            text = f"Your edits mend what was refused. {next_step}" if document.unsaved else ""
        if text == self._told:
            return
        self._told = text
        if not text:
            banners.remove(_BANNER)
        elif is_mended:
            banners.put(_BANNER, text, self._saving(), warning=False)
        else:
            banners.put(_BANNER, text, [("Find the cause", self.open)])

    def _saving(self) -> list[tuple[str, "partial[None]"]]:
        can_save = not self._workspace.document.session.traits.cannot_save
        return [("Save a mended copy…", partial(self._trigger, "save"))] if can_save else []

    def _trigger(self, action: str) -> None:
        self._workspace.cancel()
        self._view.main_window.commands[action].trigger()
