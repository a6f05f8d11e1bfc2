"""The chart and the list, from a selection to a saved edit."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from inspector.ui.features.delivering.copying import SaveDialog
from inspector.ui.session.chart.readout import lines_at
from tests.support.driver import LEFT
from tests.support.logs import ClaudeLog, coding_session
from tests.support.opening import DEMO, opened, row_with, sent


@pytest.fixture
def path(tmp_path):
    return coding_session(ClaudeLog()).write(tmp_path / "session.jsonl")


def saved_with_the_dialog(driver):
    dialog = driver.dialog(SaveDialog)
    driver.press("Save", dialog)
    driver.settle()
    return dialog


def click_link(driver, divider, name):
    transcript = driver.view.transcript
    links = transcript.itemDelegate().links(driver.box_of(divider), int(transcript.rows.lines[divider]))
    (place,) = (place for link, place in links.items() if link.label == name)
    QTest.mouseClick(transcript.viewport(), LEFT, pos=place.center())


def test_drag_over_the_chart_apply_save_reopen_and_restore(driver, path):
    original = path.read_bytes()
    view = driver.open(path)
    before = driver.workspace.context
    driver.drag_calls(3, 5)
    proposal = driver.workspace.proposal
    assert row_with(before, "Source 1") in proposal.rows and row_with(before, "Source 2") not in proposal.rows
    assert view.bar.summary.text().startswith("Snip 7 messages: frees ~")
    assert "→" in view.gauge.shares and view.transcript.is_previewed(proposal.rows[0])
    view.chart.draw()
    assert view.chart.preview_curve.line.get_ydata()[-1] == proposal.after.total < before.total

    driver.press("Apply")
    assert driver.workspace.context.total == proposal.after.total and driver.window.isWindowModified()
    driver.keys("Ctrl+S")
    dialog = saved_with_the_dialog(driver)
    saved = dialog.result_of_save.address
    assert dialog.command.toPlainText().replace("'", "").endswith(f"claude --resume {saved.path}")
    assert not view.banners.texts and not driver.window.isWindowModified() and path.read_bytes() == original
    assert sent(opened(saved.path).context) == sent(proposal.after)

    driver.press("Done", dialog)
    driver.settle()
    driver.press("Messages")
    context = driver.workspace.context
    assert context.state(row_with(context, "Source 1")).key == "snipped"
    click_link(driver, next(iter(context.dividers)), "Restore")
    assert driver.workspace.context.state(row_with(context, "Source 1")).key == "live"


def test_select_snip_undo_and_redo_by_keyboard(driver, path):
    view = driver.open(path)
    start = sent(driver.workspace.context)
    for keys in ("Home", "Down", "Shift+Down", "Shift+Down"):
        driver.keys(keys)
    assert "Adds 1 message to keep calls with their results" in view.bar.remarks.text()
    assert view.bar.caution.text() == "⚠ Holds your first request"
    driver.keys("Esc")
    assert driver.workspace.proposal is None and not view.transcript.selectedIndexes()
    driver.select_rows(10, 18)
    driver.keys("Del")
    snipped = sent(driver.workspace.context)
    assert len(snipped) < len(start)
    driver.keys("Ctrl+Z")
    assert sent(driver.workspace.context) == start
    driver.keys("Ctrl+Shift+Z")
    assert sent(driver.workspace.context) == snipped
    driver.click_row(12)
    driver.keys("Ctrl+R")
    assert sent(driver.workspace.context) == start


def test_dragging_in_the_list_previews_before_the_button_is_released(driver, path):
    view = driver.open(path)
    start, end = driver.box_of(30).center(), driver.box_of(35).center()
    driver.drag(view.transcript.viewport(), start, end, release=False)
    assert driver.workspace.selection.tolist() == list(range(30, 36)) and driver.workspace.proposal.freed > 0
    QTest.mouseRelease(view.transcript.viewport(), LEFT, pos=end)


def test_the_demo_has_a_divider_that_opens_and_folds(driver):
    driver.press("Try the demo")
    driver.settle()
    driver.press("Messages")
    view, context = driver.view, driver.workspace.context
    (divider,) = context.dividers
    driver.click_row(divider)
    driver.settle()
    assert "messages compacted, 168k to" in view.detail.facts.text()
    assert "Constraints" in view.detail.text.toPlainText() and driver.workspace.proposal is None
    lines = view.transcript.rows.rowCount()
    click_link(driver, divider, "Hide")
    assert view.transcript.rows.rowCount() == lines - context.cuts[0].count
    driver.keys("Space")
    assert view.transcript.rows.rowCount() == lines


def test_the_chart_reads_jumps_and_zooms(driver):
    chart = driver.open(DEMO).chart
    context, point = driver.workspace.context, chart.point_of(20, 50_000)
    call = context.session.calls[20]
    assert lines_at(context, chart.history, 20, 200_000)[0][1:] == (
        "Call 21",
        f"{call.input:,} · {call.input / 200_000:.0%}",
    )
    plain = chart.grab().toImage()
    QTest.mouseMove(chart, point.toPoint())
    driver.qtbot.waitUntil(lambda: chart.grab().toImage() != plain)
    QTest.mouseClick(chart, LEFT, pos=point.toPoint())
    assert driver.workspace.current == call.row and driver.view.transcript.rowAt(0) <= call.row
    none = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(chart, QWheelEvent(point, point, QPoint(), QPoint(0, 480), *none))
    assert chart.zoom[1] - chart.zoom[0] < 60 and chart.call_at(point) == 20
    driver.keys("Ctrl+0")
    assert chart.zoom is None


def test_undo_leaves_even_lines_and_keeps_the_place(driver, path):
    transcript = driver.open(path).transcript
    driver.select_rows(10, 18)
    driver.press("Apply")
    driver.keys("Ctrl+Z")
    assert len({transcript.rowHeight(line) for line in range(transcript.rows.rowCount())}) == 1
    assert driver.workspace.current == 18


def test_a_plan_that_arrives_after_another_edit_is_not_previewed(driver, path):
    workspace = driver.open(path).workspace
    driver.select_rows(10, 18)
    late = workspace.proposal
    driver.press("Apply")
    workspace.propose(late)
    assert workspace.proposal is None
