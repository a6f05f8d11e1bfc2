"""This module lists the commands and runs the chosen one.

Each command's module has `add_arguments(parser)` and `run(options)`, and is imported only if it is used.
"""

import argparse
import errno
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from inspector import __version__
from inspector.cli.options import add_session_options, with_current
from inspector.model.errors import InspectorError, cause_of
from inspector.text.wording import one_line

PROGRAM = "transcript-inspector"
COMMANDS = {
    "stats": ("stats", "how full the context is, and with what"),
    "turns": ("turns", "each request, with its work and its answer"),
    "list": ("rows", "every row, in reading order"),
    "context": ("rows", "only the rows that the model gets next, in the order sent"),
    "snip": ("snip", "remove a range of messages"),
    "clear": ("clear", "replace tool outputs and images by stubs, and bulky calls by notes"),
    "compress": ("compress", "replace a range of messages by a summary"),
    "fit": ("fit", "reach a target size while losing least"),
    "redact": ("redact", "mask keys, passwords and any given text, everywhere in a copy"),
    "lost": ("lost", "what the agent's own summaries left out"),
    "restore": ("restore", "bring back what the agent compacted, or go back to an earlier turn"),
    "doctor": ("doctor", "why the agent cannot carry on, and a mended copy"),
    "findings": ("findings", "secrets, waste and noise"),
    "replay": ("replay", "the session under another policy"),
    "convert": ("convert", "the context as a new session of another agent"),
    "export": ("export", "the session as Markdown, or its context as API messages"),
    "sessions": ("sessions", "the sessions in the agents' usual folders, or in a database"),
    "tidy": ("tidy", "the folders of cut text whose session is gone"),
    "report": ("report", "tokens and cost over many sessions, and where to compact"),
    "search": ("search", "the messages of every session that hold a text"),
    "connect": ("connect", "install the extension that gives an agent /inspect"),
    "run-policy": ("run_policy", "compact a running session, for the extension that connect installs"),
    "inspect": ("inspect", "what /inspect runs: the window or a fit, and then the copy to move into"),
}
# These errors mean that the output's reader, such as `head`, has closed the pipe. Windows reports that as EINVAL.
_READER_GONE = (errno.EPIPE, errno.EINVAL) if sys.platform == "win32" else (errno.EPIPE,)


def window_options(arguments: Sequence[str]) -> argparse.Namespace:
    listing = "\n".join(f"  {name:<10}{summary}" for name, (_, summary) in COMMANDS.items())
    parser = argparse.ArgumentParser(
        PROGRAM,
        usage="%(prog)s [FILE ...] [options]\n       %(prog)s COMMAND FILE [options]",
        description="See what fills an AI agent's context, cut it safely, and save a session that resumes.",
        epilog=f"commands (each takes --help):\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="sessions to open in the window")
    parser.add_argument("--demo", action="store_true", help="open the bundled session")
    parser.add_argument("--screenshot", type=Path, metavar="OUT.png", help="draw the window fully loaded, and exit")
    parser.add_argument("--for-agent", type=Path, help=argparse.SUPPRESS)  # `inspect` waits for an answer.
    add_session_options(parser)
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    return parser.parse_intermixed_args(arguments)


def run_command(name: str, arguments: Sequence[str]) -> int:
    module_name, summary = COMMANDS[name]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    # A command builds many small objects and frees none of them, so looking for cycles is wasted time.
    gc.disable()
    try:
        module = importlib.import_module(f"inspector.cli.{module_name}")
        parser = argparse.ArgumentParser(f"{PROGRAM} {name}", description=summary[0].upper() + summary[1:] + ".")
        parser.set_defaults(command=name)
        module.add_arguments(parser)
        module.run(with_current(parser.parse_args(arguments)))
        sys.stdout.flush()
    except InspectorError as error:
        print(f"{PROGRAM}: {one_line(str(error), 2000)}", file=sys.stderr)
        return 1
    except OSError as error:
        if error.errno in _READER_GONE:
            _drop_output()
            return 0
        # Reading and saving raise errors of their own, so this is nearly always standard output on a full disk.
        print(f"{PROGRAM}: The command could not finish: {cause_of(error)}.", file=sys.stderr)
        _drop_output()
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        # Move the command's objects to the oldest generation, or the next allocation would make the collector scan them
        # all.
        gc.freeze()
        gc.unfreeze()
        gc.enable()
    return 0


def _drop_output() -> None:
    """Point standard output at the null device after a write to it has failed.

    Otherwise Python would report the same failure again when it flushes the stream at exit.
    """
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
