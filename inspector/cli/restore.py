"""The `restore` command brings rows back, undoes or rewords a compaction, or goes back to the end of a turn."""

import argparse
from pathlib import Path

from inspector.cli.compress import read_summary
from inspector.cli.editing import finish_edit
from inspector.cli.opening import open_document, rows_in
from inspector.cli.options import add_file_options, add_range_option, add_save_options, positive_count
from inspector.context.turns import turns_of
from inspector.document.document import Document
from inspector.model.errors import EditError
from inspector.operations import requests
from inspector.operations.plan import plan, target_if_too_large
from inspector.operations.queries import compactions
from inspector.operations.reporting import restore_details
from inspector.text.numbers import format_tokens
from inspector.text.wording import plural


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_options(parser)
    which = parser.add_mutually_exclusive_group(required=True)
    add_range_option(which)
    which.add_argument("--lost", action="store_true", help="your rules and decisions, and the files being edited")
    which.add_argument("--compaction", type=positive_count, metavar="N", help="undo the agent's Nth compaction")
    which.add_argument("--turn", type=positive_count, metavar="N", help="continue from turn N, as the context was then")
    parser.add_argument("--summary-file", type=Path, metavar="FILE", help="with --compaction: only reword its summary")
    parser.add_argument("--fit", action="store_true", help="if the agent would compact the result at once, fit it")
    add_save_options(parser)


def run(options: argparse.Namespace) -> None:
    if options.summary_file and not options.compaction:
        raise EditError("--summary-file goes with --compaction.")
    document = open_document(options)
    snapshot, lines = document.snapshot, []
    proposal = plan(_request(document, options), snapshot)
    if not options.fit and target_if_too_large(proposal, snapshot):
        largest = format_tokens(snapshot.largest)
        lines.append(f"{document.session.agent} compacts above {largest}. Add --fit to get below that.")
    finish_edit(snapshot, proposal, options, [restore_details(proposal)], lines)


def _request(document: Document, options: argparse.Namespace) -> requests.Request:
    if options.range:
        return requests.BringBackRows(rows_in(document, options.range), options.fit)
    if options.lost:
        return requests.BringBackLost(then_fit=options.fit)
    if options.turn:
        _check(options.turn, len(turns_of(document.context.ledger)), "turn")
        return requests.ContinueFrom(options.turn - 1, options.fit)
    numbers = compactions(document.session)
    _check(options.compaction, len(numbers), "compaction")
    if options.summary_file:
        return requests.RewordSummary(numbers[options.compaction - 1], read_summary(options.summary_file))
    return requests.UndoCompaction(numbers[options.compaction - 1], options.fit)


def _check(number: int, count: int, noun: str) -> None:
    if number > count:
        raise EditError(f"This session has {plural(count, noun)}, so there is no {noun} {number:,}.")
