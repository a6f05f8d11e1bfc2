"""This feature restores what the user has cut: a whole cut, or single outputs among those that were cleared."""

from inspector.model.message import State
from inspector.operations import requests
from inspector.ui.kit.widgets import button
from inspector.ui.session.workspace import Workspace
from inspector.ui.shell.actions import SessionAction
from inspector.ui.shell.session_view import SessionView
from inspector.ui.shell.window import MainWindow


def install(window: MainWindow) -> None:
    window.on_session(_add_to)
    window.commands.add(
        SessionAction("restore", "edit", "Res&tore", _restore, "Ctrl+R", 2, _can_restore, on_rows=True),
    )


def _add_to(view: SessionView) -> None:
    one, whole = (
        button("Restore", lambda: _restore(view), "link"),
        button("Restore all", lambda: _restore_cut(view), "link"),
    )

    def refresh() -> None:
        cleared = _cleared_together(view)
        one.setVisible(_can_restore(view))
        whole.setVisible(cleared > 1)
        whole.setText(f"Restore all {cleared:,} that were cleared together")

    view.detail.add_link(one, whole)
    for signal in (view.workspace.current_changed, view.workspace.shown_changed):
        signal.connect(refresh)
    refresh()


def _restorable_cut(workspace: Workspace) -> int | None:
    context, row = workspace.context, workspace.current
    if row is None or workspace.shown is not context or not (context.states[row] or row in context.dividers):
        return None
    number = context.cut_of(row)
    return None if number is None or context.why_not_restorable(number) else number


def _on_cleared_row(workspace: Workspace) -> bool:
    return workspace.current is not None and workspace.shown.state(workspace.current) is State.CLEARED


def _restore(view: SessionView) -> None:
    """Restore the current row's cut or, on a cleared row, only the selected rows. A card restores all its clears."""
    workspace = view.workspace
    if numbers := _clears_of_card(view):
        workspace.apply(workspace.plan(requests.RestoreCuts(numbers)))
    elif not _on_cleared_row(workspace):
        _restore_cut(view)
    elif workspace.current is not None and _can_restore(view):
        selected = workspace.selection.tolist()
        proposal = workspace.plan(
            requests.RestoreCleared(selected if workspace.current in selected else [workspace.current])
        )
        # A restore that has a side effect is only previewed, so that the user reads of it first.
        (workspace.propose if proposal.notes else workspace.apply)(proposal)


def _restore_cut(view: SessionView) -> None:
    if (number := _restorable_cut(view.workspace)) is not None:
        view.workspace.apply(view.workspace.plan(requests.RestoreCuts([number])))


def _can_restore(view: SessionView) -> bool:
    return _restorable_cut(view.workspace) is not None or bool(_clears_of_card(view))


def _clears_of_card(view: SessionView) -> list[int]:
    line = view.transcript.current_card
    return [] if line is None else view.transcript.restorable_clears(line)


def _cleared_together(view: SessionView) -> int:
    number = _restorable_cut(view.workspace) if _on_cleared_row(view.workspace) else None
    return 0 if number is None else len(view.workspace.context.cleared_by(number))
