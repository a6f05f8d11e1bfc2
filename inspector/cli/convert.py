"""`convert`: the context as a new session of another agent."""

import argparse
import sys
from pathlib import Path
from typing import Any

from inspector.cli.editing import say_saved
from inspector.cli.opening import open_document
from inspector.cli.options import add_file_options
from inspector.cli.printing import print_json, say
from inspector.document.continuing import Choices, Handover, missing_project, prepare, usual_project, write
from inspector.document.document import Document
from inspector.document.saving import SavedSession, missed_by_saving
from inspector.formats.registry import targets
from inspector.text.numbers import format_estimate, format_tokens


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_options(parser)
    parser.add_argument(
        "--to", choices=targets(), required=True, help="the agent to continue in; --window is its window"
    )
    parser.add_argument("--fit", action="store_true", help="if it is too large for that agent, fit it first")
    parser.add_argument("--no-summary", action="store_true", help="put no summary of ours in place of an encrypted one")
    parser.add_argument("--project", type=Path, metavar="DIR", help="the folder to work in, if not the session's own")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--save", action="store_true", help="write the new session where that agent looks for it")
    where.add_argument("-o", "--output", type=Path, metavar="DIR", help="write the new session into this folder")


def run(options: argparse.Namespace) -> None:
    document = open_document(options)
    handover = prepare(document.context, Choices(options.to, options.window, options.fit, not options.no_summary))
    project = str(options.project.absolute()) if options.project else usual_project(document.session, Path.cwd())
    saved = None
    if options.save or options.output:
        saved = write(document.loaded, handover, document.title, project, options.output)
        if missed := missed_by_saving(document.loaded):
            print(f"warning: {missed}", file=sys.stderr)
    cautions = []
    if handover.too_large:
        cautions.append(f"{handover.too_large} {'Give' if options.fit else 'Add --fit, or give'} a larger --window.")
    if missing := missing_project(project):
        cautions.append(f"{missing} Name another with --project.")
    if options.json:
        print_json({**_as_json(document, handover, saved), "cautions": cautions})
    else:
        _describe(handover, saved, cautions)


def _as_json(document: Document, handover: Handover, saved: SavedSession | None) -> dict[str, Any]:
    rows = handover.plan.proposal().rows if handover.plan else ()
    return {
        "outcome": "converted",
        "message": f"Continue in {handover.agent}",
        "removed_ids": list(dict.fromkeys(document.context.message(row).id for row in rows)),
        "rows": [row + 1 for row in rows],
        "tokens_before": document.context.total,
        "tokens_after": handover.tokens,
        "window": handover.arrived.window.size,
        "compacts_at": handover.line,
        "fits": not handover.too_large,
        "losses": list(handover.losses),
        "notes": list(filter(None, [handover.basis, handover.fitted])),
        "cache_rewrite": None,
        "saved_to": str(saved.address.path) if saved else None,
        "resume": saved.resume if saved else None,
        "still_refused": list(saved.refused) if saved else [],
    }


def _describe(handover: Handover, saved: SavedSession | None, cautions: list[str]) -> None:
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
