"""A session beside a terminal, and the buttons that the preview bar offers."""

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QDialog

from tests.support.driver import LEFT
from tests.support.logs import ClaudeLog, coding_session


@pytest.fixture
def view(driver, tmp_path):
    view = driver.open(coding_session(ClaudeLog()).write(tmp_path / "s.jsonl"))
    driver.window.resize(560, 720)
    driver.settle()
    return view


def buttons_of(widget):
    return {each.text(): each for each in widget.findChildren(QAbstractButton) if each.isVisible()}


def test_the_bar_offers_the_ways_to_cut_only_for_a_selection_and_all_fit(driver, view):
    assert list(buttons_of(view.bar)) == ["Resume…"]
    driver.select_rows(10, 18)
    view.banners.put("long", "A sentence that is much too long for one line. " * 3, [("A choice", print)])
    driver.settle()
    assert buttons_of(view.bar).keys() >= {"Snip", "Compress", "Drop work", "Cancel", "Apply", "Save and resume"}
    assert driver.window.size().toTuple() == (560, 720)
    for part in (view.header, view.banners, view.bar):
        for each in buttons_of(part).values():
            assert each.visibleRegion().boundingRect() == each.rect() and each.width() >= each.sizeHint().width()


def test_the_panels_open_from_under_the_list_and_go_back_beside_it(driver, view):
    tabs = view.panels.tabBar()
    assert view.panels.height() == tabs.height() and view.chart.isVisible()
    for at in (0, 1):
        QTest.mouseClick(tabs, LEFT, pos=tabs.tabRect(at).center())
        driver.settle()
        assert view.panels.height() > 200 and view.transcript.height() > 100
        driver.press("Hide")
        driver.settle()
        assert view.panels.height() == tabs.height() and view.chart.isVisible()
    driver.window.resize(1280, 720)
    driver.settle()
    assert view.panels.x() > view.transcript.width() and view.panels.width() >= 400 and view.panels.height() > 400


@pytest.mark.parametrize("action", ["save", "export_markdown", "continue_codex"])
def test_a_dialog_is_no_wider_than_the_window(driver, view, action):
    driver.window.run(action)
    driver.settle()
    assert driver.dialog(QDialog).width() <= 560
