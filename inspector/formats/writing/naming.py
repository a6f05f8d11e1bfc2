"""The title and file name by which a saved copy is told from its original, here and in its agent's own list."""

import re
import uuid
from pathlib import Path

from inspector.model.draft import Draft
from inspector.model.message import Kind
from inspector.model.session import Session
from inspector.text.headlines import title_from
from inspector.text.wording import EDITED, one_line

_PACKED = (".gz", ".zst")
# Lists cut a title short at its end, which is where the difference is.
_LENGTH = 50


def as_edited(title: str) -> str:
    """The title of a copy of a session with this title; empty for none."""
    name = one_line(title.removesuffix(EDITED), _LENGTH)
    return name and name + EDITED


def copy_title(draft: Draft) -> str:
    """The copy's title, from the agent's title or else the first request. Either may quote what is being left out."""
    read = draft.original if draft.keep_removed else draft.content
    requests = (draft.session.as_typed(read(row).text) for row in draft.kept if draft.messages[row].kind is Kind.USER)
    given = draft.masked(draft.session.title) if draft.keep_removed else ""
    return as_edited(given or title_from(requests) or "Session")


def plain_stem(path: Path) -> str:
    """The name less its endings, short enough to take an ending on any file system."""
    stem = Path(path.stem).stem if path.suffix.lower() in _PACKED else path.stem
    return stem.encode("utf-8", "replace")[:180].decode("utf-8", "ignore")


def has_edited_name(path: Path) -> bool:
    return bool(re.search(r"-edited-[0-9a-f]{8}$", path.stem))


def copied_rows(session: Session) -> int:
    """How many of its rows we copied from another session. A list of messages has no notes, and no agent adds to it."""
    if session.saved:
        return session.saved.rows
    return len(session.messages) if has_edited_name(session.address.path) else 0


def edited_name(original: Path, suffix: str) -> str:
    """A new name for a copy, for formats whose files can have any name."""
    return f"{plain_stem(original).rsplit('-edited-', 1)[0]}-edited-{uuid.uuid4().hex[:8]}{suffix}"


def cut_folder_beside(session: Session, copy: Path) -> Path:
    """The folder of cut text for an agent that may read anywhere, or for a copy that is in no agent's own folder."""
    return copy.with_suffix(".cut")
