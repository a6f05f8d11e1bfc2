from pathlib import Path

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from inspector.findings.finding import FindingKind
from inspector.ui.features.delivering.copying import SaveDialog
from inspector.ui.features.delivering.exporting import ExportDialog
from inspector.ui.features.space.findings.method import FindingsMethod
from tests.support.driver import LEFT
from tests.support.keys import ENV_FILE, everything_in, keys_in
from tests.support.logs import ClaudeLog, coding_session
from tests.support.opening import ask


@pytest.fixture
def path(tmp_path):
    log = ClaudeLog()
    log.user("Look at the settings")
    log.reply(calls=[("Bash", {"command": "cat .env"}, ENV_FILE)])
    return coding_session(log).write(tmp_path / "session.jsonl")


def test_a_secret_is_a_finding_whose_remedy_is_a_redacted_copy(driver, path, tmp_path):
    listing = driver.open(path).part(FindingsMethod).listing
    driver.keys("Ctrl+3")
    driver.settle()
    driver.press("6 secrets found: review")
    driver.settle()
    assert driver.workspace.proposal is None
    heading = listing.groups[FindingKind.SECRET]
    assert listing.topLevelItem(0) is heading and not keys_in(str([each.reason for each in heading.findings]))
    QTest.mouseClick(listing.viewport(), LEFT, pos=listing.visualItemRect(heading).center())
    driver.settle()
    assert driver.workspace.proposal.title == "Redact 6 secrets" and "Rotate" in driver.view.bar.remarks.text()
    driver.keys("Ctrl+Return")
    driver.settle()
    assert FindingKind.SECRET not in listing.groups
    driver.keys("Ctrl+1")
    driver.click_row(2)
    driver.settle()
    assert "HF_TOKEN=[REDACTED]" in driver.view.detail.text.toPlainText()

    driver.keys("Ctrl+S")
    dialog = driver.dialog(SaveDialog)
    dialog.folder.setText(str(tmp_path / "out"))
    driver.settle()
    assert "Rotate" in dialog.warning.text()
    driver.press("Save", dialog)
    driver.settle()
    assert "[REDACTED]" in everything_in(tmp_path / "out") and not keys_in(everything_in(tmp_path / "out"))


@pytest.mark.parametrize("typed", ["~Documents/out", "out", ""])
def test_a_path_that_is_not_whole_gets_a_message(driver, path, typed):
    driver.open(path)
    for action, kind, field in (("save", SaveDialog, "folder"), ("export_markdown", ExportDialog, "path")):
        driver.window.commands[action].trigger()
        driver.settle()
        dialog = driver.dialog(kind)
        getattr(dialog, field).setText(typed)
        dialog.write_button.click()
        assert "whole path" in dialog.error.text()
        dialog.reject()


def test_leftover_cut_text_is_removed_only_when_the_user_agrees(driver, path, capsys):
    driver.open(path)
    result = ask(capsys, "snip", path, "--work-only", "--keep-turns", 1, "--save")
    Path(result["saved_to"]).unlink()
    for answer in ("Cancel", "Remove"):
        assert Path(result["recall"]).exists()
        driver.window.commands["tidy"].trigger()
        driver.settle()
        driver.press(answer, driver.dialog(QMessageBox))
        driver.settle()
    assert not Path(result["recall"]).exists()
