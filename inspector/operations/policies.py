"""This module applies compaction policies to a session as it stands now.

`policy_edits` and `edits_inside` plan the edits of all of a policy's stages that are due. The other functions serve a
user's request for one automatic snip, clear or summary: each setting that the user left out is taken from the preset (a
ready-made policy) that the request names.
"""

from dataclasses import replace
from typing import Any

from msgspec import structs

from inspector.compaction.auto_snip import ON_REQUEST, SnipRules
from inspector.compaction.clear import clear_old, cut_oversized
from inspector.compaction.compress import builtin_summary, compress_range, default_budget
from inspector.compaction.proposal import Proposal
from inspector.compaction.ranges import Range
from inspector.context.view import Context
from inspector.model.edits import Clear
from inspector.model.errors import Progress, no_progress
from inspector.operations.requests import AutoSnip, ClearOld, CompressOld
from inspector.replay import plans
from inspector.replay.inside import first_threshold, largest_target
from inspector.replay.policy import Clearing, Compressing, Policy
from inspector.replay.presets import preset
from inspector.replay.running_sum import present_sum
from inspector.text.numbers import format_estimate, format_tokens


def snip_rules(request: AutoSnip) -> SnipRules:
    """Return the rules for an automatic snip: those of the request's preset, overridden by the request's settings.

    A preset that never snips has no threshold.
    """
    rules = ON_REQUEST if request.preset is None else plans.snip_rules(preset(request.preset).snip)
    given = {"trigger": request.trigger, "target": request.target, "keep_newest": request.keep_messages}
    return replace(rules, **_given(given))


def clear_settings(request: ClearOld, context: Context) -> dict[str, Any]:
    """Return the arguments for `clear_old`, from a request and its preset.

    An agent that clears only certain tools clears their failures too.
    """
    stage = Clearing() if request.preset is None else preset(request.preset).clear
    stage = structs.replace(stage, **_given({"keep_results": request.keep_results, "keep_tokens": request.keep_tokens}))
    own_tools = snip_rules(AutoSnip(request.preset)).safety.cleared_tools(context)
    return {
        "keep_results": stage.keep_results,
        "keep_tokens": stage.keep_tokens,
        "tools": request.tools or own_tools,
        "larger_than": request.larger_than,
        "arguments": request.arguments,
        "images": request.images,
        "keep_names": request.keep_names,
        "errors": request.errors or bool(own_tools),
    }


def range_before_newest(request: CompressOld, context: Context) -> Range:
    """Return the range that the request's preset would compress, just as a replay of that preset chooses it."""
    stage = Compressing() if request.preset is None else preset(request.preset).compress
    given = _given({"keep_messages": request.keep_messages, "keep_tokens": request.keep_tokens})
    return plans.range_to_compress(context, structs.replace(stage, **given))


def _given(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def policy_edits(
    context: Context, policy: Policy, session_window: int, progress: Progress = no_progress, at_least: int = 0
) -> Proposal:
    """Return one proposal with the edits of each stage of the policy that is due. No stage waits for a turn to start.

    Until a stage has made an edit, the context counts as `at_least` this many tokens, whatever our own count is.
    """
    window, thresholds = policy.window_for(session_window), policy.thresholds(session_window)
    if not (thresholds or (window and policy.budget.on)):
        return Proposal.nothing(context, "policy_off", "This policy never compacts.")
    steps = [cut_oversized(context, policy.budget.above, policy.budget.keep)] if policy.budget.on else []
    adds_up = policy.compress.running_sum and "compress" in thresholds
    running_sum = present_sum(context, policy.compress).now if adds_up else None
    for stage, threshold in thresholds.items():
        now = steps[-1].after if steps else context
        size = now.total if any(step.edits for step in steps) else max(now.total, at_least)
        if (running_sum if stage == "compress" and running_sum is not None else size) >= threshold:
            steps.append(_step(stage, now, policy, window, progress))
    made = [step for step in steps if step.edits]
    if not made:
        return _why_nothing(context, thresholds, steps, running_sum)
    if len(made) == 1:
        return made[0]
    story = ", then ".join([made[0].title, *(step.title[0].lower() + step.title[1:] for step in made[1:])])
    return Proposal(
        before=context,
        edits=tuple(edit for step in made for edit in step.edits),
        outcome=made[-1].outcome,
        title=f"Compact in {len(made)} steps",
        # An earlier step's note that it fell short is answered by the next step.
        notes=(f"{story}.", *made[-1].notes),
        cautions=tuple(dict.fromkeys(caution for step in made for caution in step.cautions)),
    )


def edits_inside(context: Context, policy: Policy, window: int, progress: Progress = no_progress) -> Proposal:
    """Return what the policy does inside an agent that has reached its threshold, where compressing is the agent's job.

    The proposal has no edits unless it gets well below that threshold.
    """
    threshold = first_threshold(policy, window)
    ours = structs.replace(policy, compress=structs.replace(policy.compress, on=False))
    # The agent's own count has reached the threshold, and ours may be a little lower.
    proposal = policy_edits(context, ours, window, progress, at_least=threshold)
    if proposal.edits and proposal.after.total > largest_target(threshold):
        sizes = f"{format_estimate(proposal.after.total)}, too near its threshold of {format_tokens(threshold)}"
        return Proposal.nothing(context, "target_out_of_reach", f"It would leave {sizes}.")
    return proposal


def _step(stage: str, context: Context, policy: Policy, window: int, progress: Progress) -> Proposal:
    if stage == "snip":
        return plans.snip_plan(context, window, policy.snip)
    if stage == "clear":
        return _clear(context, policy.clear)
    if stage == "fit":
        return plans.fit_plan(context, window, policy.fit, progress)
    if stage == "collapse":
        chosen = plans.range_to_collapse(context, window, policy.collapse)
        return _summarised(
            context, chosen, plans.collapsed_size(context, chosen, default_budget(context, chosen)), progress
        )
    return _summarised(context, plans.range_to_compress(context, policy.compress), None, progress)


def _clear(context: Context, stage: Clearing) -> Proposal:
    proposal = clear_old(context, stage.keep_results, stage.keep_tokens, keep_names=False)
    rows = [row for edit in proposal.edits if isinstance(edit, Clear) for row in edit.rows]
    saving = int((context.tokens[rows] - proposal.after.tokens[rows]).sum())
    if rows and saving < stage.least:
        reason = (
            f"Clearing would free {format_estimate(saving)}, and this policy waits for {format_tokens(stage.least)}."
        )
        return Proposal.nothing(context, "below_min_tokens", reason)
    return proposal


def _summarised(context: Context, chosen: Range, budget: int | None, progress: Progress) -> Proposal:
    if not chosen.rows:
        return Proposal.nothing(context, "nothing_to_compress", "This policy keeps every message that is left.")
    return compress_range(context, chosen, builtin_summary(context, chosen, budget, progress))


def _why_nothing(
    context: Context, thresholds: dict[str, int], steps: list[Proposal], running_sum: int | None
) -> Proposal:
    if running_sum is not None and running_sum < thresholds["compress"] and not steps:
        size, start = format_estimate(running_sum), format_tokens(thresholds["compress"])
        reason = f"Nothing is due: the running sum is {size}, and the policy compacts at {start}."
        return Proposal.nothing(context, "below_threshold", reason)
    if running_sum is None and thresholds and context.total < min(thresholds.values()):
        size, start = format_estimate(context.total), format_tokens(min(thresholds.values()))
        reason = f"Nothing is due: the context holds {size}, and the policy starts at {start}."
        return Proposal.nothing(context, "below_threshold", reason)
    return steps[-1]
