"""`restore`: bring rows back, undo or reword a compaction, or go back to the end of a turn."""

import argparse
from dataclasses import replace
from pathlib import Path

from inspector.cli.compress import read_summary
from inspector.cli.editing import finish_edit
from inspector.cli.opening import open_document, rows_in
from inspector.cli.options import add_file_options, add_range_option, add_save_options, positive_count
from inspector.compaction.bring_back import bring_back
from inspector.compaction.fit.planner import plan_fit
from inspector.compaction.going_back import compactions, continue_from, edit_summary, room_below, undo_compaction
from inspector.compaction.lost import bring_back_essentials, what_was_lost
from inspector.compaction.proposal import Proposal
from inspector.context.turns import turns_of
from inspector.document.document import Document
from inspector.model.errors import EditError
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
    document = open_document(options, everything=True)
    proposal, lines = _proposal(document, options), []
    line = document.compacts_at or document.window.size
    if proposal.edits and proposal.after.total > line and options.fit:
        proposal = _fitted(proposal, room_below(line))
    elif proposal.edits and proposal.after.total > line:
        lines.append(f"{document.session.agent} compacts above {format_tokens(line)}. Add --fit to get below that.")
    returned = [row + 1 for row in proposal.returned]
    finish_edit(document, proposal, options, {"restored_rows": returned}, lines)


def _proposal(document: Document, options: argparse.Namespace) -> Proposal:
    context = document.context
    if options.range:
        return bring_back(context, rows_in(document, options.range))
    if options.lost:
        return bring_back_essentials(context, what_was_lost(context))
    if options.turn:
        _check(options.turn, len(turns_of(context.ledger)), "turn")
        return continue_from(context, options.turn - 1)
    numbers = compactions(document.session)
    _check(options.compaction, len(numbers), "compaction")
    if options.summary_file:
        return edit_summary(context, numbers[options.compaction - 1], read_summary(options.summary_file))
    return undo_compaction(context, numbers[options.compaction - 1])


def _check(number: int, count: int, noun: str) -> None:
    if number > count:
        raise EditError(f"This session has {plural(count, noun)}, so there is no {noun} {number:,}.")


def _fitted(proposal: Proposal, target: int) -> Proposal:
    plan = plan_fit(proposal.after, target)
    fitting = plan.proposal()
    notes = (*proposal.notes, f"Then: {fitting.title.removesuffix('.')}.", *filter(None, [plan.shortfall]))
    return replace(proposal, edits=(*proposal.edits, *fitting.edits), notes=notes)
