import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from inspector.context.deeds import tool_of
from inspector.model.message import Kind
from inspector.ui.features.breakdown.panel import BreakdownPanel
from inspector.ui.features.breakdown.table import TOTAL_SENT
from tests.support.driver import LEFT
from tests.support.logs import ClaudeLog, coding_session
from tests.support.opening import DEMO
from tests.support.overhead_logs import equipped


@pytest.fixture
def panel(driver):
    driver.open(DEMO)
    driver.keys("Ctrl+2")
    driver.settle()
    return driver.view.part(BreakdownPanel)


def total(panel):
    return sum(line.share.tokens for line in panel.table.lines)


def test_a_click_on_a_tool_selects_its_rows_and_the_edit_shows_in_the_table(driver, panel):
    driver.press("Tool", panel)
    driver.settle()
    before, line = total(panel), panel.table.lines[0]
    assert before == driver.workspace.context.total
    QTest.mouseClick(panel.table.viewport(), LEFT, pos=panel.table.visualItemRect(line).center())
    selected = driver.workspace.selection.tolist()
    assert {tool_of(driver.workspace.context, row) for row in selected} == {line.share.name}
    driver.press("Apply")
    driver.settle()
    assert total(panel) == driver.workspace.context.total < before


def test_tiles_have_the_areas_of_their_shares_and_select_them(driver, panel):
    placed = panel.picture.placed()
    areas = [place.width() * place.height() / share.tokens for share, place in placed]
    assert max(areas) == pytest.approx(min(areas))
    QTest.mouseClick(panel.picture, LEFT, pos=placed[0][1].center().toPoint())
    assert set(driver.workspace.context.kinds[driver.workspace.selection]) == {Kind.TOOL_RESULT}
    driver.keys("Esc")
    assert not panel.table.chosen


def test_the_table_sorts_by_number_with_the_rest_at_the_foot(driver, panel):
    driver.press("Message", panel)
    driver.settle()
    header = panel.table.header()
    orders = []
    for _ in range(2):
        QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionViewportPosition(TOTAL_SENT) + 20, 8))
        orders.append([line.share.carried for line in panel.table.lines if line.share.is_named])
        assert panel.table.lines[0].share.is_named and not panel.table.lines[-1].share.is_named
    assert sorted(orders) == [sorted(orders[0]), sorted(orders[0], reverse=True)]


def test_it_follows_the_call_chosen_on_the_chart(driver, panel):
    chart = driver.view.chart
    QTest.mouseClick(chart, LEFT, pos=chart.point_of(30, 1000).toPoint())
    driver.settle()
    call = driver.workspace.call
    assert panel.title.text().startswith(f"Call {call + 1}:")
    assert total(panel) == driver.workspace.context.session.calls[call].input
    driver.press("Back to now")
    driver.settle()
    assert total(panel) == driver.workspace.context.total


def test_the_system_prompt_leads_to_the_overhead_by_name(driver, tmp_path):
    log = coding_session(equipped(ClaudeLog(), skills={"tides": 200}))
    driver.open(log.write(tmp_path / "s.jsonl"))
    driver.keys("Ctrl+2")
    driver.settle()
    panel = driver.view.part(BreakdownPanel)
    panel.picture.chosen.emit(next(line.share for line in panel.table.lines if line.share.key == "overhead"))
    driver.settle()
    assert panel.title.text().startswith("Fixed overhead of the first call")
    skills = next(line for line in panel.table.lines if line.share.name == "Skills")
    panel.picture.chosen.emit(skills.share)
    assert skills.isExpanded() and skills.child(0).share.name == "tides"
    assert driver.workspace.current == 0 and not len(driver.workspace.selection)
