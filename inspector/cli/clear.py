"""`clear`: replace tool outputs, images and bulky arguments by stubs."""

import argparse

from inspector.cli.editing import finish_edit
from inspector.cli.opening import rows_in
from inspector.cli.options import add_file_options, add_range_option, add_save_options, token_count
from inspector.cli.rules import add_pin_options, count, in_own_estimate, only_with, open_pinned, snip_rules
from inspector.compaction import clear
from inspector.compaction.clear import drop_thinking
from inspector.compaction.proposal import Proposal
from inspector.compaction.rules import Safety
from inspector.context.view import Context
from inspector.model.errors import EditError
from inspector.replay.presets import preset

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
    auto.add_argument("--arguments", action="store_const", const=True, help="also the calls' bulky arguments")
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
    rules = snip_rules(options)
    document = open_pinned(options)
    context, keep_names = document.context, not (options.no_names or options.leave_out)
    if options.thinking:
        proposal = drop_thinking(context, rows_in(document, options.range) if options.range else None)
    elif options.auto:
        proposal = _clear_old(context, options, rules.safety, keep_names)
    elif options.range:
        proposal = clear.clear_rows(context, rows_in(document, options.range), keep_names)
    else:
        preview = min(clear.PREVIEW_CHARACTERS, options.budget) if options.preview is None else options.preview
        proposal = clear.cut_oversized(context, options.budget, preview)
    finish_edit(document, proposal, options, *in_own_estimate(proposal, rules))


def _clear_old(context: Context, options: argparse.Namespace, safety: Safety, keep_names: bool) -> Proposal:
    results, tokens = clear.KEEP_RESULTS, 0
    if options.preset is not None:
        policy = preset(options.preset).clear
        results, tokens = policy.keep_results, policy.keep_tokens
    own_tools = safety.cleared_tools(context)
    return clear.clear_old(
        context,
        keep_results=results if options.keep_results is None else options.keep_results,
        keep_tokens=tokens if options.keep_tokens is None else options.keep_tokens,
        tools=options.tool or own_tools,
        larger_than=options.larger_than or 0,
        arguments=bool(options.arguments),
        images=bool(options.images),
        keep_names=keep_names,
        errors=bool(options.errors or own_tools),
    )
