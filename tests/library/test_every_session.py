"""`sessions`, `report` and `search` miss nothing that an agent keeps, and repeat nothing."""

import json
import os
import time

import pytest

from inspector import main
from inspector.document.library import session_files
from inspector.formats.registry import read_session
from inspector.formats.subagents import listed_subagents, started_by_calls
from inspector.model.errors import no_progress
from inspector.model.session import Address
from tests.support.atif_logs import AtifLog
from tests.support.codex_logs import THREAD, CodexLog
from tests.support.logs import ClaudeLog, coding_session
from tests.support.other_logs import GeminiLog, OpenCodeLog, write_json, write_lines
from tests.support.part_logs import SESSION, ClineLog, CopilotLog, QwenLog
from tests.support.pi_logs import PiLog
from tests.support.refusing import refuse

NEEDLE = "Look for the needle"
CLAUDE = f".claude/projects/p/{SESSION}"


def made(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


@pytest.fixture
def ask(capsys):
    def ask(*arguments):
        assert main([*map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return ask


def sent(path, name=None):
    return sum(call.input or 0 for call in read_session(Address(path, name))[0].calls)


def claude_subagent(label="1"):
    log = ClaudeLog()
    log.user(f"{NEEDLE} {'and more ' * int(label)}")
    log.reply("Found")
    for record in log.records:
        record |= {"isSidechain": True, "uuid": record["uuid"] + label}
    log.records[1]["parentUuid"] = log.records[0]["uuid"]
    return log


def claude_in(place):
    def write(home):
        path = coding_session(ClaudeLog()).write(made(home / f"{CLAUDE}.jsonl"))
        log = claude_subagent()
        log.records[0]["sessionId"] = SESSION
        child = log.write(made(path.parent / place))
        if "subagents" in place:
            write_json(child.with_suffix(".meta.json"), {"agentType": "Explore"})
            write_lines(child.with_name("journal.jsonl"), [{"type": "started"}])
        return Address(path), Address(child)

    return write


def claude_inside(home):
    log, child = coding_session(ClaudeLog()), claude_subagent()
    log.records += child.records
    path = log.write(made(home / f"{CLAUDE}.jsonl"))
    return Address(path), Address(path, child.records[0]["uuid"])


def qwen(home):
    project = home / ".qwen/projects/p"
    child = QwenLog(0).user(NEEDLE).reply("Found").write(made(project / f"subagents/{SESSION}/agent-1.jsonl"))
    return Address(QwenLog().write(made(project / f"chats/archive/{SESSION}.jsonl"))), Address(child)


def gemini(home):
    chats, child = home / ".gemini/tmp/shop/chats", GeminiLog(0)
    child.user(NEEDLE)
    child.reply("Found")
    child.records[-1]["tokens"] = {"input": 777, "output": 5}
    path = write_lines(made(chats / f"session-2026-01-01T10-00-{SESSION[:8]}.jsonl"), GeminiLog().records)
    return Address(path), Address(write_lines(made(chats / SESSION / "one.jsonl"), child.records))


def cline(home):
    log = ClineLog()
    path = log.write(made(home / f".cline/data/sessions/{log.id}/{log.id}.messages.json"))
    messages = ClineLog(0).user(NEEDLE).reply("Found").records
    teammate = {**json.loads(path.read_text("utf-8")), "agent": "teammate", "sessionId": "mate", "messages": messages}
    return Address(path), Address(write_json(path.with_name("mate.messages.json"), teammate))


def copilot(home):
    log = CopilotLog()
    own = len(log.records)
    for event in log.user(NEEDLE).reply("Found").records[own:]:
        event["agentId"] = "running"
    path = log.write(made(home / f".copilot/session-state/{SESSION}/events.jsonl"))
    return Address(path), Address(path, "running")


def opencode(home):
    parent, child = OpenCodeLog(), OpenCodeLog(0)
    child.info["id"] = "ses_child"
    child.user({"type": "text", "text": NEEDLE})
    child.reply({"type": "text", "text": "Found"})
    path = child.database(parent.database(made(home / ".local/share/opencode/opencode.db")), parent.info["id"])
    return Address(path, parent.info["id"]), Address(path, "ses_child")


FAMILIES = {
    "interrupted": claude_in(f"{SESSION}/subagents/agent-1.jsonl"),
    "workflow": claude_in(f"{SESSION}/subagents/workflows/run/agent-1.jsonl"),
    "beside": claude_in("agent-1.jsonl"),
    "inside": claude_inside,
    **{write.__name__: write for write in (qwen, gemini, cline, copilot, opencode)},
}


@pytest.mark.parametrize("way", ["usual", "folder", "file"])
@pytest.mark.parametrize("name", FAMILIES)
def test_a_subagent_that_no_call_names_is_counted_searched_and_offered(name, way, home, ask):
    parent, child = FAMILIES[name](home)
    top = home / parent.path.relative_to(home).parts[0]
    places = {"usual": [], "folder": [top], "file": [parent.path]}[way]
    assert [each["path"] for each in ask("sessions", *places)] == [str(parent.path)]
    report = ask("report", *places)
    assert (report["sessions"], report["unreadable"]) == (1, [])
    assert (report["input_tokens"], report["parts"]["subagents"]["tokens"]) == (
        sent(*parent) + sent(*child),
        sent(*child),
    )
    (hit,) = ask("search", "NEEDLE", *places)
    assert (hit["path"], hit["session"], hit["rows"]) == (str(child.path), child.session, [1])
    assert hit["subagent_of"]["path"] == str(parent.path)
    (listing,) = listed_subagents(read_session(parent)[0], no_progress)
    assert listing.address == child


def test_an_embedded_trajectory_that_no_step_names_counts(tmp_path, ask):
    path = coding_session(AtifLog()).write(tmp_path / "trajectory.json")
    child = coding_session(AtifLog(), 1)
    child.user(NEEDLE)
    inner = json.loads(child.write(path.with_suffix(".tmp")).read_text("utf-8")) | {"trajectory_id": "inner"}
    for step in inner["steps"]:
        step.get("metrics", {})["prompt_tokens"] = 777
    write_json(path, json.loads(path.read_text("utf-8")) | {"subagent_trajectories": [inner]})
    assert ask("report", path)["parts"]["subagents"]["tokens"] == 3 * 777
    assert [hit["session"] for hit in ask("search", "needle", path)] == ["inner"]


def test_a_running_subagent_is_counted_afresh_while_its_session_waits(home, ask):
    parent, child = FAMILIES["interrupted"](home)
    os.utime(parent.path, (1e9, 1e9))
    before, log = ask("report")["calls"], claude_subagent()
    log.leaf = log.records[-1]["uuid"]
    log.user("More", isSidechain=True)
    log.reply("Found more")
    log.records[-1] |= {"isSidechain": True, "timestamp": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())}
    log.write(child.path)
    assert (ask("report")["calls"], ask("report", "--days", 1)["calls"]) == (before + 1, 1)


def test_a_subagent_counts_without_what_it_repeats_and_without_its_session(home, ask):
    parent, child = FAMILIES["interrupted"](home)
    child.path.with_name("agent-aside.jsonl").write_bytes(parent.path.read_bytes())
    whole = sent(*parent) + sent(*child)
    assert ask("report")["input_tokens"] == whole
    parent.path.unlink()
    assert ask("report")["input_tokens"] == whole


def test_parallel_subagents_that_are_alike_in_time_and_usage_all_count(home, ask):
    parent, child = FAMILIES["workflow"](home)
    child.path.with_name("agent-2.jsonl").write_bytes(child.path.read_bytes().replace(b'"msg_', b'"msg_other'))
    assert ask("report")["input_tokens"] == sent(*parent) + 2 * sent(*child)


def test_an_interrupted_subagent_opens_from_its_call(home):
    parent, child = FAMILIES["interrupted"](home)
    log = ClaudeLog()
    log.user("Explore")
    log.reply(calls=[("Agent", {"prompt": "Look"}, "[Request interrupted by user]")])
    write_json(child.path.with_suffix(".meta.json"), {"toolUseId": "toolu_1_0"})
    assert started_by_calls(read_session(Address(log.write(parent.path)))[0]) == {child: 1}


def test_a_codex_thread_that_is_named_alone_counts_the_threads_that_it_spawned(tmp_path, ask):
    log, child = CodexLog(), coding_session(CodexLog(thread="child"))
    log.user("Delegate")
    log.reply(calls=[("spawn_agent", {"message": "Look"}, '{"agent_id": "child"}')])
    paths = log.write(tmp_path / "rollout-parent.jsonl"), child.write(tmp_path / "rollout-child.jsonl")
    assert ask("report", paths[0])["input_tokens"] == ask("report", tmp_path)["input_tokens"] == sum(map(sent, paths))


def test_search_finds_text_that_is_in_another_file_of_the_session(home, ask):
    log = ClineLog(2).compact().talk()
    path = log.write(made(home / f".cline/data/sessions/{log.id}/{log.id}.messages.json"))
    assert "work so far" not in path.read_text("utf-8")
    assert [hit["path"] for hit in ask("search", "work so far")] == [str(path)]
    day, first = home / ".codex/sessions/2026/01/01", CodexLog()
    first.user(NEEDLE)
    first.write(made(day / f"rollout-2026-01-01T10-00-00-{THREAD}.jsonl"))
    reverted = CodexLog(history_base={"thread_id": THREAD, "end_ordinal_exclusive": len(first.records)})
    reverted.user("Again")
    path = reverted.write(day / f"rollout-2026-01-01T11-00-00-{THREAD}_2.jsonl")
    assert [hit["path"] for hit in ask("search", "needle")] == [str(path)]


def test_search_reads_an_output_that_the_agent_saved_but_no_text_that_we_cut(home, ask):
    output = made(home / CLAUDE / "tool-results/b1.txt")
    log = ClaudeLog()
    log.user("Run it")
    log.reply(calls=[("Bash", {"command": "make"}, f"<persisted-output>Saved to: {output} and 1.txt")])
    log.write(home / f"{CLAUDE}.jsonl")
    for folder in (home / CLAUDE / "cut", home / f"{CLAUDE}.cut"):
        made(folder / "1.txt").write_text(NEEDLE)
    assert ask("search", "needle") == ask("search", "needle", home / ".claude") == []
    output.write_text(f"Much output. {NEEDLE}")
    assert [hit["rows"] for hit in ask("search", "needle")] == [[3]] and len(ask("sessions", home / ".claude")) == 1


def test_openclaws_archives_are_sessions_and_its_checkpoints_are_not(home, ask):
    stamp, sessions = "2026-12-20T12-00-00.000Z", home / ".openclaw-work/agents/main/sessions"
    kept = ["a.jsonl", f"b.jsonl.reset.{stamp}", f"c.jsonl.deleted.{stamp}"]
    for name in (*kept, f"a.jsonl.bak.{stamp}", f"a.checkpoint.{SESSION}.jsonl", "a.trajectory.jsonl"):
        coding_session(PiLog()).write(made(sessions / name))
    assert sorted(file.path.name for file in session_files()) == kept
    assert {*kept} < {file.path.name for file in session_files([sessions], usual=False)}
    assert len(ask("search", "Answer 1")) == 3


@pytest.mark.parametrize("folder", [".claude", ".claude/projects/p", f"{CLAUDE}/subagents"])
def test_a_folder_that_cannot_be_read_is_named_once_and_passed_over(folder, home, monkeypatch, capsys):
    FAMILIES["workflow"](home)
    kept, _ = qwen(home)
    refuse(monkeypatch, home / folder)
    for command in (["sessions"], ["search", "Answer"], ["report"], ["sessions", home / ".claude", home / ".qwen"]):
        assert main([*map(str, command)]) == 0
        printed = "".join(capsys.readouterr())
        assert "Qwen Code" in printed and printed.count("Permission denied") == 1 and str(home / folder) in printed
    assert kept.path in [file.path for file in session_files()]


@pytest.mark.parametrize(
    ("log", "own", "setting", "inside"),
    [
        (lambda: coding_session(PiLog()), ".pi/agent", '{"sessionDir": %s}', "s.jsonl"),
        (QwenLog, ".qwen", '{ // moved\n"advanced": {"runtimeOutputDir": %s}}', "projects/p/chats/s.jsonl"),
    ],
)
def test_a_folder_that_an_agents_settings_name_is_searched(log, own, setting, inside, home, tmp_path, monkeypatch):
    monkeypatch.chdir(made(tmp_path / "project/x").parent)
    in_project = tmp_path / "project" / own.partition("/")[0]
    for settings, given, folder in (
        (home / own, "~/moved", home / "moved"),
        (home / own, "~\\on//windows", home / "on/windows"),
        (home / own, str(tmp_path / "far"), tmp_path / "far"),
        (home / own, ".kept", tmp_path / "project/.kept"),
        (in_project, ".own", tmp_path / "project/.own"),
    ):
        made(settings / "settings.json").write_text(setting % json.dumps(given), "utf-8")
        path = log().write(made(folder / inside))
        assert [file.path for file in session_files()] == [path]


def test_a_folder_that_two_paths_lead_to_is_listed_once(home):
    path = coding_session(PiLog()).write(made(home / ".openclaw/agents/main/sessions/a.jsonl"))
    try:
        (home / ".clawdbot").symlink_to(home / ".openclaw", target_is_directory=True)
    except OSError:
        pytest.skip("This user may not make links.")
    assert [file.path for file in session_files()] == [path]
