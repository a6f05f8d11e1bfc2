"""This module formats the results of the `replay` command, as JSON for scripts and as tables for people."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from inspector.cli.printing import say
from inspector.formats.format import AgentSetting
from inspector.replay.agent_settings import agent_setting
from inspector.replay.assumptions import Assumptions
from inspector.replay.policy import Policy, stage_verb
from inspector.replay.results import Outlook
from inspector.replay.run import Run
from inspector.replay.settings import values_of, with_trigger
from inspector.replay.spreadsheet import sweep_points
from inspector.replay.sweep import Subject, Sweep
from inspector.replay.table import LINES, percent
from inspector.text.numbers import format_estimate, format_money, format_tokens
from inspector.text.wording import one_line, plural

_MOST_EVENTS_LISTED = 12


def as_json(subject: Subject, runs: Sequence[Run]) -> dict[str, Any]:
    first, *others = (_run_as_json(subject, run) for run in runs)
    recorded = Outlook([subject.evaluator.recorded(runs[0].window, runs[0].assumptions)])
    series = subject.evaluator.timeline.recorded.totals[:-1].tolist()
    return {
        **first,
        "assumptions": values_of(runs[0].assumptions),
        "recorded": {"series": series, **_figures(recorded)},
        "compared": others[0] if others else None,
    }


def _run_as_json(subject: Subject, run: Run) -> dict[str, Any]:
    setting = _setting(subject, run.policy, run.assumptions)
    return {
        "series": run.series.tolist(),
        "running_sum": run.running_sum.reached[:-1].tolist() if run.running_sum else None,
        "events": [
            {"call": event.call + 1, "kind": event.stage, "tokens_before": event.before, "tokens_after": event.after}
            for event in run.events
        ],
        **_figures(subject.evaluator.outlook_from(run)),
        "window": run.window,
        "policy": {"name": run.policy.name, "notes": list(run.policy.notes), **values_of(run.policy)},
        "agent_setting": setting._asdict() if setting else None,
    }


def _figures(outlook: Outlook) -> dict[str, Any]:
    result = outlook.expected
    low, high = outlook.span(lambda case: case.cost or 0)
    bill = result.charges.dollars
    cost = bill and {"total": bill.total, "low": low, "high": high, **bill._asdict()}
    least, most = outlook.span(lambda case: case.loss.lost)
    return {
        "peak_tokens": result.peak,
        "overflows": result.overflows,
        "compactions": result.compactions,
        "fits": result.fits,
        "tokens_sent": result.charges.sent,
        "tokens": {name: round(tokens) for name, tokens in result.charges.tokens._asdict().items()},
        "cost": {name: round(amount, 6) for name, amount in cost.items()} if cost else None,
        "loss": {**result.loss._asdict(), "low": least, "high": most},
    }


def describe(subject: Subject, runs: Sequence[Run]) -> None:
    run, ledger = runs[0], subject.evaluator.timeline.recorded
    lines = [
        f"{stage_verb(stage)} at {format_tokens(size)}" for stage, size in run.policy.thresholds(subject.window).items()
    ]
    if run.running_sum:
        lines[-1] += " in the running sum"
    if run.policy.budget.on and run.policy.window != 0:
        lines.insert(0, "output budget")
    stages = ", ".join(lines) or "no compaction"
    calls = plural(ledger.next_call, "call")
    say(f"{one_line(run.policy.name)}: {stages}; window {format_tokens(run.window)}, {calls}\n")
    for event in run.events[:_MOST_EVENTS_LISTED]:
        what = f"{event.stage} {plural(len(event.rows), 'message')}"
        say(f"  call {event.call + 1:<6}{what:<26}{format_estimate(event.before)} to {format_estimate(event.after)}")
    if len(run.events) > _MOST_EVENTS_LISTED:
        say(f"  and {len(run.events) - _MOST_EVENTS_LISTED:,} more; --csv lists them all")
    if not run.events:
        say("  No stage fires.")
    _describe_results(subject, runs)
    for note in run.policy.notes:
        say(f"Approximation: {one_line(note, 400)}")
    _describe_footing(run.policy, run.assumptions, _setting(subject, run.policy, run.assumptions))


def _describe_results(subject: Subject, runs: Sequence[Run]) -> None:
    evaluator, ledger = subject.evaluator, subject.evaluator.timeline.recorded
    columns = [(Outlook([evaluator.recorded(runs[0].window, runs[0].assumptions)]), not ledger.reported.any())]
    columns += [(evaluator.outlook_from(run), True) for run in runs]
    names = ["Recorded", *(one_line(run.policy.name, 16) for run in runs)]
    say("\n" + " " * 18 + "".join(f"{name:>18}" for name in names))
    priced = columns[0][0].expected.cost is not None
    for line in LINES:
        cells = [line.cell(*column) for column in columns]
        if any(cells) and (priced or not line.needs_prices):
            say(f"  {'  ' * line.detail + line.name:<16}" + "".join(f"{cell:>18}" for cell in cells))
    say("" if priced else "\nThe model's prices are not known; --set price.input=3 price.output=15 gives them.")


def _describe_footing(policy: Policy, assumed: Assumptions, setting: AgentSetting | None) -> None:
    summary = "{} ({} to {})".format(*map(format_tokens, (assumed.summary, assumed.summary_low, assumed.summary_high)))
    reread = "{} ({} to {})".format(*map(format_tokens, (assumed.reread, assumed.reread_low, assumed.reread_high)))
    say(f"Assumed: a summary takes {summary} tokens, and {reread} are read again after one.")
    if policy.fit.on:
        say("What a fit cuts counts as lost, although the agent can read it back.")
    if put_back := assumed.put_back_under(policy):
        say(f"The agent itself puts back {format_tokens(put_back)} with each summary.")
    if setting:
        say(f"\nFor {setting.agent}, in {setting.where}:\n  {setting.text}" + f"\n{setting.note}" * bool(setting.note))


def sweep_as_json(sweep: Sweep, subject: Subject, policy: Policy, assumptions: Assumptions) -> dict[str, Any]:
    setting = _recommended_setting(sweep, subject, policy, assumptions)
    return {
        "rung": sweep.stage,
        "points": sweep_points(sweep),
        "recommended": sweep.recommended,
        "recommended_tokens": None if sweep.best is None else sweep.threshold(sweep.best),
        "at_edge": sweep.at_edge,
        "flat": sweep.flat,
        "message": sweep.verdict,
        "assumptions": values_of(assumptions),
        "agent_setting": setting._asdict() if setting else None,
    }


def describe_sweep(sweep: Sweep, subject: Subject, policy: Policy, assumptions: Assumptions) -> None:
    amount = partial(format_money, estimated=False) if sweep.priced else format_tokens
    spent = "Cost" if sweep.priced else "Tokens sent"
    say(f"Policy: {one_line(policy.name)}\n")
    heading = f"{stage_verb(sweep.stage).title()} at"
    say(f"{heading:>12}{spent:>13}{'range':>22}{'Needed later but lost':>23}{'Edits':>7}{'Overflows':>11}")
    for at, share in enumerate(sweep.shares):
        costs = sweep.costs[at]
        figures = f"{'~' + amount(costs[0]):>13}{amount(costs.min()) + ' to ' + amount(costs.max()):>22}"
        counts = f"{percent(sweep.losses[at, 0]):>23}{sweep.edits[at, 0]:>7.0f}{sweep.overflows[at].max():>11.0f}"
        remark = "  <" if at == sweep.best else "  too low" if sweep.thrashes(at) else ""
        say(f"{format_tokens(sweep.threshold(at)):>7}{share:>5.0%}{figures}{counts}{remark}")
    say(f"\n{sweep.verdict}")
    _describe_footing(policy, assumptions, _recommended_setting(sweep, subject, policy, assumptions))


def _recommended_setting(sweep: Sweep, subject: Subject, policy: Policy, assumed: Assumptions) -> AgentSetting | None:
    if sweep.recommended is None or sweep.stage != "compress":
        return None
    return _setting(subject, with_trigger(policy, sweep.stage, sweep.recommended), assumed)


def _setting(subject: Subject, policy: Policy, assumptions: Assumptions) -> AgentSetting | None:
    return agent_setting(subject.evaluator.timeline.recorded, policy, subject.window, assumptions)
