"""A terminal lets a test type into an agent's interactive screen and read it. It needs tmux."""

import re
import time
from pathlib import Path

from tests.support.real_agents.exchange import Request
from tests.support.real_agents.home import AgentHome, wait_until

_PATIENCE = 90


class Terminal:
    """A `Terminal` runs a command in the sandbox of `home`, until either is closed. A home has one at a time."""

    def __init__(self, home: AgentHome, *command: str | Path) -> None:
        self._home = home
        # The screen stays readable after the command has ended.
        settings = home.write("tmp/tmux.conf", "set -g remain-on-exit on\n")
        self._tmux("-f", settings, "new-session", "-d", "-x", "170", "-y", "60", "env", *command)

    def _tmux(self, *arguments: str | Path) -> str:
        # The socket's path is relative, as a full one could be too long for a socket.
        done = self._home.run("tmux", "-S", "../tmp/tmux.socket", *arguments)
        assert done.returncode == 0, done.output
        return done.stdout

    @property
    def screen(self) -> str:
        return self._tmux("capture-pane", "-p", "-J")

    def press(self, *keys: str) -> None:
        """Press keys, which have tmux's names, such as "Enter" or "C-u"."""
        self._tmux("send-keys", *keys)

    def say(self, text: str) -> None:
        """Type a short text, and press Enter once it is on the screen."""
        before = self.screen.count(text)
        self._tmux("send-keys", "-l", "--", text)
        self._wait(lambda: self.screen.count(text) > before, f"{text!r} was not typed")
        # An Enter that comes at once would be taken for part of a pasted text.
        self._tmux("run-shell", "sleep 0.7")
        self.press("Enter")

    def wait_for(self, pattern: str) -> None:
        """Wait until the screen has a match of this regular expression."""
        self._wait(lambda: re.search(pattern, self.screen), f"{pattern!r} is not on the screen")

    def wait_for_request(self, text: str) -> Request:
        """Wait for a request that holds `text` and offers tools, which one for a title does not, and return it."""

        def found() -> Request | None:
            return next((each for each in self._home.requests if each.tools and text in each.text), None)

        self._wait(found, f"no request has {text!r}")
        return found()

    def wait_until_still(self, seconds: float = 2) -> None:
        """Wait until neither the screen nor the list of requests has changed for this long."""
        last, since = None, 0.0

        def is_still() -> bool:
            nonlocal last, since
            if (now := (self.screen, len(self._home.requests))) != last:
                last, since = now, time.monotonic()
            return time.monotonic() - since >= seconds

        self._wait(is_still, "the screen keeps changing")

    def close(self) -> None:
        """Hang up on the command, so that the home can have another terminal."""
        self._tmux("kill-server")

    def _wait(self, holds, failure: str) -> None:
        wait_until(holds, lambda: f"{failure}:\n{self.screen}", _PATIENCE)
