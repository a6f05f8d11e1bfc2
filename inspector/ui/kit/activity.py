"""This module holds the widget with which a page shows that background work is under way."""

from collections.abc import Callable

from PySide6.QtWidgets import QProgressBar, QWidget

from inspector.ui.kit.jobs import Job
from inspector.ui.kit.widgets import button, label, named, row


class Activity(QWidget):
    """An `Activity` owns a background `Job`, and shows its progress bar and a Cancel link while that job runs."""

    def __init__(self, doing: str, cancelled: Callable[[], object] = lambda: None, patient: bool = False) -> None:
        super().__init__()
        self.job = Job(self, patient)
        bar = named(QProgressBar(maximum=1000, textVisible=False), doing)
        bar.setFixedWidth(90)
        cancel = button("Cancel", self.job.cancel, "link")
        cancel.clicked.connect(lambda: cancelled())
        self.setLayout(row(label(f"{doing}…", "muted"), bar, cancel))
        self.job.progressed.connect(lambda share: bar.setValue(round(1000 * share)))
        self.job.busy_changed.connect(self.setVisible)
        self.job.busy_changed.connect(lambda: bar.setValue(0))
        self.hide()
