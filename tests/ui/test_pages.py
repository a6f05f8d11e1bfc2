"""Opening sessions, and the pages that the tabs hold."""

import threading

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLineEdit, QMessageBox

from inspector.document import loading
from inspector.model.session import Address
from tests.support.driver import LEFT
from tests.support.logs import ClaudeLog, coding_session
from tests.support.opening import DEMO


@pytest.fixture
def path(tmp_path):
    return coding_session(ClaudeLog()).write(tmp_path / "session.jsonl")


def test_open_by_dialog_drop_and_recent_list(driver, path):
    driver.keys("Ctrl+O")
    dialog = driver.dialog(QFileDialog)
    name = dialog.findChild(QLineEdit, "fileNameEdit")
    name.setText(str(path))
    QTest.keyClick(name, Qt.Key.Key_Return)
    driver.settle()
    title = driver.workspace.document.title
    driver.keys("Ctrl+W")
    assert driver.view is None
    driver.press(title[:39] + "…")
    driver.settle()
    assert driver.workspace.document.session.address.path == path

    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(DEMO))])
    actions = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
    drop = QDropEvent(QPointF(9, 9), actions, data, LEFT, Qt.KeyboardModifier.ShiftModifier)
    driver.window.dropEvent(drop)
    driver.settle()
    assert len(driver.window.views) == 2 and drop.dropAction() == Qt.DropAction.CopyAction


def test_loading_runs_in_the_background_and_can_be_cancelled(driver, path, monkeypatch):
    go_on, real = threading.Event(), loading.read_session

    def slow(address, progress, earlier):
        progress(0.5)
        go_on.wait(30)
        return real(address, progress, earlier)

    monkeypatch.setattr(loading, "read_session", slow)
    driver.window.opener.open(Address(path))
    driver.qtbot.waitUntil(lambda: driver.window.pages[0].progress.value() > 0, timeout=30_000)
    driver.press("Cancel")
    go_on.set()
    driver.qtbot.wait(100)
    assert driver.window.is_empty


def test_a_damaged_line_gets_a_banner_and_no_session_a_sentence(driver, path):
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([*lines[:4], b"{oops\n", *lines[4:]]))
    assert driver.open(path).banners.texts["problems"].startswith("Line 5 was skipped")
    other = path.with_name("notes.txt")
    other.write_text("hello")
    driver.open(other)
    assert driver.dialog(QMessageBox).text().startswith("Cannot open notes.txt: it is not a session")
    assert len(driver.window.pages) == 1


def test_the_start_page_gives_way_returns_and_can_stand_beside_a_session(driver, path):
    window = driver.window
    assert window.pages == [window.start_page] and not window.commands["close"].isEnabled()
    view = driver.open(path)
    assert window.pages == [view]
    window.show_page(window.start_page)
    assert [window.tabs.tabText(1), window.view, window.views] == ["Start", None, [view]]
    assert not window.commands["save"].isEnabled()
    assert driver.open(path) is view and len(window.pages) == 2
    window.close_page(window.start_page)
    driver.keys("Ctrl+W")
    driver.settle()
    assert window.is_empty and window.start_page.isVisible()


def test_a_tab_and_the_window_show_that_edits_are_unsaved(driver, path):
    driver.open(path)
    assert not driver.window.isWindowModified() and "•" not in driver.window.tabs.tabText(0)
    driver.select_rows(10, 18)
    driver.press("Apply")
    assert driver.window.isWindowModified() and driver.window.tabs.tabText(0).startswith("• ")
