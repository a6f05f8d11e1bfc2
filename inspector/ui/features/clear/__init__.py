"""Clear the selection, or outputs by age, tool or size; cut oversized ones to a preview."""

from inspector.operations import requests
from inspector.ui.features.clear.selection import MODE, SelectionClearer
from inspector.ui.features.clear.strips import BudgetStrip, ClearStrip
from inspector.ui.session.workspace import Mode
from inspector.ui.shell.actions import SessionAction
from inspector.ui.shell.session_view import SessionView, has_selection
from inspector.ui.shell.window import MainWindow


def install(window: MainWindow) -> None:
    window.on_session(_add_to)
    window.commands.add(
        SessionAction("clear", "edit", "C&lear the Selection", _selection, "Ctrl+L", 2, has_selection, on_rows=True),
        SessionAction("clear-old", "compact", "C&lear All but the Newest Outputs", _by_age, "Ctrl+Shift+L", 2),
        SessionAction("clear-tool", "compact", "Clear by &Tool", lambda v: v.part(ClearStrip).by_tool(), (), 2),
        SessionAction("clear-size", "compact", "Clear by Si&ze", lambda v: v.part(ClearStrip).by_size(), (), 2),
        SessionAction("drop-thinking", "compact", "Drop Thinkin&g", _drop_thinking, (), 2),
        SessionAction("budget", "compact", "C&ut Oversized Outputs to a Preview", _budget, (), 2),
        SessionAction(
            "keep-names",
            "compact",
            "&Keep Names in Stubs",
            lambda view: view.part(ClearStrip).names.toggle(),
            group=2,
            checked=lambda view: view.part(ClearStrip).names.isChecked(),
        ),
    )


def _add_to(view: SessionView) -> None:
    workspace = view.workspace
    strip = view.keep(ClearStrip(workspace))
    view.add_above_list(strip)
    view.add_above_list(view.keep(BudgetStrip(workspace)))
    clearer = SelectionClearer(workspace, strip.names.isChecked)
    workspace.add_mode(Mode(MODE, "Clear", "Clear the selected messages", lambda _: clearer.plan()))

    def follow_names() -> None:
        if workspace.mode == MODE and workspace.armed:
            workspace.set_mode(MODE)
        view.main_window.refresh()

    strip.names.toggled.connect(follow_names)


def _selection(view: SessionView) -> None:
    view.workspace.set_mode(MODE)


def _by_age(view: SessionView) -> None:
    view.part(ClearStrip).by_age()


def _budget(view: SessionView) -> None:
    strip = view.part(BudgetStrip)
    strip.open(strip.limit)


def _drop_thinking(view: SessionView) -> None:
    view.workspace.propose(view.workspace.plan(requests.DropThinking()))
