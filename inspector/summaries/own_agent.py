"""This module has the user's installed agent write a summary. It needs no API key, as the agent has its own login."""

import json
import os
import re
import shutil
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from inspector import tools
from inspector.formats import registry
from inspector.formats.headless import Destination, Enough, Headless, Reply, UnsureError
from inspector.model.errors import Progress, cause_of, no_progress
from inspector.summaries.client import TIMEOUT, ModelRequest, TooLongError, message_in
from inspector.summaries.endpoints import SummaryError, require_usable_window
from inspector.summaries.overflow import says_too_long
from inspector.summaries.processes import started
from inspector.text.wording import one_line

SEARCH_PATH = "TRANSCRIPT_INSPECTOR_AGENT_PATH"
"""If this environment variable is set, agents are looked for only in its folders.

If it is empty, none is ever found.
"""
USUAL_WINDOW = 200_000
# A program that is started from the desktop often lacks the shell's PATH.
_USUAL_FOLDERS = ("~/.local/bin", "/opt/homebrew/bin", "/usr/local/bin")
# A model's name is restricted because it becomes an argument, which on Windows may pass through a batch file.
_MODEL_NAME = re.compile(r"\w[\w./:@\[\]-]*")
_BATCH_SYNTAX = re.compile(r'[&|<>^%!"\r\n]')
# This invisible character is put after a sign such as `$`, so that the agent does not expand the word after it.
_WORD_JOINER = "\u2060"


class Installed(NamedTuple):
    """An `Installed` describes an agent whose program was found on this computer, and how to run it without tools."""

    key: str
    """`key` is the name of the agent's session format, such as "codex"."""
    name: str
    path: str
    headless: Headless


def supported() -> dict[str, Headless]:
    """Return the agents that we know how to run without tools, keyed by the names of their formats."""
    return {key: headless for key in registry.NAMES if (headless := registry.format_named(key).headless)}


def installed() -> dict[str, Installed]:
    """Return the supported agents whose programs are on this computer, keyed by format.

    No program is run to find them.
    """
    return {
        key: Installed(key, registry.agent_named(key), path, headless)
        for key, headless in supported().items()
        if (path := _find(headless.program))
    }


def _find(program: str) -> str | None:
    """Return the path of an agent's program, or None. The current folder, which may be anyone's, is never searched."""
    usual = [*os.get_exec_path(), *map(os.path.expanduser, _USUAL_FOLDERS)]
    folders = os.environ[SEARCH_PATH].split(os.pathsep) if SEARCH_PATH in os.environ else usual
    endings = (".exe", ".cmd") if os.name == "nt" else ("",)
    paths = (Path(folder, program + ending) for folder in folders for ending in endings)
    return next((str(path) for path in paths if path.is_absolute() and shutil.which(path)), None)


@dataclass(frozen=True)
class OwnAgent:
    """An `OwnAgent` is an installed agent that is ready to write a summary, and has said which model it will use.

    Get one from `prepare`, and show its `recipient` to the user before you `ask` it.
    """

    agent: Installed
    destination: Destination
    model: str = ""
    """`model` is the model's name as the user gave it, or empty for the model that the agent is set to use."""
    window: int = USUAL_WINDOW
    timeout: float = TIMEOUT
    """The agent is stopped after it has been silent for this many seconds."""

    @property
    def recipient(self) -> str:
        """Return words that tell the user which model would get their text."""
        return one_line(str(self.destination), 200)

    def ask(self, request: ModelRequest, watch: Callable[[str], None]) -> str:
        """Run the agent on a request and return its whole reply, unless it would now use another model.

        `watch` gets the reply so far several times a second, even while nothing comes, and raises to stop the agent.
        """
        with _run_of(self.agent, self.timeout, watch) as run:
            if run.destination(self.model) != self.destination:
                raise SummaryError(f"{self.agent.name} is no longer set to use {self.recipient}, so it got no text.")
            return run.answer(f"{request.instructions}\n\n{request.text}", self.destination)


def prepare(
    agent: Installed,
    model: str = "",
    *,
    window: int = USUAL_WINDOW,
    timeout: float = TIMEOUT,
    progress: Progress = no_progress,
) -> OwnAgent:
    """Start an agent with no prompt to learn which model it would use, and return an `OwnAgent` for that model.

    `SummaryError` is raised if we cannot be sure of the model.
    """
    if model and not _MODEL_NAME.fullmatch(model):
        raise SummaryError(f"“{one_line(model, 40)}” is not the name of a model.")
    require_usable_window(window)
    with _run_of(agent, timeout, lambda _: progress(0.0)) as run:
        return OwnAgent(agent, run.destination(model), model, window, timeout)


