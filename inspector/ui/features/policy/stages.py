"""This module holds the controls for a policy's stages.

Each stage has a check box, a threshold and, folded behind an arrow, the settings for what it keeps.
"""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLayout, QSlider, QSpinBox, QWidget

from inspector.operations.queries import agents_safeties
from inspector.replay.policy import MOST_TOKENS, STAGES
from inspector.ui.features.policy import fields
from inspector.ui.features.policy.tuning import Tuning
from inspector.ui.kit.theme import colours
from inspector.ui.kit.widgets import STRETCH, ElidedLabel, column, disclosure, frame, label, named, plain_tip, row

STAGE_LABELS = {
    "budget": "Output budget",
    "snip": "Snip",
    "clear": "Clear",
    "collapse": "Collapse",
    "fit": "Fit",
    "compress": "Compact",
}
_PURPOSES = {
    "budget": "Cuts each new tool output that is too large down to a preview.",
    "snip": "Removes one safe run from the middle of the history, with no model call.",
    "clear": "Replaces old tool outputs by short stubs.",
    "collapse": "Summarises just enough of the oldest messages to come down to a target.",
    "fit": "Cuts what is least likely to be needed, with no model call. The agent can read that text back.",
    "compress": "Summarises everything but the newest messages.",
}
_KEEPS = {
    "budget": {"keep": "Characters kept as a preview"},
    "snip": {"target": "Come down to", "keep_messages": "Newest messages kept"},
    "clear": {
        "keep_results": "Newest outputs kept",
        "keep_tokens": "Newest tokens of output kept",
        "least": "Wait until it frees, in tokens",
    },
    "collapse": {"target": "Come down to", "keep_messages": "Newest messages kept"},
    "fit": {"leaves": "Share of its threshold left", "keep_messages": "Newest messages kept"},
    "compress": {
        "keep_messages": "Newest messages kept",
        "keep_tokens": "Newest tokens kept",
        "keep_share": "Share of the history kept",
        "keep_requests": "Tokens of your messages kept",
        "puts_back": "Tokens that the agent puts back",
    },
}


