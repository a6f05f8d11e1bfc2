"""The window and `stats` show where a policy runs inside the agent, and the list shows what each run cleared."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from inspector import main
from inspector.model.message import State
from inspector.model.session import Action
from inspector.operations import connecting
from inspector.replay.inside import fitting_at, for_agent
from inspector.replay.policy import Clearing, Policy
from inspector.ui.session.use_in_agent import UseDialog
from tests.support.driver import LEFT
from tests.support.logs import ClaudeLog, MiniCodeLog, coding_session
from tests.support.opening import ask
from tests.support.running_policy import AGENTS, eventful_session, run_policy


def cleared_session(tmp_path, name="Claude Code", runs=(range(14),)):
    """Write a session in which a policy that only clears ran after each range of turns."""
    path, log = tmp_path / "11111111-1111-4111-8111-111111111111.jsonl", None
    for turns in runs:
        log = eventful_session(name, turns, log)
        run_policy(log, path, for_agent(Policy(clear=Clearing(on=True, at=0.35)), AGENTS[name].format))
    return path


def clears(context):
    return [cut for cut in context.cuts.values() if cut.action is Action.CLEAR]


def spoken(transcript, line):
    return transcript.rows.index(line).data(Qt.ItemDataRole.AccessibleTextRole)


def press_restore(driver, row):
    transcript = driver.view.transcript
    _, card = transcript.split_box(driver.box_of(row), int(transcript.rows.lines[row]))
    QTest.mouseClick(transcript.viewport(), LEFT, pos=transcript.itemDelegate().restore_link(card).center())


def install(policy):
    connecting.carry_out(connecting.plan_connection("claude-code", policy))


@pytest.mark.parametrize("name", AGENTS)
@pytest.mark.parametrize("shown_as", ["turns", "messages"])
def test_each_run_that_cleared_has_a_card_below_its_last_output_that_restores_it(driver, tmp_path, name, shown_as):
    view = driver.open(cleared_session(tmp_path, name, (range(14), range(14, 21))), shown_as=shown_as)
    transcript, before = view.transcript, view.workspace.context
    first, second = clears(before)
    lines = [int(transcript.rows.lines[cut.rows[-1]]) for cut in (first, second)]
    assert list(transcript.rows.clears) == lines
    assert f"{first.count} outputs cleared, " in spoken(transcript, lines[0])
    height = transcript.rowHeight(lines[0])

    press_restore(driver, first.rows[-1])
    states = view.workspace.context.states
    assert (states[list(first.rows)] == State.LIVE).all() and (states[list(second.rows)] == State.CLEARED).all()
    assert list(transcript.rows.clears) == lines[1:] and transcript.rowHeight(lines[0]) < height

    driver.keys("Ctrl+Z")
    assert list(transcript.rows.clears) == lines and view.workspace.context.total == before.total


@pytest.mark.parametrize("shown_as", ["turns", "messages"])
def test_the_arrows_stop_on_a_card_of_cleared_outputs_and_a_key_restores_it(driver, tmp_path, shown_as):
    view = driver.open(cleared_session(tmp_path, "pi", (range(14), range(14, 21))), shown_as=shown_as)
    transcript, cut = view.transcript, clears(view.workspace.context)[0]
    line = int(transcript.rows.lines[cut.rows[-1]])
    transcript.setFocus()
    transcript.select_line(line)
    stops = []
    for key in ("Down", "Down", "Up", "Up", "Down"):
        driver.keys(key)
        stops.append((transcript.current_line, transcript.current_card))
    assert stops == [(line, line), (line + 1, None), (line, line), (line, None), (line, line)]
    driver.keys("Ctrl+R")
    assert (view.workspace.context.states[list(cut.rows)] == State.LIVE).all()


def test_runs_that_end_in_one_line_share_a_card(driver, tmp_path):
    path, log = tmp_path / "11111111-1111-4111-8111-111111111111.jsonl", eventful_session("pi", range(1))
    log.user("Read every log.")
    for run in range(2):
        for step in range(12):
            log.reply(calls=[("bash", {"command": f"cat {run}-{step}"}, "a line of the log\n" * 1000)])
        run_policy(log, path, for_agent(Policy(clear=Clearing(on=True, at=0.3)), "pi"))
    view = driver.open(path, shown_as="turns")
    rows = [row for cut in clears(view.workspace.context) for row in cut.rows]
    if view.workspace.outline.is_unfolded(1):
        view.transcript.toggle_heading(1)
    assert view.transcript.rows.clears.keys() == {1}
    assert spoken(view.transcript, 1).endswith(f"{len(rows)} outputs cleared in 2 runs")
    press_restore(driver, rows[-1])
    assert (view.workspace.context.states[rows] == State.LIVE).all()


def test_a_clear_whose_rows_are_filtered_out_has_no_card(driver, tmp_path):
    view = driver.open(cleared_session(tmp_path))
    context = view.workspace.context
    view.workspace.set_filter("test", np.asarray(context.states != State.CLEARED))
    assert not view.transcript.rows.clears


def test_the_gauge_and_the_chart_mark_the_policy_until_it_is_stopped(driver, tmp_path):
    install(fitting_at("claude-code", 140_000))
    view = driver.open(cleared_session(tmp_path))

    def names():
        return [mark.name for mark in view.chart.key.places]

    assert "Your policy runs at 140k" in names() and "Your policy runs at 140k" in view.gauge.toolTip()
    assert any(name.startswith("Claude Code compacts at") for name in names())

    dialog = UseDialog(view, "claude-code", None, "Stop?", "Stop", [])
    with driver.qtbot.waitActive(dialog):
        dialog.open()
    driver.press("Stop", dialog)
    driver.window.activateWindow()
    driver.qtbot.waitUntil(lambda: "Your policy runs" not in view.gauge.toolTip())
    assert "Your policy runs at 140k" not in names()


def test_stats_gives_the_policys_threshold_beside_the_agents(tmp_path, home, capsys):
    path = cleared_session(tmp_path)
    usual = ask(capsys, "stats", path)
    assert usual["policy_runs_at"] is None
    install(fitting_at("claude-code", 140_000))
    assert ask(capsys, "stats", path) == {**usual, "policy_runs_at": 140_000}
    main(["stats", str(path)])
    assert "\nYour policy runs at 140k.\n" in capsys.readouterr().out
    other = coding_session(MiniCodeLog()).write(tmp_path / "other.jsonl")
    assert ask(capsys, "stats", other)["policy_runs_at"] is None
    subagent = coding_session(ClaudeLog())
    for record in subagent.records:
        record["isSidechain"] = True
    assert ask(capsys, "stats", subagent.write(tmp_path / "agent-1.jsonl"))["policy_runs_at"] is None


@pytest.mark.parametrize("text", ["not = [toml", 'name = "No stage of ours"'])
def test_a_policy_file_that_cannot_run_has_no_threshold(tmp_path, home, capsys, text):
    install(fitting_at("claude-code", 140_000))
    (connecting.connection_of("claude-code").folder / connecting.POLICY_FILE).write_text(text)
    assert ask(capsys, "stats", cleared_session(tmp_path))["policy_runs_at"] is None