@contextmanager
def _run_of(agent: Installed, timeout: float, watch: Callable[[str], None]) -> Iterator["_AgentRun"]:
    """Provide an `_AgentRun` in a temporary folder, and turn its failures into `SummaryError`."""
    try:
        with TemporaryDirectory(prefix="transcript-inspector-", ignore_cleanup_errors=True) as folder:
            yield _AgentRun(agent, Path(folder), timeout, watch)
    except OSError as error:
        cause = cause_of(error)
        raise SummaryError(f"Cannot run {agent.path}: {cause}.") from error
    except UnsureError as error:
        raise SummaryError(f"{agent.name} gets no text. {one_line(str(error), 400)}") from error
    except ValueError as error:
        raise SummaryError(f"{agent.path} cannot be run without tools. Update {agent.name}.") from error


class _AgentRun:
    """An `_AgentRun` runs an agent's program in an empty folder, to ask about its setup and then for one prompt."""

    def __init__(self, agent: Installed, folder: Path, timeout: float, watch: Callable[[str], None]) -> None:
        self._agent, self._name, self.folder = agent, agent.name, folder
        self._timeout, self._watch = timeout, watch
        self._empty = folder / "empty"
        self._empty.mkdir()
        self._reply, self._status, self._complaints = Reply(), 0, ""

    def output_of(self, *arguments: str) -> str:
        """Run the agent's program with these arguments, and return its output or, if that is blank, its stderr."""
        output = "".join(self._lines(arguments))
        if self._status:
            raise self._failure()
        return output if output.strip() else self._complaints

    def answers(self, arguments: Sequence[str], *questions: Mapping[str, Any], until: Enough) -> list[dict[str, Any]]:
        """Send the agent's program these questions as JSON lines, and return its events once `until` accepts them."""
        events, text = [], "".join(f"{json.dumps(question)}\n" for question in questions)
        with closing(self._lines(arguments, text, keep_input_open=True)) as lines:
            for line in lines:
                events.append(tools.arguments(line))
                if until(events):
                    return events
        raise self._failure() if self._status else UnsureError("It ended without naming its model.")

    def destination(self, model: str) -> Destination:
        found = self._agent.headless.destination(self, model)
        if any(map(_BATCH_SYNTAX.search, found.flags)):
            raise UnsureError(f"The name of {found} cannot safely be passed to it.")
        return found

    def answer(self, prompt: str, destination: Destination) -> str:
        headless = self._agent.headless
        for sign in headless.mention_signs:
            prompt = re.sub(rf"{re.escape(sign)}(?=[\w:-])", sign + _WORD_JOINER, prompt)
        with closing(self._lines([*headless.arguments(self), *destination.flags], prompt)) as lines:
            for line in lines:
                self._reply = headless.after_event(self._reply, tools.arguments(line))
                self._stop_if_lost()
        if not self._reply.is_complete:
            raise self._failure()
        if not self._reply.text.strip():
            raise SummaryError(f"The reply from {self._name} was empty.")
        return self._reply.text.replace(_WORD_JOINER, "").strip()

    def _stop_if_lost(self) -> None:
        """Raise if the agent asked for a tool, was cut off, or found the prompt too long.

        Left to itself, an agent carries on after these, and its last reply is then not the whole summary.
        """
        if self._reply.wants_tool:
            raise SummaryError(f"{self._name} asked for a tool instead of writing a summary, and was stopped.")
        if self._reply.is_cut_off:
            raise SummaryError(f"The reply from {self._name} was cut off at its length limit.")
        if says_too_long(400, self._reply.problem):
            raise TooLongError(str(self._failure()))

    def _lines(
        self, arguments: Sequence[str], text: str = "", keep_input_open: bool = False
    ) -> Generator[str, None, None]:
        agent, heard = self._agent, time.monotonic()
        # A script that starts an agent needs the interpreter that was installed beside it.
        path = os.pathsep.join([*os.get_exec_path(), str(Path(agent.path).parent)])
        environment = {**os.environ, "PATH": path, "PWD": str(self._empty), **agent.headless.environment}
        self._watch("")
        with started([agent.path, *arguments], self._empty, environment, text, keep_input_open) as running:
            for line in running.lines():
                if line:
                    heard = time.monotonic()
                    yield line
                elif time.monotonic() - heard > self._timeout:
                    last = f" It last reported: {_sentence(self._reply.problem)}" if self._reply.problem else ""
                    raise SummaryError(f"{self._name} was stopped after {self._timeout:g} seconds of silence.{last}")
                self._watch(self._reply.text)
            self._status, self._complaints = running.status or 0, running.complaints()

    def _failure(self) -> SummaryError:
        lines = [line for line in self._complaints.splitlines() if line.strip() and not line.startswith("WARNING")]
        errors = [line for line in lines if line.lower().startswith("error")]
        if cause := self._reply.problem or " ".join(errors or lines):
            return SummaryError(f"{self._name} reported: {_sentence(cause)}")
        return SummaryError(f"{self._name} ended with status {self._status} before its reply was complete.")


def _sentence(text: str) -> str:
    """Return an agent's error as one short sentence, with any server's JSON in it reduced to its message."""
    before, brace, rest = text.partition("{")
    if message := message_in(tools.arguments(brace + rest)):
        text = before + message
    return one_line(text, 300).rstrip(".") + "."