class Stages(QWidget):
    def __init__(self, tuning: Tuning) -> None:
        super().__init__()
        self._tuning = tuning
        usable = {"compress", *(stage for stage in STAGES if getattr(tuning.workspace.document.policy, stage).on)}
        others = [stage for stage in STAGES if stage not in usable]
        usual, advanced = (self._grid_of(stages) for stages in ([each for each in STAGES if each in usable], others))
        self._add_window(usual)
        body = frame(advanced)
        self.advanced = disclosure("Advanced stages", body, "Advanced")
        self.advanced.setToolTip(plain_tip(f"Stages that {tuning.workspace.document.session.agent} does not have"))
        self.setLayout(column(usual, row(self.advanced, STRETCH), body, spacing=3))
        self.advanced.setVisible(bool(others))

        def show_those_in_use() -> None:
            if any(tuning.value(f"{stage}.on") for stage in others):
                self.advanced.setChecked(True)

        fields.follow(tuning, self, show_those_in_use)

    def _grid_of(self, stages: list[str]) -> QGridLayout:
        grid = QGridLayout()
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(8)
        grid.setVerticalSpacing(3)
        grid.setColumnStretch(1, 1)
        grid.setColumnMinimumWidth(0, max(map(self.fontMetrics().horizontalAdvance, STAGE_LABELS.values())) + 24)
        for at, stage in enumerate(stages):
            name = STAGE_LABELS[stage]
            switch, keeps = fields.switch(self._tuning, f"{stage}.on", name), self._keeps(stage)
            switch.setToolTip(_PURPOSES[stage])
            grid.addWidget(switch, 2 * at, 0)
            grid.addLayout(self._limit() if stage == "budget" else self._trigger(stage), 2 * at, 1)
            grid.addWidget(disclosure(f"{name}: what it keeps", keeps), 2 * at, 2)
            grid.addWidget(keeps, 2 * at + 1, 0, 1, 2)
        return grid

    def _limit(self) -> QLayout:
        tuning = self._tuning
        box = fields.number_field(tuning, "budget.above", "Output budget in characters", 5000)
        fields.follow(tuning, box, lambda: box.setEnabled(tuning.policy.budget.on and bool(tuning.window)))
        return row(STRETCH, label("limit in characters", "muted"), box)

    def _trigger(self, stage: str) -> QLayout:
        tuning = self._tuning
        slider = named(QSlider(Qt.Orientation.Horizontal), f"{STAGE_LABELS[stage]} threshold")
        slider.setMaximum(100)
        slider.setPageStep(5)
        box = fields.spin_box(f"{STAGE_LABELS[stage]} threshold in percent", 100, 1, "%")
        fields.guard_wheel(slider)

        def show(control: QSlider | QSpinBox) -> None:
            settings, window = tuning.policy.triggered[stage], tuning.window
            percent = round(100 * (settings.threshold(window) / window if window else settings.at))
            control.setEnabled(bool(window))
            _dim(control, not (settings.on and window))
            if control.value() != percent:
                control.setValue(percent)

        for control in (slider, box):
            control.valueChanged.connect(lambda percent: tuning.set_trigger(stage, percent / 100))
            fields.follow(tuning, control, partial(show, control))
        return row(slider, box, grow=slider)

    def _keeps(self, stage: str) -> QWidget:
        tuning, body = self._tuning, QWidget(self)
        layout = column(label(_PURPOSES[stage], "muted", wrap=True), margins=(20, 0, 0, 8), spacing=3)
        for field, text in _KEEPS[stage].items():
            setting, name = f"{stage}.{field}", f"{STAGE_LABELS[stage]}: {text.lower()}"
            step = 1 if field in ("keep_messages", "keep_results") else 1000
            is_share = field in ("target", "leaves", "keep_share")
            box = (
                fields.share_field(tuning, setting, name)
                if is_share
                else fields.number_field(tuning, setting, name, step)
            )
            layout.addLayout(row(label(text), STRETCH, box))
        if stage != "budget":
            layout.addWidget(fields.switch(tuning, f"{stage}.turn_start", "Only when a turn starts"))
        for safety in agents_safeties() if stage == "snip" else ():
            layout.addWidget(
                fields.switch(tuning, "snip.rules", f"{safety.agent}'s safety rules", safety.name, "default")
            )
        if stage == "compress":
            layout.addWidget(fields.switch(tuning, "compress.recount_thinking", "Count earlier thinking twice"))
            layout.addWidget(fields.switch(tuning, "compress.running_sum", "Fire on a running sum of all calls"))
        body.setLayout(layout)
        return body

    def _add_window(self, grid: QGridLayout) -> None:
        tuning, source, line = self._tuning, ElidedLabel("", "muted"), grid.rowCount()
        box = fields.spin_box("Window in tokens", MOST_TOKENS, 10_000)
        box.setToolTip(plain_tip("The window that the thresholds are shares of. 0 turns automatic compaction off."))
        box.valueChanged.connect(lambda size: tuning.set("window", None if size == tuning.workspace.window else size))

        def show() -> None:
            fields.show_number(box, tuning.window)
            own = tuning.policy.window
            source.setText("the session's" if own is None else "the policy's own" if own else "compaction is off")

        fields.follow(tuning, box, show)
        name = label("Window")
        name.setIndent(20)
        grid.addWidget(name, line, 0)
        grid.addLayout(row(STRETCH, source, box), line, 1)


def _dim(control: QSlider | QSpinBox, off: bool) -> None:
    """Grey out the threshold control of a stage that is off, or give it back its colours.

    The control is not disabled, because moving it switches the stage on.
    """
    c = colours()
    groove = f"selection-background-color: {c.border}; accent-color: {c.border};"
    sheet = f"QSlider {{ {groove} }} QSpinBox {{ color: {c.muted}; }}"
    if control.styleSheet() != (sheet := sheet if off else ""):
        control.setStyleSheet(sheet)
