"""This module holds the Policy panel, in which the user chooses and tunes a policy and sees its results.

The panel also shows the setting to paste into the agent.
"""

from collections.abc import Callable

from msgspec import structs
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFrame, QProgressBar, QScrollArea, QWidget

from inspector.formats.format import AgentSetting
from inspector.replay.agent_settings import agent_setting
from inspector.replay.policy import Policy
from inspector.replay.running_sum import recorded_sum
from inspector.text.numbers import format_tokens
from inspector.text.wording import one_line
from inspector.ui.features.policy import fields
from inspector.ui.features.policy.apply_preview import ApplyPreview
from inspector.ui.features.policy.assumptions import AssumptionFields, PriceFields
from inspector.ui.features.policy.choices import PolicyChooser
from inspector.ui.features.policy.results import ResultsTable
from inspector.ui.features.policy.stages import Stages
from inspector.ui.features.policy.tuning import Tuning
from inspector.ui.features.policy.using import UseCard
from inspector.ui.kit.widgets import STRETCH, ElidedLabel, button, code_font, column, frame, label, named, row

_FAR_FROM_FULL, _SMALLEST_WINDOW = 0.3, 4000
_TUNED = ", as you tuned it"
_COUNTS_TWICE = "The agent counts earlier thinking twice, so it can compact below this threshold."
_ADDS_UP = "This threshold applies to the sum of all calls since the last compaction, not to the context's size."


