from inspector.compaction.bring_back import bring_back
from inspector.compaction.lost import what_was_lost, why_not_compared
from tests.support.codex_logs import CodexLog
from tests.support.logs import ClaudeLog
from tests.support.opening import ask, opened, row_with
from tests.support.samples import sample

RULE = "Never delete migration files by hand."
REVIEW = "Review findings: " + " ".join(f"defect{n} weakens module{n}." for n in range(60))
SOURCE = "\n".join(f"def handler_number_{n}(request): return {n}" for n in range(150))
TESTS = "\n".join(f"tests/test_case_number_{n}.py passed" for n in range(200))


def story(log, summary, **how):
    read, run = ("Read", {"file_path": "handlers.py"}, SOURCE), ("Bash", {"command": "pytest"}, TESTS)
    log.user(f"Please review this branch. {RULE}")
    log.reply(calls=[read, run, ("Edit", {"file_path": "billing.py"}, "ok")])
    log.reply(REVIEW)
    log.user("ok, thanks")
    log.reply("You are welcome.")
    log.compact(summary, **how)
    log.user("Show me the review findings again")
    log.reply(calls=[read, run])
    log.reply("Here they are.")
    return log


def lost_in(log, folder):
    context = opened(log.write(folder / "session.jsonl")).context
    return context, {item.kind.value: item for item in what_was_lost(context)}


def test_each_kind_of_loss_is_found_and_the_one_asked_for_leads(tmp_path):
    context, lost = lost_in(story(ClaudeLog(), "We talked."), tmp_path)
    assert next(iter(lost)) == "answer" and lost["answer"].rows == (row_with(context, "defect0"),)
    assert f"row {row_with(context, 'findings again') + 1}" in lost["answer"].reason
    assert (lost["rule"].title, lost["files"].title) == (RULE, "billing.py")
    # Running the tests again is no fetching.
    assert [item.title for item in what_was_lost(context) if item.cost] == ["handlers.py"]
    assert abs(lost["refetched"].cost / lost["refetched"].tokens - 1) < 0.1


def test_what_the_summary_holds_or_was_brought_back_is_not_lost(tmp_path):
    summary = f"A review of the branch changed billing.py. Migrations: files are never deleted by hand. {REVIEW}"
    assert set(lost_in(story(ClaudeLog(), summary), tmp_path)[1]) == {"refetched"}
    context, lost = lost_in(story(ClaudeLog(), "We talked."), tmp_path)
    assert "rule" not in [item.kind for item in what_was_lost(bring_back(context, lost["rule"].rows).after)]


def test_an_encrypted_summary_is_said_not_to_be_compared(tmp_path):
    context, lost = lost_in(story(CodexLog(), "Secret", encrypted=True), tmp_path)
    assert "encrypted" in why_not_compared(context)
    assert "summary" not in lost["answer"].reason and "rule" not in lost


def test_a_real_review_that_the_user_asked_for_again_comes_first(capsys):
    first, *_ = ask(capsys, "lost", sample("real/claude-code/v2.0.76-compact.jsonl"))
    assert (first["rows"], first["kind"], first["compaction"]) == ([79], "answer", 1)
