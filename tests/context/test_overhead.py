"""The fixed overhead, split by name."""

import pytest

from inspector.context.breakdown import GroupBy, breakdown
from inspector.formats.reading.overhead import list_entries
from tests.support.built import BUILT
from tests.support.logs import ClaudeLog
from tests.support.opening import ask, opened
from tests.support.overhead_logs import equipped
from tests.support.real_agents.equipped import MEMORY, equipped_session


def named(capsys, path):
    return {(part["kind"], part["name"]): part["tokens"] for part in ask(capsys, "stats", path)["overhead"]}


def test_an_older_file_names_what_was_injected_and_leaves_the_rest_unnamed(tmp_path, capsys):
    log = equipped(ClaudeLog(), skills={"tides": 100, "plug:berths": 300}, servers=["claude.ai Mail"])
    log.user("Go")
    first = log.context
    log.reply("Done")
    parts = named(capsys, log.write(tmp_path / "s.jsonl"))
    assert sum(parts.values()) == first
    assert parts["skill", "plug:berths"] == pytest.approx(3 * parts["skill", "tides"], rel=0.1)
    assert [name for kind, name in parts if kind == "mcp"] == ["claude_ai_Mail"]
    assert parts["unnamed", None] == opened(tmp_path / "s.jsonl").context.overhead


def test_a_stored_request_is_split_by_tool_less_those_that_are_deferred(tmp_path, capsys):
    log = ClaudeLog()
    log.user("Go")
    size = 4 * log.context // 3
    tools = [{"name": name, "description": "x" * size} for name in ("Bash", "mcp__tickets__find", "Later")]
    tools[-1]["defer_loading"] = True
    for shape in ({"system": [{"text": "Give a title."}]}, {"system": [{"text": "x" * size}], "tools": tools}):
        log.records.append({"type": "api-request-shape", "shape": shape})
    log.reply("Done")
    parts = named(capsys, log.write(tmp_path / "s.jsonl"))
    del parts["prompt", "the conversation so far"]
    third = pytest.approx(size / 4, rel=0.02)
    assert parts == {("prompt", "system prompt"): third, ("tool", "Bash"): third, ("mcp", "tickets"): third}


@pytest.mark.parametrize("odd", [None, 7, "text", [None, 7, {"path": 1, "name": []}], {"system": 3, "tools": [4, {}]}])
def test_fields_of_another_shape_name_nothing_and_break_nothing(tmp_path, capsys, odd):
    log = ClaudeLog()
    log.records.append({"type": "api-request-shape", "shape": odd})
    for kind in ("skill_listing", "deferred_tools_delta", "mcp_instructions_delta", "instructions"):
        log.attachment("some text", kind)
        log.records[-1]["attachment"].update(dict.fromkeys(("addedNames", "addedBlocks", "files"), odd))
    log.user("Go")
    first = log.context
    log.reply("Done")
    assert sum(named(capsys, log.write(tmp_path / "s.jsonl")).values()) == first


def test_a_description_may_hold_a_list_of_its_own():
    listing = "Skills:\n- a: Use it for\n- many things\n- p:b: Other\n- bare\n"
    assert [name for name, _ in list_entries(listing)] == ["a", "p:b", "bare"]


@pytest.mark.parametrize("name", BUILT)
def test_the_view_adds_up_to_the_overhead_and_injected_rows_in_every_format(tmp_path, name):
    BUILT[name](path := tmp_path / "s.json")
    context = opened(path).context
    shares = breakdown(context, GroupBy.OVERHEAD)
    rows = sorted({row for share in shares for row in share.rows})
    assert sum(share.tokens for share in shares) == context.overhead + context.ledger.counts.sizes[rows].sum()
    assert all(share.tokens > 0 for share in shares)


@pytest.mark.parametrize("name", ["Claude Code", "Codex", "pi"])
def test_what_the_real_agents_were_given_is_found_by_name(capsys, agent_home, name):
    parts = named(capsys, equipped_session(agent_home(name)))
    assert {("skill", "release-notes"), ("skill", "tide-tables"), ("mcp", "tickets")} <= parts.keys()
    # The stand-in reports a token for every four characters.
    memory = [tokens for (kind, _), tokens in parts.items() if kind == "memory"]
    assert memory == [pytest.approx(len(MEMORY) / 4, rel=0.15)]
