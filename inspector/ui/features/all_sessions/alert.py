"""This module holds the optional alert that warns the user shortly before an agent compacts."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QApplication, QCheckBox, QSystemTrayIcon

from inspector.model.session import Address
from inspector.text.wording import one_line
from inspector.ui.features.all_sessions import ALERT_SETTING
from inspector.ui.shell.window import MainWindow

if TYPE_CHECKING:
    from inspector.library.running import RunningSession


class Alert(QCheckBox):
    """`Alert` is the check box that turns on warnings of a coming compaction, and it gives those warnings.

    Each is given once: as a desktop notification, in the task bar, and in a banner above the session in front.
    """

    def __init__(self, window: MainWindow, open_session: Callable[[Address], object]) -> None:
        super().__init__("Alert me before a compaction")
        self._window, self._open = window, open_session
        self._told: list[tuple[Address, int]] = []
        self.setAccessibleName(self.text())
        self.setToolTip("For as long as this window is open, whichever tab is in front.")
        self.tray = QSystemTrayIcon(window.windowIcon(), self)
        self.tray.setToolTip("Transcript Inspector")
        self.tray.messageClicked.connect(lambda: self._bring_up(self._told[-1][0]))
        self.toggled.connect(self.tray.setVisible)
        self.setChecked(window.settings.get(ALERT_SETTING, False))
        self.toggled.connect(partial(window.settings.set, ALERT_SETTING))

    def consider(self, running: "Sequence[RunningSession]") -> None:
        """Warn of each running session that is near a compaction, unless the user has been told of that one already."""
        for each in running if self.isChecked() else ():
            occasion = each.listing.address, each.compactions
            if each.standing.is_near_compaction and occasion not in self._told:
                self._told.append(occasion)
                self._tell(each)

    def _tell(self, running: "RunningSession") -> None:
        address, standing = running.listing.address, running.standing
        name, state = one_line(running.listing.title, 50), f"{standing.share:.0%} full, {standing.outlook}."
        # Some desktops read markup in a notification's body, so the user's words go in its heading.
        self.tray.showMessage(name, state)
        QApplication.alert(self._window)
        if view := self._window.view:
            key = f"compaction of {address}"

            def follow() -> None:
                view.banners.remove(key)
                self._open(address)

            view.banners.put(key, f"“{name}” is {state}", [] if view.address == address else [("Open", follow)])

    def _bring_up(self, address: Address) -> None:
        self._open(address)
        self._window.raise_()
        self._window.activateWindow()
