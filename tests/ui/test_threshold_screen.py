"""The screen that shows where to compact."""

import threading

import pytest
from PySide6.QtCore import QPoint, QRect
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

from inspector.library import replays
from inspector.ui.features.policy.tuning import Tuning
from inspector.ui.features.thresholds import gathering
from inspector.ui.kit.theme import theme
from tests.support.driver import LEFT
from tests.support.growing import aged
from tests.support.logs import ClaudeLog
from tests.support.opening import DEMO
from tests.support.replaying import growing_log


@pytest.fixture
def paths(home):
    """Eight long sessions, newest first."""
    (folder := home / ".claude/projects/p").mkdir(parents=True)
    return [aged(growing_log(at).write(folder / f"{at}.jsonl"), 3600 + at) for at in range(8)]


@pytest.fixture
def page(paths, driver):
    driver.settle()
    driver.press("Where to compact")
    driver.settle()
    return driver.window.page


def point_of(page, at, plot=0):
    box = page.plots.boxes()[plot]
    return QPoint(round(page.plots.x_of(page.plots.picture.thresholds[at], box)), round(box.center().y()))


def test_it_opens_at_the_advice_and_the_setting_follows_mouse_and_keys(driver, page, paths):
    advice = page.advice
    assert page.headline.text() == advice.headline and advice.verdict == "change"
    assert advice.candidates[page.plots.chosen] is advice.recommended
    assert [each.address.path for each in advice.sessions] == paths
    assert driver.window.pages == [driver.window.start_page, page]
    last, before = len(advice.candidates) - 1, page.tiles.grab().toImage()
    driver.drag(page.plots, point_of(page, 0, plot=2), point_of(page, last - 1, plot=2))
    driver.press("Copy the setting")
    assert QApplication.clipboard().text() == advice.candidates[-2].setting.text
    assert advice.effect_of(advice.candidates[-2]) in page.effect.text() and page.tiles.grab().toImage() != before
    page.plots.setFocus()
    for key, at in (("Right", last), ("Right", last), ("Home", 0), ("Left", 0), ("End", last), ("Left", last - 1)):
        driver.keys(key)
        assert page.plots.chosen == page.tiles.chosen == at
    driver.window.run("thresholds")
    driver.settle()
    assert driver.window.page is page and page.plots.chosen == last - 1


def test_a_threshold_that_is_ruled_out_says_why_and_is_not_offered(driver, page):
    first, *others = page.advice.candidates
    page.advice = page.advice._replace(candidates=(first._replace(ruled_out="It would thrash."), *others))
    page.plots.moved.emit(0)
    assert page.effect.text().endswith("ruled out: It would thrash.")
    with pytest.raises(AssertionError, match="no button"):
        driver.press("Copy the setting")


@pytest.mark.parametrize("by_mouse", [True, False])
def test_a_session_opens_under_the_threshold_with_the_same_figures(driver, page, paths, by_mouse):
    trial, tiles = page.advice.recommended.trials[1], page.tiles
    if by_mouse:
        QTest.mouseClick(tiles.viewport(), LEFT, pos=tiles.visualRect(tiles.model().index(1, 0)).center())
    else:
        for key in ("Tab", "Right", "Return"):
            driver.keys(key)
    driver.settle()
    tuning = driver.view.part(Tuning)
    driver.qtbot.waitUntil(lambda: tuning.settled and tuning.results is not None, timeout=60_000)
    assert driver.view.address.path == paths[1] and tuning.thresholds == {"compress": trial.threshold}
    result = tuning.results.tried.cases[0]
    assert result.compactions == trial.compactions[0] > 0 and result.cost == pytest.approx(trial.costs[0], rel=0.01)


def test_this_session_is_a_filter_that_goes_when_the_session_is_closed(paths, driver):
    view = driver.open(paths[2])
    driver.keys("Ctrl+4")
    driver.settle()
    driver.press("Where to Compact")
    driver.settle()
    page = driver.window.page
    assert len(page.tiles.tiles) == 8
    driver.press("This session")
    driver.settle()
    assert [each.address for each in page.advice.sessions] == [view.address] and "thin" in page.headline.text()
    driver.window.close_page(view)
    assert len(page.tiles.tiles) == 8 and page.filter.isHidden()


def test_without_long_sessions_it_says_so_or_shows_the_open_one(driver):
    driver.window.run("thresholds")
    driver.settle()
    page = driver.window.page
    assert page.reason.text().startswith("No session of yours") and not page.paste.isVisible()
    driver.open(DEMO)
    driver.window.run("thresholds")
    driver.settle()
    assert driver.window.page is page and len(page.tiles.tiles) == 1 and "thin" in page.headline.text()


def test_it_fills_in_and_a_part_does_not_pass_for_the_advice(paths, driver, monkeypatch):
    go_on = threading.Event()

    def held_up(entries, progress):
        for each in replays.replays(entries, progress):
            yield each
            while not go_on.wait(0.01):
                progress(0.5)

    monkeypatch.setattr(gathering, "replays", held_up)
    driver.window.run("thresholds")
    page = driver.window.page
    driver.qtbot.waitUntil(lambda: page.plots.picture is not None, timeout=60_000)
    driver.press("Cancel", page)
    assert [each.address.path for each in page.advice.sessions] == paths[:1]
    assert page.headline.text() == "Where to compact" and "only your newest" in page.reason.text()
    go_on.set()
    driver.press("Replay the rest")
    driver.settle()
    assert len(page.tiles.tiles) == 8 and page.headline.text().startswith("Compact at")


def test_a_session_that_is_set_aside_is_named(paths, driver):
    log = ClaudeLog("claude-sonnet-4-5")
    log.context = 170_000
    log.user("Go on")
    log.reply("Yes")
    aged(log.write(paths[0].with_name("odd.jsonl")))
    driver.window.run("thresholds")
    driver.settle()
    driver.press("1 set aside")
    assert "odd.jsonl" in driver.dialog(QMessageBox).text() and len(driver.window.page.tiles.tiles) == 8


def test_the_plots_and_the_setting_are_in_sight_at_every_size(driver, page):
    for size, look in (((1440, 900), "dark"), ((1280, 720), "light"), ((560, 720), "system")):
        theme().choose(look)
        driver.window.resize(*size)
        driver.settle()
        assert driver.window.size().toTuple() == size and not page.grab().isNull()
        for widget in (page.plots, page.paste.setting, page.paste.where):
            assert widget.visibleRegion().boundingRect() == widget.rect()
        assert all(QRect(page.plots.rect()).contains(box.toRect()) for box in page.plots.boxes())
        assert page.tiles.visibleRegion().boundingRect().height() > 40
