"""This feature adds the Where to Compact screen, which shows the cost, loss and compactions at each threshold."""

from inspector.ui.shell.actions import WindowAction
from inspector.ui.shell.libraries import IMPORTING
from inspector.ui.shell.window import MainWindow


def install(window: MainWindow) -> None:
    window.commands.add(WindowAction("thresholds", "file", "&Where to Compact", _show, group=1))


def _show(window: MainWindow) -> None:
    """Open the threshold screen, or bring its tab to the front. The session in front becomes its "This session"."""
    with IMPORTING:
        from inspector.ui.features.thresholds.page import ThresholdPage

    view = window.view
    page = next((each for each in window.pages if isinstance(each, ThresholdPage)), None) or ThresholdPage(window)
    # Someone who came from the start page will want to go back to it.
    stayed, window.start_page.stays = window.start_page.stays, True
    window.show_page(page)
    window.start_page.stays = stayed
    page.come_from(view)
