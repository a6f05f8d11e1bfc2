"""Snip one safe run, and show why the other messages are protected."""

from inspector.ui.features.auto_snip.reasons import Reasons
from inspector.ui.features.auto_snip.strip import AutoSnipStrip
from inspector.ui.shell.actions import SessionAction
from inspector.ui.shell.session_view import SessionView
from inspector.ui.shell.window import MainWindow


def install(window: MainWindow) -> None:
    window.on_session(_add_to)
    window.commands.add(
        SessionAction(
            "auto-snip", "compact", "&Snip Automatically", _snip, "Ctrl+Shift+X", 1, icon="snip", short="Auto snip"
        ),
        SessionAction(
            "protections",
            "compact",
            "Show Why Messages Are &Protected",
            lambda view: view.part(AutoSnipStrip).why.toggle(),
            "Ctrl+Shift+P",
            1,
            checked=lambda view: view.part(AutoSnipStrip).why.isChecked(),
        ),
    )


def _add_to(view: SessionView) -> None:
    strip, reasons = view.keep(AutoSnipStrip(view.workspace)), view.keep(Reasons(view))
    view.add_above_list(strip)
    strip.rules_changed.connect(lambda: reasons.follow(strip.request() if strip.why.isChecked() else None))
    strip.why.toggled.connect(view.main_window.refresh)


def _snip(view: SessionView) -> None:
    strip = view.part(AutoSnipStrip)
    strip.open(strip.target)
