"""The `list` command prints every row of a session, and `context` only those that are sent next."""

import argparse
import shutil

from inspector.cli.opening import open_document
from inspector.cli.options import add_file_options
from inspector.cli.printing import print_json_list, say
from inspector.context.receipts import fate_word
from inspector.model.message import State
from inspector.operations.facts.rows import RowListing
from inspector.text.headlines import speaker
from inspector.text.numbers import format_estimate
from inspector.text.wording import one_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_options(parser)


def run(options: argparse.Namespace) -> None:
    as_sent = options.command == "context"
    listing = RowListing(open_document(options).context, as_sent)
    if options.json:
        print_json_list(map(listing.facts, listing.rows))
        return
    width = shutil.get_terminal_size((140, 24)).columns
    for row in listing.rows:
        say(_as_line(listing, row, width))


def _as_line(listing: RowListing, row: int, width: int) -> str:
    message, state = listing.context.message(row), listing.context.state(row)
    fate = fate_word(listing.context, row) if state is State.COMPRESSED else state.key
    mark = "" if state is State.LIVE else f"({fate}) "
    start = f"{row + 1:>5}  {one_line(speaker(message), 12):<12}{format_estimate(listing.tokens(row)):>7}  {mark}"
    return start + one_line(listing.headline(row), max(20, width - len(start)))
