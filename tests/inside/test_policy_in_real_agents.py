"""The policy that `connect --compact-at` installs, as it runs in the real Claude Code and pi."""

import json
import re
import sys
from itertools import pairwise
from pathlib import Path

import pytest

from inspector.compaction.restore import restore_cuts
from inspector.formats.registry import format_named
from inspector.model.message import Kind, State
from inspector.model.session import Author
from inspector.operations.running_policy import plan_inside
from inspector.replay.inside import fitting_at
from inspector.text.pointers import notices_in
from tests.support.opening import opened, save, sent
from tests.support.real_agents.exchange import Refusal, Reply, ToolCall
from tests.support.real_agents.models import ANSWER, Ramp, scripted
from tests.support.real_agents.terminal import Terminal
from tests.support.running_policy import (
    AGENTS,
    IMAGE,
    as_sent,
    connect,
    eventful_session,
    go_on,
    held_by_claude_code,
    placed,
    public_session,
    resume,
    resuming,
    write_logs,
)

both_agents = pytest.mark.parametrize("name", AGENTS)


def reading(numbers):
    return [f"uniq log{number}.txt" for number in numbers]


def falls(requests):
    sizes = [request.tokens for request in requests]
    return [before for before, after in pairwise(sizes) if after < 0.9 * before]


def summaries(requests):
    return sum(request.asks_for_summary for request in requests)


@both_agents
def test_four_compactions_in_one_turn_need_no_summary_and_read_as_our_cuts(name, agent_home):
    home = agent_home(name, scripted(reading(range(52))))
    write_logs(home, 52)
    connect(home, "--compact-at", "60k", "--fit-to", "38k")
    requests = go_on(home, "Read every log.", first=True).requests
    assert len(requests) == 53 and not summaries(requests)
    assert len(falls(requests)) >= 4 and all(52_000 < size < 64_000 for size in falls(requests))

    document = opened(*home.sessions)
    context, session = document.context, document.session
    assert not context.ledger.warnings and not session.compactions
    results = [row for row, message in enumerate(session.messages) if message.kind is Kind.TOOL_RESULT]
    assert [session.content(row).text[:9] for row in results] == [f"build {number:03}" for number in range(52)]
    (request,) = go_on(home, "Go on.").requests
    assert as_sent(request, without="Go on.") == as_sent(resume(home, context, document), without="Go on.")
    assert abs(context.total - request.tokens) < 0.03 * request.tokens

    (folder,) = {folder for _, text in request.turns for folder in notices_in(text).values()}
    saved = "".join(path.read_text() for path in Path(folder).glob("*.txt"))
    wholly_sent = [row for row in results if context.states[row] == State.LIVE]
    assert all(f"the port of job {at:03}" in saved for at, row in enumerate(results) if row not in wholly_sent)

    number = next(number for number, cut in context.cuts.items() if not context.why_not_restorable(number))
    restored = restore_cuts(context, [number]).after
    assert restored.total > context.total
    assert sent(opened(*save(document.loaded, restored, home.folder / "copy").address).context) == sent(restored)


@both_agents
@pytest.mark.parametrize("fault", ["crash", "time-out", "uninstalled"])
def test_a_broken_program_leaves_a_session_that_goes_on_until_the_agents_own_summary(name, fault, agent_home):
    def turn(size):
        return [Reply(calls=(ToolCall(AGENTS[name].shell, {"command": "echo hi"}),), input_tokens=size), Reply(ANSWER)]

    home = agent_home(name, scripted([*reading(range(9)), *turn(70_000)[:1], *turn(75_000)[:1], *turn(990_000)]))
    write_logs(home, 9)
    folder = connect(home, "--compact-at", "60k")
    answer = json.dumps({"threshold": 60_000, "variables": {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "100000"}})
    failing = "time.sleep(60)" if fault == "time-out" else "os.abort()"
    code = f"""import os, sys, time
open('called', 'a').write(sys.argv[2] + ' ')
print({answer!r}) if sys.argv[2] == 'threshold' else {failing}"""
    program = [str(home.folder / "gone")] if fault == "uninstalled" else [sys.executable, "-c", code]
    for path in folder.rglob("*.[jt]s"):
        text = re.sub(r"(?m)(?<=^export const program = ).*", lambda _: json.dumps(program), path.read_text())
        path.write_text(text.replace("PATIENCE_MS = 30000", "PATIENCE_MS = 3000"))
    done = go_on(home, "Work.", first=True)
    assert ANSWER in done.stdout
    assert [request.asks_for_summary for request in done.requests][:13] == [False] * 12 + [True]
    if fault != "uninstalled":
        assert (home.project / "called").read_text().startswith("threshold compact")


