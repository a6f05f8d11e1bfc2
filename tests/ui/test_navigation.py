"""Folds, filters and subagents."""

import numpy as np

from tests.support.logs import ClaudeLog, coding_session
from tests.support.opening import DEMO


def test_a_subagent_and_abandoned_branches(driver):
    view = driver.open(DEMO)
    lines, total = view.transcript.rows.rowCount(), driver.workspace.context.total
    driver.window.run("abandoned")
    assert view.transcript.rows.rowCount() > lines and driver.workspace.context.total == total
    driver.click_row(next(row for row, m in enumerate(driver.workspace.context.session.messages) if m.tool == "Task"))
    driver.press("Open the subagent's own context")
    driver.settle()
    assert driver.view is not view and "cannot be saved" in driver.view.banners.texts["cannot-save"]


def listed(driver):
    return driver.view.transcript.rows.rows.tolist()


def test_a_fold_outlasts_new_messages_and_opens_for_a_row_that_is_looked_at(driver, tmp_path):
    log = coding_session(ClaudeLog())
    driver.open(path := log.write(tmp_path / "session.jsonl"))
    driver.select_rows(10, 18)
    driver.press("Apply")
    driver.window.run("fold")
    assert 12 not in listed(driver)
    log.user("One more thing")
    log.write(path)
    driver.keys("F5")
    driver.settle()
    assert 12 not in listed(driver) and driver.window.commands["fold"].isChecked()
    driver.workspace.look_at(12)
    assert 12 in listed(driver)


def test_filters_add_up_and_are_lifted_one_by_one(driver, tmp_path):
    workspace = driver.open(coding_session(ClaudeLog()).write(tmp_path / "session.jsonl")).workspace
    rows = np.arange(len(workspace.shown.states))
    workspace.set_filter("even", rows % 2 == 0)
    workspace.set_filter("early", rows < 5)
    assert listed(driver) == [0, 2, 4]
    workspace.set_filter("even", None)
    assert listed(driver) == [0, 1, 2, 3, 4]
