"""This module names the recovery files, in which unsaved edits are kept.

It is separate from `recovery`, so that the empty window does not wait for that module's imports.
"""

import hashlib
import time
import uuid
from pathlib import Path

from inspector.model.session import Address
from inspector.storage import state_folder

VERSION = 1
# The version is in the name too, so a release never replaces a file that it could not read.
_ENDING = f".v{VERSION}.json"


def recovery_paths(address: Address) -> list[Path]:
    """Return a session's recovery files, newest first. Each window that has or had unsaved edits of it has one."""
    return sorted(_folder().glob(f"{_digest(address)}*{_ENDING}"), reverse=True)


def new_recovery_path(address: Address) -> Path:
    """Return a path for a session's recovery file that no other window uses.

    It sorts after older files, including those whose names end with the digest.
    """
    return _folder() / f"{_digest(address)}_{time.time_ns():016x}{uuid.uuid4().hex[:8]}{_ENDING}"


def _folder() -> Path:
    return state_folder() / "recovery"


def _digest(address: Address) -> str:
    return hashlib.sha256(ascii((str(address.path.absolute()), address.session)).encode()).hexdigest()[:32]
