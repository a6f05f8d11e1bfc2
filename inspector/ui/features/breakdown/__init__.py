"""This feature adds the Breakdown panel, which shows what fills the context."""

from inspector.ui.features.breakdown.panel import BreakdownPanel
from inspector.ui.shell.actions import SessionAction
from inspector.ui.shell.session_view import SessionView
from inspector.ui.shell.window import MainWindow


def install(window: MainWindow) -> None:
    window.on_session(lambda view: view.add_panel(view.keep(BreakdownPanel(view.workspace)), "Breakdown"))
    window.commands.add(SessionAction("breakdown", "", "The Breakdown Panel", _show, "Ctrl+2", 1))


def _show(view: SessionView) -> None:
    view.show_panel(view.part(BreakdownPanel))
