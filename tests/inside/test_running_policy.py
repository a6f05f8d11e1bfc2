"""Running a policy for an agent's extension, and reading what the agent then writes. The agents are imitated here."""

import json
from pathlib import Path

import pytest

from inspector import main
from inspector.compaction.restore import restore_cuts
from inspector.context.derive import after
from inspector.context.receipts import receipt
from inspector.formats.compaction_hook import StepAsideError
from inspector.model.edits import BringBack
from inspector.model.message import Kind, State
from inspector.operations import connecting, running_policy
from inspector.replay.inside import fitting_at, for_agent
from inspector.replay.policy import Clearing, Policy, Snipping
from inspector.text.pointers import file_number, file_numbers, notices_in
from tests.support.logs import SIGNING, ClaudeLog, words
from tests.support.opening import ask, opened, save, sent, shown
from tests.support.pi_logs import PiLog
from tests.support.running_policy import AGENTS, eventful_session, held_by_claude_code, run_policy

both_agents = pytest.mark.parametrize("name", AGENTS)


def fitting(name, threshold=60_000, target=36_000):
    return fitting_at(AGENTS[name].format, threshold, target)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "11111111-1111-4111-8111-111111111111.jsonl"


@pytest.fixture
def plans(monkeypatch):
    """Collect the context that each run planned."""
    made, plan = [], running_policy.plan_inside
    monkeypatch.setattr(running_policy, "plan_inside", lambda *given: made.append(plan(*given)) or made[-1])
    return made


@both_agents
@pytest.mark.parametrize("target", [50_000, 40_000, 28_000])
def test_each_of_several_runs_reads_back_as_it_was_planned_and_can_be_restored(name, target, path, plans):
    log = None
    for turns in (range(14), range(14, 21), range(21, 28)):
        log = eventful_session(name, turns, log)
        run_policy(log, path, fitting(name, target=target))
        document = opened(path)
        assert sent(document.context) == sent(plans[-1])
        assert shown(document.context) == shown(plans[-1])
    context = document.context
    assert not document.session.compactions and not context.ledger.warnings
    assert {receipt(context, cut).who for cut in context.cuts.values() if cut.automatic} == {"by your policy"}
    assert shown(opened(save(document.loaded, context).address.path).context) == shown(context)

    number = next(
        number for number, cut in context.cuts.items() if cut.automatic and not context.why_not_restorable(number)
    )
    restored = restore_cuts(context, [number]).after
    assert restored.total > context.total
    assert shown(opened(save(document.loaded, restored).address.path).context) == shown(restored)


@pytest.mark.parametrize("target", [40_000, 28_000])
def test_a_run_reads_back_around_words_that_only_an_older_versions_queue_holds(target, path, plans):
    log = eventful_session("Claude Code")
    at = next(at for at, record in enumerate(log.records) if "Out5x0 line" in json.dumps(record)) + 1
    taken = next(at for at, record in enumerate(log.records) if "Out5x2 line" in json.dumps(record)) - 3
    log.records.insert(taken, {"type": "queue-operation", "operation": "remove"})
    log.records.insert(at, {"type": "queue-operation", "operation": "enqueue", "content": "Use tabs"})
    run_policy(log, path, fitting("Claude Code", target=target))
    document = opened(path)
    assert ("user", "Use tabs") in sent(document.context)
    assert sent(document.context) == sent(plans[0]) and not document.session.compactions


@both_agents
def test_every_pointer_leads_to_a_file_with_what_was_cut_and_the_session_is_only_read(name, path, plans):
    log = eventful_session(name)
    before = log.write(path).read_bytes()
    run_policy(log, path, fitting(name, target=30_000))
    assert path.read_bytes().startswith(before)
    context = opened(path).context
    texts = [context.content(row).text for row in context.sent.tolist()]
    (folder,) = {Path(folder) for text in texts for folder in notices_in(text).values()}
    saved = "".join((folder / f"{number}.txt").read_text("utf-8") for text in texts if (number := file_number(text)))
    cut = [
        row
        for row in context.order.tolist()
        if context.kinds[row] == Kind.TOOL_RESULT and context.states[row] != State.LIVE
    ]
    assert cut and all(context.original(row).text in saved for row in cut)


@both_agents
def test_a_policys_snip_and_clear_stages_run_too(name, path, plans):
    stages = {"snip": Snipping(on=True, at=0.3, target=0.25), "clear": Clearing(on=True, at=0.2)}
    run_policy(eventful_session(name), path, for_agent(Policy(**stages), AGENTS[name].format))
    context = opened(path).context
    assert sent(context) == sent(plans[0])
    assert {State.SNIPPED, State.CLEARED} <= set(context.states.tolist())


@both_agents
def test_the_agents_own_summary_after_a_run_keeps_what_it_preserves(name, path):
    log = eventful_session(name)
    run_policy(log, path, fitting(name))
    newest = next(record for record in reversed(log.records) if "Answer 13" in json.dumps(record.get("message", "")))
    log.compact("THE SUMMARY", [newest.get("uuid") or newest["id"]])
    context = opened(log.write(path)).context
    assert [kind for kind, _ in sent(context)] == ["summary", "assistant"]
    assert State.ABANDONED not in context.states


