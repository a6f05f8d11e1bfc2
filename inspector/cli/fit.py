"""The `fit` command plans the cuts that bring the context down to a target size while losing least."""

import argparse
from dataclasses import replace

from inspector.cli.editing import finish_edit
from inspector.cli.options import add_file_options, add_save_options
from inspector.cli.shared_flags import add_pin_options, count, in_own_estimate, open_pinned
from inspector.model.errors import EditError
from inspector.operations import requests
from inspector.operations.plan import steps_to_fit
from inspector.operations.reporting import fit_details
from inspector.operations.results import STAGE_NAMES, FitPlan, PlannedStep, Proposal
from inspector.text.numbers import Size, format_estimate, parse_size
from inspector.text.wording import one_line, plural


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_options(parser)
    parser.add_argument("--target", type=_target, required=True, metavar="N|P%", help="such as 90k, or 50%%")
    parser.add_argument("--keep-messages", type=count, metavar="N", help="spare the newest N messages (default 12)")
    parser.add_argument("--skip", type=_numbers, default=[], metavar="N,N", help="leave out these steps of the plan")
    parser.add_argument("--closest", action="store_true", help="if the target is out of reach, come as close as can be")
    add_pin_options(parser)
    add_save_options(parser)


def run(options: argparse.Namespace) -> None:
    snapshot = open_pinned(options).snapshot
    plan = steps_to_fit(requests.Fit(options.target, options.preset, options.keep_messages), snapshot)
    if plan.steps and plan.obstacles and not options.closest:
        advice = "Add --closest to go that far, or lower --keep-messages."
        proposal = Proposal.nothing(plan.context, "target_out_of_reach", plan.shortfall)
        plan, lines = replace(plan, steps=()), [advice]
    else:
        proposal = plan.proposal(_positions(plan, options.skip))
        lines = _as_lines(plan, options.skip)
    details, estimate = in_own_estimate(proposal, options.preset)
    if estimate:
        plan = plan.in_own_size()
    if not estimate and (size := plan.size(proposal.after)) != proposal.after.total:
        estimate = [
            f"By {plan.context.session.agent}'s own estimate, which the target has to hold: {format_estimate(size)}."
        ]
    details.append(fit_details(plan, proposal, options.skip))
    finish_edit(snapshot, proposal, options, details, [*lines, *estimate])


def _target(text: str) -> Size:
    if (size := parse_size(text)) is None:
        raise argparse.ArgumentTypeError(f"{text!r} is neither a size such as 90k nor a share such as 50%")
    return size


def _numbers(text: str) -> list[int]:
    return [count(part.strip()) for part in text.split(",")]


def _positions(plan: FitPlan, numbers: list[int]) -> set[int]:
    for number in numbers:
        if not 1 <= number <= len(plan.steps):
            raise EditError(f"The plan has {plural(len(plan.steps), 'step')}, so --skip cannot name step {number}.")
    return {number - 1 for number in numbers}


def _as_lines(plan: FitPlan, skipped: list[int]) -> list[str]:
    lines = []
    for stage, name in STAGE_NAMES.items():
        steps = [(number, step) for number, step in enumerate(plan.steps, 1) if step.stage is stage]
        if steps:
            lines += ["", f"{name}: {format_estimate(sum(step.saving for n, step in steps if n not in skipped))}"]
            lines += [_as_line(number, step, number in skipped) for number, step in steps]
    return [*lines, "", *filter(None, [plan.shortfall])] if lines else []


def _as_line(number: int, step: PlannedStep, skipped: bool) -> str:
    saving = "skipped" if skipped else format_estimate(step.saving)
    return f"{number:>4} {saving:>7}  {step.where:<19}{one_line(step.title, 44):<46}{step.reason}"
