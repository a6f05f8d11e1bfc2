"""Where the user's sessions are, besides the agents' usual folders."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal

from inspector.ui.shell.settings import Settings


class Places(QObject):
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
        """The added folders, and the copies that this window saved, wherever they went."""
        return [*self.folders, *self._saved]

    def set_folders(self, folders: list[Path]) -> None:
        self._settings.set("browser-folders", list(dict.fromkeys(map(str, folders))))
        self.changed.emit()

    def add_saved(self, path: Path) -> None:
        self._saved.append(path.absolute())
        self.changed.emit()
