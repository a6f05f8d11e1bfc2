"""This feature adds the actions that pin and unpin messages. Automatic cuts leave a pinned message alone."""

from inspector.operations import requests
from inspector.operations.queries import pinnable
from inspector.ui.shell.actions import SessionAction
from inspector.ui.shell.session_view import SessionView
from inspector.ui.shell.window import MainWindow


def install(window: MainWindow) -> None:
    window.commands.add(
        SessionAction("pin", "edit", "&Pin", _toggle, "Ctrl+P", 4, _can_pin, _is_pinned, on_rows=True),
        SessionAction("unpin-all", "edit", "Unp&in All", _unpin_all, (), 4, lambda v: v.workspace.context.pinned),
    )


def _rows(view: SessionView, most: int | None = None) -> list[int]:
    """Return the rows that Pin acts on: the selection, or else the message that is being read.

    With `most`, only that many rows from the end of the selection are returned.
    """
    workspace = view.workspace
    if workspace.shown is not workspace.context:
        return []
    selected: list[int] = workspace.selection[-(most or 0) :].tolist()
    return selected or ([] if workspace.current is None else [workspace.current])


def _can_pin(view: SessionView) -> bool:
    context = view.workspace.context
    # This runs at every step of a drag, so it looks only at the last rows, which are the ones still sent.
    return any(pinnable(context, [row]) for row in reversed(_rows(view, most=200)))


def _is_pinned(view: SessionView) -> bool:
    context = view.workspace.context
    rows = pinnable(context, _rows(view)) if context.pinned else []
    return bool(rows) and context.pinned.issuperset(rows)


def _toggle(view: SessionView) -> None:
    view.workspace.apply(view.workspace.plan(requests.PinRows(_rows(view), pinned=not _is_pinned(view))))


def _unpin_all(view: SessionView) -> None:
    context = view.workspace.context
    view.workspace.apply(view.workspace.plan(requests.PinRows(sorted(context.pinned), pinned=False)))
