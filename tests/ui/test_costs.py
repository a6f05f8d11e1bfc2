"""Cache misses and costs in the window: on the start page, the chart, the list and the detail pane."""

import pytest
from PySide6.QtTest import QTest

from inspector.text.numbers import format_money
from tests.support.cache_logs import CachingLog
from tests.support.driver import LEFT
from tests.ui.test_all_sessions import click, looked_again, write


@pytest.fixture
def log():
    log = CachingLog()
    for _ in range(3):
        log.turn()
    log.turn(20, cold=True)
    log.turn()
    log.turn(cold=True, reason="tools_changed")
    log.turn(24 * 60)
    return log


@pytest.mark.parametrize("by_cause", [True, False])
def test_a_miss_on_the_start_page_leads_to_its_explanation(driver, home, log, by_cause):
    write(home, ".claude", log)
    page = looked_again(driver)
    if by_cause:
        lines = page.pictures.spending.misses
        assert [line.text for line in lines.lines] == ["The tools changed", "A pause outlasted the cache"]
        click(lines, 1)
        driver.settle()
        click(page.results.list, 0)
    else:
        click(page.pictures.causes, 1)
    driver.settle()
    detail = driver.view.detail
    assert detail.title.text() == "Turn 5" and driver.workspace.call == 4 and detail.miss.isVisible()
    assert "20 minutes after" in detail.miss.reason.text() and "5 minutes" in detail.miss.reason.text()


def test_a_bar_leads_to_the_sessions_of_its_day(driver, home, log):
    write(home, ".claude", log)
    page = looked_again(driver)
    chart = page.pictures.spending.chart
    assert not chart.grab().isNull() and len(chart.periods) == 2
    QTest.mouseClick(chart, LEFT, pos=chart.slot(1).center().toPoint())
    driver.settle()
    (line,) = page.results.list.lines
    assert line.value == format_money(chart.periods[1].by_model["claude-opus-4-6"])


def test_a_ring_on_the_chart_explains_its_miss_and_turns_have_their_cost(driver, tmp_path, log):
    driver.open(log.write(tmp_path / "s.jsonl"), shown_as="turns")
    driver.settle()
    chart, detail, transcript = driver.view.chart, driver.view.detail, driver.view.transcript
    chart.draw()
    assert "Cache miss" in [mark.name for mark in chart.key.places]
    QTest.mouseClick(chart, LEFT, pos=chart.point_of(6, log.sizes[6]).toPoint())
    driver.settle()
    cost = format_money((log.sizes[6] * 6.25 + 100 * 25) / 1e6)
    assert "tools changed" in detail.miss.reason.text() and cost in detail.facts.text()
    transcript.grab()
    heading = transcript.itemDelegate()._headings[6]
    assert (format_money(heading.cost), heading.misses) == (cost, 1)
    driver.workspace.look_at_line(0)
    assert detail.miss.isHidden()