def test_a_fork_without_the_originals_still_knows_our_dividers_and_can_run_again(path, plans):
    log = eventful_session("Claude Code")
    run_policy(log, path, fitting("Claude Code", target=30_000))
    planned = [kind for kind, _ in sent(plans[0])]
    start = next(at for at, record in enumerate(log.records) if record.get("subtype") == "compact_boundary")
    log.records[:start] = [{"type": "mode"}] * start
    kinds = [kind for kind, _ in sent(opened(log.write(path)).context)]
    assert kinds == planned and "summary" in kinds
    run_policy(eventful_session("Claude Code", range(14, 21), log), path, fitting("Claude Code", target=40_000))
    assert sent(opened(path).context) == sent(plans[1])


def files_in(folder):
    return {int(file.stem): file.read_text("utf-8") for file in folder.rglob("*.txt")}


@both_agents
def test_a_run_after_a_rewind_leaves_the_files_of_the_other_branch_alone(name, path):
    log = eventful_session(name, range(3))
    fork = log.leaf, log.context
    run_policy(eventful_session(name, range(3, 14), log), path, fitting(name, target=30_000))
    earlier = files_in(path.parent)
    log.leaf, log.context = fork
    run_policy(eventful_session(name, range(40, 51), log), path, fitting(name, target=30_000))
    assert earlier.items() < files_in(path.parent).items()


@pytest.mark.parametrize("target", [30_000, 45_000])
def test_the_folder_of_a_fork_also_holds_the_files_that_its_parent_cut(target, path):
    log = eventful_session("Claude Code")
    run_policy(log, path, fitting("Claude Code", target=target))
    parents = files_in(path.with_suffix(""))
    start = next(at for at, record in enumerate(log.records) if record.get("subtype") == "compact_boundary")
    log.records[:start] = [{"type": "mode"}] * start
    fork = path.with_name("fork.jsonl")
    run_policy(eventful_session("Claude Code", range(14, 21), log), fork, fitting("Claude Code", target=40_000))
    files, context = files_in(fork.with_suffix("")), opened(fork).context
    texts = [*(context.content(row).text for row in context.sent.tolist()), *files.values()]
    assert parents.items() < files.items()
    assert {number for text in texts for number in file_numbers(text)} == files.keys()
    document = opened(fork)
    assert files_in(save(document.loaded, document.context).recall).keys() == files.keys()


@both_agents
def test_a_copy_names_its_own_folder_after_the_messages_of_a_marker_were_brought_back(name, path):
    run_policy(eventful_session(name), path, fitting(name, target=28_000))
    document = opened(path)
    number, cut = next((number, cut) for number, cut in document.context.cuts.items() if cut.divider is not None)
    spoken = tuple(row for row in cut.rows if document.context.kinds[row] != Kind.THINKING)
    saved = save(document.loaded, after(document.context, BringBack(number, spoken)))
    context = opened(saved.address.path).context
    named = {folder for row in context.sent.tolist() for folder in notices_in(context.content(row).text).values()}
    assert named == {str(saved.recall)}


@both_agents
@pytest.mark.parametrize("edit", [["snip", "--range", "1:1", "--leave-out"], ["redact", "--text", "Out3x1"]])
def test_a_copy_without_pointers_still_knows_the_dividers_of_a_run(name, edit, path, capsys):
    def dividers(path):
        return [kind for kind, _ in sent(opened(path).context) if kind in (Kind.SUMMARY.key, Kind.SNIP_MARKER.key)]

    run_policy(eventful_session(name), path, fitting(name, target=28_000))
    copy = Path(ask(capsys, edit[0], path, *edit[1:], "--save")["saved_to"])
    assert "summary" in dividers(path) and set(dividers(copy)) >= set(dividers(path))
    assert "<cut>" not in copy.read_text("utf-8")


def test_a_result_is_not_cleared_from_under_the_notice_that_travels_with_it(path):
    log = ClaudeLog()
    log.user("Build it.")
    for step in range(30):
        log.reply(calls=[("Bash", {"command": f"make {step}"}, words(f"Output{step}", 700))])
        if step == 4:
            log.attachment("The user changed NOTICED.py", "edited_text_file")
        if step == 5:
            error = {"role": "assistant", "model": "<synthetic>", "content": [{"type": "text", "text": "Overloaded"}]}
            log.add("assistant", message=error, isApiErrorMessage=True)
            log.attachment("The user changed AFTER-THE-ERROR.py", "edited_text_file")
        if step == 6:
            log.add("attachment", attachment={"type": "from_a_newer_version", "state": 1})
    run_policy(log, path, fitting("Claude Code", target=45_000))
    held = json.dumps(held_by_claude_code(path))
    assert "NOTICED.py" in held and "from_a_newer_version" in held and "AFTER-THE-ERROR.py" in held
    assert "Output3 " not in held


