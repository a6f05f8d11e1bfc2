"""This module lets the user choose among the presets and their own policies, and load or save a policy file."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from msgspec import structs
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox, QFileDialog, QWidget

from inspector.document.document import Document
from inspector.model.errors import InspectorError
from inspector.replay.policy import Policy
from inspector.replay.policy_file import policy_text, read_policy
from inspector.replay.presets import own_policy_files, own_policy_folder, preset, preset_names
from inspector.text.wording import one_line
from inspector.ui.features.policy import fields
from inspector.ui.features.policy.saving import ask_to_save
from inspector.ui.features.policy.tuning import Tuning
from inspector.ui.kit.widgets import file_dialog, tell

_KIND = "Policy (*.toml)"


class PolicyChooser(QComboBox):
    """A `PolicyChooser` is a drop-down list of the presets, the user's policy files and the unsaved tuned policies.

    It reads the user's folder each time that it drops down, so a file that was just put there shows at once.
    """

    def __init__(
        self,
        name: str,
        chosen: Callable[[Policy | None], object],
        unsaved: Mapping[str, Policy],
        document: Document,
        first: str = "",
    ) -> None:
        super().__init__()
        self._first, self._unsaved, self._document = first, unsaved, document
        self._current: Policy | None = None
        self._entries: list[Policy | Path | None] = []
        self._chosen = chosen
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        fields.guard_wheel(self)
        self.activated.connect(self._activated)

    def show_policy(self, policy: Policy | None) -> None:
        if policy is not self._current or not self._entries:
            self._current = policy
            self._fill()

    def showPopup(self) -> None:
        self._fill()
        super().showPopup()

    def _fill(self) -> None:
        entries: list[Policy | Path | None] = [None] if self._first else []
        entries += [
            *(self._document.adapted(preset(name)) for name in preset_names()),
            *own_policy_files(),
            *self._unsaved.values(),
        ]
        at = next((at for at, entry in enumerate(entries) if _quietly(entry) == self._current), len(entries))
        self._entries = entries + [self._current] * (at == len(entries))
        names = [
            entry.stem if isinstance(entry, Path) else entry.name if entry else self._first for entry in self._entries
        ]
        with QSignalBlocker(self):
            self.clear()
            self.addItems([one_line(name, 60) for name in names])
            self.setCurrentIndex(at)

    def _activated(self, at: int) -> None:
        entry = self._entries[at]
        try:
            self._chosen(read_policy(entry) if isinstance(entry, Path) else entry)
        except InspectorError as error:
            self._fill()
            tell(self, str(error))


def _quietly(entry: Policy | Path | None) -> Policy | Path | None:
    """Return the policy that an entry of the list stands for, reading it if the entry is a file.

    For a damaged file the path is returned. The file is thus still listed, and its error shows when it is chosen.
    """
    with suppress(InspectorError):
        return read_policy(entry) if isinstance(entry, Path) else entry
    return entry


def load_policy(parent: QWidget, tuning: Tuning) -> None:
    def load(name: str) -> None:
        try:
            tuning.choose(read_policy(Path(name)))
        except InspectorError as error:
            tell(parent, str(error))

    folder = own_policy_folder()
    dialog = file_dialog(
        parent, "Load a policy", folder if folder.is_dir() else Path.home(), QFileDialog.FileMode.ExistingFile
    )
    dialog.setNameFilter(_KIND)
    dialog.fileSelected.connect(load)
    dialog.open()


def save_policy(parent: QWidget, tuning: Tuning) -> None:
    """Ask for a file name, and save the tuned policy there, named after the file.

    A policy that is saved in the suggested folder is afterwards listed with the presets.
    """

    def named(path: Path) -> Policy:
        return structs.replace(tuning.policy, name=one_line(path.stem))

    with suppress(OSError):
        own_policy_folder().mkdir(parents=True, exist_ok=True)
    ask_to_save(
        parent,
        "Save the policy",
        own_policy_folder() / "My policy.toml",
        {_KIND: lambda path: policy_text(named(path)).encode()},
        lambda path: tuning.choose(named(path)),
    )
