"""Open the file that a command names."""

import argparse
import sys

from inspector.document.document import Document
from inspector.document.loading import load
from inspector.model.errors import EditError
from inspector.model.session import Address
from inspector.text.failures import failed_requests
from inspector.text.wording import one_line

_newest: list[Document] = []
"""The document opened last is kept alive, so that the process can exit without freeing it object by object."""


def open_document(options: argparse.Namespace) -> Document:
    if options.window == 0 and options.command != "replay":
        raise EditError("--window must be at least 1; only a replay takes 0.")
    if options.preset:
        from inspector.replay.presets import preset

        preset(options.preset)  # A name that is not known is an error for every command.
    _newest.clear()
    loaded = load(Address(options.file, options.session))
    document = Document(loaded, options.window)
    _newest.append(document)
    if not (options.json and options.command == "stats"):
        for problem in document.context.ledger.warnings:
            if not (problem.kind and options.command == "doctor"):
                print(f"warning: {one_line(problem.message, 400)}", file=sys.stderr)
    if options.command not in ("stats", "doctor") and (failed := failed_requests(document.session)):
        print(f"warning: {failed} `doctor` looks for the cause.", file=sys.stderr)
    return document


def rows_in(document: Document, numbers: tuple[int, int]) -> range:
    """Return the row indexes for a `--range`, which counts from 1 and includes both ends."""
    count = len(document.session.messages)
    if numbers[1] > count:
        name = document.session.address.path.name
        raise EditError(f"{name} has {count:,} rows, so --range cannot reach row {numbers[1]:,}.")
    return range(numbers[0] - 1, numbers[1])
