"""The start page's list of what is worth doing."""

import json

from PySide6.QtWidgets import QApplication

from inspector.library import replays
from inspector.library.weighing import FEWEST_SESSIONS
from inspector.library.worth_doing import Suggestion
from inspector.ui.features.all_sessions import worth_doing
from inspector.ui.features.all_sessions.worth_doing import SettingDialog
from inspector.ui.features.thresholds.page import ThresholdPage
from tests.library.test_thresholds import long_log
from tests.support.growing import aged
from tests.support.overhead_logs import write_sessions
from tests.ui.test_all_sessions import looked_again, write


def test_what_was_never_used_leads_to_its_sessions_and_its_setting(driver, home):
    write_sessions(home, 5, skills={"tides": 2000})
    page = looked_again(driver)
    card = page.pictures.worth_doing
    assert [each.headline for each in card.shown] == ["Turn off 1 skill that Claude Code never used"]
    driver.press("Setting…", card)
    driver.press("Copy", dialog := card.findChild(SettingDialog))
    assert json.loads(QApplication.clipboard().text()) == {"skillOverrides": {"tides": "user-invocable-only"}}
    dialog.reject()
    driver.press("See", card)
    driver.settle()
    (line,) = page.results.list.lines
    assert (line.text, line.note) == ("tides", "Claude Code · skill · 5 sessions")
    line.run()
    driver.settle()
    assert len(page.results.list.lines) == 5


def test_a_small_saving_makes_no_card_but_is_still_listed(driver, home):
    write_sessions(home, 5, skills={"tides": 5})
    page = looked_again(driver)
    assert page.pictures.worth_doing.isHidden()
    driver.press("1 skill or server never used")
    driver.settle()
    assert [line.text for line in page.results.list.lines] == ["tides"]


def test_the_warning_leads_to_the_sessions_that_would_go(driver, home):
    old, _ = write_sessions(home, 2)
    aged(old, 28 * 86400)
    page = looked_again(driver)
    driver.press("See", page.pictures.worth_doing)
    driver.settle()
    (line,) = page.results.list.lines
    line.run()
    driver.settle()
    assert driver.workspace.context.session.address.path == old


def test_sessions_are_replayed_once_however_often_the_page_is_counted(driver, home, monkeypatch):
    runs, replay = [], replays.replays
    monkeypatch.setattr(replays, "replays", lambda *given: runs.append(1) or replay(*given))
    for number in range(FEWEST_SESSIONS):
        write(home, ".claude", long_log(number), f"s{number}")
    looked_again(driver)
    looked_again(driver)
    assert runs == [1]


def test_the_threshold_line_opens_the_threshold_screen(driver, home, monkeypatch):
    line = Suggestion("threshold", "Compact sooner", "", None, cost=1)
    monkeypatch.setattr(worth_doing, "threshold_suggestions", lambda *_: [line])
    write_sessions(home, 1)
    driver.press("Tune", looked_again(driver).pictures.worth_doing)
    driver.settle()
    assert driver.window.findChild(ThresholdPage).isVisible()
