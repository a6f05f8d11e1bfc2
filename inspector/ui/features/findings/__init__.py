"""The panel of findings, and the actions that teach the noise bank and choose its embedder."""

from inspector.findings.noise.prototypes import LONGEST
from inspector.findings.noise.scan import spoken
from inspector.model.message import Kind
from inspector.ui.features.findings import embedders
from inspector.ui.features.findings.noise_controller import NoiseController
from inspector.ui.features.findings.panel import FindingsPanel
from inspector.ui.kit.widgets import tell
from inspector.ui.shell.actions import SessionAction, WindowAction
from inspector.ui.shell.session_view import SessionView
from inspector.ui.shell.window import MainWindow

_MENU = "noise"


def install(window: MainWindow) -> None:
    controller = NoiseController(window)
    controller.changed.connect(window.refresh)
    controller.failed.connect(lambda reason: tell(window, reason))

    def can_judge(view: SessionView) -> bool:
        return not controller.bank.why_off and _is_short_remark(view)

    def judge(view: SessionView, is_noise: bool) -> None:
        if (row := view.workspace.current) is not None:
            controller.learn(spoken(view.workspace.shown, row), is_noise)
            _show(view)

    window.commands.add(
        SessionAction("findings", "view", "Findin&gs", _show, "Ctrl+3", 1),
        SessionAction("noise", _MENU, "This Is &Noise", lambda v: judge(v, True), "", 8, can_judge, on_rows=True),
        SessionAction("not-noise", _MENU, "No&t Noise", lambda v: judge(v, False), "", 8, can_judge, on_rows=True),
        *embedders.actions(controller, _MENU),
        WindowAction(
            "noise-forget",
            _MENU,
            "&Forget What It Was Taught…",
            lambda _: embedders.ask_to_forget(window, controller),
            group=8,
            enabled=lambda _: controller.lessons.noise or controller.lessons.not_noise,
        ),
    )
    window.on_session(
        lambda view: view.add_panel(view.keep(FindingsPanel(view.workspace, controller, window.commands)), "Findings")
    )


def _show(view: SessionView) -> None:
    view.show_panel(view.part(FindingsPanel))


def _is_short_remark(view: SessionView) -> bool:
    row = view.workspace.current
    message = None if row is None else view.workspace.shown.message(row)
    return message is not None and message.kind in (Kind.USER, Kind.ASSISTANT) and 0 < message.size <= LONGEST
