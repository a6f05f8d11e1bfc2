"""This module runs another program so that it can be stopped at any moment, together with its child processes."""

import os
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

_POLL = 0.1
_MOST_COMPLAINT = 20_000


class RunningProcess:
    """A `RunningProcess` gives the output and the exit status of a started program, without blocking for long."""

    def __init__(self, process: "subprocess.Popen[bytes]", errors: IO[bytes]) -> None:
        self._process, self._errors = process, errors
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()

    def lines(self) -> Iterator[str]:
        """Yield the program's output lines until it ends. While it is silent, yield "" several times a second."""
        while True:
            try:
                line = self._lines.get(timeout=_POLL)
            except queue.Empty:
                yield ""
                continue
            if not line:
                break
            yield line.decode(errors="replace")
        while self.status is None:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_POLL)
            yield ""

    @property
    def status(self) -> int | None:
        return self._process.poll()

    def complaints(self) -> str:
        """Return the start of what the program wrote to standard error. Call this once the program has ended."""
        self._errors.seek(0)
        return self._errors.read(_MOST_COMPLAINT).decode(errors="replace")

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as output:
            for line in output:
                self._lines.put(line)
        self._lines.put(b"")


@contextmanager
def started(
    command: Sequence[str], folder: Path, environment: Mapping[str, str], text: str, keep_input_open: bool = False
) -> Iterator[RunningProcess]:
    """Start a program with `text` as its standard input, and kill it on leaving the `with` block if it still runs.

    `keep_input_open` is for a server, which would quit at the end of its input. The text must then be short.
    """
    with ExitStack() as files:
        data, errors = text.encode(errors="replace"), files.enter_context(TemporaryFile())
        given: IO[bytes]
        if keep_input_open:
            reading, writing = os.pipe()
            given = files.enter_context(os.fdopen(reading, "rb"))
            files.enter_context(os.fdopen(writing, "wb", buffering=0)).write(data)
        else:
            given = files.enter_context(TemporaryFile())
            given.write(data)
            given.seek(0)
        process = subprocess.Popen(
            command,
            stdin=given,
            stdout=subprocess.PIPE,
            stderr=errors,
            cwd=folder,
            env=environment,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        try:
            yield RunningProcess(process, errors)
        finally:
            if process.poll() is None:
                _end(process)


def _end(process: "subprocess.Popen[bytes]") -> None:
    """Kill a process and its children, as an installed command is often only a script that starts the real program."""
    with suppress(OSError):
        if sys.platform == "win32":
            command = ["taskkill", "/F", "/T", "/PID", str(process.pid)]
            subprocess.run(command, capture_output=True, check=False, creationflags=subprocess.CREATE_NO_WINDOW)
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
