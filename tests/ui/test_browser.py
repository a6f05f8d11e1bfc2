"""Finding a session among many."""

import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QListView

from inspector.tokens import windows
from inspector.ui.features.browser.panel import Browser
from tests.support.logs import ClaudeLog, MiniCodeLog, coding_session
from tests.support.other_logs import AgentPalLog


@pytest.fixture
def log():
    return coding_session(ClaudeLog())


def test_the_browser_filters_sorts_and_opens(driver, home):
    for folder, log in ((".claude", coding_session(ClaudeLog())), (".mini-code", coding_session(MiniCodeLog(), 9))):
        (home / folder / "projects/p").mkdir(parents=True)
        log.write(home / folder / "projects/p/s.jsonl")
    driver.window.run("sessions")
    driver.settle()
    browser = driver.window.findChild(Browser)
    browser.order.setCurrentText("Fullest")
    assert [listing.agent for listing in browser.sessions.shown] == ["Claude Code", "MiniCode"]
    QTest.keyClicks(browser.filter, "shop mini")
    QTest.keyClick(browser.filter, Qt.Key.Key_Return)
    driver.settle()
    assert driver.workspace.document.session.agent == "MiniCode"


def test_a_database_asks_which_session(driver, tmp_path):
    driver.open(AgentPalLog(3).database(tmp_path / "agentpal.db", ("web:one", "web:two")))
    dialog = driver.dialog(QDialog)
    choices = dialog.findChild(QListView)
    QTest.keyClick(choices, Qt.Key.Key_Down)
    chosen = choices.model().shown[1].address
    driver.press("Open", dialog)
    driver.settle()
    assert driver.workspace.document.session.address == chosen


def test_the_price_list_is_not_first_read_on_the_windows_thread(driver, home, monkeypatch):
    threads = []
    monkeypatch.setattr(windows, "listed_model", lambda _: threads.append(threading.current_thread()))
    (home / ".claude/projects/p").mkdir(parents=True)
    coding_session(ClaudeLog("a-model-that-no-rule-knows")).write(home / ".claude/projects/p/s.jsonl")
    driver.window.run("sessions")
    driver.settle()
    driver.window.grab()
    assert threads and threading.main_thread() not in threads


def test_the_highlight_moves_to_the_copy_after_save_and_resume(driver, home, log):
    (home / ".claude/projects/p").mkdir(parents=True)
    original = log.write(home / ".claude/projects/p/s.jsonl")
    driver.window.run("sessions")
    driver.open(original)
    driver.settle()
    browser = driver.window.findChild(Browser)

    def highlighted():
        return [browser.sessions.shown[index.row()].address.path for index in browser.list.selectedIndexes()]

    assert highlighted() == [original]
    driver.select_rows(3, 6)
    driver.keys("Ctrl+Shift+S")
    driver.settle()
    assert highlighted() == [driver.view.address.path] != [original]
