import pytest

from inspector.compaction.bring_back import bring_back
from inspector.compaction.lost import as_prompt, bring_back_essentials, what_was_lost, why_not_compared
from inspector.compaction.snip import snip_selection
from tests.support.codex_logs import CodexLog
from tests.support.logs import ClaudeLog
from tests.support.opening import ask, opened, row_with, sent
from tests.support.samples import sample
from tests.support.work import edit, read, run, source, work

RULE = "Never delete migration files by hand."
REVIEW = "Review findings: " + " ".join(f"defect{n} weakens module{n}." for n in range(60))
SOURCE = "\n".join(f"def handler_number_{n}(request): return {n}" for n in range(150))
TESTS = "\n".join(f"tests/test_case_number_{n}.py passed" for n in range(200))


def story(log, summary, **how):
    looks = [read("handlers.py", SOURCE), run("pytest", TESTS)]
    log.user(f"Please review this branch. {RULE}")
    log.reply(calls=[*looks, ("Edit", {"file_path": "billing.py"}, "ok")])
    log.reply(REVIEW)
    log.user("ok, thanks")
    log.reply("You are welcome.")
    log.compact(summary, **how)
    log.user("Show me the review findings again")
    log.reply(calls=looks)
    log.reply("Here they are.")
    return log


def lost_in(log, folder):
    context = opened(log.write(folder / "session.jsonl")).context
    return context, {item.kind.value: item for item in what_was_lost(context)}


def test_the_users_words_and_the_files_lead(tmp_path):
    context, lost = lost_in(story(ClaudeLog(), "We talked."), tmp_path)
    assert list(lost) == ["rule", "files", "answer", "refetched"]
    assert (lost["rule"].title, lost["files"].title) == (RULE, "billing.py")
    assert lost["answer"].rows == (row_with(context, "defect0"),)
    assert f"row {row_with(context, 'findings again') + 1}" in lost["answer"].reason
    # Running the tests again is no fetching.
    assert [item.title for item in what_was_lost(context) if item.cost] == ["handlers.py"]
    assert abs(lost["refetched"].cost / lost["refetched"].tokens - 1) < 0.1


def test_a_rule_is_lost_unless_it_is_there_word_for_word(tmp_path):
    assert "rule" in lost_in(story(ClaudeLog(), "Migrations are never deleted by hand."), tmp_path)[1]
    assert "rule" not in lost_in(story(ClaudeLog(), '- "never delete **migration** files by hand"'), tmp_path)[1]
    context, lost = lost_in(story(ClaudeLog(), "We talked."), tmp_path)
    assert "rule" not in [item.kind for item in what_was_lost(bring_back(context, lost["rule"].rows).after)]


def test_what_the_user_cut_is_not_offered_again(tmp_path):
    context, lost = lost_in(story(ClaudeLog(), "We talked."), tmp_path)
    snipped = snip_selection(bring_back(context, lost["rule"].rows).after, lost["rule"].rows).after
    assert RULE not in as_prompt(what_was_lost(snipped))


def compacted_after(*steps):
    """Each step is a request, or a reply's keyword arguments."""
    log = ClaudeLog()
    for step in ("Start.", {"text": "Ready."}, *steps, {"text": "Done."}):
        log.user(step) if isinstance(step, str) else log.reply(**step)
    log.compact("We talked.")
    return log


@pytest.mark.parametrize(
    ("said", "is_rule"),
    [
        ("Fix it, but don't touch the public API.", True),
        ("From now on answer in Spanish.", True),
        ("古いテーブルは消さないでください。", True),
        ("I don't know why it fails.", False),
        ("It is defined in env.go but never called anywhere.", False),
        ("Must we keep the old table?", False),
        ("See this:\n```\nerror: value must be positive\n```", False),
    ],
)
def test_what_reads_as_a_rule(tmp_path, said, is_rule):
    assert ("rule" in lost_in(compacted_after(said), tmp_path)[1]) is is_rule


