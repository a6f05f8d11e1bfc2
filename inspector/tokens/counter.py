"""Run tiktoken in a helper process, so that counting does not freeze the window.

Building the encoding holds Python's global lock for a sixth of a second, which no thread can hide. The helper builds it
on another core while the file is being read. The helper is not started by `multiprocessing`, which would run the
caller's script again, and with it a second window if that script calls `inspector.main` unguarded.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from inspector.storage import program_command

SERVE = "TRANSCRIPT_INSPECTOR_COUNTER"
"""Setting this environment variable makes the program serve counts. A desktop bundle has no other way to run Python."""


class Counter:
    """A `Counter` starts a helper process and asks it for token counts.

    The process ends by itself when its input closes, even if the window crashes.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        with suppress(OSError):
            self._process = start_helper(SERVE)

    def count(self, piece: str) -> int | None:
        """Return the tokens in a piece of text, or None if the helper has failed, so that the caller counts
        by itself.
        """
        with self._lock:
            process = self._process
            if process is None or process.stdin is None or process.stdout is None:
                return None
            try:
                pickle.dump(piece, process.stdin)
                process.stdin.flush()
                return int(pickle.load(process.stdout))
            except (OSError, EOFError, pickle.UnpicklingError):
                self._stop(process)
                return None

    def close(self) -> None:
        with self._lock:
            if self._process is not None:
                self._stop(self._process)

    def _stop(self, process: "subprocess.Popen[bytes]") -> None:
        self._process = None
        process.kill()
        with suppress(OSError), process:
            pass


def start_helper(role: str) -> "subprocess.Popen[bytes]":
    """Start this program again as a helper process with pipes.

    The environment variable `role` tells it what to serve.
    """
    return subprocess.Popen(
        program_command(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**os.environ, role: "1"},
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def serve(count: Callable[[str], int]) -> None:
    # Ctrl+C in a terminal reaches this process too, while the window may still be asking about unsaved edits.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    count("ready")
    with suppress(EOFError):
        while True:
            pickle.dump(count(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
            sys.stdout.buffer.flush()
