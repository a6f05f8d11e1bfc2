"""This feature writes unsaved edits to disk as they are made, and offers to recover those that a crash left behind."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject

from inspector.document.portable import Names, PortableStep, portable, resolved
from inspector.document.recovery import keep_edits, kept_edits
from inspector.document.recovery_files import new_recovery_path, recovery_paths
from inspector.model.edits import Edit
from inspector.model.session import Address
from inspector.storage import state_folder
from inspector.text.wording import plural
from inspector.ui.kit.jobs import Job
from inspector.ui.shell.session_view import SessionView
from inspector.ui.shell.window import MainWindow

_BANNER = "recovery"


def install(window: MainWindow) -> None:
    window.on_session(lambda view: view.keep(Recovery(view)))
    window.session_closing.connect(lambda view: view.part(Recovery).close())


class Recovery(QObject):
    """A `Recovery` keeps one session's unsaved edits on disk, and offers the edits that an earlier run left.

    The file holds the present unsaved edits. While there are none, it holds the edits on offer, until the user recovers
    or discards them.
    """

    def __init__(self, view: SessionView) -> None:
        super().__init__(view)
        self._view, self._document = view, view.workspace.document
        self._file = RecoveryFile(self._document.session.address)
        self._offered: list[PortableStep] = []
        # If the state folder cannot be written to, the user is told at the first edit.
        with suppress(OSError):
            self._offered = self._file.take_over()
        self._written: tuple[Edit, ...] = ()
        self._last_names: Names | None = None
        self._job = Job(self, patient=True)
        view.workspace.renumbered.connect(self._name_rows)
        view.workspace.changed.connect(self._keep)
        self._name_rows()
        self._keep()

    def close(self) -> None:
        """Drop the present edits from the recovery file and unlock it, as the user has saved or discarded them."""
        if self._written:
            self._written = ()
            self._store(self._offered)
        self._file.release()
        self._view.main_window.opener.recent_changed.emit()

    def _name_rows(self) -> None:
        """Work out in the background the names by which stored edits refer to the session's rows.

        Left until it is needed, this would hold up the first edit of a long session.
        """
        session = self._document.session
        self._job.start(lambda _: Names(session), self._named)

    def _named(self, names: Names) -> None:
        self._last_names = names

    def _names(self) -> Names:
        if self._last_names is None or self._last_names.session is not self._document.session:
            self._last_names = Names(self._document.session)
        return self._last_names

    def _keep(self) -> None:
        document = self._document
        edits = document.edits if document.unsaved else ()
        if self._offered:
            text = f"You had {plural(len(self._offered), 'unsaved edit')} when this session was last open."
            recover = "Recover in place of the new edits" if document.done else "Recover"
            self._view.banners.put(_BANNER, text, [(recover, self._recover), ("Discard", self._discard)], dismiss=False)
        if edits != self._written:
            self._written = edits
            self._store(portable(document.done, self._names()) if edits else self._offered)

    def _recover(self) -> None:
        document, workspace = self._document, self._view.workspace
        steps = resolved(self._offered, self._names(), document.loaded.ledger)
        lost = len(self._offered) - len(steps)
        self._discard()
        if steps:
            workspace.replace_edits(steps)
        if lost:
            self._view.banners.put(
                _BANNER, f"The session has changed, so {plural(lost, 'edit')} could not be made again."
            )

    def _discard(self) -> None:
        self._offered = []
        self._view.banners.remove(_BANNER)
        if not self._written:
            self._store([])

    def _store(self, steps: list[PortableStep]) -> None:
        try:
            self._file.store(steps)
        except OSError as error:
            self._view.banners.put("no-recovery", f"These edits would not survive a crash: {error.strerror}.")


class RecoveryFile:
    """A `RecoveryFile` stores one session's unsaved edits, and is locked so that no other window takes them over."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._path = new_recovery_path(address)
        self._lock: QLockFile | None = None

    def take_over(self) -> list[PortableStep]:
        """Return the session's newest stored edits that no running window owns, and lock and adopt their file."""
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
