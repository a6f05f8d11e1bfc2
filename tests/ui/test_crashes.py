"""An unexpected error, and the edits that a crash leaves."""

import sys

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from inspector.ui.app import crashes
from inspector.ui.kit.jobs import Job
from tests.support.driver import LEFT
from tests.support.logs import ClaudeLog, coding_session
from tests.support.opening import sent


@pytest.fixture
def log():
    return coding_session(ClaudeLog())


@pytest.fixture
def path(driver, log, tmp_path):
    driver.open(log.write(tmp_path / "s.jsonl"))
    driver.select_rows(10, 18)
    driver.press("Apply")
    return tmp_path / "s.jsonl"


def test_unsaved_edits_are_offered_after_a_crash(driver, path, home):
    edited = sent(driver.workspace.context)
    (kept,) = home.rglob("recovery/*")
    left_by_a_crash = kept.read_bytes()
    driver.keys("Ctrl+W")
    QTest.mouseClick(driver.dialog(QMessageBox).button(QMessageBox.StandardButton.Discard), LEFT)
    assert not kept.exists()
    kept.write_bytes(left_by_a_crash)
    assert "1 unsaved edit" in driver.open(path).banners.texts["recovery"]
    driver.select_rows(21, 22)
    driver.press("Apply")
    driver.keys("Ctrl+Z")
    assert kept.read_bytes() == left_by_a_crash
    driver.press("Recover")
    assert sent(driver.workspace.context) == edited and driver.workspace.document.unsaved


@pytest.mark.qt_no_exception_capture
def test_an_unexpected_exception_is_shown_and_logged_without_its_text(driver, path, home, monkeypatch):
    def fail(_):
        raise KeyError(sent(driver.workspace.context)[1][1])

    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    crashes.install(driver.window)
    Job(driver.window).start(fail, print)
    driver.settle()
    assert "Something went wrong (KeyError)" in driver.dialog(QMessageBox).text()
    logged = next(home.rglob("errors.log")).read_text()
    assert "in fail" in logged and "Request" not in logged
    assert driver.workspace.document.unsaved
