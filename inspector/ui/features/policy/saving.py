"""This module asks where to save a chart, a table or a policy, and writes the file whole or not at all."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import QIODevice, QSaveFile
from PySide6.QtWidgets import QFileDialog, QWidget

from inspector.model.errors import SaveError
from inspector.ui.kit.widgets import file_dialog, tell

Makers = Mapping[str, Callable[[Path], bytes]]
"""`Makers` maps a file dialog's filter, such as "PNG image (*.png)", to the function that gives that file's bytes."""


def ask_to_save(
    parent: QWidget, title: str, suggested: Path, makers: Makers, saved: Callable[[Path], object] | None = None
) -> None:
    def save(name: str) -> None:
        try:
            write(Path(name), makers)
        except SaveError as error:
            tell(parent, str(error))
        else:
            if saved:
                saved(Path(name))

    dialog = file_dialog(parent, title, suggested, QFileDialog.FileMode.AnyFile)
    dialog.setNameFilters(list(makers))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suggested.suffix)
    dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(_suffix(kind)))
    dialog.fileSelected.connect(save)
    dialog.open()


def write(path: Path, makers: Makers) -> None:
    """Write a file atomically, with the maker that matches the ending of its name.

    Any other ending is refused. No session file has one of the makers' endings, so none can be overwritten.
    """
    by_suffix = {_suffix(kind): make for kind, make in makers.items()}
    if path.suffix.lower() not in by_suffix:
        raise SaveError(f"Nothing was saved: the name must end in {' or '.join(by_suffix)}.")
    data, file = by_suffix[path.suffix.lower()](path), QSaveFile(str(path))
    if not (file.open(QIODevice.OpenModeFlag.WriteOnly) and file.write(data) == len(data) and file.commit()):
        raise SaveError(f"{path} was not saved: {file.errorString().lower()}.")


def _suffix(kind: str) -> str:
    return kind.rpartition("*")[2].rstrip(")")
