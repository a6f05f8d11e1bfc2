"""A program that answers as Claude Code's print mode does, for the tests that need no real agent."""

import json
import os
import sys
import time
from pathlib import Path

import pytest

from inspector.summaries.own_agent import SEARCH_PATH

_PROGRAM = """#!{python}
import json, os, subprocess, sys, time
def event(**fields): print(json.dumps(fields), flush=True)
def write(text): event(type="stream_event", event={{"delta": {{"text": text}}}})
def finish(text, failed=False): event(type="result", result=text, is_error=failed)
def note(**more):
    with open({log!r}, "a") as log:
        print(json.dumps({{**run, **more}}), file=log)
def hang():
    note(pids=[os.getpid(), subprocess.Popen([sys.executable, "-c", "import time; time.sleep(90)"]).pid])
    write("The user")
    time.sleep(90)
if "--input-format" in sys.argv:
    model = sys.argv[sys.argv.index("--model") + 1] if "--model" in sys.argv else os.environ.get("FAKE_MODEL", "usual")
    sys.exit(event(type="control_response", response={{"response": {{"applied": {{"model": model}}}}}}))
run = dict(arguments=sys.argv[1:], prompt=sys.stdin.read(), folder=os.getcwd(), files=os.listdir())
note()
{body}
"""


class FakeAgent:
    def __init__(self, folder, monkeypatch):
        if os.name == "nt":
            pytest.skip("the stand-in is a script with a #! line")
        self.path, self._log = folder / "claude", folder / "runs"
        self.does("finish('The user wants a shop.')")
        monkeypatch.setenv(SEARCH_PATH, str(folder))

    def does(self, body):
        self.path.write_text(_PROGRAM.format(python=sys.executable, log=str(self._log), body=body))
        self.path.chmod(0o755)

    @property
    def runs(self):
        return [json.loads(line) for line in self._log.read_text().splitlines()] if self._log.exists() else []

    def has_ended(self):
        """Whether the processes of `hang()` are gone, or soon are."""
        deadline = time.monotonic() + 20
        while any(map(_is_running, self.runs[-1]["pids"])):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.02)
        return True


def _is_running(pid):
    try:
        os.kill(pid, 0)
        # In a container nothing may reap an orphan.
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except ProcessLookupError:
        return False
    except FileNotFoundError:
        return True
