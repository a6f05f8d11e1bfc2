"""This feature adds the Free space panel, which says why the context is full and offers each automatic cut."""

from functools import partial

from inspector.ui.features.space.auto_snip import AutoSnipMethod
from inspector.ui.features.space.best_plan import BestPlan
from inspector.ui.features.space.clearing import HugeOutputs, OldOutputs, Thinking
from inspector.ui.features.space.findings import install_noise_bank
from inspector.ui.features.space.findings.method import FindingsMethod
from inspector.ui.features.space.findings.noise_controller import NoiseController
from inspector.ui.features.space.fitter import Fitter
from inspector.ui.features.space.offer import Method, SpaceOffer
from inspector.ui.features.space.older import FinishedWork, Summary
from inspector.ui.features.space.panel import SpacePanel
from inspector.ui.features.space.reasons import Reasons
from inspector.ui.shell.actions import SessionAction
from inspector.ui.shell.session_view import SessionView
from inspector.ui.shell.window import MainWindow

_SHORTCUTS: dict[str, tuple[type[Method], str, str]] = {
    "drop-old-work": (FinishedWork, "Free Space: Finished Work Only", "Ctrl+Shift+D"),
    "auto-snip": (AutoSnipMethod, "Free Space: Safe Automatic Snip", "Ctrl+Shift+X"),
    "compress-older": (Summary, "Free Space: Summary of All but the Newest", "Ctrl+Shift+M"),
    "clear-old": (OldOutputs, "Free Space: Old Outputs", "Ctrl+Shift+L"),
}


def install(window: MainWindow) -> None:
    controller = install_noise_bank(window, partial(_show_method, FindingsMethod))
    window.on_session(partial(_add_to, controller=controller))
    best_plan = partial(_preview_method, BestPlan)
    window.commands.add(
        SessionAction("free-space", "session", "&Free Space", best_plan, "Ctrl+Shift+T", 1, icon="fit"),
        SessionAction("space-panel", "", "The Free Space Panel", lambda v: v.show_panel(v.part(SpacePanel)), "Ctrl+3"),
        *(
            SessionAction(name, "", text, partial(_preview_method, kind), keys)
            for name, (kind, text, keys) in _SHORTCUTS.items()
        ),
    )


def _preview_method(kind: type[Method], view: SessionView) -> None:
    _show_method(kind, view)
    view.part(SpacePanel).offer.start_previewing()


def _show_method(kind: type[Method], view: SessionView) -> None:
    panel, method = view.part(SpacePanel), view.part(kind)
    if view.shown_as == "reading":
        view.show_as("turns" if view.workspace.visibility.by_turn else "messages")
    panel.choose(method)
    view.show_panel(panel)
    method.setFocus()


def _add_to(view: SessionView, controller: NoiseController) -> None:
    offer = SpaceOffer(view.workspace)
    fitter = view.keep(Fitter(offer))
    best_plan, findings = BestPlan(fitter), FindingsMethod(offer, controller, view.main_window.commands)
    methods: dict[str, Method] = {
        "Best plan": best_plan,
        "Finished work only": FinishedWork(offer),
        "Safe automatic snip": AutoSnipMethod(offer, view.keep(Reasons(view))),
        "Summary of all but the newest": Summary(offer),
        "Old outputs": OldOutputs(offer),
        "Previews of huge outputs": HugeOutputs(offer),
        "Thinking": Thinking(offer),
        "Findings, one by one": findings,
    }
    for method in methods.values():
        view.keep(method)
    panel = view.keep(SpacePanel(offer, methods, findings))
    view.add_panel(panel, "Free space")

    def previews_best_plan() -> bool:
        return offer.is_previewed and panel.method is best_plan

    def aim(tokens: int) -> None:
        panel.preview(best_plan)
        view.show_panel(panel)
        fitter.aim(tokens)

    def show_target() -> None:
        view.gauge.set_target(fitter.target if previews_best_plan() else None)

    view.summary_editors.append(lambda: previews_best_plan() and best_plan.edit_summary())
    view.losses.append(lambda: "The summary that you edited in a plan is not applied." if fitter.summaries else "")
    view.delays.append(panel.needs_a_moment)
    view.gauge.target_moved.connect(aim)
    view.gauge.target_chosen.connect(aim)
    offer.changed.connect(show_target)
    fitter.changed.connect(show_target)
    _open_when_nearly_full(view, panel)


def _open_when_nearly_full(view: SessionView, panel: SpacePanel) -> None:
    """Bring the Free space panel forward, once, when the context is nearly full and the user is not busy.

    If the user then selects a message to read, the Message panel comes back.
    """
    workspace = view.workspace

    def open_once() -> None:
        is_busy = bool(len(workspace.selection)) or workspace.proposal is not None
        is_stuck = bool(workspace.document.session.failures)
        if workspace.is_nearly_full and not is_busy and not is_stuck and view.panels.currentWidget() is view.detail:
            workspace.changed.disconnect(open_once)
            view.panels.setCurrentWidget(panel)
            workspace.selection_changed.connect(give_way)
            panel.offer.changed.connect(give_way)

    def give_way() -> None:
        if len(workspace.selection) or panel.offer.is_previewed:
            workspace.selection_changed.disconnect(give_way)
            panel.offer.changed.disconnect(give_way)
            if len(workspace.selection) and view.panels.currentWidget() is panel:
                view.panels.setCurrentWidget(view.detail)

    # A session that was opened at a row, as from a search, is there to be read.
    if workspace.current is None:
        workspace.changed.connect(open_once)
        open_once()
