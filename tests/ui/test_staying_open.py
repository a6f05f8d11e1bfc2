"""Following, recovery, the browser, and surviving a fault."""

import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QLabel, QListView, QMessageBox

from inspector.files.open_file import HOLDING_OBSTRUCTS
from inspector.ui import crashes
from inspector.ui.features.browser.panel import Browser
from inspector.ui.features.follow import Follower
from inspector.ui.jobs import Job
from inspector.ui.save_dialog import SaveDialog
from tests.support.driver import LEFT
from tests.support.logs import ClaudeLog, MiniCodeLog, coding_session
from tests.support.opening import DEMO, sent
from tests.support.samples import sample


@pytest.fixture
def log():
    return coding_session(ClaudeLog())


@pytest.fixture
def path(driver, log, tmp_path):
    driver.open(log.write(tmp_path / "s.jsonl"))
    driver.select_rows(10, 18)
    driver.press("Apply")
    return tmp_path / "s.jsonl"


def notice(driver):
    driver.view.part(Follower).check()
    driver.settle()
    return driver.view.banners.texts.get("file", "")


def test_following_keeps_the_selection_and_the_edits(driver, log, path):
    edited = sent(driver.workspace.context)
    driver.select_rows(21, 22)
    log.user("more")
    log.write(path)
    assert "has written more" in notice(driver)
    driver.keys("Ctrl+T")
    driver.settle()
    log.reply("and more")
    log.write(path)
    driver.qtbot.waitUntil(lambda: sent(driver.workspace.context)[-1][1] == "and more", timeout=30_000)
    assert sent(driver.workspace.context)[:-2] == edited and driver.workspace.document.unsaved
    assert driver.workspace.selection.tolist() == [21, 22] and driver.workspace.proposal.edits


def test_saving_says_that_the_agent_has_written_more(driver, log, path):
    driver.keys("Ctrl+S")
    dialog = driver.dialog(SaveDialog)
    log.user("more")
    log.write(path)
    driver.press("Save", dialog)
    driver.settle()
    assert "has written more" in dialog.warning.text() and dialog.result_of_save is None


def test_edits_are_never_dropped_without_asking(driver, log, path):
    log.compact("summary")
    log.write(path)
    driver.keys("F5")
    driver.settle()
    assert "1 edit of yours can no longer be made" in notice(driver) and driver.workspace.document.done
    driver.press("Reload without them")
    driver.settle()
    assert sent(driver.workspace.context) == [("summary", "summary")]


def test_a_rewritten_or_removed_file_is_noticed(driver, path):
    coding_session(ClaudeLog(), turns=2).write(path)
    assert "rewritten" in notice(driver)
    driver.click_row(35)
    driver.settle()
    assert ("Hits 3" if HOLDING_OBSTRUCTS else "was rewritten") in driver.view.detail.text.toPlainText()
    path.unlink()
    assert "removed" in notice(driver)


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


def test_the_browser_filters_sorts_and_opens(driver, home):
    for folder, log in ((".claude", coding_session(ClaudeLog())), (".mini-code", coding_session(MiniCodeLog(), 9))):
        (home / folder / "projects/p").mkdir(parents=True)
        log.write(home / folder / "projects/p/s.jsonl")
    driver.press("Find my sessions")
    driver.settle()
    browser = driver.window.findChild(Browser)
    browser.order.setCurrentText("Fullest")
    assert [listing.agent for listing in browser.sessions.shown] == ["Claude Code", "MiniCode"]
    QTest.keyClicks(browser.filter, "shop mini")
    QTest.keyClick(browser.filter, Qt.Key.Key_Return)
    driver.settle()
    assert driver.workspace.document.session.agent == "MiniCode"


def test_a_subagent_and_abandoned_branches(driver):
    view = driver.open(DEMO)
    lines, total = view.transcript.rows.rowCount(), driver.workspace.context.total
    driver.window.run("abandoned")
    assert view.transcript.rows.rowCount() > lines and driver.workspace.context.total == total
    driver.click_row(next(row for row, m in enumerate(driver.workspace.context.session.messages) if m.tool == "Task"))
    driver.press("Open the subagent's own context")
    driver.settle()
    assert driver.view is not view and "cannot be saved" in driver.view.banners.texts["cannot-save"]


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


def test_a_database_asks_which_session(driver):
    driver.open(sample("scripted/agentpal/agentpal.db"))
    dialog = driver.dialog(QDialog)
    choices = dialog.findChild(QListView)
    QTest.keyClick(choices, Qt.Key.Key_Down)
    chosen = choices.model().shown[1].address
    driver.press("Open", dialog)
    driver.settle()
    assert driver.workspace.document.session.address == chosen


def test_a_saved_copy_that_the_session_has_outgrown_is_no_longer_offered(driver, log, path):
    driver.keys("Ctrl+S")
    driver.press("Save", driver.dialog(SaveDialog))
    driver.settle()
    driver.press("Done", driver.dialog(SaveDialog))
    banners = driver.view.banners.texts
    driver.keys("F5")
    driver.settle()
    assert "saved" in banners and not driver.workspace.document.unsaved

    log.user("more")
    log.reply("and more")
    log.write(path)
    driver.keys("F5")
    driver.settle()
    assert "saved" not in banners and "lacks the 2 messages" in banners["outgrown"]
    assert driver.workspace.document.unsaved and "Not saved" in driver.view.bar.remarks.text()


def test_saving_says_what_only_the_original_keeps(driver, log, tmp_path):
    log.compact("summary")
    log.user("more")
    driver.open(log.write(tmp_path / "s.jsonl"))
    driver.keys("Ctrl+S")
    texts = [label.text() for label in driver.dialog(SaveDialog).findChildren(QLabel)]
    assert any("that Claude Code has compacted" in text for text in texts)
