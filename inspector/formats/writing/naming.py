"""This module gives a saved copy the title and file name that tell it from its original, here and in the agent."""

import re
import uuid
from pathlib import Path

from inspector.model.draft import Draft
from inspector.model.message import Kind
from inspector.model.session import Session
from inspector.text.wording import EDITED, one_line, title_from

_PACKED = (".gz", ".zst")
# A copy's title is shortened to this length before its suffix is added, as session lists cut off the end of a long one.
_LENGTH = 50


def as_edited(title: str) -> str:
    """Return the title for an edited copy of a session with this title, or an empty string if the title is empty."""
    name = one_line(title.removesuffix(EDITED), _LENGTH)
    return name and name + EDITED


def copy_title(draft: Draft) -> str:
    """Return the copy's title, made from the agent's title or else from the first request.

    If the copy must hold nothing that was removed, only requests that are still sent are used, as the agent's title may
    quote removed text.
    """
    read = draft.original if draft.keep_removed else draft.content
    requests = (draft.session.as_typed(read(row).text) for row in draft.kept if draft.messages[row].kind is Kind.USER)
    given = draft.masked(draft.session.title) if draft.keep_removed else ""
    return as_edited(given or title_from(requests) or "Session")


def plain_stem(path: Path) -> str:
    """Return a file's name without its extensions, shortened so that a suffix still fits on any file system."""
    stem = Path(path.stem).stem if path.suffix.lower() in _PACKED else path.stem
    return stem.encode("utf-8", "replace")[:180].decode("utf-8", "ignore")


def has_edited_name(path: Path) -> bool:
    return bool(re.search(r"-edited-[0-9a-f]{8}$", path.stem))


def copied_rows(session: Session) -> int:
    """Return how many of a session's rows we copied from its original, or 0 if the session is not our copy.

    A copy of API messages may have no edit notes, so it is known by its name. No agent adds to it, so all its rows
    count.
    """
    if session.saved:
        return session.saved.rows
    return len(session.messages) if has_edited_name(session.address.path) else 0


def edited_name(original: Path, suffix: str) -> str:
    """Return a new, unique file name for a copy, for formats whose files can have any name."""
    return f"{plain_stem(original).rsplit('-edited-', 1)[0]}-edited-{uuid.uuid4().hex[:8]}{suffix}"


def cut_folder_beside(session: Session, copy: Path) -> Path:
    """Return the folder beside a copy in which to save the cut text for the model to read back.

    It serves an agent that may read any folder, and a copy that is saved outside its agent's own folders.
    """
    return copy.with_suffix(".cut")
