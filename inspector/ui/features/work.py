"""This feature drops a turn's work, which is its tool calls, their results and its thinking, and restores it.

The user's request and the final answer stay.
"""

from dataclasses import replace
from functools import partial

from inspector.model.message import Kind
from inspector.operations import requests
from inspector.operations.queries import read_for_dropping_work
from inspector.operations.results import Proposal
from inspector.ui.session.planning import SelectionPlanner
from inspector.ui.session.transcript.view import CardLink
from inspector.ui.session.workspace import Mode, Workspace
from inspector.ui.shell.actions import SessionAction
from inspector.ui.shell.session_view import SessionView
from inspector.ui.shell.window import MainWindow

_MODE = "work"
_TURNS_AT_ONCE, _ROWS_AT_ONCE = 50, 1500


def install(window: MainWindow) -> None:
    window.on_session(_add_to)
    window.commands.add(
        SessionAction("drop-work", "edit", "&Drop the Work", _drop_chosen, "Ctrl+D", 2, _can_drop, on_rows=True),
        SessionAction(
            "restore-work",
            "",
            "Restore the Turn's Work",
            lambda view: _restore_turn(view.workspace, view.workspace.current),
            "Ctrl+Alt+D",
            2,
            lambda view: _cuts_in_turn(view.workspace, view.workspace.current),
        ),
    )


def _add_to(view: SessionView) -> None:
    workspace = view.workspace
    tip = "Drop the tool calls and thinking. Your words and the final answers stay."
    planner = SelectionPlanner(workspace, _MODE, read_for_dropping_work)
    workspace.add_mode(Mode(_MODE, "Drop work", tip, partial(_plan, planner), for_turns=True))
    view.transcript.turn_links.append(
        CardLink("Drop the work", partial(_has_work, workspace), partial(_drop_turn, view))
    )
    view.transcript.turn_links.append(
        CardLink("Restore", partial(_cuts_in_turn, workspace), partial(_restore_turn, workspace))
    )


def _plan(planner: SelectionPlanner, workspace: Workspace) -> Proposal:
    context, selection = workspace.context, workspace.selection
    kinds = context.kinds[selection[context.is_sent[selection]]]
    is_small = len(kinds) <= _ROWS_AT_ONCE and int((kinds == Kind.USER).sum()) <= _TURNS_AT_ONCE
    return planner.plan(requests.DropWork(selection), is_small)


def _cuts_in_turn(workspace: Workspace, row: int | None) -> list[int]:
    """Return the numbers of the user's restorable snips whose markers are folded into the turn that holds `row`."""
    context = workspace.context
    if row is None or workspace.shown is not context:
        return []
    rows = workspace.outline.rows_in(workspace.outline.section_at(row))
    markers = rows[(context.kinds[rows] == Kind.SNIP_MARKER) & context.is_sent[rows]].tolist()
    cuts = (context.dividers[marker] for marker in markers if marker in context.dividers)
    return [number for number in cuts if not context.why_not_restorable(number)]


def _restore_turn(workspace: Workspace, row: int | None) -> None:
    proposal = workspace.plan(requests.RestoreCuts(_cuts_in_turn(workspace, row)))
    workspace.apply(replace(proposal, title="Restore the work of 1 turn"))


def _has_work(workspace: Workspace, row: int) -> bool:
    context = workspace.context
    if workspace.shown is not context or workspace.proposal is not None:
        return False
    rows = workspace.outline.rows_in(workspace.outline.section_at(row))
    kinds = context.kinds[rows[context.is_sent[rows]]]
    return bool(((kinds == Kind.TOOL_CALL) | (kinds == Kind.THINKING)).any())


def _drop_turn(view: SessionView, row: int) -> None:
    """Select the turn that holds `row`, and preview dropping its work.

    If a divider splits the turn, only the part that holds the row is selected.
    """
    workspace = view.workspace
    span = workspace.outline.section_at(row)
    rows = workspace.outline.rows_in(span)
    workspace.select(rows, int(rows[0]) if len(rows) else None, span=span, arm=False)
    workspace.set_mode(_MODE)


def _can_drop(view: SessionView) -> bool:
    workspace = view.workspace
    return workspace.shown is workspace.context and (workspace.armed or workspace.current is not None)


def _drop_chosen(view: SessionView) -> None:
    """Preview dropping the work of the selection, or else of the turn that is being read.

    The selection counts if it is already previewed, or if it is the turn or step that is being read.
    """
    workspace = view.workspace
    if workspace.armed or (workspace.current_span and workspace.current in workspace.selection):
        workspace.set_mode(_MODE)
    elif workspace.current is not None:
        _drop_turn(view, workspace.current)
