"""What the window is for: from a running session that is nearly full to its lighter copy, growing in that tab."""

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from inspector.ui.features.all_sessions.page import AllSessions
from inspector.ui.features.space.panel import SpacePanel
from tests.support.driver import LEFT
from tests.support.following import go_on_in
from tests.support.growing import append
from tests.support.logs import ClaudeLog, coding_session, words
from tests.support.opening import sent


def work_until(log, path, tokens):
    while log.context < tokens:
        log.user(f"Look at part {len(log.records)}.")
        log.reply(calls=[("Read", {"file_path": f"part{len(log.records)}.py"}, words("Line", 1200))])
        log.reply("I have read it.")
    append(log, path)


class Mouse:
    def __init__(self, driver):
        self.driver = driver

    def open_first(self, lines):
        QTest.mouseClick(lines.viewport(), LEFT, pos=lines.visualRect(lines.model().index(0)).center())

    def free(self, button):
        QTest.mouseClick(button, LEFT)

    def save(self):
        self.driver.press("Save and resume")


class Keyboard(Mouse):
    def open_first(self, lines):
        self.driver.keys("Return")

    def free(self, button):
        self.driver.keys("Ctrl+Shift+T")
        self.driver.settle()
        self.driver.keys("Ctrl+Return")

    def save(self):
        self.driver.keys("Ctrl+Shift+S")


@pytest.mark.parametrize(("hands", "size"), [(Mouse, (1440, 900)), (Keyboard, (1280, 720)), (Mouse, (560, 720))])
def test_see_it_fill_free_it_save_it_and_watch_the_copy_grow(driver, home, hands, size):
    def until(condition):
        driver.qtbot.waitUntil(lambda: bool(condition()), timeout=60_000)
        driver.settle()

    user, window, log = hands(driver), driver.window, coding_session(ClaudeLog("claude-sonnet-4-5"))
    window.resize(*size)
    until(lambda: window.findChild(AllSessions))
    path = append(log, home / ".claude/projects/-home-dev-shop/running.jsonl")
    lines = window.findChild(AllSessions).pictures.now.list
    until(lambda: lines.isVisible() and lines.running)
    assert not lines.running[0].standing.is_nearly_full
    work_until(log, path, 150_000)
    until(lambda: lines.running[0].standing.is_nearly_full)
    assert "to compaction" in lines.lines[0].value

    user.open_first(lines)
    until(lambda: driver.view and driver.view.findChild(SpacePanel))
    panel = driver.view.part(SpacePanel)
    until(lambda: panel.isVisible() and panel.free_button.isEnabled())
    assert "read" in panel.causes.text().lower() and not panel.causes.visibleRegion().isEmpty()
    log.reply("Said while the panel is open.")
    append(log, path)
    until(lambda: sent(driver.workspace.context)[-1][1] == "Said while the panel is open.")
    full, tabs, place = driver.workspace.context.total, window.tabs.count(), window.tabs.currentIndex()

    user.free(panel.free_button)
    driver.settle()
    assert driver.workspace.context.total < 0.7 * full
    log.reply("Said at the last moment.")
    original = append(log, path).read_bytes()
    user.save()
    until(lambda: driver.view.address.path != path)
    assert (window.tabs.count(), window.tabs.currentIndex(), window.size().toTuple()) == (tabs, place, size)
    assert sent(driver.workspace.context)[-1][1] == "Said at the last moment." and path.read_bytes() == original

    command, name = QApplication.clipboard().text().split()
    assert command == "/resume"
    go_on_in(path.with_name(f"{name}.jsonl"), "Said in the copy.")
    until(lambda: sent(driver.workspace.context)[-1][1] == "Said in the copy.")
    assert driver.workspace.context.total < 0.7 * full and not driver.view.banners.texts
