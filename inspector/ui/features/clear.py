"""This feature clears the tool outputs in the selection, which leaves a short stub in the place of each."""

from functools import partial

import numpy as np

from inspector.context.deeds import is_users_output
from inspector.model.message import Kind
from inspector.operations import requests
from inspector.operations.queries import read_for_clearing
from inspector.operations.results import Proposal
from inspector.ui.session.planning import SelectionPlanner
from inspector.ui.session.workspace import Mode, Workspace
from inspector.ui.shell.actions import SessionAction
from inspector.ui.shell.session_view import SessionView, has_selection
from inspector.ui.shell.window import MainWindow

MODE = "clear"
_MOST_AT_ONCE = 300


def install(window: MainWindow) -> None:
    window.on_session(_add_to)
    window.commands.add(
        SessionAction(
            "clear",
            "edit",
            "C&lear the Outputs",
            lambda view: view.workspace.set_mode(MODE),
            "Ctrl+L",
            2,
            lambda view: has_selection(view) and _applies(view.workspace),
            on_rows=True,
        )
    )


def _add_to(view: SessionView) -> None:
    planner = SelectionPlanner(view.workspace, MODE, read_for_clearing)
    tip = "Replace the selected outputs and images by short stubs"
    view.workspace.add_mode(Mode(MODE, "Clear", tip, partial(_plan, planner), applies=_applies))


def _applies(workspace: Workspace) -> bool:
    """Return whether the selection holds something that can be cleared.

    That is a tool call or its output, an image, or the output of the user's own command, which is still sent.
    """
    context = workspace.context
    rows = workspace.selection if workspace.shown is context else workspace.selection[:0]
    rows = rows[context.is_sent[rows]]
    if np.isin(context.kinds[rows], (Kind.TOOL_CALL, Kind.TOOL_RESULT)).any():
        return True
    return any(context.message(row).images or is_users_output(context, row) for row in rows[:_MOST_AT_ONCE].tolist())


def _plan(planner: SelectionPlanner, workspace: Workspace) -> Proposal:
    rows = workspace.selection.tolist()
    return planner.plan(requests.ClearRows(rows, workspace.keeps_names), is_small=len(rows) <= _MOST_AT_ONCE)
