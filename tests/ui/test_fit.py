import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from inspector.model.edits import Compress
from inspector.text.pointers import without_pointers
from inspector.ui.features.space.best_plan import BestPlan
from inspector.ui.session.summary.dialog import SummaryDialog
from tests.support.logs import words
from tests.support.work import begun, finish, read, reads, work

WINDOW = 30_000


@pytest.fixture
def log():
    return finish(work(begun(), read("twice.py"), *reads("a", 14), read("twice.py")))


@pytest.fixture
def panel(driver, log, tmp_path):
    view = driver.open(log.write(tmp_path / "session.jsonl"))
    view.workspace.set_window(WINDOW)
    return view.part(BestPlan)


def drag_to(driver, percent):
    gauge = driver.view.gauge
    driver.drag(gauge, *(QPoint(gauge.width() * at // 100, round(gauge.bar.center().y())) for at in (80, percent)))
    driver.settle()


def toggle(driver, panel, item):
    panel.steps.setCurrentItem(item)
    QTest.keyClick(panel.steps, Qt.Key.Key_Space)
    driver.settle()


def test_dragging_a_target_gives_a_plan_that_is_one_undo_step(driver, panel):
    before = driver.workspace.context.total

    drag_to(driver, 60)
    assert panel.isVisible() and panel.target.value() == 60 and panel.status.text().startswith("Reaches")
    assert [heading.text(0) for heading in panel.steps.headings] == [
        "Clear repeated and superseded output",
        "Clear stale output",
    ]
    driver.press("Apply")
    driver.settle()

    assert driver.workspace.context.total <= 0.6 * WINDOW
    assert driver.view.gauge.target is None and not panel.steps.headings
    driver.keys("Ctrl+Z")
    assert driver.workspace.context.total == before


def test_the_preview_follows_the_ticks_and_the_plan_can_make_up_for_them(driver, panel):
    drag_to(driver, 60)
    whole = driver.workspace.proposal

    toggle(driver, panel, panel.steps.headings[1].child(0))
    (kept,) = set(whole.rows) - set(driver.workspace.proposal.rows)
    assert driver.workspace.current == kept
    toggle(driver, panel, panel.steps.headings[0])
    assert len(driver.workspace.proposal.rows) == len(whole.rows) - 2 and "over" in panel.status.text()

    driver.press("Make up for it elsewhere")
    driver.settle()
    assert driver.workspace.proposal.after.total <= 0.6 * WINDOW and kept not in driver.workspace.proposal.rows

    driver.press("Start over")
    driver.settle()
    assert driver.workspace.proposal.rows == whole.rows


def test_a_target_out_of_reach_says_what_stands_in_the_way(driver, panel):
    drag_to(driver, 10)

    assert "out of reach" in panel.status.text() and "system prompt and tools ~12k" in panel.status.text()
    assert driver.view.bar.apply_button.isEnabled()


def test_the_plan_waits_while_a_message_is_read(driver, panel):
    driver.keys("Ctrl+Shift+T")
    driver.settle()
    planned = driver.workspace.proposal.edits

    driver.click_row(2)
    assert driver.workspace.proposal.edits == planned
    driver.pick_row(2)
    assert driver.workspace.proposal.edits != planned and driver.view.gauge.target is None
    driver.press("Preview")

    assert driver.workspace.proposal.edits == planned


def test_a_target_moved_during_the_first_plan_is_the_one_planned(driver, panel):
    for percent in (70, 65, 55):
        panel.target.setValue(percent)
    driver.settle()

    assert 0.5 * WINDOW < driver.workspace.proposal.after.total <= 0.55 * WINDOW


def test_a_preview_that_is_cancelled_while_it_is_planned_stays_cancelled(driver, panel):
    driver.keys("Ctrl+Shift+T")
    driver.keys("Esc")
    driver.settle()

    assert driver.workspace.proposal is None and panel.steps.headings


def test_the_plan_follows_a_session_that_grows(driver, panel, log, tmp_path):
    drag_to(driver, 60)
    toggle(driver, panel, panel.steps.headings[0])
    session = driver.workspace.context.session

    work(log, read("later.py")).write(tmp_path / "session.jsonl")
    driver.keys("F5")
    driver.settle()

    assert driver.workspace.context.session is not session and driver.workspace.proposal.outcome == "fitted"
    assert panel.steps.headings[0].checkState(0) == Qt.CheckState.Unchecked


@pytest.fixture
def talkative(driver, tmp_path):
    """With talk between the reads, which only a summary can take."""
    log = begun()
    for number in range(10):
        work(log, read(f"src/part{number}.py")).reply(words(f"Reply {number}", 200), thinking="Hm.")
        log.user(f"Go on to part {number + 1}")
    view = driver.open(finish(log).write(tmp_path / "session.jsonl"))
    view.workspace.set_window(WINDOW)
    driver.keys("Ctrl+3")
    return view.part(BestPlan)


@pytest.fixture
def dialog(driver, talkative):
    talkative.target.setValue(1)
    driver.settle()
    driver.press("Edit the summary…")
    driver.settle()
    return driver.dialog(SummaryDialog)


def summaries(edits):
    return [without_pointers(edit.summary) for edit in edits if isinstance(edit, Compress)]


def test_the_preview_follows_an_edited_summary_and_applies_it(driver, talkative, dialog):
    freed, dropped = driver.workspace.proposal.freed, dialog.dropped.files.count()

    dialog.editor.selectAll()
    QTest.keyClicks(dialog.editor, "Read them all.")
    assert driver.workspace.proposal.freed > freed and dialog.dropped.files.count() > dropped
    driver.press("Keep", dialog)
    assert talkative.status.text().startswith("With your own summary")
    assert any(loss() for loss in driver.view.losses)

    talkative.target.setValue(2)
    driver.settle()
    driver.press("Apply")
    assert summaries(driver.workspace.context.edits) == ["Read them all."]
    assert not any(loss() for loss in driver.view.losses)


@pytest.mark.parametrize("text", ["", "word " * 30_000], ids=["empty", "longer than its range"])
def test_a_useless_summary_cannot_be_kept_and_cancel_brings_the_old_one_back(driver, dialog, text):
    builtin = summaries(driver.workspace.proposal.edits)
    dialog.editor.setPlainText("Short.")
    dialog.editor.setPlainText(text)
    assert dialog.problem.isVisible() and not dialog.keep.isEnabled()
    driver.press("Cancel", dialog)
    assert summaries(driver.workspace.proposal.edits) == builtin


def test_a_plan_that_cannot_use_the_users_summary_says_so(driver, talkative, dialog):
    dialog.editor.setPlainText("Read them all.")
    driver.press("Keep", dialog)
    talkative.target.setValue(round(100 * driver.workspace.context.total / WINDOW) - 5)
    driver.settle()
    assert "not used" in talkative.status.text()
    driver.press("Start over")
    driver.settle()
    assert "not used" not in talkative.status.text()


def test_a_pin_plans_again_and_keeps_what_was_unticked(driver, panel):
    drag_to(driver, 60)
    whole = set(driver.workspace.proposal.rows)
    toggle(driver, panel, panel.steps.headings[1].child(0))
    (unticked,) = whole - set(driver.workspace.proposal.rows)
    pinned = driver.workspace.proposal.rows[-1]

    driver.click_row(pinned)
    driver.keys("Ctrl+P")
    driver.settle()
    driver.press("Preview")
    assert driver.workspace.proposal.outcome == "fitted"
    assert not {pinned, unticked} & set(driver.workspace.proposal.rows)
    assert panel.steps.headings[1].child(0).checkState(0) == Qt.CheckState.Unchecked


def test_the_summary_shortcut_opens_that_of_the_plan(driver, dialog):
    dialog.reject()
    driver.keys("Ctrl+5")
    assert driver.dialog(SummaryDialog) and driver.workspace.proposal.outcome == "fitted"


def test_an_own_summary_outlasts_a_reload_also_over_voided_thinking(driver, talkative):
    driver.select_rows(1, 2)
    driver.press("Apply")
    driver.keys("Ctrl+3")
    talkative.target.setValue(1)
    driver.settle()
    driver.press("Edit the summary…")
    driver.dialog(SummaryDialog).editor.setPlainText("Read them all.")
    driver.press("Keep", driver.dialog(SummaryDialog))
    driver.keys("F5")
    driver.settle()
    assert summaries(driver.workspace.proposal.edits) == ["Read them all."]
