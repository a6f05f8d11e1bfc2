"""This feature shows what the agent's compaction lost, and offers ways to get it back.

The user can bring back single rows, undo the whole compaction, or continue from an earlier turn.
"""

from functools import partial

from inspector.ui.features.lost.panel import LostPanel
from inspector.ui.features.lost.returns import Returns
from inspector.ui.kit.widgets import button
from inspector.ui.session.transcript.view import CardLink
from inspector.ui.shell.actions import SessionAction
from inspector.ui.shell.session_view import SessionView
from inspector.ui.shell.window import MainWindow


def install(window: MainWindow) -> None:
    window.on_session(_add_to)
    window.commands.add(
        SessionAction(
            "bring-back", "edit", "&Bring Back", _bring_back, "Ctrl+Shift+R", 2, _can_bring_back, on_rows=True
        ),
        SessionAction("continue-from", "edit", "C&ontinue from Here", _continue, (), 2, _can_continue, on_rows=True),
        SessionAction("lost", "session", "What Was &Lost", _show_lost, (), 2, _has_compaction),
    )


def _add_to(view: SessionView) -> None:
    workspace, returns = view.workspace, view.keep(Returns(view))
    panel = view.keep(LostPanel(view, returns))
    workspace.plan_for_removed = returns.plan_selection
    view.transcript.divider_links.append(
        CardLink(
            "What was lost",
            lambda row: returns.compaction_at(row) is not None,
            lambda row: panel.open(returns.compaction_at(row)),
        )
    )
    view.transcript.turn_links.append(CardLink("Bring back", returns.was_compacted, returns.bring_back_turn))
    links = {
        button("Bring back", partial(_bring_back, view), "link"): _was_taken_by_agent,
        button("What was lost", partial(_show_lost, view), "link"): _is_on_summary,
        button("Continue from here", partial(_continue, view), "link"): _is_on_earlier_turn,
    }

    def refresh() -> None:
        for link, applies in links.items():
            link.setVisible(applies(view))

    view.detail.add_link(*links)
    for signal in (workspace.current_changed, workspace.shown_changed):
        signal.connect(refresh)
    refresh()


def _compaction(view: SessionView) -> int | None:
    return view.part(Returns).current_compaction


def _has_compaction(view: SessionView) -> bool:
    return _compaction(view) is not None


def _show_lost(view: SessionView) -> None:
    view.part(LostPanel).open(_compaction(view))


def _bring_back(view: SessionView) -> None:
    returns = view.part(Returns)
    returns.bring_back(returns.chosen_rows())


def _can_bring_back(view: SessionView) -> bool:
    returns = view.part(Returns)
    return returns.any_can_come_back(returns.chosen_rows())


def _was_taken_by_agent(view: SessionView) -> bool:
    """Return whether the chosen rows include one that the agent cut and that can be brought back.

    The Message panel then shows "Bring back". For the user's own cuts it shows "Restore" instead.
    """
    returns = view.part(Returns)
    return returns.any_can_come_back(returns.chosen_rows(), by_agent=True)


def _is_on_summary(view: SessionView) -> bool:
    row = view.workspace.current
    return row is not None and not view.workspace.current_span and view.part(Returns).compaction_at(row) is not None


def _continue(view: SessionView) -> None:
    if view.workspace.current is not None:
        view.part(Returns).continue_from(view.workspace.current)


def _can_continue(view: SessionView) -> bool:
    return view.workspace.current is not None and view.workspace.shown is view.workspace.context


def _is_on_earlier_turn(view: SessionView) -> bool:
    span = view.workspace.current_span
    return _can_continue(view) and span is not None and span.stop < len(view.workspace.context.session.messages)