@pytest.mark.parametrize(
    ("reply", "is_decision"), [("B", True), ("Yes, go ahead and commit.", False), ("Why do we need one?", False)]
)
def test_a_short_reply_comes_back_with_its_question(tmp_path, reply, is_decision):
    question = "A) one table\nB) two tables\n\nWhich do you prefer?"
    context, lost = lost_in(compacted_after("Design it.", {"text": question}, reply), tmp_path)
    assert ("decision" in lost) is is_decision
    if is_decision:
        texts = [text for _, text in sent(bring_back_essentials(context, list(lost.values())).after)]
        assert texts[texts.index(question) + 1] == "B"
        assert "> B) two tables" in as_prompt([lost["decision"]]) and "I answered: B" in as_prompt([lost["decision"]])


def test_answers_and_refusals_inside_results_come_back_with_their_calls(tmp_path):
    asking = (
        "AskUserQuestion",
        {"questions": [{"question": "Which store?"}]},
        'User has answered your questions: "Which store?"="Postgres". You can now continue with the answers in mind.',
    )
    refusal = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
    refused = [("Bash", {"command": "npm i"}, refusal + words, True) for words in ("We use pnpm here.", "Hang on.")]
    context, _ = lost_in(compacted_after("Go.", *({"calls": [call]} for call in (asking, *refused))), tmp_path)
    items = what_was_lost(context)
    assert as_prompt(items).endswith("- (Asked: Which store?) Postgres\n- (Refusing: Run `npm i`) We use pnpm here.")
    after = bring_back_essentials(context, items).after
    assert [kind for kind, _ in sent(after) if kind.startswith("tool")] == ["tool_call", "tool_result"] * 2
    assert not what_was_lost(after)


def test_a_file_that_was_removed_or_seen_again_is_not_being_edited(tmp_path):
    calls = [edit("kept.py"), edit("seen.py"), edit("gone.py"), run("rm gone.py", "ok")]
    log = work(compacted_after("Go.", {"calls": calls}), read("seen.py"))
    assert lost_in(log, tmp_path)[1]["files"].quotes == ("kept.py",)


@pytest.mark.parametrize("pasted", [0, 1500])
def test_the_request_in_hand_comes_back_unless_it_is_huge(tmp_path, pasted):
    log, request = ClaudeLog(), "Move the orders to Postgres, one table at a time."
    log.user(f"{request}\n{source('log', pasted)}")
    work(log, edit("orders.py")).compact("We talked.")
    context, lost = lost_in(work(log, read("other.py")), tmp_path)
    items = list(lost.values())
    assert bring_back_essentials(context, items).after.is_sent[0] == (not pasted)
    assert request in as_prompt(items) and len(as_prompt(items)) < 3000


def test_an_encrypted_summary_is_said_not_to_be_compared(tmp_path):
    context, lost = lost_in(story(CodexLog(), "Secret", encrypted=True), tmp_path)
    assert "encrypted" in why_not_compared(context) and "rule" not in lost


def test_the_command_line_prints_the_prompt_and_brings_the_same_things_back(tmp_path, capsys):
    path = story(ClaudeLog(), "We talked.").write(tmp_path / "session.jsonl")
    prompt = ask(capsys, "lost", path, "--prompt")["prompt"]
    assert f"- {RULE}" in prompt and "- billing.py" in prompt and "defect0" not in prompt
    copy = ask(capsys, "restore", path, "--lost", "-o", tmp_path / "copy")["saved_to"]
    assert RULE in str(ask(capsys, "context", copy)) and ask(capsys, "lost", copy, "--prompt") == {"prompt": ""}


def test_an_answer_that_the_user_asks_for_again_is_listed(tmp_path, capsys):
    log = ClaudeLog()
    log.user("Please look at this branch.")
    log.reply(f"{REVIEW} The heron ledger drifts at midnight.")
    for turn in range(4):
        log.user(f"Now tidy part {turn}.")
        log.reply(f"Part {turn} is tidy.")
    log.compact("Some parts were tidied.")
    log.user("Go back to the review findings from earlier, about the heron ledger")
    log.reply("I no longer have them.")
    path = log.write(tmp_path / "session.jsonl")
    assert [item["rows"] for item in ask(capsys, "lost", path) if "come back to it" in item["reason"]] == [[2]]


def test_a_real_review_that_the_user_asked_for_again_is_listed(capsys):
    items = ask(capsys, "lost", sample("real/claude-code/v2.0.76-compact.jsonl"))
    assert [item["rows"] for item in items if "come back to it" in item["reason"]] == [[79]]
