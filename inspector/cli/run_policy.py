"""`run-policy` is the command that an agent's extension calls to run the user's policy. It is not meant for people."""

import argparse
import sys
from pathlib import Path

from inspector.cli.printing import print_json
from inspector.files import records
from inspector.files.json_values import mapping
from inspector.operations import connecting, running_policy
from inspector.replay.policy_file import read_policy

_JOBS = {"threshold": running_policy.threshold_of, "compact": running_policy.compact}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", choices=_JOBS)
    parser.add_argument("agent", choices=connecting.connectable())
    parser.add_argument("policy", type=Path, help="the policy file")
    parser.add_argument("request", nargs="?", help="the extension's request as JSON; by default it is read from stdin")


def run(options: argparse.Namespace) -> None:
    request = records.parse(options.request.encode() if options.request else sys.stdin.buffer.read())
    print_json(_JOBS[options.job](options.agent, read_policy(options.policy), mapping(request)))
