"""The file in which one tab keeps its unsaved edits, locked so that no other window takes it for a crash's."""

from pathlib import Path

from PySide6.QtCore import QLockFile

from inspector.document.portable import PortableStep
from inspector.document.recovery import keep_edits, kept_edits
from inspector.document.recovery_files import new_recovery_path, recovery_paths
from inspector.model.session import Address
from inspector.storage import state_folder


class RecoveryFile:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._path = new_recovery_path(address)
        self._lock: QLockFile | None = None

    def take_over(self) -> list[PortableStep]:
        """The newest edits that no running window owns. Their file becomes this one."""
        for path in recovery_paths(self._address):
            if (lock := _locked(path)) and (steps := kept_edits(path)):
                self._path, self._lock = path, lock
                return steps
            if lock:
                lock.unlock()
        return []

    def store(self, steps: list[PortableStep]) -> None:
        if steps and self._lock is None:
            self._lock = _locked(self._path)
        keep_edits(self._path, self._address, steps)

    def release(self) -> None:
        if self._lock:
            self._lock.unlock()
        self._lock = None


def _locked(path: Path) -> QLockFile | None:
    folder = state_folder() / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    lock = QLockFile(str(folder / f"{path.stem}.lock"))
    lock.setStaleLockTime(0)  # A lock lapses when its process ends, and never by age.
    return lock if lock.tryLock(0) else None
