"""Keep unsaved edits on disk, so that they survive a crash and can be offered when the session is next opened."""

from pathlib import Path

import msgspec

from inspector.document.portable import PortableStep
from inspector.document.recovery_files import VERSION
from inspector.model.session import Address
from inspector.storage import read_json, write_json


def keep_edits(path: Path, address: Address, steps: list[PortableStep]) -> None:
    """Write the unsaved steps to a recovery file. With no steps, the file is removed."""
    if steps:
        whole = {"version": VERSION, "path": str(address.path), "session": address.session}
        write_json(path, {**whole, "steps": msgspec.to_builtins(steps)}, indent=None)
    else:
        path.unlink(missing_ok=True)


def kept_edits(path: Path) -> list[PortableStep]:
    stored = read_json(path)
    try:
        return msgspec.convert(stored.get("steps"), list[PortableStep]) if stored.get("version") == VERSION else []
    except (msgspec.ValidationError, UnicodeError):
        return []