def test_claude_code_waits_for_the_end_of_a_turn_with_signed_thinking(agent_home):
    def signed(command):
        return Reply(calls=(ToolCall("Bash", {"command": command}),), thinking="Next.", signature="QUJD" * 60)

    steps = [*map(signed, reading(range(22))), Reply(ANSWER)]
    home = agent_home("Claude Code", scripted(steps))
    write_logs(home, 22)
    connect(home, "--compact-at", "60k", "--fit-to", "40k")
    requests = go_on(home, "Read every log.", first=True).requests
    assert not falls(requests) and not summaries(requests) and requests[-1].tokens > 70_000
    assert requests[-1].text.count("QUJD" * 60) == 22
    (request,) = go_on(home, "Go on.").requests
    assert request.tokens < 42_000 and "QUJD" not in request.text


@pytest.mark.parametrize("in_background", [False, True])
def test_a_subagent_keeps_claude_codes_own_threshold_while_the_policy_runs(agent_home, in_background):
    task = {"description": "Look", "prompt": "SUBTASK", "run_in_background": in_background}
    starting = ToolCall("Agent", {**task, "subagent_type": "general-purpose"})
    main = scripted([starting, *reading(range(26))])
    sizes = [30_000, 70_000, 90_000, 110_000, 130_000, 150_000, 160_000, 170_000, 175_000, 180_000]
    subagent = Ramp(sizes)

    def model(request):
        return (main if "Read every log." in str(request.turns[:2]) else subagent)(request)

    home = agent_home("Claude Code", model)
    write_logs(home, 26)
    connect(home, "--compact-at", "60k", "--fit-to", "40k")
    requests = home.ask("Read every log.", "--model", "claude-sonnet-4-6", "--allowedTools=Bash,Agent").requests
    assert subagent.before_summary == sizes[:8]
    own = [request for request in requests if "Read every log." in str(request.turns[:2])]
    assert falls(own) and (in_background or falls(own)[0] < 64_000) and not summaries(own)


def test_a_subagent_that_leaps_to_the_end_of_its_window_still_gets_its_summary(agent_home):
    task = {"description": "Look", "prompt": "SUBTASK", "subagent_type": "general-purpose", "run_in_background": False}
    main, subagent = scripted([ToolCall("Agent", task)]), Ramp([30_000, 195_000, 196_000, 197_000])
    home = agent_home("Claude Code", lambda each: (main if "Delegate." in str(each.turns[:2]) else subagent)(each))
    connect(home, "--compact-at", "60k")
    requests = home.ask("Delegate.", "--model", "claude-sonnet-4-6", "--allowedTools=Bash,Agent").requests
    assert subagent.before_summary == [30_000, 195_000]
    assert ANSWER in requests[-1].outputs[-1]


def test_stepping_aside_in_many_turns_does_not_switch_off_claude_codes_own_summary(agent_home):
    def turn(size):
        return [Reply(calls=(ToolCall("Bash", {"command": "echo hi"}),), input_tokens=size), Reply(ANSWER)]

    steps = [step for size in (*[70_000] * 5, 990_000) for step in turn(size)]
    home = agent_home("Claude Code", scripted(steps))
    connect(home, "--compact-at", "60k")
    requests = converse(home, [f"Request {number}" for number in range(6)])
    assert [at for at, request in enumerate(requests) if request.asks_for_summary] == [11]


def test_a_request_that_is_refused_as_too_long_just_below_the_threshold_gets_claude_codes_own_summary(agent_home):
    step = Reply(calls=(ToolCall("Bash", {"command": "echo hi"}),), input_tokens=125_000)
    refusal = Refusal(400, "prompt is too long: 131000 tokens > 128000 maximum")
    home = agent_home("Claude Code", scripted([step, step, step, refusal]))
    connect(home, "--compact-at", "140k")
    done = go_on(home, "Work.", first=True)
    assert summaries(done.requests) == 1 and ANSWER in done.stdout


