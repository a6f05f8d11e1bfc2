import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from inspector.model.message import Kind, State
from inspector.text.pointers import without_pointers
from inspector.ui.features.space.auto_snip import AutoSnipMethod
from inspector.ui.features.space.clearing import OldOutputs
from inspector.ui.features.space.reasons import Reasons
from inspector.ui.session.header import WindowDialog
from tests.support.logs import ClaudeLog, coding_session
from tests.support.work import begun, edit, finish, read, reads, result_of, run, source, work


@pytest.fixture
def view(driver, tmp_path):
    calls = [run("ls", f"rare_name\n{source('ls')}"), *reads("a", 9), edit("app.py"), read("big.py", source(1, 400))]
    return driver.open(finish(work(begun(), *calls)).write(tmp_path / "session.jsonl"))


def type_number(driver, box, number):
    box.setFocus()
    box.selectAll()
    QTest.keyClicks(box, str(number))
    driver.settle()


def run_action(driver, name):
    driver.window.commands[name].trigger()
    driver.settle()


def test_an_automatic_snip_is_previewed_applied_and_undone(driver, view):
    before = driver.workspace.context.total

    driver.keys("Ctrl+Shift+X")
    type_number(driver, view.part(AutoSnipMethod).target, 1)
    assert view.bar.summary.text().startswith("Snip 18 messages") and view.part(AutoSnipMethod).isVisible()
    driver.press("Apply")

    assert driver.workspace.context.total < before and driver.workspace.proposal is None
    driver.keys("Ctrl+Z")
    assert driver.workspace.context.total == before


def test_nothing_safe_to_snip_says_why(driver, view):
    run_action(driver, "auto-snip")
    type_number(driver, view.part(AutoSnipMethod).target, 1)
    type_number(driver, view.part(AutoSnipMethod).keep, 99)

    assert "the newest 99 stay" in view.bar.summary.text()
    assert not view.bar.apply_button.isEnabled()


def test_the_list_shows_why_a_message_is_protected(driver, view):
    row = result_of(driver.workspace.context, "app.py")

    driver.free_space("Safe automatic snip")
    view.part(AutoSnipMethod).why.click()
    driver.settle()
    driver.keys("Ctrl+1")
    driver.click_row(row)

    assert [view.transcript.note(each) for each in (0, 4, row)] == ["first request", "", "file edit"]
    assert view.part(Reasons).sentence.text() == "Protected. It records a change to a file."
    view.part(AutoSnipMethod).why.click()
    assert view.transcript.note(row) == "" and not view.part(Reasons).sentence.isVisible()


def test_the_selection_is_cleared_with_or_without_names(driver, view):
    driver.select_rows(1, 4)
    driver.press("Clear")
    driver.settle()
    assert "rare_name" in driver.workspace.proposal.after.content(2).text

    driver.free_space("Old outputs").names.click()
    driver.select_rows(1, 4)
    driver.press("Clear")
    driver.settle()
    driver.press("Apply")

    context = driver.workspace.context
    assert [context.state(row) for row in range(1, 5)] == [State.LIVE, State.CLEARED] * 2
    assert without_pointers(context.content(2).text) == "[Cleared 41 lines.]"


def test_a_clear_that_is_cancelled_while_it_is_worked_out_stays_cancelled(driver, view):
    driver.select_rows(1, 4)
    driver.press("Clear")
    driver.keys("Esc")
    driver.settle()

    assert driver.workspace.proposal is None


def test_clearing_by_age_tool_and_size(driver, view):
    context, method = driver.workspace.context, view.part(OldOutputs)

    driver.keys("Ctrl+Shift+L")
    driver.settle()
    assert len(driver.workspace.proposal.rows) == 11
    type_number(driver, method.keep, 16)
    assert len(driver.workspace.proposal.rows) == 2

    type_number(driver, method.keep, 0)
    type_number(driver, method.larger, 2000)
    assert driver.workspace.proposal.rows == (result_of(context, "big.py"),)

    type_number(driver, method.larger, 0)
    QTest.keyClick(method.tool, Qt.Key.Key_Down)
    driver.settle()
    assert len(driver.workspace.proposal.rows) == 10
    QTest.keyClick(method.tool, Qt.Key.Key_Down)
    driver.settle()
    assert driver.workspace.proposal.rows == (result_of(context, "ls"),)


