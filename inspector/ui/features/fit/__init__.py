"""Drag a target on the gauge, and get a plan that reaches it while losing least."""

from inspector.ui.features.fit.fitter import Fitter
from inspector.ui.features.fit.panel import FitPanel
from inspector.ui.shell.actions import SessionAction
from inspector.ui.shell.session_view import SessionView
from inspector.ui.shell.window import MainWindow


def install(window: MainWindow) -> None:
    window.on_session(_add_to)
    window.commands.add(
        SessionAction("fit", "compact", "&Fit to a Target", _fit, "Ctrl+Shift+T", 4, icon="fit", short="Fit"),
        SessionAction(
            "make-up",
            "compact",
            "Make Up for U&nticked Steps",
            lambda view: view.part(Fitter).make_up(),
            group=4,
            enabled=lambda view: view.part(Fitter).can_make_up,
        ),
        SessionAction(
            "fit-summary",
            "compact",
            "&Edit the Plan's Summary…",
            lambda view: view.part(FitPanel).edit_summary(),
            group=4,
            enabled=lambda view: bool(view.part(Fitter).compressions),
        ),
        SessionAction("fit-panel", "view", "&Fit", lambda view: view.show_panel(view.part(FitPanel)), "Ctrl+4", 1),
    )


def _add_to(view: SessionView) -> None:
    fitter = view.keep(Fitter(view.workspace))
    panel = view.keep(FitPanel(fitter))
    view.add_panel(panel, "Fit")
    view.summary_editors.append(lambda: fitter.previewing and panel.edit_summary())
    view.losses.append(lambda: "The summary that you edited in a plan is not applied." if fitter.summaries else "")

    def aim(tokens: int) -> None:
        view.show_panel(panel)
        fitter.aim(tokens)

    fitter.pins_changed.connect(lambda: aim(fitter.target) if panel.isVisible() else None)
    view.gauge.target_moved.connect(aim)
    view.gauge.target_chosen.connect(aim)
    fitter.changed.connect(lambda: view.gauge.set_target(fitter.target if fitter.previewing else None))


def _fit(view: SessionView) -> None:
    panel = view.part(FitPanel)
    view.show_panel(panel)
    panel.target.setFocus()
    view.part(Fitter).aim(view.part(Fitter).target)
