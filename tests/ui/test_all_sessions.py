"""The start page as an overview, and searching every session from it."""

import subprocess
import sys

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QLabel

from inspector.compaction.snip import snip_range
from inspector.library import measuring
from inspector.model.message import Kind, State
from inspector.ui.features.all_sessions.page import AllSessions
from inspector.ui.features.browser.panel import Browser
from inspector.ui.features.delivering.copying import SaveDialog
from tests.support.driver import LEFT
from tests.support.growing import aged
from tests.support.logs import ClaudeLog, MiniCodeLog, coding_session
from tests.support.refusing import refuse


def write(home, folder, log, name="s"):
    (home / folder / "projects/p").mkdir(parents=True, exist_ok=True)
    return aged(log.write(home / folder / f"projects/p/{name}.jsonl"))


def looked_again(driver):
    driver.settle()
    driver.window.places.changed.emit()
    driver.settle()
    return driver.window.findChild(AllSessions)


@pytest.fixture
def page(driver, home):
    log = coding_session(ClaudeLog())
    log.reply(calls=[("Bash", {"command": "env"}, "the <b>needle</b> is here")])
    log.compact("The work so far")
    write(home, ".claude", coding_session(log, 9))
    write(home, ".mini-code", coding_session(MiniCodeLog()))
    (home / ".claude/projects/p/broken.jsonl").write_text('{"no": "session"}\n')
    return looked_again(driver)


def click(lines, at):
    QTest.mouseClick(lines.viewport(), LEFT, pos=lines.visualRect(lines.model().index(at)).center())


def test_with_no_sessions_it_offers_the_demo_and_says_what_it_could_not_read(driver, home):
    (home / ".claude/projects/p").mkdir(parents=True)
    (home / ".claude/projects/p/broken.jsonl").write_text('{"no": "session"}\n')
    assert looked_again(driver).isHidden()
    assert any("broken.jsonl" in each.text() and each.isVisible() for each in driver.window.findChildren(QLabel))
    driver.press("Try the demo")
    driver.settle()
    assert driver.view


def test_it_shows_the_sessions_of_the_chosen_agent_and_opens_one(driver, page):
    assert (
        page.isVisible() and page.totals.text().startswith("2 sessions") and driver.window.page.title == "All sessions"
    )
    size = driver.window.minimumSizeHint()
    assert size.width() <= 1280 and size.height() <= 660
    page.agent.setCurrentText("Claude Code")
    driver.settle()
    (line,) = page.pictures.recent.lines
    assert page.totals.text().startswith("1 session ")
    click(page.pictures.recent, 0)
    driver.settle()
    assert line.value == f"{driver.view.gauge.shares} full"
    assert driver.window.pages == [driver.view] and driver.workspace.document.session.agent == "Claude Code"
    driver.keys("Ctrl+Shift+A")
    assert page.isVisible()


def test_each_picture_leads_to_its_sessions_and_their_heaviest_row(driver, page):
    QTest.mouseClick(page.pictures.split, LEFT, pos=QPoint(10, 10))
    driver.settle()
    assert page.results.heading.text() == "Tool calls and results" and len(page.results.list.lines) == 1
    driver.keys("Esc")
    driver.press("1 file or folder could not be read")
    driver.settle()
    assert page.results.list.lines[0].text.startswith("broken.jsonl: It is not a session")
    driver.press("‹ Overview")
    file = page.pictures.files.lines[0].text
    click(page.pictures.files, 0)
    driver.settle()
    click(page.results.list, 0)
    driver.settle()
    context, row = driver.workspace.context, driver.workspace.current
    assert context.message(row).kind is Kind.TOOL_RESULT and file in context.original(row - 1).text


def test_a_hit_in_a_compacted_message_opens_at_its_row_by_keyboard(driver, page):
    driver.keys("Ctrl+Shift+F")
    QTest.keyClicks(QApplication.focusWidget(), "NEEDLE")
    driver.keys("Return")
    driver.settle()
    _, hit = page.results.list.lines
    assert (hit.text, hit.note) == ("the <b>needle</b> is here", "no longer in context")
    for key in ("Down", "Down", "Return"):
        driver.keys(key)
    driver.settle()
    context, row, transcript = driver.workspace.context, driver.workspace.current, driver.view.transcript
    assert "needle" in context.original(row).text and context.state(row) is State.COMPRESSED
    assert transcript.viewport().rect().contains(transcript.visualRect(transcript.currentIndex()))
    assert driver.window.pages == [driver.window.start_page, driver.view]