class PolicyPanel(QWidget):
    """`PolicyPanel` is the side panel for tuning a policy.

    Its controls are built when it is first shown, as most sessions are opened without it.
    """

    def __init__(self, tuning: Tuning, preview: ApplyPreview, run_action: Callable[[str], object]) -> None:
        super().__init__()
        self._tuning, self._preview, self._run_action = tuning, preview, run_action
        self._set_aside: dict[str, Policy] = {}
        tuning.active_changed.connect(self._build)

    def hold_for_comparison(self) -> None:
        tuning = self._tuning
        threshold = tuning.thresholds.get("compress")
        name = f"Held at {threshold / tuning.window:.0%}" if threshold else "Held"
        tuning.compare_with(structs.replace(tuning.policy, name=name))

    def _build(self) -> None:
        if self.layout():
            return
        tuning, body = self._tuning, QWidget()
        self.results = ResultsTable(tuning)
        self._problem, self._notes = label("", "danger", wrap=True), label("", "muted", wrap=True)
        self._trigger_note = label("", "muted", wrap=True)
        self._approximations = fields.section("Where the preset only approximates", self._notes)
        sections = (
            fields.section("Assumptions", AssumptionFields(tuning)),
            fields.section("Prices", PriceFields(tuning)),
        )
        card = frame(column(self.results, self._comparing(), margins=(10, 8, 10, 8), spacing=6), "card")
        more = column(self._approximations, *sections, spacing=2)
        self.use_card = UseCard(tuning)
        remarks = (self._trigger_note, self._problem, self._shrinking())
        parts = (self._choosing(), Stages(tuning), *remarks, card, self.use_card, more, self._pasting(), STRETCH)
        body.setLayout(column(*parts, margins=(12, 10, 12, 10)))
        scroll = named(QScrollArea(widgetResizable=True), "Policy settings")
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setWidget(body)
        self.setLayout(column(scroll, self._footer(), spacing=0, grow=scroll))
        fields.follow(tuning, self, self._show_settings)
        tuning.judged.connect(self._show_settings)
        self.use_card.follow_tuning()

    def _choosing(self) -> QWidget:
        tuning = self._tuning
        self._chooser = PolicyChooser("Preset", self._choose, self._set_aside, tuning.workspace.document)
        self._reset = button("Reset", lambda: tuning.choose(tuning.chosen), "link")
        load = button("Load…", lambda: self._run_action("policy-load"), "link")
        save = button("Save…", lambda: self._run_action("policy-save"), "link")
        return frame(row(self._chooser, self._reset, load, save, grow=self._chooser))

    def _choose(self, policy: Policy | None) -> None:
        """Switch to the policy that the user picked from the list.

        A window size that the user typed is kept, so that presets can be tried at that size one after another. If the
        user had tuned the previous policy, that version stays in the list.
        """
        tuning = self._tuning
        typed = tuning.policy.window if tuning.policy.window != tuning.chosen.window else None
        if policy:
            if structs.replace(tuning.policy, window=tuning.chosen.window) != tuning.chosen:
                name = f"{tuning.chosen.name.removesuffix(_TUNED)}{_TUNED}"
                self._set_aside[name] = structs.replace(tuning.policy, name=name)
            tuning.choose(policy)
            if typed and policy.window is None:
                tuning.set("window", typed)

    def _shrinking(self) -> QWidget:
        self._shrink = button("Try a smaller window", lambda: self._tuning.set("window", self._small_window()), "link")
        why = ElidedLabel("This session is far from full.", "muted")
        self._far_from_full = frame(row(why, self._shrink, grow=why))
        return self._far_from_full

    def _small_window(self) -> int | None:
        """Return a smaller window size to suggest, which the session would just fill.

        Return None unless the present window is so large that the session gives nothing to tune.
        """
        context = self._tuning.workspace.context
        peak = int(context.ledger.totals[:-1].max(initial=context.total))
        if self._tuning.policy.compress.running_sum:
            peak = int(recorded_sum(context.ledger, self._tuning.policy.compress).reached.max())
        size = max(_SMALLEST_WINDOW, round(peak, 2 - len(str(peak))))
        return size if size < _FAR_FROM_FULL * self._tuning.window else None

    def _comparing(self) -> QWidget:
        compare, document = self._tuning.compare_with, self._tuning.workspace.document
        self._second = PolicyChooser("Second policy", compare, self._set_aside, document, first="nothing else")
        hold = button("Hold this one", self.hold_for_comparison, "link")
        hold.setToolTip("Keep the policy as it is now beside the one that you go on to change.")
        return frame(row(label("Compare with", "muted"), self._second, hold, grow=self._second))

    def _pasting(self) -> QWidget:
        self._where, self._caveat = ElidedLabel("", "muted"), label("", "muted", wrap=True)
        self.setting = label(wrap=True)
        self.setting.setFont(code_font(self.font()))
        self.setting.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setting.setAccessibleDescription("The setting to paste into the agent")
        copy = button("Copy", lambda: self._run_action("policy-copy"), "link")
        lines = (row(self._where, copy, grow=self._where), self.setting, self._caveat)
        self._paste = frame(column(*lines, margins=(10, 6, 10, 8), spacing=3), "card")
        return self._paste

    def _footer(self) -> QWidget:
        reading = named(QProgressBar(textVisible=False), "Reading the session")
        reading.hide()
        self._tuning.reading.busy_changed.connect(reading.setVisible)
        self._tuning.reading.progressed.connect(lambda share: reading.setValue(round(100 * share)))
        advice = button("Where to Compact", lambda: self._run_action("thresholds"))
        advice.setToolTip("Compare every threshold, on all your sessions or on this one.")
        now = button("Apply to This Session…", lambda: self._run_action("policy-preview"))
        now.setToolTip("Preview what this policy would do before the next call. Nothing changes until you press Apply.")
        summary = button("Edit the summary…", self._preview.edit_summary)

        def offer() -> None:
            has_summary = self._preview.summary_at is not None
            now.setVisible(not has_summary)
            summary.setVisible(has_summary)

        for signal in (self._preview.shown, self._preview.lost):
            signal.connect(offer)
        summary.hide()
        return frame(column(reading, row(advice, STRETCH, now, summary), margins=(12, 8, 12, 8), spacing=6), "bottom")

    def _show_settings(self) -> None:
        tuning = self._tuning
        self._chooser.show_policy(tuning.chosen)
        self._second.show_policy(tuning.compared)
        self._reset.setEnabled(tuning.policy != tuning.chosen)
        self._notes.setText("\n".join(f"• {one_line(note, 400)}" for note in tuning.policy.notes))
        self._approximations.setVisible(bool(tuning.policy.notes))
        compress = tuning.policy.compress
        self._trigger_note.setText(_ADDS_UP if compress.running_sum else _COUNTS_TWICE)
        self._trigger_note.setVisible(compress.on and (compress.running_sum or compress.recount_thinking))
        self._problem.setText(one_line(tuning.problem, 400))
        self._problem.setVisible(bool(tuning.problem))
        self._far_from_full.setVisible((size := self._small_window()) is not None)
        self._shrink.setText(f"Try a {format_tokens(size or 0)} window")
        setting = setting_of(tuning)
        self._paste.setVisible(setting is not None)
        if setting:
            self._where.setText(f"For {setting.agent}, in {setting.where}")
            self.setting.setText(setting.text)
            self._caveat.setText(setting.note)
            self._caveat.setVisible(bool(setting.note))


def setting_of(tuning: Tuning) -> AgentSetting | None:
    """Return the setting to paste into the session's agent for the tuned policy, or None if there is none."""
    document = tuning.workspace.document
    return agent_setting(document.loaded.ledger, tuning.policy, document.window.size, tuning.assumptions)


def copy_setting(tuning: Tuning) -> None:
    if setting := setting_of(tuning):
        QApplication.clipboard().setText(setting.text)
