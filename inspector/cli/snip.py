"""The `snip` command removes a range of messages, either one that the user names or one that is safe to lose."""

import argparse

from inspector.cli.editing import finish_edit
from inspector.cli.opening import rows_in
from inspector.cli.options import add_file_options, add_range_option, add_save_options
from inspector.cli.shared_flags import (
    add_pin_options,
    count,
    in_own_estimate,
    only_with,
    open_pinned,
    share,
)
from inspector.model.errors import EditError
from inspector.operations import requests
from inspector.operations.plan import plan
from inspector.operations.queries import protected_rows
from inspector.operations.reporting import snip_details


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_options(parser)
    which = parser.add_mutually_exclusive_group(required=True)
    add_range_option(which)
    which.add_argument("--auto", action="store_true", help="one safe run from the middle of the history")
    which.add_argument("--keep-turns", type=count, metavar="N", help="with --work-only: all but the newest N turns")
    parser.add_argument("--work-only", action="store_true", help="keep the requests and each turn's final answer")
    auto = parser.add_argument_group("with --auto")
    auto.add_argument("--trigger", type=share, metavar="P%", help="do nothing unless the context is this full")
    auto.add_argument("--target", type=share, metavar="P%", help="stop on coming down to this share of the window")
    auto.add_argument("--keep-messages", type=count, metavar="N", help="spare this many of the newest messages")
    auto.add_argument("--why", action="store_true", help="list the protected rows, each with its reason")
    add_pin_options(parser)
    add_save_options(parser)


def run(options: argparse.Namespace) -> None:
    only_with(options, "auto", ["trigger", "target", "keep_messages"])
    if options.work_only and options.auto:
        raise EditError("--work-only goes with --range or --keep-turns.")
    if options.keep_turns is not None and not options.work_only:
        raise EditError("--keep-turns goes with --work-only.")
    document = open_pinned(options)
    snapshot = document.snapshot
    automatic = requests.AutoSnip(options.preset, options.trigger, options.target, options.keep_messages)
    if options.auto:
        request: requests.Request = automatic
    elif options.keep_turns is not None:
        request = requests.DropOldWork(options.keep_turns)
    elif options.work_only:
        request = requests.DropWork(rows_in(document, options.range), and_between=True)
    else:
        request = requests.SnipRows(rows_in(document, options.range), and_between=True)
    proposal = plan(request, snapshot)
    details, lines = in_own_estimate(proposal, options.preset)
    if options.why:
        reasons = protected_rows(automatic, snapshot.context)
        details.append(why := snip_details(reasons))
        lines += [f"{_numbers(each.rows):>11}  {reasons[each.rows[0] - 1].sentence}" for each in why.protected]
    finish_edit(snapshot, proposal, options, details, lines)


def _numbers(rows: list[int]) -> str:
    return f"{rows[0]}:{rows[-1]}" if len(rows) > 1 else str(rows[0])
