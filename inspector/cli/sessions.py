"""The `sessions` command lists the sessions in the agents' usual folders, in other folders, or in a database."""

import argparse
import sys
from datetime import UTC, datetime
from typing import Any

from inspector.cli.options import add_place_options
from inspector.cli.printing import as_arguments, print_json, say
from inspector.document.library import age, file_size, last_call, project_name
from inspector.formats.format import Listing
from inspector.formats.registry import sessions_in
from inspector.library.collection import Unreadable, named_places
from inspector.library.titles import listed
from inspector.model.session import Address
from inspector.text.wording import one_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_place_options(parser)


def run(options: argparse.Namespace) -> None:
    found, subagents = [], {}
    for file in named_places(options.places):
        subagents[file.path] = [str(subagent.path) for subagent in file.subagents]
        if file.fault:
            warn_unreadable(Unreadable(Address(file.path), file.fault))
            continue
        # A database that was asked for by name says why it cannot be read.
        named = any(file.path == place.absolute() for place in options.places)
        found += (sessions_in(file.path) if named else []) or listed(file)
    found.sort(key=lambda listing: -listing.modified)
    if options.json:
        print_json([{**_as_json(listing), "subagents": subagents[listing.address.path]} for listing in found])
        return
    for listing in found:
        facts = f"{age(listing):>6}  {last_call(listing):<15}  {file_size(listing.size):>7}"
        project = one_line(project_name(listing.project), 18)
        say(f"{facts}  {listing.agent:<12} {project:<18} {one_line(listing.title, 60)}")
        say(f"{'':34}{as_arguments(listing.address)}")
    if not found:
        say("No sessions found.")


def warn_unreadable(file: Unreadable) -> None:
    print(one_line(f"warning: {file.address.path}: {file.cause}", 600), file=sys.stderr)


def _as_json(listing: Listing) -> dict[str, Any]:
    return {
        "path": str(listing.address.path),
        "session": listing.address.session,
        "agent": listing.agent,
        "title": listing.title,
        "project": listing.project or None,
        "model": listing.model or None,
        "modified": datetime.fromtimestamp(listing.modified, UTC).isoformat(timespec="seconds"),
        "bytes": listing.size,
        "recorded_tokens": listing.tokens,
    }
