"""What was never used, the ranking of what is worth doing, and its settings in the real agent."""

import json
import sys
from types import SimpleNamespace

import pytest

from inspector.formats.folders import Folders
from inspector.formats.registry import format_named
from inspector.library.overview import Overview, SpendingShare
from inspector.library.worth_doing import Suggestion, ranked, threshold_suggestions
from tests.library.test_thresholds import advice, cheapest_at, trials
from tests.replay.test_settings_in_agents import run
from tests.summaries.test_real_agents import put
from tests.support.agents import PROGRAMS
from tests.support.growing import aged
from tests.support.opening import ask
from tests.support.overhead_logs import write_sessions
from tests.support.samples import SHARED

DAY = 86400
SKILLS = {"tides": 2000, "berths": 20, "notes": 20, "plug:maps": 20}


def unused(report):
    return {each["name"]: each["sessions"] for each in report["never_used"]}


def test_any_use_anywhere_takes_a_name_off_the_list(home, capsys):
    equipment = {"skills": SKILLS, "servers": ["tickets", "claude.ai Mail"]}
    first, *_ = write_sessions(home, 3, **equipment)
    assert unused(ask(capsys, "report")) == dict.fromkeys([*SKILLS, "tickets", "claude_ai_Mail"], 3)
    write_sessions(home, 1, 3, calls=[("Skill", {"skill": "maps"}, "Loaded")], **equipment)
    write_sessions(home, 1, 4, "other", typed="<command-name>/notes</command-name>", **equipment)
    (subagent,) = write_sessions(home, 1, 5, calls=[("mcp__claude_ai_Mail__tool1", {}, "No mail")])
    (folder := first.with_suffix("") / "subagents").mkdir(parents=True)
    subagent.rename(folder / "agent-a.jsonl")
    assert unused(ask(capsys, "report", "--project", "shop")) == {"tides": 4, "berths": 4, "tickets": 4}


def test_what_is_turned_off_already_is_no_longer_listed(home, capsys):
    write_sessions(home, 5, skills=SKILLS)
    write_sessions(home, 1, 5, skills={"berths": 20})
    report = ask(capsys, "report")
    assert (unused(report), report["worth_doing"]) == ({"berths": 6}, [])


def test_turning_off_is_advised_from_five_sessions_and_only_where_it_is_proved(home, capsys):
    write_sessions(home, 4, skills=SKILLS, servers=["tickets"])
    assert ask(capsys, "report")["worth_doing"] == []
    write_sessions(home, 1, 4, skills=SKILLS, servers=["tickets"])
    report = ask(capsys, "report")
    (line,) = report["worth_doing"]
    assert json.loads(line["setting"]["text"]) == {
        "skillOverrides": dict.fromkeys(["berths", "notes", "tides"], "user-invocable-only"),
        "permissions": {"deny": ["mcp__tickets"]},
    }
    assert report["never_used"][0]["tokens"] == pytest.approx(5 * 2 * 2000 * 1.3, rel=0.25)
    whole = sum(each["cost"] for each in report["never_used"]) / report["cost"]
    assert 0.9 * whole < line["share"] < whole


@pytest.mark.parametrize(
    ("file", "old", "new", "name"),
    [
        ("codex-0.177", "cat VERSION", "cat /s/tide-tables/SKILL.md", "tide-tables"),
        ("codex-0.177", '"exec_command"', '"find","namespace":"mcp__tickets"', "tickets"),
        ("pi-1.10", "cat VERSION", "cat /s/tide-tables/SKILL.md", "tide-tables"),
        ("pi-1.10", '"toolName":"bash"', '"toolName":"mcp__tickets__find"', "tickets"),
    ],
)
def test_uses_are_seen_in_the_other_agents(tmp_path, capsys, file, old, new, name):
    if not (sample := SHARED / f"samples/overhead/{file}.jsonl").exists():
        pytest.skip("the samples in ../shared are absent")
    lines = (json.dumps(json.loads(line), separators=(",", ":")) for line in sample.read_bytes().splitlines())
    (changed := tmp_path / "s.jsonl").write_text("\n".join(lines).replace(old, new) + "\n")
    assert unused(ask(capsys, "report", sample)).keys() - unused(ask(capsys, "report", changed)).keys() == {name}