def test_the_output_budget(driver, view):
    method = driver.free_space("Previews of huge outputs")
    assert view.bar.summary.text() == "No output is over 50,000 characters."

    type_number(driver, method.limit, 9000)
    driver.press("Apply")

    context = driver.workspace.context
    assert "left out here" in context.content(result_of(context, "big.py")).text


def test_one_method_gives_way_to_another_and_to_a_selection(driver, view):
    driver.window.commands["clear-old"].trigger()
    run_action(driver, "auto-snip")
    type_number(driver, view.part(AutoSnipMethod).target, 1)
    assert view.part(AutoSnipMethod).isVisible() and not view.part(OldOutputs).isVisible()
    assert driver.workspace.proposal.outcome == "snipped"

    driver.pick_row(3)
    assert not view.part(AutoSnipMethod).offer.is_previewed and 3 in driver.workspace.proposal.rows


def test_a_pin_keeps_automatic_edits_away_until_it_is_taken_off(driver, view):
    driver.click_row(2)
    driver.keys("Ctrl+P")
    run_action(driver, "clear-old")
    assert driver.workspace.context.pinned == {2} and 2 not in driver.workspace.proposal.rows
    assert driver.window.commands["pin"].isChecked()

    driver.keys("Ctrl+P")
    run_action(driver, "clear-old")
    assert not driver.workspace.context.pinned and 2 in driver.workspace.proposal.rows


def test_one_cleared_output_is_restored_alone_or_with_the_rest(driver, view):
    def cleared():
        return (driver.workspace.context.states == State.CLEARED).nonzero()[0].tolist()

    driver.keys("Ctrl+Shift+L")
    driver.settle()
    driver.keys("Ctrl+Return")
    first, *others = cleared()
    assert view.transcript.hasFocus()

    driver.keys("Ctrl+1")
    driver.click_row(first)
    driver.press("Restore")
    assert cleared() == others

    driver.click_row(others[0])
    driver.press(f"Restore all {len(others)} that were cleared together")
    assert not cleared() and view.bar.summary.text() == "Your edits cancel out"


def test_a_number_can_be_typed_as_the_window_writes_it(driver, view):
    run_action(driver, "window-size")
    dialog = driver.dialog(WindowDialog)
    QTest.keyClicks(dialog.size_box, "128")
    QTest.keyClick(dialog.size_box, Qt.Key.Key_Return)
    assert dialog.isVisible() and "128k" in dialog.problem.text()

    dialog.size_box.selectAll()
    QTest.keyClicks(dialog.size_box, "1.5M")
    QTest.keyClick(dialog.size_box, Qt.Key.Key_Return)
    assert driver.workspace.window == 1_500_000

    run_action(driver, "window-size")
    driver.press("Go back to 200k", driver.dialog(WindowDialog))
    assert driver.workspace.document.window.source == "model"


def test_drop_thinking_previews_and_then_takes_only_thinking(driver, tmp_path):
    workspace = driver.open(coding_session(ClaudeLog()).write(tmp_path / "session.jsonl")).workspace
    before = workspace.context
    thinking = {row for row in before.sent.tolist() if before.kinds[row] == Kind.THINKING}
    driver.free_space("Thinking")
    assert driver.view.bar.summary.text().startswith(f"Drop {len(thinking)} thinking blocks: frees ~")
    assert not workspace.document.done
    driver.press("Apply")
    assert set(before.sent.tolist()) - set(workspace.context.sent.tolist()) == thinking
    assert driver.free_space("Thinking").outcome.text() == "There is no thinking to drop."
    assert not driver.view.bar.apply_button.isEnabled()
