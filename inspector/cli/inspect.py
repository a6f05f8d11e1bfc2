"""The `inspect` command is run by a connected agent's extension when the user types `/inspect`."""

import argparse
import sys
from pathlib import Path

from inspector.cli.options import token_count
from inspector.model.errors import InspectorError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument("file", nargs="?", type=Path, metavar="FILE", help="the session that the agent is in")
    subject.add_argument("--hook", metavar="AGENT", help="answer the event on standard input, as this agent's hook")
    parser.add_argument("--size", default="", metavar="N|P%", help="fit the session to this size, with no window")
    parser.add_argument("--window", type=token_count, metavar="N", help="the usable input window, such as 200k")
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")


def run(options: argparse.Namespace) -> None:
    if options.hook:
        _answer_hook(options.hook, sys.stdin.buffer.read())
        return
    from inspector.cli.printing import print_json, say
    from inspector.operations.inspecting import inspect_session

    answer = inspect_session(options.file, options.size, options.window)
    if options.json:
        print_json(answer)
    else:
        say("\n".join(filter(None, [answer.message, answer.saved_to, answer.switch])))


def _answer_hook(agent: str, event: bytes) -> None:
    """Run `/inspect` and print the reply, if the prompt in an agent's hook event asks for that.

    A hook runs at every prompt, so nothing slow is imported unless the prompt may be for us.
    """
    if b"inspect" not in event:
        return
    from inspector.operations.connecting import extension_of
    from inspector.operations.inspecting import inspect_session

    if not (hook := extension_of(agent).hook):
        raise InspectorError(f"{agent} has no hook.")
    if asked := hook.read(event):
        answer = inspect_session(asked.session, asked.size)
        print(hook.reply(answer.message, answer.switch))
