"""The Free space panel as a whole. Each of its methods has tests of its own."""

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtGui import QEnterEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from inspector.model.session import Address
from inspector.text.numbers import format_estimate
from inspector.ui.features.follow import Follower
from inspector.ui.features.space.best_plan import BestPlan
from inspector.ui.features.space.panel import SpacePanel
from inspector.ui.shell.opener import STUCK_DEMO
from tests.support.driver import LEFT
from tests.support.keys import ENV_FILE
from tests.support.work import begun, finish, read, reads, run, source, work

FULL, ROOMY = 30_000, 200_000


@pytest.fixture
def log():
    return finish(work(begun(), read("twice.py"), *reads("a", 20), read("twice.py")))


@pytest.fixture
def path(log, tmp_path):
    return log.write(tmp_path / "session.jsonl")


def opened_panel(driver, address, window=FULL, row=None):
    driver.window.opener.open(address, window, row)
    driver.settle()
    return driver.view.part(SpacePanel)


@pytest.fixture
def panel(driver, path):
    return opened_panel(driver, Address(path))


def free(driver, panel):
    QTest.mouseClick(panel.free_button, LEFT)
    driver.settle()


def test_it_opens_on_a_nearly_full_session_with_a_plan_but_no_preview(driver, panel):
    assert panel.isVisible() and panel.free_button.isEnabled() and driver.workspace.proposal is None
    assert panel.causes.text().startswith("Most of it is 22 file reads (~") and not panel.notice.isVisible()


def test_it_gives_way_once_to_a_message_that_is_clicked(driver, panel):
    driver.click_row(0)
    assert driver.view.detail.isVisible()
    driver.keys("Ctrl+3")
    driver.click_row(int(driver.view.workspace.outline.rows[-1]))
    assert panel.isVisible()


@pytest.mark.parametrize(("window", "row"), [(ROOMY, None), (FULL, 2)], ids=["with room", "opened at a row"])
def test_it_stays_shut_and_plans_nothing(driver, path, window, row):
    panel = opened_panel(driver, Address(path), window, row)
    assert driver.view.detail.isVisible() and not panel.causes.text() and not panel.free_button.isEnabled()


def test_it_leaves_a_stuck_session_to_the_doctor(driver):
    panel = opened_panel(driver, STUCK_DEMO, 10_000)
    assert driver.workspace.is_nearly_full and not panel.isVisible()


def test_it_opens_when_a_session_grows_nearly_full(driver, log, path):
    panel = opened_panel(driver, Address(path), 80_000)
    assert not panel.isVisible()
    work(log, *reads("b", 60)).write(path)
    driver.keys("F5")
    driver.settle()
    assert panel.isVisible()


@pytest.mark.parametrize("method", ["Best plan", "Old outputs", "Safe automatic snip", "Findings, one by one"])
def test_the_button_frees_what_it_says_in_one_undo_step(driver, panel, method):
    driver.free_space(method)
    driver.keys("Esc")
    driver.settle()
    before, said = driver.workspace.context.total, panel.free_button.text()
    free(driver, panel)
    assert said == f"Free {format_estimate(before - driver.workspace.context.total)}"
    assert len(driver.workspace.document.done) == 1


def test_the_button_applies_its_own_plan_while_a_selection_is_previewed(driver, panel):
    planned = panel.offer.proposal.edits
    driver.view.show_as("messages")
    driver.pick_row(2)
    driver.keys("Ctrl+3")
    assert driver.workspace.proposal.edits != planned
    free(driver, panel)
    assert driver.workspace.document.done[0].edits == planned


def test_no_plan_of_the_last_method_can_be_applied_while_the_next_is_made(driver, panel):
    panel.choice.setCurrentText("Old outputs")
    assert not panel.free_button.isEnabled() and not driver.view.bar.apply_button.isEnabled()


def test_a_plan_that_reached_its_target_is_not_followed_by_a_deeper_one_and_undo_brings_it_back(driver, path):
    panel = opened_panel(driver, Address(path), 60_000)
    driver.keys("Ctrl+3")
    driver.settle()
    planned = panel.offer.proposal.edits
    free(driver, panel)
    assert not panel.free_button.isEnabled()
    driver.keys("Ctrl+Z")
    driver.settle()
    assert panel.offer.proposal.edits == planned and panel.free_button.isEnabled()


def test_the_plan_and_the_sentence_follow_a_growing_file_without_blanking(driver, panel, log, path):
    steps, freed, seen = driver.view.part(BestPlan).steps, panel.offer.proposal.freed, []
    panel.offer.changed.connect(lambda: seen.append(bool(steps.headings and panel.causes.text())))
    finish(work(log, run("make all", source("made", 2000)))).write(path)
    driver.keys("F5")
    driver.settle()
    assert panel.offer.proposal.before is driver.workspace.context and panel.offer.proposal.freed > freed
    assert "`make all`" in panel.causes.text() and seen and all(seen) and driver.workspace.proposal is None


def test_a_busy_agent_outdates_neither_a_plan_that_is_being_made_nor_one_that_is_pointed_at(driver, panel, log, path):
    follower, session, spot = driver.view.part(Follower), driver.workspace.context.session, panel.free_button.pos()
    driver.workspace.set_window(FULL + 1000)
    work(log, read("later.py")).write(path)
    follower.check()
    QApplication.sendEvent(panel.free_button, QEnterEvent(spot, spot, spot))
    driver.settle()
    follower.check()
    driver.settle()
    assert driver.workspace.context.session is session and panel.free_button.isEnabled()

    QApplication.sendEvent(panel.free_button, QEvent(QEvent.Type.Leave))
    follower.check()
    driver.settle()
    assert driver.workspace.context.session is not session


def test_the_plan_spares_a_new_pin(driver, panel):
    row = panel.offer.proposal.rows[-1]
    driver.view.show_as("messages")
    driver.click_row(row)
    driver.keys("Ctrl+P")
    driver.keys("Ctrl+3")
    driver.settle()
    assert panel.offer.proposal.edits and row not in panel.offer.proposal.rows


def test_the_target_follows_a_new_size_of_the_window(driver, panel):
    driver.workspace.set_window(40_000)
    driver.settle()
    assert driver.view.part(BestPlan).target.value() >= 45
    assert FULL // 2 < panel.offer.proposal.after.total <= 20_000


def test_a_plan_that_was_given_up_out_of_sight_is_made_again(driver, panel):
    panel.choice.setCurrentText("Old outputs")
    driver.keys("Esc")
    driver.keys("Ctrl+1")
    for window in (ROOMY, FULL):
        driver.workspace.set_window(window)
    driver.keys("Ctrl+3")
    driver.settle()
    assert panel.free_button.isEnabled()


def test_secrets_and_noise_are_named_when_there_are_some(driver, log, path):
    log.user("Hello!")
    work(log, run("cat .env", ENV_FILE)).write(path)
    panel = opened_panel(driver, Address(path))
    assert panel.notice.isVisible() and panel.notice.text() == "6 secrets and 1 noisy message found: review"


def test_clear_is_offered_only_for_a_selection_with_an_output(driver, path):
    driver.open(path)
    clear, button = driver.window.commands["clear"], driver.view.bar.modes["clear"]
    driver.pick_row(0)
    assert not clear.isEnabled() and not button.isVisible()
    driver.select_rows(0, 2)
    assert clear.isEnabled() and button.isVisible()