def converse(home, prompts):
    """Have one process of Claude Code answer several prompts in turn."""
    terminal = Terminal(home, home.program, "--permission-mode", "default", "--allowedTools", "Bash")
    terminal.wait_for("Claude Code")
    for prompt in prompts:
        terminal.say(prompt)
        terminal.wait_for(rf"(?s){prompt}.*{ANSWER}")
    terminal.wait_for("Your compaction policy did not run")
    return [request for request in home.requests if request.tools]


@both_agents
@pytest.mark.parametrize("target", ["34k", "24k"])
def test_a_skill_an_image_a_goal_and_words_typed_in_mid_turn_survive(name, target, agent_home):
    home = agent_home(name, scripted([]))
    path = placed(home, eventful_session(name).records)
    connect(home, "--compact-at", "50k", "--fit-to", target)
    assert not summaries(home.ask("Carry on.", *resuming(home, path)).requests)
    request = home.ask("Go on.", *resuming(home, path)).requests[0]
    assert request.tokens < 0.85 * 50_000
    assert "SKILL-BODY" in request.text and "TYPED-IN-MID-TURN" in request.text
    if name == "Claude Code":
        assert IMAGE in request.text and "THE-GOAL" in request.text
        assert "Goal active: THE-GOAL" in home.ask("/goal", *resuming(home, path)).stdout
    document = opened(path)
    assert not document.session.compactions
    assert target == "34k" or any(cut.divider is not None for cut in document.session.cuts)
    copy = resume(home, document.context, document, "Once more.")
    request = home.ask("Once more.", *resuming(home, path)).requests[0]
    assert as_sent(request, without="Once more.") == as_sent(copy, without="Once more.")


@pytest.mark.parametrize("name, number", [*(("Claude Code", n) for n in range(5)), ("pi", 0)])
def test_on_a_public_session_the_request_is_that_of_a_saved_copy(name, number, agent_home):
    home = agent_home(name, scripted([]))
    records, size = public_session(AGENTS[name].format, number)
    path = placed(home, records)
    target = str(round(0.55 * size))
    connect(home, "--compact-at", str(round(0.9 * size)), "--fit-to", target)
    home.stand_in.model = lambda request: Reply(ANSWER, input_tokens=size if name == "pi" else None)
    assert not summaries(home.ask("Carry on.", *resuming(home, path)).requests)
    connect(home, "--no-policy")
    home.stand_in.model = scripted([])
    document = opened(path)
    assert any(cut.automatic and cut.author is Author.USER for cut in document.session.cuts)
    copy = resume(home, document.context, document)
    hooked = home.ask("Go on.", *resuming(home, path)).requests[0]
    assert as_sent(hooked, without="Go on.") == as_sent(copy, without="Go on.")

    # That copy rests on our reading of what the agent wrote. This one is saved from the session before the hook ran.
    lines = path.read_text("utf-8").splitlines(keepends=True)
    ran = next(
        at for at in range(len(records), len(lines)) if re.search('"(compact_boundary|context_edit)"', lines[at])
    )
    before = home.write(path.with_name("before.jsonl"), "".join(lines[:ran]))
    document, agent = opened(before), AGENTS[name].format
    now = document.context
    held = (
        {"leaf": json.loads(lines[ran - 1])["id"]} if name == "pi" else {"handles": list(held_by_claude_code(before))}
    )
    running = format_named(agent).compaction_hook.running(now.draft(now), held)
    planned = plan_inside(now, running, fitting_at(agent, round(0.9 * size), int(target)), 200_000)
    fitted = resume(home, planned, document)
    assert without_reminders(hooked) == without_reminders(fitted)


def without_reminders(request):
    """Claude Code puts some reminders first after a compaction, and with the newest prompt otherwise."""
    text = "\n".join(as_sent(request, without="Carry on."))
    return re.sub(r"(?s)<system-reminder>.*?</system-reminder>\n?", "", text).splitlines()
