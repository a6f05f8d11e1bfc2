"""The window connects an agent and, when that agent has opened it, hands back a copy only if nothing would be lost."""

import json
import sys
from pathlib import Path

import pytest

from inspector.model.session import Address
from inspector.operations.connecting import connection_of
from inspector.ui.features.connect import ConnectDialog
from inspector.ui.features.delivering import resuming
from inspector.ui.features.delivering.copying import SaveDialog
from inspector.ui.shell.caller import Caller
from tests.support.following import go_on_in
from tests.support.logs import ClaudeLog, coding_session
from tests.support.opening import opened, sent


@pytest.fixture
def path(driver, home):
    """The session of a waiting Claude Code, open with a snip previewed."""
    (folder := home / ".claude/projects/-home-dev-shop").mkdir(parents=True)
    path = coding_session(ClaudeLog()).write(folder / "11111111-1111-4111-8111-111111111111.jsonl")
    driver.window.caller = Caller(Address(path))
    driver.open(path)
    driver.select_rows(10, 18)
    return path


def press(driver, capsys, text="Save and resume"):
    """Press a button, and return what the copy that the agent was given sends, if it was given one."""
    driver.press(text)
    driver.settle()
    answer = capsys.readouterr().out
    return sent(opened(Path(json.loads(answer)["saved_to"])).context) if answer else None


def banners(driver):
    return " ".join(driver.view.banners.texts.values())


def test_save_and_resume_names_the_previewed_copy_and_closes_the_window(driver, capsys, path):
    previewed = sent(driver.workspace.proposal.after)
    assert "Claude Code is waiting" in banners(driver)
    assert press(driver, capsys) == previewed and not driver.window.isVisible()


def test_a_session_that_has_gone_on_is_announced_before_anything_is_saved(driver, capsys, path):
    previewed = sent(driver.workspace.proposal.after)
    go_on_in(path, "meanwhile")
    assert press(driver, capsys) is None and "has gone on" in banners(driver)
    assert list(path.parent.iterdir()) == [path] and driver.view.unsaved
    copy = press(driver, capsys)
    assert copy[: len(previewed)] == previewed and copy[-1][1] == "meanwhile"


def test_a_turn_that_is_taken_during_the_save_stops_the_switch(driver, capsys, path, monkeypatch):
    deliver = resuming.deliver
    monkeypatch.setattr(resuming, "deliver", lambda *given: (deliver(*given), go_on_in(path, "meanwhile"))[0])
    assert press(driver, capsys) is None and "went on in the original" in banners(driver)
    monkeypatch.setattr(resuming, "deliver", deliver)
    copy = press(driver, capsys, "Save again") or press(driver, capsys)
    assert copy[-1][1] == "meanwhile"


@pytest.mark.parametrize("goes_on", [False, True])
def test_a_copy_from_the_save_dialog_is_handed_back_on_the_same_terms(driver, capsys, path, goes_on):
    driver.workspace.apply()
    driver.window.run("save")
    dialog = driver.dialog(SaveDialog)
    driver.settle()
    driver.press("Save", dialog)
    driver.settle()
    dialog.accept()
    driver.settle()
    driver.select_rows(30, 34)
    previewed = sent(driver.workspace.proposal.after)
    if goes_on:
        go_on_in(path, "meanwhile")
    assert driver.view.address.path != path and press(driver, capsys) == (None if goes_on else previewed)


def test_if_the_agent_has_stopped_waiting_the_window_stays_with_the_line_to_paste(driver, capsys, path, monkeypatch):
    def broken(_):
        raise BrokenPipeError

    monkeypatch.setattr(sys.stdout.buffer, "write", broken)
    assert press(driver, capsys) is None and driver.window.isVisible() and driver.view.part(resuming.Resumer).card


def test_another_session_in_that_window_is_never_handed_to_the_agent(driver, capsys, path, tmp_path):
    driver.open(coding_session(ClaudeLog()).write(tmp_path / "other.jsonl"))
    driver.select_rows(10, 18)
    assert press(driver, capsys) is None and driver.window.caller.is_waiting


def test_the_dialog_says_what_it_will_write_and_connects_and_removes(driver, home):
    driver.window.run("connect")
    dialog = driver.dialog(ConnectDialog)
    driver.settle()
    dialog.choices["codex"].click()
    assert "hooks.json" in dialog.changes.toPlainText() and not (home / ".codex").exists()
    driver.press("Connect", dialog)
    driver.settle()
    assert connection_of("codex").is_current
    assert [state.text() for state in dialog.states.values()] == ["Not connected", "Connected", "Not connected"]
    driver.press("Remove", dialog)
    driver.settle()
    assert not (home / ".codex").exists() and dialog.states["codex"].text() == "Not connected"
