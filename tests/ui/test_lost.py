from PySide6.QtWidgets import QApplication, QPushButton

from inspector.compaction.going_back import compactions
from inspector.compaction.lost.item import ESSENTIAL, LostKind
from inspector.model.message import State
from inspector.ui.features.lost.dialog import RewordDialog
from inspector.ui.features.lost.panel import LostPanel
from tests.support.opening import DEMO, sent


def lost_panel(driver):
    view = driver.open(DEMO)
    context = driver.workspace.context
    divider = context.cuts[compactions(context.session)[0]].divider
    links = view.transcript.links_on(int(view.transcript.rows.lines[divider]))
    next(link for link in links if link.label == "What was lost").run(divider)
    driver.settle()
    return view.part(LostPanel)


def test_a_lost_rule_is_previewed_brought_back_and_undone(driver):
    panel, before = lost_panel(driver), sent(driver.workspace.context)
    offered = [item for item in panel.items if item.kind is not LostKind.REFETCHED]
    at, rule = next((at, item) for at, item in enumerate(offered) if item.kind is LostKind.RULE)

    [link for link in panel.findChildren(QPushButton) if link.text() == "Bring back"][at].click()
    assert driver.view.bar.summary.text().startswith("Bring back 1 message: adds ~")
    assert sent(driver.workspace.context) == before and driver.workspace.current == rule.rows[0]
    driver.press("Apply")
    driver.settle()

    assert driver.workspace.context.state(rule.rows[0]) is State.LIVE
    assert rule.rows not in [item.rows for item in panel.items]
    driver.keys("Ctrl+Z")
    assert sent(driver.workspace.context) == before


def test_the_users_words_and_the_files_come_back_in_one_step(driver):
    panel, before = lost_panel(driver), sent(driver.workspace.context)
    rows = {row for item in panel.items if item.kind in ESSENTIAL for row in item.rows}
    driver.press("Bring These Back", panel)
    driver.press("Apply")
    driver.settle()
    assert len(rows) > 5 and driver.workspace.context.is_sent[list(rows)].all()
    assert not [item for item in panel.items if item.kind in ESSENTIAL]
    driver.keys("Ctrl+Z")
    assert sent(driver.workspace.context) == before


def test_they_are_copied_as_a_prompt_with_no_edit(driver):
    driver.press("Copy as a Prompt", lost_panel(driver))
    prompt = QApplication.clipboard().text()
    assert (
        "never modify anything under exports/" in prompt and "Which would you like?\n  I answered: Option 1" in prompt
    )
    assert not driver.workspace.context.edits and driver.workspace.proposal is None


def test_selecting_dimmed_rows_previews_bringing_them_back(driver):
    driver.open(DEMO)
    driver.select_rows(40, 41)
    assert {40, 41} <= set(driver.workspace.proposal.returned)
    assert not any(mode.isChecked() for mode in driver.view.bar.modes.values())


def test_an_undone_compaction_that_does_not_fit_goes_on_to_free_space(driver):
    panel = lost_panel(driver)
    driver.press("Undo This Compaction", panel)
    assert "goes on to Free space" in driver.view.bar.remarks.text()
    driver.press("Apply")
    driver.settle()
    assert driver.workspace.proposal.outcome == "fitted"
    driver.press("Apply")
    assert driver.workspace.context.total < driver.workspace.document.compacts_at


def test_many_rows_are_planned_in_the_background_unless_that_is_cancelled(driver, monkeypatch):
    panel, workspace = lost_panel(driver), driver.workspace
    driver.press("Undo This Compaction", panel)
    at_once = workspace.proposal
    monkeypatch.setattr("inspector.ui.features.lost.returns._ROWS_AT_ONCE", 0)
    driver.press("Undo This Compaction", panel)
    assert workspace.proposal.outcome == "working"
    driver.settle()
    assert (workspace.proposal.edits, workspace.proposal.notes) == (at_once.edits, at_once.notes)
    driver.press("Undo This Compaction", panel)
    workspace.cancel()
    driver.settle()
    assert workspace.proposal is None


def test_the_summary_can_be_reworded_and_still_leads_to_what_was_lost(driver):
    panel = lost_panel(driver)
    driver.press("Edit the Summary…", panel)
    dialog = driver.dialog(RewordDialog)
    assert not dialog.apply_button.isEnabled()
    dialog.editor.appendPlainText("Never touch the exports.")
    driver.press("Apply", dialog)
    driver.settle()
    (summary,) = [text for kind, text in sent(driver.workspace.context) if kind == "summary"]
    assert summary.endswith("Never touch the exports.") and panel.items


def test_continuing_from_a_turn_before_the_compaction(driver):
    driver.open(DEMO)
    driver.click_row(41)
    driver.window.commands["continue-from"].trigger()
    driver.press("Apply")
    context = driver.workspace.context
    assert context.sent[-1] == 41 and "summary" not in dict(sent(context))
