"""What `--preset` and the other settings mean to `snip`, `clear` and `fit`."""

import argparse
import re
from collections.abc import Sequence
from typing import Any

from inspector.cli.opening import open_document, rows_in
from inspector.cli.options import row_range
from inspector.compaction.auto_snip import ON_REQUEST, SnipRules
from inspector.compaction.pin import pin_rows
from inspector.compaction.proposal import Proposal
from inspector.compaction.rules import safety_named
from inspector.document.document import Document
from inspector.model.errors import EditError
from inspector.replay.presets import preset
from inspector.text.numbers import format_estimate, parse_share


def add_pin_options(parser: argparse.ArgumentParser) -> None:
    for flag, effect in (("--pin", "nothing automatic touches rows A to B"), ("--unpin", "take saved pins off them")):
        parser.add_argument(flag, type=row_range, action="append", default=[], metavar="A:B", help=effect)


def open_pinned(options: argparse.Namespace) -> Document:
    """The pins are saved along with the edit."""
    document = open_document(options)
    for ranges, pinned in ((options.unpin, False), (options.pin, True)):
        rows = [row for numbers in ranges for row in rows_in(document, numbers)]
        if (proposal := pin_rows(document.context, rows, pinned)).edits:
            document.apply(proposal)
    return document


def only_with(options: argparse.Namespace, flag: str, dependents: Sequence[str]) -> None:
    """Ignoring a flag that was meant to spare something would cut more than was asked for."""
    given = [name for name in dependents if getattr(options, name) is not None]
    if given and not getattr(options, flag):
        raise EditError(f"--{given[0].replace('_', '-')} only goes with --{flag}.")


def snip_rules(options: argparse.Namespace) -> SnipRules:
    """A preset that never snips has no threshold to wait for."""
    if options.preset is None:
        return ON_REQUEST
    snip = preset(options.preset).snip
    return SnipRules(snip.at if snip.on else 0.0, snip.target, snip.keep_messages, safety_named(snip.rules))


def usable_window(document: Document, rules: SnipRules) -> int:
    return rules.safety.usable_window(document.window)


def in_own_estimate(proposal: Proposal, rules: SnipRules) -> tuple[dict[str, Any], list[str]]:
    """JSON keys and lines of text for rules that count tokens in their own way."""
    if not rules.safety.agent:
        return {}, []
    before, after = rules.safety.size(proposal.before), rules.safety.size(proposal.after)
    sizes = f"{format_estimate(before)} to {format_estimate(after)}" if proposal.edits else format_estimate(before)
    return {"tokens_before": before, "tokens_after": after}, [f"By {rules.safety.agent}'s own estimate: {sizes}."]


def share(text: str) -> float:
    if (value := parse_share(text)) is None:
        raise argparse.ArgumentTypeError(f"{text!r} is not a share of the window, such as 60%")
    return value


def count(text: str) -> int:
    if not re.fullmatch(r"\d{1,9}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, such as 3")
    return int(text)
