"""An agent's home is a temporary home folder with its own sandbox and stand-in. It lasts over any number of runs."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pytest

from inspector.formats.folders import SYSTEM_SETTINGS
from inspector.summaries.own_agent import SEARCH_PATH
from tests.support.real_agents.exchange import Model, Request
from tests.support.real_agents.install import NODE_VARIABLE, RELEASES
from tests.support.real_agents.models import obedient
from tests.support.real_agents.sandbox import SYSTEM_PATH, Sandbox
from tests.support.real_agents.setups import SETUPS
from tests.support.real_agents.stand_in import StandIn

CHECKOUT = Path(__file__).resolve().parents[3]
PATIENCE = 150
"""A command or a wait fails after this many seconds."""
# The programs are looked up now, because each test starts without the variables that are named after an agent.
_PROGRAMS = {name: os.environ.get(release.variable) for name, release in RELEASES.items()}


class Run(NamedTuple):
    """A `Run` is a command that has ended, with the requests that the stand-in got in the meantime."""

    requests: list[Request]
    returncode: int
    stdout: str
    stderr: str

    @property
    def output(self) -> str:
        return self.stdout + self.stderr


class AgentHome:
    """An `AgentHome` runs one agent, and any other command, in a sandbox. The agent is not on its PATH.

    Commands start in `project`, and `variables` is their whole environment. Neither the project nor the temporary
    folder holds the agent's own files, since several agents may read both without asking.
    """

    def __init__(self, name: str, folder: Path, model: Model = obedient) -> None:
        if not _PROGRAMS[name]:
            pytest.skip(f"needs {name}, which `python3 run.py --agents` installs")
        self.name, self.program, self.setup = name, Path(_PROGRAMS[name]), SETUPS[name]
        self.folder, self.project = folder, folder / "project"
        for each in (self.project, folder / "tmp"):
            each.mkdir(parents=True)
        for file, content in self.setup.files(self.project).items():
            self.write(file, content)
        self.variables = {
            "HOME": str(folder),
            "TMPDIR": str(folder / "tmp"),
            "PATH": os.pathsep.join(filter(None, (os.environ.get(NODE_VARIABLE), SYSTEM_PATH))),
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "PYTHONPATH": str(CHECKOUT),
            "PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring",
            SEARCH_PATH: "",
            SYSTEM_SETTINGS: "",
            **self.setup.variables,
        }
        self._sandbox = Sandbox()
        self.stand_in = StandIn(self._sandbox.listener, model)

    def close(self) -> None:
        """End every process that was started here."""
        self._sandbox.close()
        self.stand_in.close()

    def path(self, name: str | Path) -> Path:
        """Return the path of a file in the home folder, and make the folders that lead to it."""
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        return path

    def write(self, name: str | Path, content: str | dict) -> Path:
        """Write a text, or a value as JSON, to a file in the home folder."""
        (path := self.path(name)).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return path

    def add_settings(self, name: str, settings: str | dict) -> None:
        """Add to a file of settings: lines to a TOML file, or an object, at any depth, to a JSON file."""
        old = path.read_text("utf-8") if (path := self.path(name)).exists() else ""
        if path.suffix == ".toml":
            self.write(name, f"{old}{settings}\n")
        else:
            added = json.loads(settings) if isinstance(settings, str) else settings
            self.write(name, _merged(json.loads(old or "{}"), added))

    def use_own_etc(self) -> None:
        """Make the folder `etc` in this home stand for `/etc`, inside this sandbox only, which hides the machine's."""
        self.write("etc/passwd", f"root:x:0:0::{self.folder}:/bin/sh\n")
        done = self.run("mount", "--bind", self.folder / "etc", "/etc")
        assert done.returncode == 0, done.output
        self.variables[SYSTEM_SETTINGS] = "/etc"

    @property
    def sessions(self) -> list[Path]:
        """The sessions are the agent's own files of them, the last changed last."""
        return sorted(self.folder.glob(self.setup.sessions), key=lambda path: path.stat().st_mtime_ns)

    @property
    def requests(self) -> list[Request]:
        """The requests are those of all runs so far."""
        return list(self.stand_in.requests)

    def run(self, *command: str | Path, text: str = "") -> Run:
        """Run any command to its end, with `text` as its input."""
        earlier = len(self.requests)
        done = self._sandbox.run(command, self.project, self.variables, text, PATIENCE)
        return Run(self.requests[earlier:], done.returncode, done.stdout, done.stderr)

    def ask(self, prompt: str, *arguments: str | Path) -> Run:
        """Have the agent answer one prompt and end."""
        return self.run(*self.asking(prompt, *arguments))

    def asking(self, prompt: str, *arguments: str | Path) -> list[str | Path]:
        """Return the command that `ask` runs."""
        return [self.program, *self.setup.before_arguments, *arguments, *self.setup.before_prompt, prompt]

    def inspector(self, *arguments: str | Path) -> Run:
        """Run this checkout's command line."""
        return self.run(sys.executable, "-P", "-m", "inspector", *arguments)

    def start(self, *command: str | Path) -> None:
        """Start a command that goes on until the home is closed. Its output goes to the test's own."""
        self._sandbox.start(command, self.project, self.variables, stdin=subprocess.DEVNULL)

    def start_display(self) -> None:
        """Start an X server that only this sandbox can reach, and name it to all later commands."""
        ready = self.path("tmp/display")
        # With no lock and no socket file, it cannot clash with a display outside the sandbox.
        self.start("sh", "-c", 'exec Xvfb :0 -nolock -nolisten unix -screen 0 1400x900x24 -displayfd 3 3>"$0"', ready)
        wait_until(lambda: ready.exists() and ready.read_text(), lambda: "Xvfb did not start")
        self.variables["DISPLAY"] = ":0"


def wait_until(holds: Callable[[], object], explain: Callable[[], str], seconds: float = PATIENCE) -> None:
    """Wait until `holds` returns a true value, or fail the test with the text that `explain` returns."""
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline, explain()
        time.sleep(0.2)


def _merged(old: object, new: object) -> object:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {key: _merged(old.get(key), value) for key, value in new.items()}
