import gc

import pytest

from inspector.ui.app.application import make_window
from inspector.ui.app.preflight import drop_import_hook
from inspector.ui.kit.jobs import cancel_jobs, wait_for_workers
from tests.support.driver import Driver


@pytest.fixture
def driver(qtbot, home):
    """The real window, empty, under a temporary home."""
    drop_import_hook()
    gc.disable()  # As the application does: a worker's thread must never be the one that destroys a widget.
    window = make_window()
    window.resize(1280, 800)
    with qtbot.waitActive(window):
        window.show()
        window.activateWindow()
    yield Driver(qtbot, window)
    cancel_jobs(window)
    wait_for_workers(seconds=10)
    window.hide()
    window.deleteLater()
    qtbot.wait(1)
    gc.collect(0)
    gc.enable()
