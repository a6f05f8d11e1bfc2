"""What macOS needs, as far as another system can show it."""

import subprocess
import sys
from types import SimpleNamespace

from inspector.ui.shell import actions
from tests.support.opening import DEMO

FINDER = """
import os, sys
from inspector.ui.app.preflight import start_qt
start_qt(needs_display=False)
from PySide6.QtGui import QFileOpenEvent
from inspector.ui.app.application import start_window
application, window = start_window()
application.sendEvent(application, QFileOpenEvent(sys.stdin.read()))
print(*(page.address.path.name for page in window.pages), flush=True)
os._exit(0)
"""


def test_the_keys_of_a_mac(request, monkeypatch):
    monkeypatch.setattr(actions, "sys", SimpleNamespace(platform="darwin"))
    driver = request.getfixturevalue("driver")
    driver.open(DEMO)
    driver.window.features.install_now()
    keys = [key.toString() for action in driver.window.findChildren(actions.QAction) for key in action.shortcuts()]
    assert "Ctrl+M" not in keys and all(keys.count(key) == 1 for key in ("Ctrl+K", "Ctrl+Shift+K", "Backspace"))
    driver.select_rows(*driver.workspace.context.sent[[20, 24]].tolist())
    driver.keys("Backspace")
    assert driver.workspace.document.unsaved


def test_a_file_from_the_finder_opens():
    done = subprocess.run([sys.executable, "-c", FINDER], input=str(DEMO), capture_output=True, text=True, timeout=120)
    assert done.stdout.split() == [DEMO.name]
