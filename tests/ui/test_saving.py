"""Saving, and closing with work that is not saved."""

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from inspector.compaction.clear import clear_rows
from inspector.compaction.ranges import whole_range
from inspector.operations.plan import plan
from inspector.operations.requests import ClearRows
from inspector.ui.features.compress.panel import SummaryPanel
from inspector.ui.features.delivering.copying import SaveDialog
from tests.support.driver import LEFT
from tests.support.logs import ClaudeLog, coding_session, words
from tests.support.opening import builtin_compression, opened, row_with, sent


@pytest.fixture
def path(tmp_path):
    return coding_session(ClaudeLog()).write(tmp_path / "session.jsonl")


def saved_with_the_dialog(driver):
    dialog = driver.dialog(SaveDialog)
    driver.press("Save", dialog)
    driver.settle()
    return dialog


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
    driver.settle()
    assert "A summary of yours may quote" in dialog.warning.text()
    assert b"my_secret" not in saved_with_the_dialog(driver).result_of_save.address.path.read_bytes()


def test_closing_asks_about_a_typed_summary(driver, path):
    view = driver.open(path)
    driver.select_rows(1, 18)
    driver.keys("Ctrl+M")
    driver.settle()
    QTest.keyClicks(view.part(SummaryPanel).editor, "Mine. ")
    driver.keys("Ctrl+W")
    assert "A summary of yours is not applied." in driver.dialog(QMessageBox).text()


def test_the_dialog_says_that_the_agent_will_ask_for_cut_text_outside_its_folders(driver, path):
    driver.open(path)
    context = driver.workspace.context
    driver.workspace.propose(plan(ClearRows(range(len(context.session.messages))), driver.workspace.document.snapshot))
    driver.press("Apply")
    driver.keys("Ctrl+S")
    assert "Claude Code will ask before it reads that folder" in saved_with_the_dialog(driver).saved_to.text()
