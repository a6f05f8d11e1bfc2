"""The `convert` command turns a session's context into a new session of another agent."""

import argparse
import sys
from pathlib import Path

from inspector.cli.editing import say_saved
from inspector.cli.opening import open_document
from inspector.cli.options import add_file_options, add_safety_options
from inspector.cli.printing import print_together, say
from inspector.formats.registry import targets
from inspector.model.errors import no_progress
from inspector.operations.delivery import Delivered, Handover, deliver
from inspector.operations.delivery.converting import missing_project, prepare_conversion, usual_project
from inspector.operations.reporting import conversion_details, conversion_result
from inspector.operations.requests import Conversion
from inspector.text.numbers import format_estimate, format_tokens


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_options(parser)
    parser.add_argument(
        "--to", choices=targets(), required=True, help="the agent to continue in; --window is its window"
    )
    parser.add_argument("--fit", action="store_true", help="if it is too large for that agent, fit it first")
    parser.add_argument("--no-summary", action="store_true", help="put no summary of ours in place of an encrypted one")
    parser.add_argument("--project", type=Path, metavar="DIR", help="the folder to work in, if not the session's own")
    add_safety_options(parser)
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--save", action="store_true", help="write the new session where that agent looks for it")
    where.add_argument("-o", "--output", type=Path, metavar="DIR", help="write the new session into this folder")


def run(options: argparse.Namespace) -> None:
    snapshot = open_document(options).snapshot
    project = (
        str(options.project.absolute()) if options.project else usual_project(snapshot.context.session, Path.cwd())
    )
    request = Conversion(
        to=options.to,
        window=options.window,
        fit=options.fit,
        summarise=not options.no_summary,
        project=project,
        include_cut=options.include_cut,
        keep_secrets=options.keep_secrets,
    )
    handover, saved = prepare_conversion(request, snapshot, no_progress), None
    if options.save or options.output:
        saved = deliver(handover, options.output)
        if missed := snapshot.missed():
            print(f"warning: {missed}", file=sys.stderr)
    cautions = []
    if handover.too_large:
        cautions.append(f"{handover.too_large} {'Give' if options.fit else 'Add --fit, or give'} a larger --window.")
    if missing := missing_project(project):
        cautions.append(f"{missing} Name another with --project.")
    if options.json:
        print_together(conversion_result(handover, cautions, saved), conversion_details(handover))
    else:
        _describe(handover, saved, cautions)


def _describe(handover: Handover, saved: Delivered | None, cautions: list[str]) -> None:
    size, window = handover.tokens, handover.arrived.window.size
    say(f"Continue in {handover.agent}: {format_estimate(size)}, {size / window:.0%} of {format_tokens(window)}")
    for line in filter(None, [handover.basis, handover.fitted, *cautions]):
        say(f"  {line}")
    if handover.losses:
        say("\nWhat does not go along as it is:")
        for loss in handover.losses:
            say(f"  {loss}")
    if saved:
        say_saved(saved)
    else:
        say(f"\nThis is a preview. Add --save to write it where {handover.agent} looks, or -o DIR.")
