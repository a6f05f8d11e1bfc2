"""The `connect` command installs or removes the extension through which an agent starts our program."""

import argparse
import sys

from inspector.cli.options import positive_count
from inspector.cli.printing import print_json, say
from inspector.formats.registry import agent_named
from inspector.model.errors import InspectorError
from inspector.operations import connecting
from inspector.replay.inside import fitting_at, for_agent
from inspector.replay.policy import Policy
from inspector.replay.presets import preset
from inspector.text.wording import one_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", choices=connecting.connectable(), metavar="AGENT", help="one of %(choices)s")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--compact-at",
        type=positive_count,
        metavar="N",
        help="at this size, fit the session in place of the agent's summary",
    )
    choice.add_argument(
        "--policy", metavar="FILE", help="run this policy's snip, clear, collapse and fit stages instead"
    )
    choice.add_argument(
        "--no-policy", action="store_true", help="keep /inspect, and leave compaction to the agent again"
    )
    choice.add_argument("--remove", action="store_true", help="take the extension out again")
    parser.add_argument("--fit-to", type=positive_count, metavar="M", help="the size to fit to (60%% of --compact-at)")
    parser.add_argument("--dry-run", action="store_true", help="only say what would be written or deleted")
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")


def run(options: argparse.Namespace) -> None:
    name, agent = options.agent, agent_named(options.agent)
    policy = _policy(options)
    changes = connecting.plan_removal(name) if options.remove else connecting.plan_connection(name, policy)
    if not options.remove:
        for warning in connecting.warnings_for(name):
            print(f"warning: {one_line(warning, 600)}", file=sys.stderr)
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
        if policy:
            say(f'It runs your policy "{policy.name}". No real provider has judged the requests that this makes.')
        elif options.no_policy:
            say("It runs no policy of yours, and compacts by itself.")


def _policy(options: argparse.Namespace) -> Policy | None:
    """Return the policy to install. With no flag about it, that is the one that is installed already, if any."""
    if options.fit_to and not options.compact_at:
        raise InspectorError("--fit-to needs --compact-at.")
    if options.compact_at:
        return fitting_at(options.agent, options.compact_at, options.fit_to)
    if options.policy:
        return for_agent(preset(options.policy), options.agent)
    return None if options.no_policy else connecting.connection_of(options.agent).policy
