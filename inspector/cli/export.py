"""The `export` command writes a session as Markdown, or its context as API messages."""

import argparse
import os
import sys
from pathlib import Path

from inspector.cli.opening import open_document
from inspector.cli.options import add_file_options, add_safety_options
from inspector.cli.printing import print_json, say
from inspector.model.errors import no_progress
from inspector.operations.delivery import deliver
from inspector.operations.delivery.exporting import ENDINGS, prepare_export
from inspector.operations.requests import Export


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_options(parser)
    parser.add_argument(
        "--as", dest="kind", choices=ENDINGS, required=True, help="the session to read, or its context for an API"
    )
    parser.add_argument("-o", "--output", metavar="PATH", help="a new file, or a folder; without it, standard output")
    parser.add_argument("--leave-out", action="store_true", help="in Markdown, only the messages that are still sent")
    add_safety_options(parser)


def run(options: argparse.Namespace) -> None:
    document = open_document(options)
    request = Export(options.kind, options.leave_out, options.include_cut, options.keep_secrets)
    exported = prepare_export(request, document.snapshot, no_progress)
    path = Path(options.output).absolute() if options.output else None
    if path and (path.is_dir() or options.output.endswith(("/", os.sep))):
        path = exported.free_path(path)
    if path:
        deliver(exported, path)
    if options.json:
        text, saved_to = (None, str(path)) if path else (exported.text(), None)
        print_json({"as": options.kind, "saved_to": saved_to, "text": text, "losses": list(exported.losses)})
        return
    if path:
        say(f"Exported {path}")
    else:
        # Write UTF-8 whatever the terminal's encoding, since the output is usually redirected to a file.
        sys.stdout.buffer.writelines(map(str.encode, exported.pieces(no_progress)))
    if exported.losses:
        print("Not carried over as it was:", *exported.losses, sep="\n  ", file=sys.stderr)
