import pytest

from inspector.compaction.fit import distant, need
from inspector.compaction.fit.plan import Stage
from inspector.compaction.fit.planner import plan_fit
from inspector.compaction.pin import pin_rows
from inspector.model.errors import CancelledError
from tests.support.logs import ClaudeLog, MiniCodeLog, words
from tests.support.opening import row_with, saved_and_reopened, sent
from tests.support.work import begun, document_of, edit, finish, is_whole, read, reads, result_of, run, source, work


def stages(plan):
    return list(dict.fromkeys(step.stage for step in plan.steps))


def freeing(context, tokens):
    return plan_fit(context, context.total - tokens)


def long_session(kind=ClaudeLog):
    """Something for every stage."""
    log = work(begun(kind), read("twice.py"), *reads("a", 3), read("twice.py"))
    for number in range(4):
        log.reply(words(f"Musing {number}", 250), calls=[run(f"probe {number}", "fine")])
    for number in range(5):
        log.user(f"Please change part {number}.")
        log.reply(words(f"Explanation {number}", 400), calls=[edit(f"part{number}.py")])
    return finish(work(log, edit("hot.py", source("hot"))))


def test_repeated_output_goes_before_older_output(tmp_path):
    context = document_of(finish(work(begun(), run("old"), read("x.py"), read("x.py"))), tmp_path).context

    (step,) = freeing(context, 300).steps

    assert (step.stage, step.rows) == (Stage.WASTE, [result_of(context, "x.py")])
    assert "comes again" in step.reason


def test_a_copy_is_not_called_repeated_when_the_other_copy_goes_too(tmp_path):
    context = document_of(finish(work(begun(), read("x.py"), read("x.py"))), tmp_path).context

    plan = freeing(context, int(1.5 * context.tokens[result_of(context, "x.py")]))

    assert [step.stage for step in plan.steps] == [Stage.STALE]
    assert plan.steps[0].title == "x.py" and "comes again" not in plan.steps[0].reason


def test_printouts_go_before_files_and_old_files_before_new(tmp_path):
    calls = [read("old.py"), *(run(f"probe {number}", "fine") for number in range(9)), read("new.py"), run("make")]
    context = document_of(finish(work(begun(), *calls)), tmp_path).context

    assert freeing(context, 300).proposal().rows == (result_of(context, "make"),)
    assert freeing(context, 800).proposal().rows == (result_of(context, "old.py"), result_of(context, "make"))


def test_of_two_outputs_with_the_same_lines_one_goes_first_and_the_other_last(tmp_path):
    lines = source("shared", 30).split("\n")
    calls = [run("one", "\n".join(lines)), run("two", "\n".join(reversed(lines))), run("other", source("own", 30))]
    context = document_of(finish(work(begun(), *calls)), tmp_path).context
    one, two, other = (result_of(context, name) for name in ("one", "two", "other"))

    first, second = (set(freeing(context, int(n * context.tokens[one])).proposal().rows) for n in (0.5, 1.5))

    assert first in ({one}, {two}) and second == {*first, other}


def test_the_newest_plan_outlasts_other_arguments_and_an_old_one_does_not(tmp_path):
    plans = [("TodoWrite", {"todos": [{"content": source(label, 20)}]}, "Noted.") for label in ("then", "now")]
    context = document_of(finish(work(begun(), *plans, run("make"), *reads("a", 2))), tmp_path).context
    old, new = (result_of(context, label) - 1 for label in ("then", "now"))

    assert freeing(context, 100).proposal().rows == (old, old + 1)
    assert new not in freeing(context, 1600).proposal().rows


def test_the_work_of_finished_turns_goes_and_their_words_stay(tmp_path):
    log = begun()
    for number in range(3):
        log.reply(words(f"Musing {number}", 400), calls=[edit(f"part{number}.py")])
        if number != 1:
            log.reply(f"Answer {number}")
        log.user(f"Request {number + 1}")
    context = document_of(finish(log), tmp_path).context
    musing = int(context.tokens[row_with(context, "Musing 0")])

    plan = freeing(context, int(1.5 * musing))

    text = " ".join(text for _, text in sent(plan.proposal().after))
    assert sorted((step.stage, step.title) for step in plan.steps) == [
        (Stage.WORK, "First request"),
        (Stage.WORK, "Request 2"),
    ]
    assert all(
        kept in text for kept in ("Answer 0", "Answer 2", "Request 1", "Musing 1", "“Edit part0.py” (succeeded)")
    )


def test_many_small_clears_make_a_few_steps(tmp_path):
    small = [call for n in range(40) for call in (read(f"s{n}.py", source(n, 8)), run(f"c{n}", source(f"c{n}", 8)))]
    calls = [read("big.py", source("big", 90)), read("big.py", source("more", 90)), *small]
    context = document_of(finish(work(begun(), *calls)), tmp_path).context

    plan = freeing(context, 11_000)

    assert {step.title for step in plan.steps} == {"big.py", "Files that were read", "What commands printed"}
    assert sum(step.saving for step in plan.steps) == plan.proposal().freed


