"""What holds after any sequence of edits, by hand or automatic, on any session."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from inspector.compaction.auto_snip import ON_REQUEST, SnipRules, auto_snip, protections
from inspector.compaction.clear import clear_old, clear_rows, cut_oversized, drop_thinking
from inspector.compaction.fit.planner import plan_fit
from inspector.compaction.pin import pin_rows
from inspector.compaction.ranges import whole_range
from inspector.compaction.restore import restore_cleared
from inspector.compaction.safety import essentials, movable_rows
from inspector.compaction.snip import snip_range
from inspector.context.derive import derive
from inspector.formats.agents.minicode.rules import RULES as MINICODE
from inspector.model.message import Kind
from tests.support.opening import builtin_compression, opened, restore_cut, saved_and_reopened, sent
from tests.support.strategies import logs

# The random sessions are short, so the rules are scaled down with them.
KEEP = 2
SMALL = {"trigger": 0.0, "keep_newest": KEEP, "fewest_messages": 1, "fewest_tokens": 50}
SNIP_RULES = {"auto": replace(ON_REQUEST, **SMALL), "minicode": replace(SnipRules(safety=MINICODE), **SMALL)}
BY_HAND = ("snip", "clear", "compress", "pin", "pin", "unpin", "restore", "unclear")
AUTOMATIC = (*SNIP_RULES, "old", "budget", "thinking", "fit", "fit")
gestures = st.lists(
    st.tuples(st.sampled_from(BY_HAND + AUTOMATIC), st.integers(0, 99), st.integers(0, 99)), min_size=2, max_size=7
)


def propose(context, name, first, second):
    order = context.order.tolist()
    rows = order[first * len(order) // 100 :][: 1 + second % 6]
    if name in SNIP_RULES:
        return auto_snip(context, 1 + context.total * first // 60, SNIP_RULES[name])
    if name == "fit":
        plan = plan_fit(context, context.total - int(context.tokens.sum()) * first // 100, KEEP)
        return plan.proposal(range(0, len(plan.steps), 3) if second < 30 else ())
    if name == "restore" and context.cuts:
        return restore_cut(context, list(context.cuts)[first % len(context.cuts)])
    return {
        "old": lambda: clear_old(context, first % 3, arguments=True),
        "thinking": lambda: drop_thinking(context, rows if second % 2 else None),
        "budget": lambda: cut_oversized(context, 500, 100),
        "snip": lambda: snip_range(context, rows),
        "compress": lambda: builtin_compression(context, whole_range(context, rows, markers=True)),
        "unclear": lambda: restore_cleared(context, list(context.stubs)[first % 3 :: 2]),
        "pin": lambda: pin_rows(context, rows[:2]),
        "unpin": lambda: pin_rows(context, rows, pinned=False),
    }.get(name, lambda: clear_rows(context, rows))()


def play(log, steps, check):
    with tempfile.TemporaryDirectory() as folder:
        document = opened(log.write(Path(folder) / "session.jsonl"))
        for step in steps:
            proposal = propose(document.context, *step)
            check(document, step, proposal)
            if proposal.edits:
                document.apply(proposal)
        assert sent(saved_and_reopened(document).context) == sent(document.context)


@given(logs(), gestures)
def test_no_call_is_parted_from_its_result(log, steps):
    def check(document, step, proposal):
        after = proposal.after
        assert all(after.is_sent[row] == after.is_sent[other] for row, other in after.ledger.partners.items())
        calls = [row for row in after.sent.tolist() if after.kinds[row] == Kind.TOOL_CALL]
        assert all(isinstance(json.loads(after.content(row).text), dict) for row in calls)

    play(log, steps, check)


@given(logs(), gestures)
def test_pinned_and_protected_messages_survive_automatic_edits(log, steps):
    def check(document, step, proposal):
        before, after, name = proposal.before, proposal.after, step[0]
        protected = set()
        if name in SNIP_RULES:
            protected = set(protections(before, SNIP_RULES[name]))
        elif name == "fit":
            protected = set(essentials(before, movable_rows(before), KEEP))
        # Where thinking is signed, an edit before it voids it; only a pin holds such an edit back.
        spared = {row for row in protected if before.kinds[row] != Kind.THINKING}
        for row in spared | (before.pinned if name in AUTOMATIC else set()):
            assert (after.state(row), after.content(row)) == (before.state(row), before.content(row))

    play(log, steps, check)


@given(logs(), gestures)
def test_the_same_input_gives_the_same_plan(log, steps):
    def check(document, step, proposal):
        afresh = derive(opened(document.session.address.path).context.ledger, document.edits)
        assert propose(afresh, *step).edits == proposal.edits

    play(log, steps, check)


@given(logs(), gestures, st.lists(st.integers(0, 5), min_size=7, max_size=7))
def test_a_remembered_context_is_the_one_that_the_edits_derive(log, steps, undos):
    def check():
        ours, afresh = document.context, derive(document.loaded.ledger, document.edits)
        for name in ("edits", "added", "cuts", "pinned", "total"):
            assert getattr(ours, name) == getattr(afresh, name)
        for name in ("states", "sizes", "tokens", "places", "dropped"):
            assert getattr(ours, name).tolist() == getattr(afresh, name).tolist()
        assert sent(ours) == sent(afresh)

    with tempfile.TemporaryDirectory() as folder:
        document = opened(log.write(Path(folder) / "session.jsonl"))
        for step, back in zip(steps, undos, strict=False):
            if (proposal := propose(document.context, *step)).edits:
                document.apply(proposal)
            check()
            for move in [document.undo] * back + [document.redo] * (back - back % 2):
                move()
                check()


@given(logs(), st.integers(1, 100))
def test_a_plan_reaches_its_target_or_says_why_not(log, percent):
    with tempfile.TemporaryDirectory() as folder:
        context = opened(log.write(Path(folder) / "session.jsonl")).context
        target = context.total - int(context.tokens.sum()) * percent // 100
        plan = plan_fit(context, target, KEEP)
        assert (plan.size(plan.proposal().after) <= target) == (not plan.shortfall)
        rows = [row for step in plan.steps for row in step.rows]
        assert len(rows) == len(set(rows))
        assert sum(step.saving for step in plan.steps) == plan.proposal().freed
