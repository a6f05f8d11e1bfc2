"""This feature replaces the selected messages by a summary, which the user can read and edit first."""

from inspector.operations import requests as requests
from inspector.operations.plan import range_of as range_of
from inspector.ui.features.compress.composer import Composer
from inspector.ui.features.compress.panel import SummaryPanel
from inspector.ui.session.workspace import COMPRESS_MODE, Mode
from inspector.ui.shell.actions import SessionAction
from inspector.ui.shell.session_view import SessionView, has_selection
from inspector.ui.shell.window import MainWindow


def install(window: MainWindow) -> None:
    window.on_session(_add_to)
    window.commands.add(
        SessionAction(
            "compress", "edit", "Co&mpress the Selection", _selection, "Ctrl+M", 2, has_selection, on_rows=True
        ),
        SessionAction("show-summary", "", "The Summary Panel", _show, "Ctrl+5"),
    )


def _add_to(view: SessionView) -> None:
    workspace = view.workspace
    composer = view.keep(Composer(workspace))
    panel = view.keep(SummaryPanel(composer, view.main_window.settings))
    tip = "Replace the selected messages by a summary"
    workspace.add_mode(Mode(COMPRESS_MODE, "Compress", tip, lambda _: composer.plan(), spans=True))
    view.add_panel(panel, "Summary")
    view.losses.append(lambda: "A summary of yours is not applied." if composer.has_unapplied_text else "")

    def show_tab() -> None:
        wanted = workspace.mode == COMPRESS_MODE or composer.shelved is not None
        if not wanted and view.panels.currentWidget() is panel:
            view.show_panel(view.detail)
        view.panels.setTabVisible(view.panels.indexOf(panel), wanted)

    def follow_mode() -> None:
        show_tab()
        if workspace.mode == COMPRESS_MODE:
            view.show_panel(panel)

    def follow_card() -> None:
        """Leave the Summary panel when the user goes to an applied summary, which is read like any other message."""
        on_card = workspace.current in workspace.shown.dividers and len(workspace.selection) <= 1
        if on_card and composer.shelved is None and view.panels.currentWidget() is panel:
            view.show_panel(view.detail)

    workspace.current_changed.connect(follow_card)
    workspace.mode_changed.connect(follow_mode)
    composer.changed.connect(show_tab)
    composer.begun.connect(follow_mode)
    show_tab()


def _selection(view: SessionView) -> None:
    view.workspace.set_mode(COMPRESS_MODE)


def _show(view: SessionView) -> None:
    if any(open_editor() for open_editor in view.summary_editors):
        return
    _selection(view)
    view.part(SummaryPanel).editor.setFocus()