def test_the_warning_leads_and_savings_follow_by_size_down_to_two_percent():
    overview = Overview(total=SpendingShare("All", tokens=1000, cost=100))
    found = [Suggestion("unused", str(cost), "", None, cost=cost) for cost in (1.9, 2, 30, -5)]
    found.append(Suggestion("expiry", "warning", "", None))
    assert [each.headline for each in ranked(overview, found)] == ["warning", "30", "2"]


def test_the_warning_counts_the_sessions_near_the_limit_until_a_period_is_set(home, capsys):
    for path, days in zip(write_sessions(home, 3), (22, 24, 26.5), strict=True):
        aged(path, days * DAY)
    (line,) = ask(capsys, "report")["worth_doing"]
    assert line["headline"] == "Claude Code is about to delete 2 old sessions"
    assert line["detail"].endswith("in 3 days.")
    put(home / ".claude/settings.json", line["setting"]["text"])
    assert ask(capsys, "report")["worth_doing"] == []


SERVER = """
import json, sys
for message in map(json.loads, sys.stdin):
    result = {"protocolVersion": "2024-11-05", "capabilities": {"tools": {}}}
    result["serverInfo"] = {"name": "t", "version": "1"}
    result["tools"] = [{"name": "find", "inputSchema": {"type": "object"}}]
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
"""
# Claude Code tidies up some seconds after its start, so its input is held open until it has.
WAITING = """
(echo '{"type": "user", "message": {"role": "user", "content": "hi"}}'
 for _ in $(seq 90); do [ -e ~/.claude/.last-cleanup ] && [ -s ~/requests ] && break; sleep 1; done; sleep 3) |
"$0" -p --input-format stream-json --output-format stream-json --verbose --mcp-config "$HOME/mcp.json"
"""


@pytest.mark.parametrize("is_set", [False, True])
def test_the_settings_work_in_claude_code(home, monkeypatch, is_set):
    if not (claude := PROGRAMS.get("CLAUDE_BIN")):
        pytest.skip("needs CLAUDE_BIN")
    remedies = format_named("claude-code").remedies
    expiry = remedies.expiry(Folders.of_user())
    younger, older = (home / f".claude/projects/-old/{digit * 8}-0000-4000-8000-{digit * 12}.jsonl" for digit in "12")
    for path, days in ((younger, expiry.days - 1), (older, expiry.days + 1)):
        put(path, "{}\n")
        aged(path, days * DAY)
    put(home / ".claude/skills/tide-tables/SKILL.md", "---\nname: tide-tables\ndescription: Load tides.\n---\nDo it.")
    put(home / "mcp.json", json.dumps({"mcpServers": {"tickets": {"command": sys.executable, "args": ["-c", SERVER]}}}))
    if is_set:
        values = json.loads(remedies.turn_off(["tide-tables"], ["tickets"]).text) | json.loads(expiry.remedy.text)
        put(home / ".claude/settings.json", json.dumps(values))
    monkeypatch.setitem(PROGRAMS, "SHELL_BIN", "bash")
    variables = {"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": "http://127.0.0.1:8765", "PORT": "8765"}
    variables |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "ENABLE_TOOL_SEARCH": "true"}
    run(home, "SHELL_BIN", "mock_anthropic.py", ["-c", WAITING, claude], **variables)
    sent = (home / "requests").read_text()
    assert "system" in sent and (home / ".claude/.last-cleanup").exists()
    assert ("tide-tables" in sent, "mcp__tickets__find" in sent) == (not is_set, not is_set)
    assert (younger.exists(), older.exists()) == (True, is_set)


@pytest.mark.parametrize("held", [1.0, 0.25])
def test_a_threshold_saves_no_more_than_its_share_of_what_the_period_holds(held):
    found = advice([trials(cheapest_at(80_000)) for _ in range(12)])
    overview = Overview(sessions=[SimpleNamespace(item=each) for each in found.sessions])
    overview.total.add(0, 1000, held * found.present.cost.expected)
    (line,) = threshold_suggestions(overview, [found])
    assert line.cost == pytest.approx(held * (found.present.cost.expected - found.recommended.cost.expected))
    assert line.cost > 0 and line.remedy.text == found.recommended.setting.text
    assert threshold_suggestions(overview, [found._replace(thin=True)]) == []
