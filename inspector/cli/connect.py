"""`connect`: install or remove the extension through which an agent starts our program."""

import argparse

from inspector.cli.printing import print_json, say
from inspector.formats.registry import agent_named
from inspector.operations import connecting


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", choices=connecting.connectable(), metavar="AGENT", help="one of %(choices)s")
    parser.add_argument("--remove", action="store_true", help="take the extension out again")
    parser.add_argument("--dry-run", action="store_true", help="only say what would be written or deleted")
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")


def run(options: argparse.Namespace) -> None:
    name, agent = options.agent, agent_named(options.agent)
    if options.remove:
        changes = connecting.plan_removal(name)
    else:
        changes = connecting.plan_connection(name, connecting.connection_of(name).policy)
    if not options.json:
        for line in changes.as_lines():
            say(line)
    if not options.dry_run:
        connecting.carry_out(changes)
    if options.json:
        paths = {"installed": changes.installed, "removed": changes.deleted, "kept": changes.all_kept}
        print_json({**{key: list(map(str, each)) for key, each in paths.items()}, "dry_run": options.dry_run})
    elif options.remove and not changes.deleted:
        say(f"{agent} is not connected.")
    elif options.dry_run:
        say("\nThis is a preview. Leave out --dry-run to do it.")
    elif options.remove:
        say(f"\n{agent} is no longer connected.")
    else:
        say(f"\n{agent} is connected. {connecting.extension_of(name).usage}")
