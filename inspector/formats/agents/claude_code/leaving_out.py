"""What a kept record holds beside its message. None of it is shown as a row, and it can quote what was cut."""

from inspector.files import records
from inspector.formats import edit_notes

UNSENT_HOOK_OUTPUT = ("hook_success", "hook_system_message")
"""Attachments of these types that have no row."""
_NEEDED = ("message", "attachment", "rendered", "content", "origin", edit_notes.KEY)
_TEXTS = ("toolUseResult", "planContent")


def without_screen_copies(line: bytes) -> bytes:
    """An edit's result, for one, holds the whole file. Versions add such keys, so any unknown structure goes."""
    structured = (key for key, value in records.members(line) if value.startswith((b"{", b"[")) and key not in _NEEDED)
    return records.patch(line, {}, without=[*_TEXTS, *structured])
