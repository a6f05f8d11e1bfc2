"""A session whose file changes while it is open."""

import pytest
from PySide6.QtWidgets import QLabel

from inspector.files.open_file import HOLDING_OBSTRUCTS
from inspector.ui.features.delivering.copying import SaveDialog
from inspector.ui.features.follow import Follower
from tests.support.logs import ClaudeLog, coding_session
from tests.support.opening import sent


@pytest.fixture
def log():
    return coding_session(ClaudeLog())


@pytest.fixture
def path(driver, log, tmp_path):
    driver.open(log.write(tmp_path / "s.jsonl"))
    driver.select_rows(10, 18)
    driver.press("Apply")
    return tmp_path / "s.jsonl"


def notice(driver):
    driver.view.part(Follower).check()
    driver.settle()
    return driver.view.banners.texts.get("file", "")


def test_following_keeps_the_selection_and_the_edits(driver, log, path):
    edited = sent(driver.workspace.context)
    driver.select_rows(21, 22)
    driver.keys("Ctrl+T")
    log.user("more")
    log.write(path)
    assert "has written more" in notice(driver)
    driver.keys("Ctrl+T")
    driver.settle()
    log.reply("and more")
    log.write(path)
    driver.qtbot.waitUntil(lambda: sent(driver.workspace.context)[-1][1] == "and more", timeout=30_000)
    assert sent(driver.workspace.context)[:-2] == edited and driver.workspace.document.unsaved
    assert driver.workspace.selection.tolist() == [21, 22] and driver.workspace.proposal.edits


def test_saving_says_that_the_agent_has_written_more(driver, log, path):
    driver.keys("Ctrl+S")
    dialog = driver.dialog(SaveDialog)
    log.user("more")
    log.write(path)
    driver.press("Save", dialog)
    driver.settle()
    assert "has written more" in dialog.warning.text() and dialog.result_of_save is None


def test_edits_are_never_dropped_without_asking(driver, log, path):
    log.compact("summary")
    log.write(path)
    driver.keys("F5")
    driver.settle()
    assert "1 edit of yours can no longer be made" in notice(driver) and driver.workspace.document.done
    driver.press("Reload without them")
    driver.settle()
    assert sent(driver.workspace.context) == [("summary", "summary")]


def test_a_rewritten_or_removed_file_is_noticed(driver, path):
    coding_session(ClaudeLog(), turns=2).write(path)
    assert "rewritten" in notice(driver)
    driver.click_row(35)
    driver.settle()
    assert ("Hits 3" if HOLDING_OBSTRUCTS else "was rewritten") in driver.view.detail.text.toPlainText()
    path.unlink()
    assert "removed" in notice(driver)


def test_saving_says_what_only_the_original_keeps(driver, log, tmp_path):
    log.compact("summary")
    log.user("more")
    driver.open(log.write(tmp_path / "s.jsonl"))
    driver.keys("Ctrl+S")
    dialog = driver.dialog(SaveDialog)
    for leave_out in (False, True):
        dialog.leave_out.setChecked(leave_out)
        driver.settle()
        texts = [label.text() for label in dialog.findChildren(QLabel)]
        assert any("that Claude Code has compacted" in text for text in texts) == leave_out


def test_following_waits_while_the_built_in_summary_is_being_made(driver, path):
    driver.workspace.select_to_compress(range(20, 28))
    assert not driver.workspace.proposal.edits and driver.view.part(Follower)._in_the_middle_of_something()
    driver.settle()


def test_following_waits_while_a_plan_is_previewed(driver, log, path):
    driver.window.run("clear-old")
    driver.settle()
    session, proposal = driver.workspace.document.session, driver.workspace.proposal
    log.user("more")
    log.write(path)
    assert "has written more" in notice(driver)
    assert proposal.edits and driver.workspace.document.session is session
    driver.press("Cancel")
    assert not notice(driver) and sent(driver.workspace.context)[-1][1] == "more"
