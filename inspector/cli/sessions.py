"""`sessions`: what is in the agents' usual folders, in other folders, or in a database."""

import argparse
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from inspector.cli.printing import print_json, say
from inspector.document.library import age, file_size, fullness, project_name, session_files
from inspector.formats.discovery import listings
from inspector.formats.format import Listing
from inspector.formats.registry import sessions_in
from inspector.model.errors import ReadError
from inspector.text.wording import one_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("places", nargs="*", type=Path, metavar="PLACE", help="only this folder or database")
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")


def run(options: argparse.Namespace) -> None:
    found = sorted(_found(options.places), key=lambda listing: -listing.modified)
    if options.json:
        print_json([_as_json(listing) for listing in found])
        return
    for listing in found:
        share = fullness(listing)
        facts = f"{age(listing):>6}  {'' if share is None else f'{share:.0%}':>4}  {file_size(listing.size):>7}"
        project = one_line(project_name(listing.project), 18)
        say(f"{facts}  {listing.agent:<12} {project:<18} {one_line(listing.title, 60)}")
        say(
            f"{'':23}{listing.address.path}"
            + (f" --session {listing.address.session}" if listing.address.session else "")
        )
    if not found:
        say("No sessions found.")


def _found(places: list[Path]) -> list[Listing]:
    places = [place.absolute() for place in places]
    if missing := next((place for place in places if not place.exists()), None):
        raise ReadError(f"Cannot open {missing.name}: no such file or directory.")
    files = session_files([place for place in places if place.is_dir()], usual=not places)
    return [
        *(listing for file in files for listing in listings(file)),
        *(s for place in places for s in sessions_in(place)),
    ]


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
