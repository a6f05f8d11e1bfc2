"""The `replay` command simulates a session under another policy, or under a whole sweep of thresholds."""

import argparse
import sys
from pathlib import Path

from msgspec import structs

from inspector.cli import replay_output
from inspector.cli.opening import open_document
from inspector.cli.options import add_file_options
from inspector.cli.printing import print_json
from inspector.document.document import Document
from inspector.model.errors import InspectorError
from inspector.replay.assumptions import Assumptions
from inspector.replay.ladder import replay
from inspector.replay.policy import STAGES, Policy
from inspector.replay.policy_file import policy_text
from inspector.replay.presets import DEFAULT, preset, preset_names
from inspector.replay.results import ReplayEvaluator
from inspector.replay.settings import changed, values_of, with_assignments
from inspector.replay.spreadsheet import replay_csv, sweep_csv
from inspector.replay.sweep import Subject, sweep


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_options(parser)
    parser.add_argument("more", nargs="*", type=Path, metavar="FILE", help="more sessions, for --sweep")
    parser.add_argument(
        "--set",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME=VALUE",
        help="change a setting, such as compress.at=70%%, clear=on or reread=20k",
    )
    parser.add_argument("--compare", metavar="NAME", help="a second preset or policy file, shown beside the first")
    parser.add_argument(
        "--sweep", nargs="?", const="compress", choices=STAGES[1:], help="try every threshold of a stage (compress)"
    )
    parser.add_argument("--csv", action="store_true", help="print CSV: a line for each call, or for each threshold")
    parser.add_argument("--print-policy", action="store_true", help="print the policy as a file to keep or share")
    settings = ", ".join([*values_of(Policy()), *values_of(Assumptions())])
    parser.epilog = f"Presets: {', '.join(preset_names())}, or a .toml file. Settings: {settings}."


def run(options: argparse.Namespace) -> None:
    _check(options)
    policy, other = preset(options.preset or DEFAULT), preset(options.compare) if options.compare else None
    document = _opened(options, options.file)
    policy, other, subject = document.adapted(policy), other and document.adapted(other), _subject(document)
    if options.window is not None:
        policy = changed(policy, "window", options.window)
    policy, assumptions = with_assignments(policy, Assumptions(), options.set, subject.window)
    if options.print_policy:
        sys.stdout.write(policy_text(policy))
    elif options.sweep:
        _sweep([subject, *(_subject(_opened(options, path)) for path in options.more)], policy, assumptions, options)
    else:
        # Two policies can only be compared in the same window, unless the second has one of its own.
        if other and other.window is None and policy.window:
            other = structs.replace(other, window=policy.window)
        _replay(subject, [policy, other] if other else [policy], assumptions, options)


def _check(options: argparse.Namespace) -> None:
    if options.json + options.csv + options.print_policy > 1:
        raise InspectorError("Choose one of --json, --csv and --print-policy.")
    if options.more and not options.sweep:
        raise InspectorError("Several sessions can only be replayed together with --sweep.")
    if options.compare and options.sweep:
        raise InspectorError("A sweep tries one policy, so it cannot take --compare.")


def _opened(options: argparse.Namespace, path: Path) -> Document:
    return open_document(argparse.Namespace(**{**vars(options), "file": path}))


def _subject(document: Document) -> Subject:
    return Subject(ReplayEvaluator(document.loaded.ledger), document.window.size)


def _replay(subject: Subject, policies: list[Policy], assumptions: Assumptions, options: argparse.Namespace) -> None:
    runs = [replay(subject.evaluator.timeline, policy, subject.window, assumptions) for policy in policies]
    if options.csv:
        sys.stdout.write(replay_csv(*runs))
    elif options.json:
        print_json(replay_output.as_json(subject, runs))
    else:
        replay_output.describe(subject, runs)


def _sweep(subjects: list[Subject], policy: Policy, assumptions: Assumptions, options: argparse.Namespace) -> None:
    swept = sweep(subjects, policy, assumptions, options.sweep)
    if options.csv:
        sys.stdout.write(sweep_csv(swept))
    elif options.json:
        print_json(replay_output.sweep_as_json(swept, subjects[0], policy, assumptions))
    else:
        replay_output.describe_sweep(swept, subjects[0], policy, assumptions)
