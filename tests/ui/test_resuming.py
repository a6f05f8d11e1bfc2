"""Save and resume: one step to a copy that the tab follows, with nothing of the agent's left behind."""

import json
import os
import shutil
from datetime import datetime

import pytest
from PySide6.QtWidgets import QApplication, QMessageBox, QPushButton

from inspector.model.session import Address
from inspector.ui.app.application import make_window
from inspector.ui.features.delivering.copying import SaveDialog
from inspector.ui.features.delivering.resuming import Resumer
from inspector.ui.features.follow import Follower
from inspector.ui.kit.jobs import cancel_jobs
from inspector.ui.shell.open_tabs import remember_tabs, restore_tabs
from inspector.ui.shell.opener import DEMO
from tests.support.codex_logs import CodexLog
from tests.support.following import go_on_in
from tests.support.logs import ClaudeLog, coding_session
from tests.support.opening import opened, sent
from tests.support.other_logs import OpenCodeLog

ID = "11111111-1111-4111-8111-111111111111"


@pytest.fixture
def log():
    return coding_session(ClaudeLog())


@pytest.fixture
def path(driver, log, home):
    """A session in Claude Code's own folder, open with a snip previewed."""
    (folder := home / ".claude/projects/-home-dev-shop").mkdir(parents=True)
    driver.open(log.write(folder / f"{ID}.jsonl"))
    driver.select_rows(10, 18)
    QApplication.clipboard().setText("")
    return folder / f"{ID}.jsonl"


def save_and_resume(driver):
    driver.press("Save and resume")
    driver.settle()
    return driver.view.address.path


def pasted():
    return QApplication.clipboard().text().replace("'", "")


def until(driver, condition):
    driver.qtbot.waitUntil(lambda: bool(condition()), timeout=30_000)
    driver.settle()


def last_said(driver):
    return sent(driver.workspace.context)[-1][1]


def test_one_press_applies_saves_copies_and_moves_the_tab(driver, path):
    original, previewed = path.read_bytes(), sent(driver.workspace.proposal.after)
    copy = save_and_resume(driver)
    assert copy.parent == path.parent and copy != path and path.read_bytes() == original
    assert driver.window.pages == [driver.view] and QApplication.activeModalWidget() is None
    assert sent(driver.workspace.context) == previewed and driver.view.shown_as == "messages"
    card = driver.view.part(Resumer).card
    assert pasted() == f"/resume {copy.stem}" and card.heading.text().endswith("into Claude Code.")
    driver.press("Copy", card)
    assert pasted().endswith(f"claude --resume {copy.stem}")
    go_on_in(copy, "in the copy")
    until(driver, lambda: last_said(driver) == "in the copy")
    assert driver.view.part(Resumer).card is None and not driver.view.banners.texts


def test_a_line_says_copied_only_while_it_is_on_the_clipboard(driver, path):
    save_and_resume(driver)
    buttons = driver.view.part(Resumer).card.findChildren(QPushButton)
    assert [each.text() for each in buttons].count("✓ Copied") == 1
    QApplication.clipboard().setText("something else")
    until(driver, lambda: all(each.text() != "✓ Copied" for each in buttons))


def test_a_session_that_ended_long_ago_gets_the_line_for_a_terminal(driver, path):
    os.utime(path, (1e9, 1e9))
    driver.keys("F5")
    driver.settle()
    copy = save_and_resume(driver)
    assert pasted().endswith(f"claude --resume {copy.stem}")


def test_what_the_agent_wrote_just_before_is_in_the_copy(driver, log, path):
    previewed = sent(driver.workspace.proposal.after)
    driver.keys("Ctrl+T")
    log.user("more")
    log.reply("and more")
    log.write(path)
    assert sent(opened(save_and_resume(driver)).context) == [*previewed, ("user", "more"), ("assistant", "and more")]


def test_a_copy_that_the_original_outgrows_says_so_and_is_saved_again(driver, log, path):
    previewed = sent(driver.workspace.proposal.after)
    first = save_and_resume(driver)
    log.user("<command-name>/exit</command-name>")
    log.write(path)
    driver.view.part(Resumer).original.check()
    driver.settle()
    assert not driver.view.banners.texts
    log.reply("in the original")
    log.write(path)
    until(driver, lambda: "went on in the original" in driver.view.banners.texts.get("outgrown", ""))
    assert driver.view.part(Resumer).card is None
    driver.press("Save again")
    driver.settle()
    second = driver.view.address.path
    assert second not in (first, path) and pasted() == f"/resume {second.stem}" and len(driver.window.pages) == 1
    assert sent(driver.workspace.context)[:-2] == previewed and last_said(driver) == "in the original"


