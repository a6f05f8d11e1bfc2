"""Carry on from a session: the command for it, where it goes on, and a save that leaves nothing behind."""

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
    """The way to carry on from a session as it stands, unless its agent cannot."""
    resume = format_named(session.format).resume
    return resume(session) if resume and is_plain_id(session.id) else None


def sequel_of(address: Address, how: Resume) -> Address | None:
    """The other place in which the agent has this session. One that cannot be read just now does not count yet."""
    try:
        return how.sequel(address)
    except (OSError, InspectorError):
        return None


def work_in(session: Session) -> int:
    """How many replies, tool calls and results a session has. Merely leaving or entering it adds only other rows."""
    return sum(message.kind in _WORK for message in session.messages)


class Edited(NamedTuple):
    """A reading of a session with the user's edits. It never changes, so a worker's thread can use it."""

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
        """The same edits on all that the file holds by now. It raises an error rather than drop one of them."""
        change = self.loaded.source.change()
        if change is FileChange.REWRITTEN:
            raise SaveError("The file was rewritten after it was read. Reload it first.")
        if change is not FileChange.GREW:
            return self
        result = reload(self.loaded, self.steps, (), progress)
        if result.lost:
            raise SaveError(f"The session has changed so that {plural(result.lost, 'edit')} can no longer be made.")
        return self._replace(loaded=result.loaded, steps=tuple(result.done))
