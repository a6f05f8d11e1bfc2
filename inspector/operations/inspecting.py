"""Do the work of `/inspect`: edit the session that an agent is in, and name the copy that the agent should move into.

The window runs as a process of its own. The agent thus gets its answer even if Qt cannot start, and the user's edits
outlive an agent that stops waiting.
"""

import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from inspector.document.document import Document
from inspector.document.loading import Loaded, load
from inspector.files.source import FileChange
from inspector.model.errors import (
    EditError,
    EmptySessionError,
    InspectorError,
    Progress,
    ReadError,
    cause_of,
    no_progress,
)
from inspector.model.message import Kind
from inspector.model.session import Address, Session
from inspector.operations import requests
from inspector.operations.delivery import STILL_REFUSED, Delivered, deliver
from inspector.operations.delivery.copying import prepare_copy
from inspector.operations.plan import steps_to_fit
from inspector.operations.resuming import work_in
from inspector.storage import program_command
from inspector.text.numbers import format_estimate, parse_size
from inspector.text.wording import escape_controls, one_line

_LARGEST_EMPTY_FILE = 200_000
"""A larger file is not read just to see whether its session is empty, as that would delay the window."""
_LONGEST_COMPLAINT = 1000
_UNCHANGED = "The session is as it was."


class Answer(msgspec.Struct, frozen=True):
    """An `Answer` tells an agent's extension how `/inspect` ended."""

    message: str
    """These sentences are shown to the user."""
    saved_to: str | None = None
    """This is the path of the copy that the agent should move into, if there is one."""
    switch: str | None = None
    """Typing this command moves the running agent into that copy, if the agent has such a command."""


CLOSED_UNSAVED = Answer(f"The window was closed. {_UNCHANGED}")


def inspect_session(path: Path | None, size: str = "", window_size: int | None = None) -> Answer:
    """Fit the session to `size` or, without one, open the window on it and wait. Any failure is an answer too.

    `window_size` is the model's context window, from an agent whose files do not state it.
    """
    try:
        if path is None or _is_empty(path):
            return Answer("This session has no saved messages yet, so there is nothing to inspect.")
        return _fit(path, size, window_size) if size.strip() else _ask_window(path, window_size)
    except InspectorError as error:
        return Answer(one_line(f"{error} {_UNCHANGED}", _LONGEST_COMPLAINT))


def steps_taken(session: Session) -> int:
    """Return a count that grows when the conversation goes on, but not when a command such as `/inspect` is typed."""
    return work_in(session) + sum(message.is_request or message.kind is Kind.SUMMARY for message in session.messages)


def has_gone_on(loaded: Loaded, progress: Progress = no_progress) -> bool:
    """Return whether the conversation in the file has gone on since this reading of it."""
    session = loaded.ledger.session
    if loaded.source.change() is FileChange.NONE:
        return False
    return steps_taken(load(session.address, progress, loaded).ledger.session) != steps_taken(session)


def moving_into(copy: Delivered, tokens_before: int, notes: Sequence[str] = ()) -> Answer:
    """Return the answer that moves the agent into a copy, with the notes that the user should read about that copy."""
    sizes = f"Saved as a new session: {format_estimate(tokens_before)} to {format_estimate(copy.tokens)} tokens."
    refused = [STILL_REFUSED, *copy.refused] if copy.refused else []
    message = escape_controls(" ".join(filter(None, [sizes, *refused, *notes, copy.recall_obstacle])))
    return Answer(message, str(copy.address.path), (copy.how and copy.how.switch) or None)


def _is_empty(path: Path) -> bool:
    try:
        is_small = path.stat().st_size <= _LARGEST_EMPTY_FILE
        return is_small and not steps_taken(load(Address(path)).ledger.session)
    except (FileNotFoundError, EmptySessionError):
        return True
    except OSError as error:
        raise ReadError(f"Cannot open {path.name}: {cause_of(error)}.") from error


def _fit(path: Path, size: str, window_size: int | None) -> Answer:
    if (target := parse_size(size.strip())) is None:
        raise EditError(f"“{one_line(size, 40)}” is neither a size such as 90k nor a share of the window such as 50%.")
    snapshot = Document(load(Address(path)), window_size).snapshot
    plan = steps_to_fit(requests.Fit(target), snapshot)
    if plan.obstacles:
        raise EditError(plan.shortfall)
    if not (proposal := plan.proposal()).edits:
        return Answer(proposal.title)
    prepared = prepare_copy(requests.Copy(), snapshot.after(proposal))
    copy = deliver(prepared)
    if has_gone_on(snapshot.loaded):
        return Answer("The session went on while it was being fitted, so nothing was switched and nothing is lost.")
    cautions = [f"What was cut holds {', '.join(proposal.cautions)}."] if proposal.cautions else []
    return moving_into(copy, proposal.before.total, [*cautions, *prepared.losses, *prepared.warnings])


def _ask_window(path: Path, window_size: int | None) -> Answer:
    """Start the window, and return the answer that it prints. The window may stay open after that."""
    with tempfile.TemporaryFile() as complaints:
        window = subprocess.Popen(
            [
                *program_command(),
                "--for-agent",
                str(path.absolute()),
                *([f"--window={window_size}"] if window_size else []),
            ],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=complaints,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        assert window.stdout
        with window.stdout:
            for line in window.stdout:
                with suppress(msgspec.DecodeError):
                    return msgspec.json.decode(line, type=Answer)
        status = window.wait()
        complaints.seek(0)
        _, is_ours, reason = complaints.read().decode(errors="replace").rpartition("transcript-inspector: ")
    if not is_ours:
        return Answer(f"The window ended unexpectedly, with status {status}. {_UNCHANGED}")
    reason = escape_controls(reason.strip()[:_LONGEST_COMPLAINT])
    return Answer(f"{reason}\nWith a size such as 50%, this command needs no window.")