def test_edits_that_no_longer_fit_are_neither_saved_nor_dropped(driver, log, path):
    driver.keys("Ctrl+T")
    log.compact("summary")
    log.write(path)
    assert save_and_resume(driver) == path and list(path.parent.iterdir()) == [path] and not pasted()
    assert "can no longer be made" in driver.dialog(SaveDialog).error.text() and driver.view.unsaved


def test_a_failed_save_opens_the_dialog_whose_copy_the_tab_moves_to(driver, path, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("inspector.operations.delivery.copying.usual_folder", lambda _: path / "no folder")
        save_and_resume(driver)
    dialog = driver.dialog(SaveDialog)
    assert dialog.error.text().startswith("Nothing was saved") and driver.view.unsaved
    dialog.folder.setText(str(tmp_path))
    driver.press("Save", dialog)
    driver.settle()
    assert not dialog.switch_line.isVisible(), "A running Claude Code looks only in its own folder."
    driver.press("Done", dialog)
    driver.settle()
    assert [page.address.path.parent for page in driver.window.pages] == [tmp_path]


def test_an_edit_made_during_the_save_keeps_its_tab(driver, path):
    view = driver.view
    driver.press("Save and resume")
    driver.window.run("undo")
    view.workspace.select(range(1, 9))
    view.workspace.apply()
    driver.settle()
    assert driver.window.pages == [view, driver.view] and view.unsaved and not view.is_saving


def test_any_session_offers_its_command_without_saving(driver, path):
    driver.keys("Esc")
    driver.press("Resume…")
    assert pasted() == f"/resume {ID}" and list(path.parent.iterdir()) == [path]
    assert not driver.open(DEMO.path).bar.resume_button.isVisible()


def test_the_tab_follows_the_copy_into_the_agents_own_folder(driver, home, tmp_path):
    driver.open(coding_session(CodexLog()).write(tmp_path / "rollout.jsonl"))
    driver.select_rows(10, 14)
    copy = save_and_resume(driver)
    assert "codex resume" in pasted() and not driver.view.resume.switch
    (folder := home / f".codex/sessions/{datetime.now():%Y/%m/%d}").mkdir(parents=True)
    shutil.copy(copy, folder)
    until(driver, lambda: driver.view.address.path == folder / copy.name)
    assert len(driver.window.pages) == 1 and driver.view.resume.switch.startswith("/resume ")

    reverted = shutil.copy(copy, folder / f"{copy.stem}_2.jsonl")
    until(driver, lambda: driver.view.address.path == reverted)


def test_the_tab_follows_an_export_into_the_database_but_a_backup_stays(driver, home, tmp_path):
    (export := tmp_path / "export.json").write_text(json.dumps((log := OpenCodeLog()).export))
    view = driver.open(export)
    view.part(Follower).check()
    driver.settle()
    (folder := home / ".local/share/opencode").mkdir(parents=True)
    log.database(folder / "opencode.db")
    until(driver, lambda: driver.view.address.path == folder / "opencode.db")
    backup = driver.open(export)
    for _ in range(3):
        backup.part(Follower).check()
        driver.settle()
    assert driver.view is backup


def tabs_after_a_restart():
    window = make_window()
    restore_tabs(window)
    found = [page.address for page in window.pages], window.page.address
    cancel_jobs(window)
    window.deleteLater()
    return found


def test_tabs_come_back_but_for_those_closed_or_gone(driver, log, tmp_path):
    remember_tabs(driver.window)
    paths = [log.write(tmp_path / f"{name}.jsonl") for name in ("edited", "front", "gone", "last", "closed")]
    edited, front, *_ = (driver.open(path) for path in paths)
    driver.keys("Ctrl+W")
    paths[2].unlink()
    edited.workspace.select(range(1, 9))
    edited.workspace.apply()
    driver.window.show_page(front)
    driver.window.close()
    driver.dialog(QMessageBox).button(QMessageBox.StandardButton.Discard).click()
    assert driver.window.isHidden()
    assert tabs_after_a_restart() == ([None, *(Address(paths[at]) for at in (0, 1, 3))], Address(paths[1]))
