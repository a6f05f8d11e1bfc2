"""Open a session in the real window, visit every panel, make every automatic edit, and save. Prints the new file."""

import sys
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer

from inspector.model.session import Address
from inspector.ui.app.application import start_window
from inspector.ui.features.delivering.copying import SaveDialog
from inspector.ui.kit.jobs import is_busy, wait_for_workers
from tests.support.driver import Driver


class Tour(Driver):
    def settle(self):
        quiet = 0
        while quiet < 3:
            # Unlike `QTest.qWait`, this lets the workers' threads run.
            QTimer.singleShot(20, (loop := QEventLoop()).quit)
            loop.exec()
            quiet = 0 if is_busy(self.window) else quiet + 1

    def trigger(self, *names):
        for name in names:
            assert self.window.commands[name].isEnabled(), name
            self.window.commands[name].trigger()
            self.settle()


def main(path):
    _, window = start_window()
    tour = Tour(None, window)
    window.opener.open(Address(path))
    tour.settle()
    panels = tour.view.panels
    assert panels.count() >= 5
    for at in range(panels.count()):
        panels.setCurrentIndex(at)
        tour.settle()
    for row in tour.workspace.context.order.tolist()[-4:]:
        panels.setCurrentIndex(0)
        tour.click_row(row)
        tour.settle()
    tour.trigger("sessions", "auto-snip", "clear-old", "compress-older", "free-space", "policy")
    tour.trigger("compress-older", "apply", "save")
    dialog = tour.dialog(SaveDialog)
    tour.press("Save", dialog)
    tour.settle()
    print(dialog.result_of_save.address.path)
    wait_for_workers(seconds=5)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