def test_pi_never_gets_our_words_inside_a_reply(path):
    log = eventful_session("pi")
    answer = run_policy(log, path, fitting("pi", target=28_000))
    roles = {record["id"]: record["message"]["role"] for record in log.records if "message" in record}
    hosts = [edit["targetId"] for edit in answer["entries"] if "<cut>" in json.dumps(edit.get("replacement"))]
    assert hosts and {roles[host] for host in hosts} <= {"user", "toolResult"}


@pytest.mark.parametrize("make", [ClaudeLog, PiLog])
def test_it_waits_for_the_end_of_a_turn_whose_thinking_is_signed(make, path):
    name = "pi" if make is PiLog else "Claude Code"
    log = eventful_session(name, log=make(SIGNING))
    log.user("One more thing.")
    log.reply(thinking="Look first.", calls=[("Bash", {"command": "ls"}, "a.py")])
    log.records = json.loads(json.dumps(log.records).replace('"c2ln"', json.dumps("c2ln" * 50)))
    with pytest.raises(StepAsideError, match="waits for this turn to end"):
        run_policy(log, path, fitting(name))
    log.reply("Done.")
    run_policy(log, path, fitting(name))
    assert "thinking" not in dict(sent(opened(path).context))


def test_an_older_claude_keeps_the_thinking_that_opens_the_turn_in_progress(path):
    log = eventful_session("Claude Code", range(4))
    log.user("One long thing.")
    for step in range(25):
        log.reply(thinking=words(f"Step{step}", 200), calls=[("Bash", {"command": f"make {step}"}, words("Made", 500))])
    run_policy(log, path, fitting("Claude Code"))
    thinking = [text.split()[0] for kind, text in sent(opened(path).context) if kind == "thinking"]
    assert thinking[0] == "Step0" and thinking[-1] == "Step24" and "Step1" not in thinking


@both_agents
@pytest.mark.parametrize(
    "threshold, target, reason", [(16_000, 13_000, "out of reach"), (160_000, 90_000, "it starts at 160k")]
)
def test_it_steps_aside_and_writes_nothing_if_it_is_not_due_or_cannot_get_well_below(
    name, threshold, target, reason, path
):
    with pytest.raises(StepAsideError, match=reason):
        run_policy(eventful_session(name), path, fitting(name, threshold, target))
    assert list(path.parent.iterdir()) == [path]


@both_agents
def test_it_steps_aside_for_a_record_that_it_does_not_know(name, path):
    log = eventful_session(name)
    log.add(*(["message"] if name == "pi" else ["hologram"]), message={"role": "hologram", "content": "?"})
    log.user("And now?")
    with pytest.raises(StepAsideError, match=r"do not know|does not hold|not in the session"):
        run_policy(log, path, fitting(name))


@pytest.mark.parametrize(
    "agent, version",
    [("claude-code", "2.1.300"), ("claude-code", "2.2.0"), ("pi", "0.73.1"), ("pi", "2.0.0"), ("pi", "")],
)
def test_it_steps_aside_for_a_version_that_it_does_not_know(agent, version):
    with pytest.raises(StepAsideError, match="does not know how"):
        running_policy.threshold_of(agent, fitting_at(agent, 60_000), {"version": version, "window": 200_000})


def test_it_steps_aside_if_the_file_never_catches_up(path, monkeypatch):
    monkeypatch.setattr(running_policy, "_SECONDS_FOR_THE_FILE", 0)
    handles = [*held_by_claude_code(eventful_session("Claude Code").write(path)), "not-written"]
    request = {"file": str(path), "window": 200_000, "version": "2.1.358", "handles": handles}
    with pytest.raises(StepAsideError, match="not in the session's file"):
        running_policy.compact("claude-code", fitting("Claude Code"), request)


@pytest.mark.parametrize(
    "window, threshold, variables",
    [
        (1_000_000, 400_000, {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "433000"}),
        (200_000, 167_000, {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "200000"}),
    ],
)
def test_a_window_that_is_too_small_for_the_threshold_lowers_it(window, threshold, variables):
    request = {"version": "2.1.360", "window": window}
    answer = running_policy.threshold_of("claude-code", fitting_at("claude-code", 400_000), request)
    assert answer == {"threshold": threshold, "usual": window - 33_000, "variables": variables}


def test_connect_installs_keeps_and_drops_a_policy(capsys):
    def installed(*flags):
        names = {Path(path).name for path in ask(capsys, "connect", "pi", *flags)["installed"]}
        return connecting.connection_of("pi").policy, "compact.ts" in names

    assert installed() == (None, False)
    assert installed("--compact-at", "100k", "--fit-to", "50k") == (fitting_at("pi", 100_000, 50_000), True)
    assert installed() == (fitting_at("pi", 100_000, 50_000), True)
    assert installed("--no-policy") == (None, False)


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["pi", "--fit-to", "40k"], "needs --compact-at"),
        (["pi", "--compact-at", "60k", "--fit-to", "59k"], "Fit to 51k or less"),
        (["pi", "--policy", "pi"], "only compresses"),
        (["codex", "--compact-at", "60k"], "Codex"),
    ],
)
def test_connect_refuses_a_policy_that_cannot_run(arguments, message, capsys, home):
    assert main(["connect", *arguments]) == 1
    assert message in capsys.readouterr().err and not list(home.iterdir())
