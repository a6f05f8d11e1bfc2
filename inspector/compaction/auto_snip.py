"""This module plans an automatic snip, which removes one run of unprotected rows from the middle of the history.

The choice is deterministic, and asks no model.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from inspector.compaction.call_notes import snip_of
from inspector.compaction.cautions import answers_among
from inspector.compaction.proposal import Proposal
from inspector.compaction.rules import DEFAULT_SAFETY, Safety, safety_named
from inspector.compaction.safety import Protection, RowGroups
from inspector.context.view import Context
from inspector.model.message import Kind
from inspector.model.session import Intent
from inspector.text.wording import plural


@dataclass(frozen=True, slots=True)
class SnipRules:
    trigger: float = 0.7
    """`trigger` is the threshold, as a share of the window. Nothing is snipped while the context is smaller."""
    target: float = 0.6
    """`target` is the share of the window to come down to. A context that is already below it loses the whole run."""
    keep_newest: int = 12
    safety: Safety = DEFAULT_SAFETY
    fewest_messages: int = 6
    fewest_tokens: int = 2000

    def excess(self, total: int, window: int) -> int:
        return total - int(window * self.target)


DEFAULT_RULES = SnipRules()
ON_REQUEST = replace(DEFAULT_RULES, trigger=0.0)
"""`ON_REQUEST` holds the rules for a snip that the user asked for, which is made however small the context is."""


def auto_snip(context: Context, window: int, rules: SnipRules = DEFAULT_RULES, total: int | None = None) -> Proposal:
    """Propose to snip the oldest rows of the largest unprotected run, as many as bring the context to its target.

    `total` is the context's size as the agent sees it. By default, the rules estimate that size.
    """
    total = rules.safety.size(context) if total is None else total
    if total / window < rules.trigger:
        reason = f"The context is {total / window:.0%} full, and these rules snip from {rules.trigger:.0%}."
        return Proposal.nothing(context, "below_threshold", reason)
    excess = rules.excess(total, window)
    rows = rows_to_snip(context, excess, rules)
    return _snip(context, rows, excess, rules) if rows else _why_nothing(context, rules)


def rows_to_snip(context: Context, excess: int, rules: SnipRules) -> Sequence[int]:
    """Return the rows, if any, that an automatic snip takes from a context that is `excess` tokens over its target."""
    grouping = rules.safety.grouping(context, rules.keep_newest)
    run = None if _no_room(context, grouping.rows, rules) else _largest_run(context, grouping, rules)
    if not run:
        return ()
    rows = _start_of(context, grouping.rows, run, excess, rules)
    return rules.safety.snipped(context, rows, rules.fewest_tokens)


def size_to_fit(context: Context, rules: SnipRules = DEFAULT_RULES) -> int:
    """Return the size of the context that a fit compares with its target.

    If the session's agent has its own estimate of the size, that estimate counts even under our rules.
    """
    return (
        rules.safety.size(context) if rules.safety.agent else safety_named(context.session.format).size_to_fit(context)
    )


def protections(context: Context, rules: SnipRules = DEFAULT_RULES) -> dict[int, Protection]:
    """Return each row that an automatic snip would spare, with the reason."""
    grouping = rules.safety.grouping(context, rules.keep_newest)
    passed_over = sorted(set(context.sent.tolist()).difference(grouping.rows))
    return grouping.reasons() | {
        row: Protection.SUMMARY if row in context.dividers else Protection.STANDING for row in passed_over
    }


def _largest_run(context: Context, grouping: RowGroups, rules: SnipRules) -> list[int] | None:
    """Return the group boundaries of the largest unprotected run, or None if no run is worth a snip."""
    long = [run for run in grouping.safe_runs() if run[-1] - run[0] >= rules.fewest_messages]
    sized = [
        (rules.safety.size_of_rows(context, grouping.rows[run[0] : run[-1]]), run[-1] - run[0], run) for run in long
    ]
    tokens, _, run = max(sized, key=lambda entry: entry[:2], default=(0, 0, None))
    return run if tokens >= rules.fewest_tokens else None


def _start_of(context: Context, rows: list[int], run: list[int], excess: int, rules: SnipRules) -> list[int]:
    if excess <= 0 and rules.trigger <= rules.target:
        return rows[run[0] : run[-1]]
    wanted = max(excess, rules.fewest_tokens) + rules.safety.marker_tokens
    for start, end in pairwise(run):
        wanted -= rules.safety.size_of_rows(context, rows[start:end])
        if wanted <= 0 and end - run[0] >= rules.fewest_messages:
            return rows[run[0] : end]
    return rows[run[0] : run[-1]]


def _why_nothing(context: Context, rules: SnipRules) -> Proposal:
    grouping = rules.safety.grouping(context, rules.keep_newest)
    if obstacle := _no_room(context, grouping.rows, rules):
        return obstacle
    if not _largest_run(context, grouping, rules):
        return Proposal.nothing(context, "no_safe_interval", _why_no_run(grouping, rules))
    reason = f"Nothing worth snipping: the safe run would free under {rules.fewest_tokens:,} tokens."
    return Proposal.nothing(context, "below_min_tokens", reason)


def _no_room(context: Context, rows: list[int], rules: SnipRules) -> Proposal | None:
    if len(rows) <= rules.keep_newest + rules.fewest_messages:
        reason = f"the context has only {plural(len(rows), 'message')}, and the newest {rules.keep_newest} stay"
        return Proposal.nothing(context, "too_few_messages", f"Nothing safe to snip: {reason}.")
    return rules.safety.obstacle(context, rows, rules.keep_newest, rules.fewest_messages)


def _why_no_run(grouping: RowGroups, rules: SnipRules) -> str:
    reasons = Counter(reason.label for reason in grouping.reasons().values())
    commonest = ", ".join(f"{label} ({number:,})" for label, number in reasons.most_common(3))
    wanted = f"{plural(rules.fewest_messages, 'message')} and {rules.fewest_tokens:,} tokens"
    return f"Nothing safe to snip: no unprotected run has {wanted}." + (f" Protected: {commonest}." if reasons else "")


def _snip(context: Context, rows: Sequence[int], excess: int, rules: SnipRules) -> Proposal:
    title = f"Snip {plural(len(rows), 'message')}"
    requests = int((context.kinds[list(rows)] == Kind.USER).sum()) + answers_among(context, np.array(rows))
    holds = (f"{requests:,} of your messages",) if requests else ()
    proposal = Proposal(context, (snip_of(rows, Intent.SPACE),), "snipped", title, cautions=holds)
    if excess <= 0:
        return replace(proposal, notes=(f"Under {rules.target:.0%} already, so it takes the whole safe run.",))
    # The snip can free more than its own rows, by invalidating later thinking, and so still reach the target.
    if rules.safety.size_of_rows(context, rows) < excess and proposal.freed < excess:
        return replace(proposal, notes=(f"No safe run is long enough to reach {rules.target:.0%}.",))
    return proposal
