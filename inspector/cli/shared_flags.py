"""This module holds the flags and the helpers that `snip`, `clear`, `compress` and `fit` share."""

import argparse
import re
from collections.abc import Sequence

from msgspec import Struct

from inspector.cli.opening import open_document, rows_in
from inspector.cli.options import row_range
from inspector.document.document import Document
from inspector.model.errors import EditError
from inspector.operations import requests
from inspector.operations.plan import plan
from inspector.operations.queries import safety_of
from inspector.operations.reporting import own_estimate
from inspector.operations.results import Proposal
from inspector.text.numbers import format_estimate, parse_share
from inspector.tokens import tokenizer


def add_pin_options(parser: argparse.ArgumentParser) -> None:
    for flag, effect in (("--pin", "nothing automatic touches rows A to B"), ("--unpin", "take saved pins off them")):
        parser.add_argument(flag, type=row_range, action="append", default=[], metavar="A:B", help=effect)


def open_pinned(options: argparse.Namespace) -> Document:
    """Open the session and apply `--pin` and `--unpin` to it, so that the pins are saved along with the edit."""
    tokenizer.load()  # An edit counts new texts, so building only a part of the vocabulary first would be wasted.
    document = open_document(options)
    for ranges, pinned in ((options.unpin, False), (options.pin, True)):
        rows = [row for numbers in ranges for row in rows_in(document, numbers)]
        if (proposal := plan(requests.PinRows(rows, pinned), document.snapshot)).edits:
            document.apply(proposal)
    return document


def only_with(options: argparse.Namespace, flag: str, dependents: Sequence[str]) -> None:
    """Raise an error if one of the `dependents` flags was given without `flag`.

    Silently ignoring a flag that was meant to spare something would cut more than was asked for.
    """
    given = [name for name in dependents if getattr(options, name) is not None]
    if given and not getattr(options, flag):
        raise EditError(f"--{given[0].replace('_', '-')} only goes with --{flag}.")


def in_own_estimate(proposal: Proposal, preset: str | None) -> tuple[list[Struct], list[str]]:
    """Return the JSON details and the text lines that give a proposal's sizes as the preset's agent counts them.

    Both lists are empty unless the preset counts tokens in its own way.
    """
    safety = safety_of(preset)
    if not safety.agent:
        return [], []
    estimate = own_estimate(proposal, safety)
    before, after = format_estimate(estimate.tokens_before), format_estimate(estimate.tokens_after)
    sizes = f"{before} to {after}" if proposal.edits else before
    return [estimate], [f"By {safety.agent}'s own estimate: {sizes}."]


def share(text: str) -> float:
    if (value := parse_share(text)) is None:
        raise argparse.ArgumentTypeError(f"{text!r} is not a share of the window, such as 60%")
    return value


def count(text: str) -> int:
    if not re.fullmatch(r"\d{1,9}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, such as 3")
    return int(text)
