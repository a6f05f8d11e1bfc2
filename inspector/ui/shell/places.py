"""This module keeps track of where to look for sessions, besides the agents' usual folders."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal

from inspector.ui.shell.settings import Settings


class Places(QObject):
    """`Places` holds the folders that the user has added, and the paths of the copies that this window has saved."""

    changed = Signal()

    def __init__(self, settings: Settings, parent: QObject) -> None:
        super().__init__(parent)
        self._settings = settings
        self._saved: list[Path] = []

    @property
    def folders(self) -> list[Path]:
        return [Path(name) for name in self._settings.get_list("browser-folders", str)]

    @property
    def all(self) -> list[Path]:
        """Return the added folders, followed by the paths of the copies that this window has saved."""
        return [*self.folders, *self._saved]

    def set_folders(self, folders: list[Path]) -> None:
        self._settings.set("browser-folders", list(dict.fromkeys(map(str, folders))))
        self.changed.emit()

    def add_saved(self, path: Path) -> None:
        self._saved.append(path.absolute())
        self.changed.emit()