@pytest.mark.parametrize("kind", [ClaudeLog, MiniCodeLog])
def test_each_stage_waits_for_the_gentler_ones(tmp_path, kind):
    document = document_of(long_session(kind), tmp_path)
    context, first_seen = document.context, []
    closest = plan_fit(context, 0)
    for target in range(closest.size(context) - 200, closest.size(closest.proposal().after), -450):
        plan = plan_fit(context, target)
        assert plan.proposal().after.total <= target
        assert sum(step.saving for step in plan.steps) == plan.proposal().freed
        first_seen += [stage for stage in stages(plan) if stage not in first_seen]

    assert first_seen[:5] == [Stage.WASTE, Stage.STALE, Stage.WORK, Stage.SNIP, Stage.COMPRESS]
    document.apply(plan.proposal())
    assert sent(saved_and_reopened(document).context) == sent(document.context)


def test_unticking_a_step_gives_back_its_saving(tmp_path):
    context = document_of(long_session(), tmp_path).context
    plan = freeing(context, 7000)

    assert Stage.WORK in stages(plan)
    for at, step in enumerate(plan.steps):
        without = plan.proposal({at})
        # The sentence that names the folder of cut text moves to another step when its own is left out.
        assert -200 < without.freed - (plan.proposal().freed - step.saving) <= 0
        assert all(is_whole(without.after, row) for row in step.rows)
    assert plan.proposal(range(len(plan.steps))).outcome == "no_steps"


def test_a_plan_can_work_around_what_was_unticked(tmp_path):
    context = document_of(finish(work(begun(), *reads("a", 6))), tmp_path).context
    target = context.total - 1200
    kept = frozenset(plan_fit(context, target).steps[0].rows)

    proposal = plan_fit(context, target, unticked=kept).proposal()

    assert proposal.after.total <= target
    assert kept.isdisjoint(proposal.rows)


def test_what_stands_in_the_way_adds_up_to_what_is_left(tmp_path):
    document = document_of(long_session(), tmp_path)
    pinned = result_of(document.context, "a1.py")
    document.apply(pin_rows(document.context, [pinned]))

    plan = plan_fit(document.context, 1000)

    after, tokens = plan.proposal().after, {obstacle.key: obstacle.tokens for obstacle in plan.obstacles}
    assert sum(tokens.values()) == after.total
    assert tokens["pinned"] == after.tokens[[pinned - 1, pinned]].sum()
    assert plan.shortfall.startswith("1k is out of reach") and "system prompt and tools ~12k" in plan.shortfall
    assert all(is_whole(after, row_with(after, text)) for text in ("First request", "Latest request"))


def test_a_snip_takes_no_request_and_keeps_names(tmp_path):
    log = begun()
    for number in range(3):
        log.reply(words(f"Musing about unique_name{number}", 300), calls=[run(f"probe {number}", "fine")])
        log.reply(f"Question {number}?", calls=[run(f"wait {number}", "stopped")])
        log.user(f"Answer {number}")
    context = document_of(finish(log), tmp_path).context

    plan = freeing(context, 1500)

    text = " ".join(text for _, text in sent(plan.proposal().after))
    assert stages(plan) == [Stage.SNIP]
    assert all(f"{word}{number}" in text for word in ("Question ", "Answer ", "unique_name") for number in range(3))


def test_a_context_that_fits_is_left_alone(tmp_path):
    context = document_of(long_session(), tmp_path).context

    assert plan_fit(context, context.total).proposal().outcome == "already_fits"


def test_planning_can_be_stopped(tmp_path):
    def stop(share):
        raise CancelledError("Cancelled.")

    with pytest.raises(CancelledError):
        plan_fit(document_of(long_session(), tmp_path).context, 0, progress=stop)


def test_a_session_without_tool_work_has_no_steps(tmp_path):
    assert plan_fit(document_of(begun(), tmp_path).context, 0).proposal().outcome == "target_out_of_reach"


def many_turns(tmp_path, answer_words):
    log = begun()
    for number in range(40):
        work(log, read(f"part{number}.py"), run(f"make part{number}")).reply(words(f"Answer {number}", answer_words))
        log.user(f"Now part {number + 1}.")
    return document_of(finish(log), tmp_path).context


def test_rows_that_a_summary_is_sure_to_replace_are_not_ranked(tmp_path, monkeypatch):
    def fitted():
        context = many_turns(tmp_path, 400)
        plan = plan_fit(context, context.overhead + 9000)
        return plan.proposal().edits, need._lines_by_block.unread(context, context.sent).sum() / len(context.sent)

    edits, unread = fitted()
    monkeypatch.setattr(distant, "_NEAR_TOKENS", 0)
    same_edits, now_unread = fitted()

    assert same_edits == edits and unread == 0 and now_unread > 0.3


def test_old_rows_are_ranked_after_all_if_no_summary_is_needed(tmp_path, monkeypatch):
    context = many_turns(tmp_path, 150)
    monkeypatch.setattr(distant, "_NEAR_TOKENS", 0)
    monkeypatch.setattr(distant, "_NEAR_TARGETS", 0.5)
    target = context.total // 2

    plan = plan_fit(context, target)

    assert distant.distant_rows(context, target, spared=())
    assert Stage.COMPRESS not in stages(plan) and plan.proposal().after.total <= target
