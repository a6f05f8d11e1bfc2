"""The sessions that a sweep adds up: those that are open, and any files that the user adds."""

from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QFileDialog, QListWidget, QListWidgetItem, QWidget

from inspector.document.loading import Loaded, load
from inspector.model.errors import Progress
from inspector.model.session import Address
from inspector.replay.results import ReplayEvaluator
from inspector.replay.sweep import Subject
from inspector.text.wording import one_line
from inspector.tokens.windows import window_of
from inspector.ui.features.policy.tuning import Tuning, evaluator_for
from inspector.ui.kit.widgets import STRETCH, button, column, file_dialog, label, named, plain_tip, row
from inspector.ui.shell.session_view import SessionView


class Candidate:
    """Read when a sweep first needs it, on that sweep's thread."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self.loaded: Loaded | None = None
        self.window: int | None = None
        self.evaluator: ReplayEvaluator | None = None

    @property
    def key(self) -> object:
        return self.address, self.window, id(self.loaded)

    def read(self, progress: Progress) -> Subject:
        evaluator = self.evaluator = self.evaluator or evaluator_for(
            self.loaded or load(self.address, progress), progress
        )
        return Subject(evaluator, window_of(evaluator.timeline.recorded.session, self.window).size)


class SweepSessions(QWidget):
    changed = Signal()

    def __init__(self, view: SessionView) -> None:
        super().__init__()
        self._view = view
        self._candidates: list[Candidate] = []
        self.list = named(QListWidget(), "Sessions to sweep")
        self.list.setSpacing(2)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.itemChanged.connect(self.changed)
        heading = row(label("Sessions", "heading"), STRETCH, button("Add files…", self._ask, "link"))
        everything = button("Get advice from all your sessions", self._show_all, "link")
        self.setLayout(column(heading, self.list, row(everything, STRETCH), spacing=4))

    def chosen(self) -> list[Candidate]:
        self._follow(self._view)
        ticks = (self.list.item(at).checkState() == Qt.CheckState.Checked for at in range(self.list.count()))
        return [candidate for candidate, ticked in zip(self._candidates, ticks, strict=True) if ticked]

    def refresh(self) -> None:
        for view in (self._view, *self._view.main_window.views):
            self._follow(view)

    def add_files(self, names: list[str]) -> None:
        for path in map(Path, names):
            self._listed(Address(path.absolute()), path.name, ticked=True)
        self.changed.emit()

    def _show_all(self) -> None:
        self.window().close()
        self._view.main_window.run("all-sessions")

    def _follow(self, view: SessionView) -> None:
        document = view.workspace.document
        candidate = self._listed(document.session.address, document.title, ticked=view is self._view)
        candidate.window = document.chosen_window
        if candidate.loaded is not document.loaded:
            ready = view.part(Tuning).evaluator
            fits = ready and ready.timeline.recorded.session is document.session
            candidate.loaded, candidate.evaluator = document.loaded, ready if fits else None

    def _listed(self, address: Address, title: str, ticked: bool) -> Candidate:
        if known := next((candidate for candidate in self._candidates if candidate.address == address), None):
            return known
        self._candidates.append(Candidate(address))
        with QSignalBlocker(self.list):
            item = QListWidgetItem(one_line(title, 80), self.list)
            item.setToolTip(plain_tip(str(address.path)))
            item.setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
        return self._candidates[-1]

    def _ask(self) -> None:
        dialog = file_dialog(
            self,
            "Add sessions to the sweep",
            self._candidates[0].address.path.parent,
            QFileDialog.FileMode.ExistingFiles,
        )
        dialog.filesSelected.connect(self.add_files)
        dialog.open()
