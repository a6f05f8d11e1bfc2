"""The `search` command finds the messages that contain a text, in every session."""

import argparse
import sys
from contextlib import closing

from inspector.cli.options import add_place_options
from inspector.cli.printing import as_arguments, print_json, say
from inspector.cli.sessions import warn_unreadable
from inspector.context.matching import terms_in
from inspector.document.library import age, project_name
from inspector.library.collection import Unreadable, items_in, named_places
from inspector.library.search import Hit, search_all
from inspector.operations.facts.search import session_found
from inspector.text.wording import one_line, plural

_SHOWN = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT", help="found in any letter case, also in compacted messages")
    add_place_options(parser)
    parser.add_argument("--words", action="store_true", help='take TEXT as words in any order, and "quoted phrases"')
    parser.add_argument("--user", action="store_true", help="search only what you said")
    parser.add_argument("--repeats", action="store_true", help="also list the rows that a saved copy repeats")


def run(options: argparse.Namespace) -> None:
    found, unreadable = [], 0
    items, terms = items_in(named_places(options.places)), terms_in(options.text) if options.words else [options.text]
    with closing(search_all(items, terms, only_user=options.user, with_repeats=options.repeats)) as hits:
        for hit in hits:
            if isinstance(hit, Unreadable):
                warn_unreadable(hit)
                unreadable += 1
                continue
            found.append(session_found(hit))
            if not options.json:
                _print(hit)
    if options.json:
        print_json(found)
    elif found:
        say(f"Found in {plural(len(found), 'session')}.")
    else:
        say("No session that could be read holds that text." if unreadable else "No session holds that text.")


def _print(hit: Hit) -> None:
    listing = hit.listing
    agent = f"{listing.agent} subagent" if hit.subagent_of else listing.agent
    say(" · ".join(filter(None, (one_line(listing.title, 60), project_name(listing.project), agent, age(listing)))))
    say(as_arguments(listing.address))
    for match in hit.matches[:_SHOWN]:
        who = match.speaker + (
            " (saved output)" if match.in_saved_output else " (out of context)" if match.gone else ""
        )
        say(f"  {match.row + 1:>5}  {one_line(f'{who}: {match.before}{match.text}{match.after}', 110)}")
    if len(hit.rows) > _SHOWN:
        say(f"{'':9}and {plural(len(hit.rows) - _SHOWN, 'more row')}")
    say()
    sys.stdout.flush()
