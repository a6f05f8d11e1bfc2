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
from tests.support.growing import aged
from tests.support.opening import ask
from tests.support.overhead_logs import write_sessions
from tests.support.real_agents.equipped import MCP_SERVER, equipped_session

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
    ("agent", "old", "new", "name"),
    [
        ("Codex", "cat VERSION", "cat /s/tide-tables/SKILL.md", "tide-tables"),
        ("Codex", '"exec_command"', '"find","namespace":"mcp__tickets"', "tickets"),
        ("pi", "cat VERSION", "cat /s/tide-tables/SKILL.md", "tide-tables"),
        ("pi", '"toolName":"bash"', '"toolName":"mcp__tickets__find"', "tickets"),
    ],
)
def test_uses_are_seen_in_the_other_agents(tmp_path, capsys, agent_home, agent, old, new, name):
    sample = equipped_session(agent_home(agent))
    lines = (json.dumps(json.loads(line), separators=(",", ":")) for line in sample.read_bytes().splitlines())
    (changed := tmp_path / "s.jsonl").write_text("\n".join(lines).replace(old, new) + "\n")
    assert unused(ask(capsys, "report", sample)).keys() - unused(ask(capsys, "report", changed)).keys() == {name}


@pytest.mark.parametrize("agent", ["Codex", "pi"])
def test_a_skill_is_used_when_its_file_is_read_from_a_folder_of_another_name(tmp_path, capsys, agent_home, agent):
    sample = equipped_session(agent_home(agent))
    text = sample.read_text("utf-8").replace("cat VERSION", "cat /s/tide-tables/SKILL.md")
    (changed := tmp_path / "s.jsonl").write_text(text.replace("tide-tables/SKILL.md", "sea/SKILL.md"), "utf-8")
    now_used = unused(ask(capsys, "report", sample)).keys() - unused(ask(capsys, "report", changed)).keys()
    assert now_used == {"tide-tables"}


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
    (home / ".claude/settings.json").write_text(line["setting"]["text"])
    assert ask(capsys, "report")["worth_doing"] == []


# Claude Code tidies up some seconds after its start, so its input is held open until it has.
WAITING = """
(echo '{"type": "user", "message": {"role": "user", "content": "hi"}}'
 for _ in $(seq 90); do [ -e ~/.claude/.last-cleanup ] && break; sleep 1; done; sleep 3) |
"$0" -p --input-format stream-json --output-format stream-json --verbose --mcp-config "$HOME/mcp.json"
"""


@pytest.mark.parametrize("is_set", [False, True])
def test_the_settings_work_in_claude_code(agent_home, is_set):
    home, remedies = agent_home("Claude Code"), format_named("claude-code").remedies
    expiry = remedies.expiry(Folders.of_user())
    younger, older = (
        home.write(f".claude/projects/-old/{digit * 8}-0000-4000-8000-{digit * 12}.jsonl", "{}\n") for digit in "12"
    )
    aged(younger, (expiry.days - 1) * DAY)
    aged(older, (expiry.days + 1) * DAY)
    home.write(".claude/skills/tide-tables/SKILL.md", "---\nname: tide-tables\ndescription: Load tides.\n---\nDo it.")
    home.write("mcp.json", {"mcpServers": {"tickets": {"command": sys.executable, "args": ["-c", MCP_SERVER]}}})
    if is_set:
        home.add_settings(".claude/settings.json", remedies.turn_off(["tide-tables"], ["tickets"]).text)
        home.add_settings(".claude/settings.json", expiry.remedy.text)
    home.variables["ENABLE_TOOL_SEARCH"] = "true"
    sent = "".join(request.text for request in home.run("bash", "-c", WAITING, home.program).requests)
    assert "system" in sent and (home.folder / ".claude/.last-cleanup").exists()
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
