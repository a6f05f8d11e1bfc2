"""The `redact` command masks the secrets that are found, and any given text, everywhere in a copy."""

import argparse

from inspector.cli.editing import finish_edit
from inspector.cli.opening import open_document
from inspector.cli.options import add_file_options, add_save_options
from inspector.operations.plan import plan
from inspector.operations.requests import Redact


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_options(parser)
    exactly = "mask this text too, wherever it is spelt exactly so"
    parser.add_argument("--text", nargs="+", action="extend", default=[], metavar="TEXT", help=exactly)
    add_save_options(parser)


def run(options: argparse.Namespace) -> None:
    snapshot = open_document(options).snapshot
    finish_edit(snapshot, plan(Redact(tuple(options.text)), snapshot), options)
