"""A sandbox is a set of Linux namespaces whose only network is loopback, and whose processes all end with it."""

import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

PORT = 8099
SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"

# The first process of the sandbox opens the stand-in's port, hands that socket out to the test, and waits for the test
# to hang up. When it ends, the kernel ends every other process in the sandbox.
_FIRST_PROCESS = f"""
import signal, socket, subprocess
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
test, listener = socket.socket(fileno=0), socket.create_server(("127.0.0.1", {PORT}))
socket.send_fds(test, [b"ready"], [listener.fileno()])
test.recv(1)
"""


class Sandbox:
    """A `Sandbox` runs commands that can reach `listener`, a socket on 127.0.0.1:`PORT`, and no other machine."""

    def __init__(self) -> None:
        self._link, far_end = socket.socketpair()
        namespaces = ["--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
        command = ["unshare", *namespaces, sys.executable, "-I", "-S", "-c", _FIRST_PROCESS]
        with far_end:
            self._keeper = subprocess.Popen(command, stdin=far_end, env={"PATH": SYSTEM_PATH})
        self._started: list[subprocess.Popen] = []
        _, descriptors, _, _ = socket.recv_fds(self._link, 5, 1)
        if not descriptors:
            self.close()
            raise RuntimeError("The sandbox needs iproute2 and the right to make user namespaces. See the error above.")
        self.listener = socket.socket(fileno=descriptors[0])

    def start(self, command: Sequence, folder: Path, environment: Mapping[str, str], **streams) -> subprocess.Popen:
        """Start a command in `folder`, with `environment` as its whole environment."""
        own = f"/proc/{self._keeper.pid}/ns"
        namespaces = [f"--user={own}/user", f"--net={own}/net", f"--mount={own}/mnt", f"--pid={own}/pid_for_children"]
        entering = ["nsenter", *namespaces, "--preserve-credentials", "env", f"--chdir={folder}"]
        self._started.append(subprocess.Popen([*entering, *map(os.fspath, command)], env=environment, **streams))
        return self._started[-1]

    def run(
        self, command: Sequence, folder: Path, environment: Mapping[str, str], text: str, timeout: float
    ) -> subprocess.CompletedProcess:
        """Run a command to its end with `text` as its input, and return its status and output."""
        # The output goes to files, as a pipe would be held open by any helper that the command leaves running.
        with _text_file() as stdout, _text_file() as stderr:
            stdin = subprocess.PIPE if text else subprocess.DEVNULL
            process = self.start(command, folder, environment, stdin=stdin, stdout=stdout, stderr=stderr)
            process.communicate(text.encode() or None, timeout)
            stdout.seek(0)
            stderr.seek(0)
            return subprocess.CompletedProcess(command, process.returncode, stdout.read(), stderr.read())

    def close(self) -> None:
        self._link.close()
        for process in (self._keeper, *self._started):
            process.wait()


def _text_file():
    return tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace")
