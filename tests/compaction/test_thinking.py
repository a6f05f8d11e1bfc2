"""Dropping thinking: as an edit, a finding and a step of a fit."""

import pytest

from inspector.compaction.clear import drop_thinking
from inspector.compaction.fit.planner import plan_fit
from inspector.compaction.pin import pin_rows
from inspector.findings.waste import waste
from inspector.model.edits import Drop
from inspector.model.message import Kind
from tests.support.logs import ClaudeLog, words
from tests.support.opening import ask, opened, row_with, sent


def thoughtful(folder, model="claude-opus-4-6"):
    log = ClaudeLog(model)
    for turn in range(10):
        log.user(f"Request {turn}")
        log.reply(f"Answer {turn}", words(f"Thought {turn}", 400))
    log.reply(thinking="Still at it", calls=[("Bash", {"command": "ls"}, "a.py")])
    return opened(log.write(folder / "session.jsonl"))


def test_only_thinking_goes_and_not_that_of_a_pin_or_of_unanswered_work(tmp_path):
    document = thoughtful(tmp_path)
    document.apply(pin_rows(document.context, [row_with(document.context, "Thought 3")]))
    stays = [row for row in sent(document.context) if not row[1].startswith("Thought") or "Thought 3" in row[1]]
    assert sent(drop_thinking(document.context).after) == stays and ("thinking", "Still at it") in stays


def test_a_provider_that_needs_it_keeps_it(tmp_path):
    context = thoughtful(tmp_path, "deepseek-v4-pro").context
    assert drop_thinking(context).outcome == "thinking_needed" and not waste(context)


def test_it_is_a_finding_and_a_listed_step(tmp_path):
    context = thoughtful(tmp_path).context
    (finding,) = waste(context)
    assert finding.kind == "old_thinking" and set(context.kinds[list(finding.rows)]) == {Kind.THINKING}
    plan = plan_fit(context, context.total - 2000, 4)
    assert not plan.shortfall and {type(step.edits[0]) for step in plan.steps} == {Drop}


def test_the_command_saves_what_it_previewed(tmp_path, capsys):
    answer = ask(capsys, "clear", thoughtful(tmp_path).session.address.path, "--thinking", "--save")
    assert answer["tokens_after"] < answer["tokens_before"] - 8000
    assert ask(capsys, "stats", answer["saved_to"])["context_tokens"] == pytest.approx(answer["tokens_after"], abs=5)
