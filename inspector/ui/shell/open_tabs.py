"""This module stores which sessions are open, and opens them again when the program next starts."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from inspector.model.session import Address
from inspector.ui.shell.opener import DEMOS
from inspector.ui.shell.page import Page

if TYPE_CHECKING:
    from inspector.ui.shell.window import MainWindow

_KEY = "tabs"


@dataclass(frozen=True)
class _Tab:
    path: str
    session: str | None = None
    in_front: bool = False


def remember_tabs(window: "MainWindow") -> None:
    """Store the open tabs in the settings whenever they change, so that they are restored even after a crash."""

    def store() -> None:
        pages = ((page, page.address) for page in window.pages)
        tabs = [_Tab(str(at.path), at.session, page is window.page) for page, at in pages if at and at not in DEMOS]
        window.settings.set(_KEY, [asdict(tab) for tab in tabs])

    window.tabs_changed.connect(store)


def restore_tabs(window: "MainWindow") -> bool:
    """Open the stored tabs whose files are still there, and say whether there were any."""
    tabs = [tab for tab in window.settings.get_list(_KEY, _Tab) if os.path.isfile(tab.path)]  # noqa: PTH113 - never raises
    if not tabs:
        return False
    front: Page = window.start_page
    for tab in tabs:
        window.opener.open(Address(Path(tab.path), tab.session))
        front = window.page if tab.in_front else front
    # The start page stays within reach, as it is where running sessions are seen.
    if window.start_page not in window.pages:
        window.tabs.insertTab(0, window.start_page, "")
    window.show_page(front)
    window.refresh()
    return True
