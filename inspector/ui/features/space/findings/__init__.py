"""This package holds the Free space method that lists findings: secrets, wasted tokens and noise (small talk).

This module adds the actions that teach the noise bank, the set of examples by which noise is recognised.
"""

from collections.abc import Callable

from inspector.findings.noise.prototypes import LONGEST
from inspector.findings.noise.scan import spoken
from inspector.model.message import Kind
from inspector.ui.features.space.findings import embedders
from inspector.ui.features.space.findings.noise_controller import NoiseController
from inspector.ui.kit.widgets import tell
from inspector.ui.shell.actions import SessionAction, WindowAction
from inspector.ui.shell.session_view import SessionView
from inspector.ui.shell.window import MainWindow


def install_noise_bank(window: MainWindow, show_findings: Callable[[SessionView], object]) -> NoiseController:
    controller = NoiseController(window)
    controller.changed.connect(window.refresh)
    controller.failed.connect(lambda reason: tell(window, reason))

    def can_judge(view: SessionView) -> bool:
        return not controller.bank.why_off and _is_short_remark(view)

    def judge(view: SessionView, is_noise: bool) -> None:
        if (row := view.workspace.current) is not None:
            controller.learn(spoken(view.workspace.shown, row), is_noise)
            show_findings(view)

    window.commands.add(
        SessionAction("noise", "", "This Is &Noise", lambda v: judge(v, True), "", 8, can_judge, on_rows=True),
        SessionAction("not-noise", "", "No&t Noise", lambda v: judge(v, False), "", 8, can_judge),
        *embedders.actions(controller),
        WindowAction(
            "noise-forget",
            "",
            "&Forget What It Was Taught…",
            lambda _: embedders.ask_to_forget(window, controller),
            enabled=lambda _: controller.lessons.noise or controller.lessons.not_noise,
        ),
    )
    return controller


def _is_short_remark(view: SessionView) -> bool:
    row = view.workspace.current
    message = None if row is None else view.workspace.shown.message(row)
    return message is not None and message.kind in (Kind.USER, Kind.ASSISTANT) and 0 < message.size <= LONGEST
