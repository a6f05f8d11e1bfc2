"""This module supports resuming a session: the command for it, the file it goes on in, and an up-to-date save."""

from typing import NamedTuple

from inspector.document.document import Document, UndoStep
from inspector.document.following import reload
from inspector.document.loading import Loaded
from inspector.files.source import FileChange
from inspector.formats.registry import format_named
from inspector.formats.writing.resuming import Resume, is_plain_id
from inspector.model.errors import InspectorError, Progress, SaveError
from inspector.model.message import Kind
from inspector.model.session import Address, Session
from inspector.text.wording import plural

__all__ = ["Edited", "Resume", "how_to_resume", "sequel_of", "work_in"]

_WORK = (Kind.ASSISTANT, Kind.TOOL_CALL, Kind.TOOL_RESULT)


def how_to_resume(session: Session) -> Resume | None:
    """Return how to resume a session as it stands, or None if its agent cannot resume it."""
    resume = format_named(session.format).resume
    return resume(session) if resume and is_plain_id(session.id) else None


def sequel_of(address: Address, how: Resume) -> Address | None:
    """Return the address at which the agent continues this session, if that is elsewhere and readable just now."""
    try:
        return how.sequel(address)
    except (OSError, InspectorError):
        return None


def work_in(session: Session) -> int:
    """Count a session's replies, tool calls and results. Merely leaving or entering a session adds only other rows."""
    return sum(message.kind in _WORK for message in session.messages)


class Edited(NamedTuple):
    """An `Edited` is one reading of a session with the user's edits. It is immutable, so a worker thread can use it."""

    loaded: Loaded
    steps: tuple[UndoStep, ...]
    chosen_window: int | None

    @classmethod
    def of(cls, document: Document) -> "Edited":
        return cls(document.loaded, tuple(document.done), document.chosen_window)

    def document(self) -> Document:
        document = Document(self.loaded, self.chosen_window)
        document.replace_edits(self.steps)
        return document

    def caught_up(self, progress: Progress) -> "Edited":
        """Return the same edits on top of all that the file holds by now.

        Raise `SaveError` rather than drop an edit.
        """
        change = self.loaded.source.change()
        if change is FileChange.REWRITTEN:
            raise SaveError("The file was rewritten after it was read. Reload it first.")
        if change is not FileChange.GREW:
            return self
        result = reload(self.loaded, self.steps, (), progress)
        if result.lost:
            raise SaveError(f"The session has changed so that {plural(result.lost, 'edit')} can no longer be made.")
        return self._replace(loaded=result.loaded, steps=tuple(result.done))
