"""Where unsaved edits are kept. Apart from `recovery`, as the empty window must not wait for its imports."""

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
    """A file for each window that has or had unsaved edits of this session, the one begun last first."""
    return sorted(_folder().glob(f"{_digest(address)}*{_ENDING}"), reverse=True)


def new_recovery_path(address: Address) -> Path:
    """A name that no other window uses. It sorts after the older names, which end with the digest."""
    return _folder() / f"{_digest(address)}_{time.time_ns():016x}{uuid.uuid4().hex[:8]}{_ENDING}"


def _folder() -> Path:
    return state_folder() / "recovery"


def _digest(address: Address) -> str:
    return hashlib.sha256(ascii((str(address.path.absolute()), address.session)).encode()).hexdigest()[:32]
