"""Offer to remove our folders of cut text whose session is gone."""

from PySide6.QtWidgets import QMessageBox

from inspector.document.library import file_size
from inspector.operations.delivery.leftovers import Leftover, leftovers, remove
from inspector.text.wording import plural
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.widgets import message_box, tell
from inspector.ui.shell.window import MainWindow

_MOST_LISTED = 8


def offer_to_tidy(window: MainWindow, job: Job) -> None:
    def ask(found: list[Leftover]) -> None:
        if not found:
            tell(window, "Every folder of cut text still has its session.")
            return
        size = file_size(sum(each.size for each in found))
        listed = [str(each.folder) for each in found[:_MOST_LISTED]]
        more = [f"and {len(found) - _MOST_LISTED:,} more"] if len(found) > _MOST_LISTED else []
        question = f"Remove {plural(len(found), 'folder')} of cut text ({size}) whose session is gone?"
        box = message_box(window, question, "\n".join([*listed, *more]))
        removing = box.addButton("Remove", QMessageBox.ButtonRole.DestructiveRole)
        box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
        removing.clicked.connect(lambda: job.start(lambda _: remove(found), lambda _: None))
        box.open()

    job.start(lambda _: leftovers(), ask)
