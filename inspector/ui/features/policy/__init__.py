"""This feature lets the user try a compaction policy on the session, by replaying the session under that policy.

The user can drag its thresholds, compare it with another policy, and apply what it would do now.
"""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QSplitter

from inspector.replay.assumptions import Assumptions
from inspector.replay.policy import Policy
from inspector.replay.spreadsheet import replay_csv
from inspector.ui.features.policy.apply_preview import ApplyPreview
from inspector.ui.features.policy.choices import load_policy, save_policy
from inspector.ui.features.policy.event_navigation import EventNavigation
from inspector.ui.features.policy.layer import ReplayLayer
from inspector.ui.features.policy.panel import PolicyPanel, copy_setting, setting_of
from inspector.ui.features.policy.picture import chart_figure, picture_makers
from inspector.ui.features.policy.saving import ask_to_save
from inspector.ui.features.policy.tuning import Tuning
from inspector.ui.session.chart.legend import Curve
from inspector.ui.shell.actions import SessionAction
from inspector.ui.shell.session_view import SessionView
from inspector.ui.shell.window import MainWindow

_CHART_SHARE = 0.55


def install(window: MainWindow) -> None:
    window.on_session(_add_to)
    window.session_closing.connect(_wind_up)
    window.commands.add(
        SessionAction("policy", "session", "Tune a &Policy", _open, "Ctrl+4", 4),
        _in_panel("next", "Next Event of the Replay", lambda v: v.part(EventNavigation).step(1), _has_events, "Alt+]"),
        _in_panel(
            "previous", "Previous Event of the Replay", lambda v: v.part(EventNavigation).step(-1), _has_events, "Alt+["
        ),
        _in_panel("end", "Context at the &End of the Replay", _show_end, _has_run, menu="session"),
        _in_panel("preview", "Apply to This Session…", lambda v: v.part(ApplyPreview).plan()),
        _in_panel("copy", "Copy the Agent's Setting", lambda v: copy_setting(v.part(Tuning)), _has_setting),
        _in_panel("load", "Load a Policy…", lambda v: load_policy(v, v.part(Tuning))),
        _in_panel("save", "Save the Policy…", lambda v: save_policy(v, v.part(Tuning))),
        SessionAction("export-chart", "export", "&Chart as PNG or SVG…", _export_chart, group=3),
        SessionAction("export-replay", "export", "&Replay as CSV…", _export_replay, group=3, enabled=_has_run),
    )


def _in_panel(
    name: str,
    text: str,
    run: Callable[[SessionView], object],
    enabled: Callable[[SessionView], bool] | None = None,
    shortcut: str = "",
    menu: str = "",
) -> SessionAction:
    """Return an action that first brings the Policy panel forward, so that its effect can be seen."""

    def shown_and_run(view: SessionView) -> None:
        _open(view)
        run(view)

    return SessionAction(f"policy-{name}", menu, text, shown_and_run, shortcut, 4, enabled)


def _add_to(view: SessionView) -> None:
    tuning = view.keep(Tuning(view.workspace))
    navigation, preview = view.keep(EventNavigation(tuning)), view.keep(ApplyPreview(tuning, view))
    panel = view.keep(PolicyPanel(tuning, preview, view.main_window.run))
    view.summary_editors.append(preview.edit_summary)
    view.losses.append(lambda: "The summary that you edited for a policy is not applied." if preview.summaries else "")
    view.add_panel(panel, "Policy")
    view.chart.add_layer(view.keep(ReplayLayer(view.chart, tuning)))

    def follow_attention() -> None:
        # The replay stays on the chart while its messages are being read in another panel.
        tuning.set_active(view.panels.currentWidget() is panel or navigation.showing)

    view.policy_offered.connect(lambda policy, assumptions: _try(view, policy, assumptions))
    view.panels.currentChanged.connect(follow_attention)
    view.workspace.shown_changed.connect(follow_attention)
    tuning.active_changed.connect(_room_for_the_chart(view.splitters["chart"], tuning))
    tuning.judged.connect(view.main_window.commands.refresh)
    for signal in (tuning.active_changed, tuning.judged):
        signal.connect(lambda: view.legend.set_curves(_curves(tuning)))


def _curves(tuning: Tuning) -> list[Curve]:
    curves = [Curve("This policy", 0, dashed=False)]
    curves += [Curve("Compared", 1, dashed=True)] if tuning.compared else []
    return curves if tuning.active else []


def _room_for_the_chart(splitter: QSplitter, tuning: Tuning) -> Callable[[], None]:
    """Return a callback that makes the chart taller while a policy is tuned, so that thresholds are easier to drag.

    Afterwards the callback restores the chart's height, unless the user has resized it in the meantime.
    """
    before = during = splitter.sizes()

    def adjust() -> None:
        nonlocal before, during
        if tuning.active:
            before = splitter.sizes()
            tall = max(before[0], round(_CHART_SHARE * sum(before)))
            splitter.setSizes([tall, sum(before) - tall])
            during = splitter.sizes()
        elif splitter.sizes() == during:
            splitter.setSizes(before)

    return adjust


def _wind_up(view: SessionView) -> None:
    """Stop the tuning of a session that is closing.

    A half-typed field commits its value when it is hidden, and that must not start a replay.
    """
    view.part(Tuning).set_active(False)


def _open(view: SessionView) -> None:
    view.show_panel(view.part(PolicyPanel))


def _try(view: SessionView, policy: Policy, assumptions: Assumptions) -> None:
    tuning = view.part(Tuning)
    tuning.assumptions = assumptions
    tuning.choose(policy)
    _open(view)


def _show_end(view: SessionView) -> None:
    view.workspace.choose_call(None)
    view.part(EventNavigation).show(None)


def _export_chart(view: SessionView) -> None:
    makers = picture_makers(lambda: chart_figure(view.chart))
    ask_to_save(view, "Export the chart", Path.home() / "context.png", makers, view.announce_export)


def _export_replay(view: SessionView) -> None:
    tuning = view.part(Tuning)
    if run := tuning.run:
        table = replay_csv(run, tuning.compared_run).encode()
        ask_to_save(
            view,
            "Export the replay",
            Path.home() / "replay.csv",
            {"CSV table (*.csv)": lambda _: table},
            view.announce_export,
        )


def _has_run(view: SessionView) -> bool:
    return view.part(Tuning).run is not None


def _has_events(view: SessionView) -> bool:
    run = view.part(Tuning).run
    return bool(run and run.events)


def _has_setting(view: SessionView) -> bool:
    return setting_of(view.part(Tuning)) is not None
