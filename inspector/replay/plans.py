"""This module turns the settings of a policy's stage into the rows or the plan that the stage would cut.

Both replaying a policy and applying it to the present context use these functions.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from inspector.compaction.auto_snip import SnipRules, auto_snip, rows_to_snip
from inspector.compaction.compress import all_but_newest
from inspector.compaction.fit.planner import plan_fit
from inspector.compaction.proposal import Proposal
from inspector.compaction.ranges import Range, sharing
from inspector.compaction.rules import safety_named
from inspector.context.view import Context
from inspector.model.errors import Progress, no_progress
from inspector.model.message import Kind
from inspector.replay.policy import WELL_BELOW, Collapsing, Compressing, Fitting, Snipping

SMALLEST_SAVING = 2000
"""A summary that saves fewer tokens than `SMALLEST_SAVING` is not worth a call to a model."""
_COLLAPSED_SHARE, _SMALLEST_COLLAPSED = 0.15, 128


def snip_rules(stage: Snipping) -> SnipRules:
    return SnipRules(stage.at if stage.on else 0.0, stage.target, stage.keep_messages, safety_named(stage.rules))


def snip_plan(context: Context, window: int, stage: Snipping) -> Proposal:
    return auto_snip(context, window, _rules_once_due(window, stage), context.total)


def snipped_rows(context: Context, window: int, stage: Snipping) -> Sequence[int]:
    """Return the rows that `snip_plan` would remove, without the cost of building a proposal."""
    rules = _rules_once_due(window, stage)
    return rows_to_snip(context, rules.excess(context.total, window), rules)


def _rules_once_due(window: int, stage: Snipping) -> SnipRules:
    # The replay has already found the threshold crossed, so these rules must not test it again.
    target = min(stage.target, (stage.threshold(window) - 1) / window)
    return replace(snip_rules(stage), trigger=0.0, target=target)


def fit_plan(context: Context, window: int, stage: Fitting, progress: Progress = no_progress) -> Proposal:
    """Plan the fit stage. The proposal has no edits if the plan cannot get well below the stage's threshold."""
    threshold = stage.threshold(window)
    steps = plan_fit(context, round(min(stage.leaves, WELL_BELOW) * threshold), stage.keep_messages, progress=progress)
    proposal = steps.proposal()
    if proposal.edits and proposal.after.total > WELL_BELOW * threshold:
        return Proposal.nothing(context, "target_out_of_reach", steps.shortfall)
    return proposal


def range_to_collapse(context: Context, window: int, stage: Collapsing) -> Range:
    """Return the range of oldest messages that must be summarised to bring the context down to the stage's target."""
    excess = context.total - min(stage.target * window, stage.threshold(window))
    wanted = max(excess, 2 * SMALLEST_SAVING) / (1 - _COLLAPSED_SHARE)
    return all_but_newest(context, stage.keep_messages, max(0, round(_movable_tokens(context) - wanted)))


def collapsed_size(context: Context, chosen: Range, largest: int) -> int:
    """Return the assumed tokens of the summary that collapses a range, up to `largest`.

    An earlier summary inside the range is dense already, so it is assumed to keep its size.
    """
    tokens, kinds = context.tokens[list(chosen.rows)], context.kinds[list(chosen.rows)]
    size = np.where(kinds == Kind.SUMMARY.value, tokens, tokens * _COLLAPSED_SHARE).sum()
    return min(largest, max(_SMALLEST_COLLAPSED, round(size)))


def range_to_compress(context: Context, stage: Compressing) -> Range:
    share = round(stage.keep_share * _movable_tokens(context)) if stage.keep_share else 0
    chosen = all_but_newest(context, stage.keep_messages, max(stage.keep_tokens, share))
    if not stage.keep_requests:
        return chosen
    spared = _newest_requests(context, chosen, stage.keep_requests)
    return chosen._replace(rows=tuple(row for row in chosen.rows if row not in spared))


def _movable_tokens(context: Context) -> int:
    standing = context.ledger.standing
    return int(context.tokens.sum() - context.tokens[: len(standing)][standing].sum())


def _newest_requests(context: Context, chosen: Range, room: int) -> set[int]:
    """Return the rows of the user's newest messages in the range, as many as fit in `room` tokens.

    Only whole records are returned, and none that also carries a tool result.
    """
    units = context.ledger.units
    rows = np.array(chosen.rows, dtype=np.int64)
    rows = rows[rows < len(units)]
    kinds, units = context.kinds[rows], units[rows]
    asked = kinds == Kind.USER.value
    mixed = sharing(units, ~asked & (kinds != Kind.SYSTEM.value))
    newest_first = np.array(list(dict.fromkeys(units[asked & ~mixed][::-1].tolist())), dtype=np.int64)
    sizes = np.bincount(units, weights=context.tokens[rows])[newest_first]
    spared = np.zeros(len(context.kinds), dtype=np.bool_)
    spared[newest_first[sizes.cumsum() <= room]] = True
    return set(rows[spared[units]].tolist())