def test_many_hits_unfold(driver, page):
    page.agent.setCurrentText("Claude Code")
    QTest.keyClicks(page.search, "Answer\r")
    driver.settle()
    assert page.results.list.lines[-1].lead == "Show 10 more…"
    click(page.results.list, 4)
    assert len(page.results.list.lines) == 1 + 13


def test_a_search_that_was_stopped_says_so(driver, page):
    QTest.keyClicks(page.search, "Answer\r")
    driver.press("Cancel", page.results)
    assert page.results.status.text().startswith("Stopped")


def test_reading_can_be_cancelled_and_taken_up_again(driver, page, home, monkeypatch):
    def endless(address, progress):
        while True:
            progress(0.5)

    write(home, ".claude", coding_session(ClaudeLog(), 2), "new")
    with monkeypatch.context() as patch:
        patch.setattr(measuring, "measure", endless)
        page.refresh()
        driver.press("Cancel", page)
    driver.press("Read the rest")
    driver.settle()
    assert page.totals.text().startswith("3 sessions")


def test_the_first_totals_count_up_and_are_marked_as_unfinished(driver, home, monkeypatch):
    def measure_only_the_older(address, progress):
        while address.path.stem == "new":
            progress(0.5)
        return measure(address, progress)

    driver.settle()
    page, measure = driver.window.findChild(AllSessions), measuring.measure
    aged(write(home, ".claude", coding_session(ClaudeLog(), 2), "old"), 90_000)
    write(home, ".claude", coding_session(ClaudeLog(), 3), "new")
    with monkeypatch.context() as patch:
        patch.setattr(measuring, "measure", measure_only_the_older)
        page.refresh()
        driver.qtbot.waitUntil(lambda: page.totals.text().startswith("So far: 1 session"), timeout=60_000)
        driver.press("Cancel", page)
    assert page.totals.isVisible() and page.totals.text().startswith("So far")
    driver.press("Read the rest")
    driver.settle()
    assert page.totals.text().startswith("2 sessions")


def test_a_saved_copy_is_in_the_browser_at_once_wherever_it_went(driver, page, home, tmp_path):
    driver.window.run("sessions")
    driver.open(home / ".claude/projects/p/s.jsonl")
    driver.workspace.apply(snip_range(driver.workspace.context, [45]))
    driver.keys("Ctrl+S")
    dialog = driver.dialog(SaveDialog)
    dialog.folder.setText(str(tmp_path))
    driver.press("Save", dialog)
    driver.settle()
    sessions = driver.window.findChild(Browser).sessions
    original, copy, *_ = sessions.shown
    assert copy.address.path.parent == tmp_path and copy.title.endswith("(edited)")
    assert original.address.path.name == "s.jsonl" and sessions.nested == {copy.address}


def test_the_empty_window_is_painted_before_the_library_is_imported():
    code = (
        "import os, sys, inspector\nfrom inspector.ui.shell.start_page import StartPage\n"
        "StartPage.paintEvent = lambda *_: os._exit('inspector.library' in sys.modules)\n"
        "inspector.main(['--screenshot', os.devnull])"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False, timeout=120).returncode == 0


def test_a_folder_that_cannot_be_read_is_named_and_stops_nothing(driver, page, home, monkeypatch):
    refuse(monkeypatch, home / ".mini-code/projects")
    page = looked_again(driver)
    assert page.totals.text().startswith("1 session ")
    driver.press("2 files or folders could not be read")
    driver.settle()
    assert f"{home / '.mini-code/projects'}: Permission denied." in [line.text for line in page.results.list.lines]
    driver.window.run("sessions")
    driver.settle()
    browser = driver.window.findChild(Browser)
    assert browser.sessions.shown and ".mini-code" in browser.unreadable.text() and browser.unreadable.isVisible()


def test_a_subagent_that_no_call_names_is_found_by_search_and_from_its_session(driver, page, home):
    log, path = ClaudeLog(), home / ".claude/projects/p/s/subagents/workflows/run/agent-1.jsonl"
    log.user("Review the haystack", isSidechain=True)
    path.parent.mkdir(parents=True)
    log.write(path)
    page.search.setText("haystack")
    page.search.returnPressed.emit()
    driver.settle()
    assert "subagent" in page.results.list.lines[0].note
    driver.open(home / ".claude/projects/p/s.jsonl")
    driver.window.run("subagents")
    driver.settle()
    driver.window.findChild(QDialog).accept()
    driver.settle()
    assert driver.workspace.context.session.address.path == path
