"""Open, look, snip, save: by mouse and keyboard, in the real window."""

import threading

import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox

from inspector.compaction.clear import clear_rows
from inspector.compaction.compress import builtin_compression
from inspector.compaction.ranges import whole_range
from inspector.document import loading
from inspector.model.session import Address
from inspector.ui.chart.readout import lines_at
from inspector.ui.features.compress.panel import SummaryPanel
from inspector.ui.save_dialog import SaveDialog
from tests.support.driver import LEFT
from tests.support.logs import ClaudeLog, coding_session, words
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
    place = transcript.itemDelegate().links(driver.box_of(divider), divider)[name]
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
    driver.press("Done", dialog)
    assert not driver.window.isWindowModified() and path.read_bytes() == original
    assert sent(opened(saved.path).context) == sent(proposal.after)

    driver.press("Open it")
    driver.settle()
    context = driver.workspace.context
    assert context.state(row_with(context, "Source 1")).key == "snipped"
    click_link(driver, next(iter(context.dividers)), "Restore")
    assert driver.workspace.context.state(row_with(context, "Source 1")).key == "live"


def test_select_snip_undo_and_redo_by_keyboard(driver, path):
    view = driver.open(path)
    start = sent(driver.workspace.context)
    for keys in ("Home", "Down", "Shift+Down", "Shift+Down"):
        driver.keys(keys)
    assert "Grew by 1 message" in view.bar.remarks.text()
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
    view, context = driver.view, driver.workspace.context
    (divider,) = context.dividers
    driver.click_row(divider)
    driver.settle()
    assert "messages compressed into a summary, 168k to" in view.detail.facts.text()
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


def test_open_by_dialog_drop_and_recent_list(driver, path):
    driver.keys("Ctrl+O")
    dialog = driver.dialog(QFileDialog)
    name = dialog.findChild(QLineEdit, "fileNameEdit")
    name.setText(str(path))
    QTest.keyClick(name, Qt.Key.Key_Return)
    driver.settle()
    title = driver.workspace.document.title
    driver.keys("Ctrl+W")
    assert driver.view is None
    driver.press(title[:39] + "…")
    driver.settle()
    assert driver.workspace.document.session.address.path == path

    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(DEMO))])
    actions = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
    drop = QDropEvent(QPointF(9, 9), actions, data, LEFT, Qt.KeyboardModifier.ShiftModifier)
    driver.window.dropEvent(drop)
    driver.settle()
    assert len(driver.window.views) == 2 and drop.dropAction() == Qt.DropAction.CopyAction


def test_loading_runs_in_the_background_and_can_be_cancelled(driver, path, monkeypatch):
    go_on, real = threading.Event(), loading.read_session

    def slow(address, progress, earlier):
        progress(0.5)
        go_on.wait(30)
        return real(address, progress, earlier)

    monkeypatch.setattr(loading, "read_session", slow)
    driver.window.opener.open(Address(path))
    driver.qtbot.waitUntil(lambda: driver.window.pages[0].progress.value() > 0, timeout=30_000)
    driver.press("Cancel")
    go_on.set()
    driver.qtbot.wait(100)
    assert not driver.window.pages


def test_a_damaged_line_gets_a_banner_and_no_session_a_sentence(driver, path):
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([*lines[:4], b"{oops\n", *lines[4:]]))
    assert driver.open(path).banners.texts["problems"].startswith("Line 5 was skipped")
    other = path.with_name("notes.txt")
    other.write_text("hello")
    driver.open(other)
    assert driver.dialog(QMessageBox).text().startswith("Cannot open notes.txt: it is not a session")
    assert len(driver.window.pages) == 1


def test_a_failed_save_keeps_the_edits(driver, path):
    driver.open(path)
    driver.select_rows(10, 18)
    driver.keys("Ctrl+Return")
    driver.keys("Ctrl+S")
    driver.dialog(SaveDialog).folder.setText(str(path / "not a folder"))
    dialog = saved_with_the_dialog(driver)
    assert dialog.error.text().startswith("Nothing was saved") and driver.workspace.document.unsaved
    dialog.folder.setText(str(path.parent))
    QTest.mouseClick(dialog.leave_out, LEFT, pos=QPoint(8, dialog.leave_out.height() // 2))
    assert b"Source 1" not in saved_with_the_dialog(driver).result_of_save.address.path.read_bytes()


@pytest.mark.parametrize(("answer", "closes", "files"), [("Cancel", False, 1), ("Discard", True, 1), ("Save", True, 2)])
def test_closing_with_unsaved_edits_asks_first(driver, path, answer, closes, files):
    driver.open(path)
    driver.select_rows(10, 18)
    driver.press("Apply")
    assert not driver.window.close()
    QTest.mouseClick(driver.dialog(QMessageBox).button(QMessageBox.StandardButton[answer]), LEFT)
    if answer == "Save":
        driver.press("Done", saved_with_the_dialog(driver))
    assert (driver.window.isHidden(), len(list(path.parent.iterdir()))) == (closes, files)


def test_saving_says_that_a_preview_is_not_applied(driver, path):
    driver.open(path)
    driver.select_rows(10, 18)
    driver.keys("Ctrl+S")
    driver.press("Apply it first", driver.dialog(SaveDialog))
    saved = saved_with_the_dialog(driver).result_of_save.address
    assert "snip_marker" in dict(sent(opened(saved.path).context))


def test_undo_leaves_even_lines_and_keeps_the_place(driver, path):
    transcript = driver.open(path).transcript
    driver.select_rows(10, 18)
    driver.press("Apply")
    driver.keys("Ctrl+Z")
    assert len({transcript.rowHeight(line) for line in range(transcript.rows.rowCount())}) == 1
    assert driver.workspace.current == 18


def test_leaving_out_also_empties_stubs_and_warns_of_summaries(driver, tmp_path):
    log = coding_session(ClaudeLog())
    log.reply(calls=[("Bash", {"command": "env"}, words("Vars", 400) + " my_secret_token")])
    driver.open(log.write(tmp_path / "s.jsonl"))
    workspace = driver.workspace
    workspace.apply(clear_rows(workspace.context, [row_with(workspace.context, "my_secret")]))
    workspace.apply(builtin_compression(workspace.context, whole_range(workspace.context, [1, 18])))
    assert any("my_secret_token" in text for _, text in sent(workspace.context))
    driver.keys("Ctrl+S")
    dialog = driver.dialog(SaveDialog)
    dialog.leave_out.click()
    assert dialog.quoting.isVisible()
    assert b"my_secret" not in saved_with_the_dialog(driver).result_of_save.address.path.read_bytes()
    driver.press("Done", dialog)
    driver.keys("Ctrl+Z")
    assert "saved" not in driver.view.banners.texts


def test_closing_asks_about_a_typed_summary(driver, path):
    view = driver.open(path)
    driver.select_rows(1, 18)
    driver.keys("Ctrl+M")
    driver.settle()
    QTest.keyClicks(view.part(SummaryPanel).editor, "Mine. ")
    driver.keys("Ctrl+W")
    assert "a summary that you have not applied" in driver.dialog(QMessageBox).text()
