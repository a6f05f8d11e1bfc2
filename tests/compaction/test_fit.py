import pytest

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

    assert (step.stage, step.edit.rows) == (Stage.WASTE, (result_of(context, "x.py"),))
    assert "comes again" in step.reason


def test_a_copy_is_not_called_repeated_when_the_other_copy_goes_too(tmp_path):
    context = document_of(finish(work(begun(), read("x.py"), read("x.py"))), tmp_path).context

    plan = freeing(context, int(1.5 * context.tokens[result_of(context, "x.py")]))

    assert [step.stage for step in plan.steps] == [Stage.STALE] * 2
    assert not any("again" in step.reason for step in plan.steps)


def test_the_files_being_changed_and_their_tests_outlast_newer_output(tmp_path):
    calls = [read("src/cart.py"), read("tests/test_cart.py"), read("src/other.py"), run("make"), edit("src/cart.py")]
    context = document_of(finish(work(begun(), *calls)), tmp_path).context

    assert freeing(context, 300).proposal().rows == (result_of(context, "make"),)
    assert freeing(context, 1100).proposal().rows == (result_of(context, "other.py"), result_of(context, "make"))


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

    assert first_seen[:4] == [Stage.WASTE, Stage.STALE, Stage.SNIP, Stage.COMPRESS]
    document.apply(plan.proposal())
    assert sent(saved_and_reopened(document).context) == sent(document.context)


def test_unticking_a_step_gives_back_its_saving(tmp_path):
    context = document_of(long_session(), tmp_path).context
    plan = freeing(context, 4500)

    assert Stage.SNIP in stages(plan)
    for at, step in enumerate(plan.steps):
        without = plan.proposal({at})
        assert without.freed == plan.proposal().freed - step.saving
        assert all(is_whole(without.after, row) for row in step.edit.rows)
    assert plan.proposal(range(len(plan.steps))).outcome == "no_steps"


def test_a_plan_can_work_around_what_was_unticked(tmp_path):
    context = document_of(finish(work(begun(), *reads("a", 6))), tmp_path).context
    target = context.total - 1200
    kept = frozenset(plan_fit(context, target).steps[0].edit.rows)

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
        log.reply(f"Question {number}?")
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
