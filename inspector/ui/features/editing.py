"""This feature adds the basic editing actions: snip the selection, apply or cancel a preview, undo, redo and copy."""

from PySide6.QtGui import QKeySequence

from inspector.operations import requests
from inspector.operations.results import Proposal
from inspector.ui.session.workspace import Mode, Workspace
from inspector.ui.shell.actions import SessionAction
from inspector.ui.shell.session_view import SessionView, has_selection
from inspector.ui.shell.window import MainWindow

_Key = QKeySequence.StandardKey


def install(window: MainWindow) -> None:
    window.on_session(_add_to)
    window.commands.add(
        SessionAction("undo", "edit", "&Undo", lambda v: v.workspace.undo(), _Key.Undo, 1, _can_undo, icon="undo"),
        SessionAction(
            "redo",
            "edit",
            "&Redo",
            lambda v: v.workspace.redo(),
            (_Key.Redo, "Ctrl+Shift+Z"),
            1,
            _can_redo,
            icon="redo",
        ),
        SessionAction("snip", "edit", "&Snip the Selection", _snip, "Del", 2, has_selection, on_rows=True),
        SessionAction(
            "apply",
            "",
            "&Apply the Preview",
            lambda v: v.workspace.apply(),
            ("Ctrl+Return", "Ctrl+Enter"),
            2,
            _can_apply,
        ),
        SessionAction("cancel", "edit", "Deselect, or &Cancel the Preview", _cancel, "Esc", 3, _can_cancel),
        SessionAction("message", "", "The Message Panel", lambda v: v.show_panel(v.detail), "Ctrl+1", 1),
        SessionAction("select-all", "edit", "S&elect All", lambda v: v.transcript.selectAll(), _Key.SelectAll, 3),
        SessionAction(
            "copy", "edit", "Cop&y the Message", lambda v: v.detail.copy(), _Key.Copy, 3, _has_row, on_rows=True
        ),
    )


def _add_to(view: SessionView) -> None:
    view.workspace.add_mode(Mode("snip", "Snip", "Snip the selected messages", _plan_snip))


def _plan_snip(workspace: Workspace) -> Proposal | None:
    return workspace.plan(requests.SnipRows(workspace.selection))


def _snip(view: SessionView) -> None:
    """Preview a snip of the selection, or apply that snip if it is already previewed.

    So that nothing is cut unseen, it is applied only while the cursor is in the selection. Otherwise the cursor is
    moved there and scrolled into view.
    """
    workspace = view.workspace
    current = workspace.current
    is_at_selection = current is not None and current in workspace.selection
    if workspace.armed and workspace.mode == "snip" and is_at_selection:
        workspace.apply(workspace.plan(requests.SnipRows(workspace.selection)))
        return
    workspace.set_mode("snip")
    if current is not None and is_at_selection:
        workspace.look_at(current, span=workspace.current_span)
    elif len(workspace.selection):
        workspace.look_at_line(int(workspace.selection[0]), keep_selection=True)


def _cancel(view: SessionView) -> None:
    view.workspace.cancel()
    view.workspace.choose_call(None)
    view.workspace.show_context(None)


def _can_undo(view: SessionView) -> bool:
    return bool(view.workspace.document.done)


def _can_redo(view: SessionView) -> bool:
    return bool(view.workspace.document.undone)


def _can_apply(view: SessionView) -> bool:
    return bool(view.workspace.proposal and view.workspace.proposal.edits)


def _can_cancel(view: SessionView) -> bool:
    workspace = view.workspace
    return bool(workspace.proposal or len(workspace.selection) or workspace.caption or workspace.call is not None)


def _has_row(view: SessionView) -> bool:
    return view.workspace.current is not None
