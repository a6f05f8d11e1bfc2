"""This feature adds the actions for getting around a session.

They switch views and tabs, zoom the chart, fold rows, jump between turns or dividers, and open subagents.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtGui import QKeySequence

from inspector.formats.registry import format_named
from inspector.model.errors import InspectorError
from inspector.model.message import Kind
from inspector.model.session import Address
from inspector.ui.kit.widgets import button
from inspector.ui.session.outline import Level
from inspector.ui.shell.actions import SessionAction, WindowAction
from inspector.ui.shell.session_view import SessionView
from inspector.ui.shell.window import MainWindow

_Key = QKeySequence.StandardKey
_ZOOM = 0.6
_VIEWS = {"turns": ("Turns", "Alt+1"), "messages": ("Messages", "Alt+2"), "reading": ("Read", "Alt+3")}


def install(window: MainWindow) -> None:
    window.on_session(_add_to)
    window.commands.add(
        *(
            SessionAction(
                f"as-{key}", "", f"Show As: {text}", partial(_show_as, key), keys, 0, checked=partial(_is_shown_as, key)
            )
            for key, (text, keys) in _VIEWS.items()
        ),
        SessionAction("next-turn", "", "Ne&xt Turn", lambda v: _step_turn(v, 1), "Alt+Down", 7),
        SessionAction("previous-turn", "", "Pre&vious Turn", lambda v: _step_turn(v, -1), "Alt+Up", 7),
        SessionAction("zoom-in", "", "Zoom &In", lambda v: _zoom(v, _ZOOM), (_Key.ZoomIn, "Ctrl+="), 6),
        SessionAction("zoom-out", "", "Zoom &Out", lambda v: _zoom(v, 1 / _ZOOM), _Key.ZoomOut, 6),
        SessionAction("zoom-all", "", "Show &All Calls", lambda v: v.chart.set_zoom(), "Ctrl+0", 6),
        SessionAction("next-divider", "", "&Next Divider", lambda v: _step(v, 1), "Ctrl+]", 7, _has_dividers),
        SessionAction("previous-divider", "", "P&revious Divider", lambda v: _step(v, -1), "Ctrl+[", 7, _has_dividers),
        SessionAction("fold", "view", "&Hide What Is No Longer Sent", _fold, "Ctrl+Shift+H", 7, _has_dividers, _folded),
        SessionAction(
            "abandoned",
            "view",
            "Show A&bandoned Branches",
            _toggle_abandoned,
            group=7,
            checked=lambda v: v.workspace.visibility.abandoned,
        ),
        SessionAction("subagent", "", "Open the &Subagent", _open_subagent, "", 7, _subagent, on_rows=True),
        SessionAction("window-size", "session", "&Window Size…", lambda v: v.header.ask_for_window(), group=9),
        WindowAction("next-tab", "", "Next Session", lambda w: _turn(w, 1), "Ctrl+PgDown", 8, _has_tabs),
        WindowAction("previous-tab", "", "Previous Session", lambda w: _turn(w, -1), "Ctrl+PgUp", 8, _has_tabs),
    )


def _add_to(view: SessionView) -> None:
    link = button("Open the subagent's own context", lambda: _open_subagent(view), "link")
    view.detail.add_link(link)
    link.hide()
    view.workspace.current_changed.connect(lambda: link.setVisible(_subagent(view) is not None))
    context = view.workspace.context
    replies = context.order[(context.is_sent & (context.kinds == Kind.ASSISTANT))[context.order]]
    if view.workspace.current is None:  # The session may have been opened at a given row.
        view.workspace.look_at_line(int((replies if len(replies) else context.order)[-1]), reveal=False)


def _show_as(key: str, view: SessionView) -> None:
    view.show_as(key)


def _is_shown_as(key: str, view: SessionView) -> bool:
    return view.shown_as == key


def _step_turn(view: SessionView, direction: int) -> None:
    """Go to the start of the next turn that is listed, or back to the nearest start above."""
    workspace, outline = view.workspace, view.workspace.outline
    places = outline.context.places[outline.rows]
    numbers = np.searchsorted(outline.turns.starts, places, side="right")
    starts = np.flatnonzero(
        outline.levels == Level.TURN if workspace.visibility.by_turn else np.diff(numbers, prepend=0)
    )
    beyond = starts[direction * (starts - view.transcript.current_line) > 0]
    if len(beyond):
        view.transcript.select_line(int(beyond[0 if direction > 0 else -1]))


def _zoom(view: SessionView, factor: float) -> None:
    call = view.workspace.call
    view.chart.zoom_by(factor, call + 1 if call is not None else None if view.chart.zoom else view.chart.right_edge)


def _has_dividers(view: SessionView) -> bool:
    return bool(view.workspace.shown.dividers)


def _step(view: SessionView, direction: int) -> None:
    context, current = view.workspace.shown, view.workspace.current
    dividers = sorted(context.dividers, key=lambda row: direction * context.places[row])
    here = -np.inf if current is None else direction * context.places[current]
    view.workspace.look_at(next((row for row in dividers if direction * context.places[row] > here), dividers[0]))


def _folded(view: SessionView) -> bool:
    dividers = view.workspace.shown.dividers
    return bool(dividers) and view.workspace.visibility.folded.issuperset(dividers)


def _fold(view: SessionView) -> None:
    view.workspace.fold(() if _folded(view) else view.workspace.shown.dividers)


def _toggle_abandoned(view: SessionView) -> None:
    visibility = view.workspace.visibility
    view.workspace.set_visibility(replace(visibility, abandoned=not visibility.abandoned))


def _subagent(view: SessionView) -> Address | None:
    """Return the address of the subagent that the current row's tool call started, or None.

    The current row may be that tool call or its result.
    """
    context, row = view.workspace.context, view.workspace.current
    find = format_named(context.session.format).subagent
    if row is None or find is None or row >= len(context.session.messages):
        return None
    try:
        return find(
            context.session, context.ledger.partners.get(row, row) if context.kinds[row] == Kind.TOOL_RESULT else row
        )
    except InspectorError:
        return None


def _open_subagent(view: SessionView) -> None:
    if address := _subagent(view):
        view.main_window.opener.open(address)


def _has_tabs(window: MainWindow) -> bool:
    return window.tabs.count() > 1


def _turn(window: MainWindow, direction: int) -> None:
    window.tabs.setCurrentIndex((window.tabs.currentIndex() + direction) % window.tabs.count())
