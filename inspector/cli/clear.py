"""The `clear` command replaces tool outputs and images by stubs, and bulky tool calls by notes."""

import argparse

from inspector.cli.editing import finish_edit
from inspector.cli.opening import rows_in
from inspector.cli.options import add_file_options, add_range_option, add_save_options, token_count
from inspector.cli.shared_flags import add_pin_options, count, in_own_estimate, only_with, open_pinned
from inspector.document.document import Document
from inspector.model.errors import EditError
from inspector.operations import requests
from inspector.operations.plan import plan

_NARROWING = ("keep_results", "keep_tokens", "tool", "larger_than", "arguments", "images", "errors")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_options(parser)
    which = parser.add_mutually_exclusive_group()
    add_range_option(which)
    which.add_argument("--auto", action="store_true", help="all but the newest outputs")
    which.add_argument(
        "--budget", type=token_count, metavar="CHARS", help="cut each output of more characters down to a preview"
    )
    parser.add_argument("--thinking", action="store_true", help="drop thinking and nothing else: all, or the --range's")
    auto = parser.add_argument_group("with --auto")
    auto.add_argument("--keep-results", type=count, metavar="N", help="spare the newest N outputs (default 3)")
    auto.add_argument("--keep-tokens", type=token_count, metavar="N", help="spare the newest N tokens of output")
    auto.add_argument("--tool", action="append", metavar="NAME", help="only this tool's; can be repeated")
    auto.add_argument("--larger-than", type=token_count, metavar="N", help="only what holds more than N tokens")
    auto.add_argument("--arguments", action="store_const", const=True, help="also remove bulky calls whole")
    auto.add_argument("--images", action="store_const", const=True, help="also images in your older messages")
    auto.add_argument("--errors", action="store_const", const=True, help="also the output of calls that failed")
    parser.add_argument_group("with --budget").add_argument(
        "--preview", type=token_count, metavar="CHARS", help="how much of it stays (default 2000)"
    )
    parser.add_argument("--no-names", action="store_true", help="stubs quote nothing; --leave-out implies this")
    add_pin_options(parser)
    add_save_options(parser)


def run(options: argparse.Namespace) -> None:
    if options.thinking and (options.auto or options.budget is not None):
        raise EditError("--thinking goes alone or with --range.")
    if not (options.thinking or options.auto or options.range) and options.budget is None:
        raise EditError("Say what to clear: --range, --auto, --budget or --thinking.")
    only_with(options, "auto", _NARROWING)
    only_with(options, "budget", ["preview"])
    document = open_pinned(options)
    proposal = plan(_request(document, options), document.snapshot)
    finish_edit(document.snapshot, proposal, options, *in_own_estimate(proposal, options.preset))


def _request(document: Document, options: argparse.Namespace) -> requests.Request:
    rows, keep_names = rows_in(document, options.range) if options.range else None, not options.no_names
    if options.thinking:
        return requests.DropThinking(rows)
    if rows:
        return requests.ClearRows(rows, keep_names)
    if not options.auto:
        return requests.CutOversized(options.budget, options.preview)
    return requests.ClearOld(
        preset=options.preset,
        keep_results=options.keep_results,
        keep_tokens=options.keep_tokens,
        tools=tuple(options.tool or ()),
        larger_than=options.larger_than or 0,
        arguments=bool(options.arguments),
        images=bool(options.images),
        errors=bool(options.errors),
        keep_names=keep_names,
    )
