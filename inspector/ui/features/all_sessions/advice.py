"""The card that recommends where to compact."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QApplication, QComboBox, QWidget

from inspector.library.overview import Entry
from inspector.model.errors import Progress
from inspector.ui.features.all_sessions.curve import CostCurve
from inspector.ui.features.all_sessions.parts import Activity, card
from inspector.ui.kit.widgets import (
    STRETCH,
    ElidedLabel,
    button,
    code_font,
    column,
    frame,
    label,
    named,
    plain_tip,
    row,
)
from inspector.ui.shell.libraries import IMPORTING
from inspector.ui.shell.settings import Settings

if TYPE_CHECKING:
    from inspector.library.advice import Advice

_OFFER = "Replay your long sessions at each threshold, to find the one that costs least without losing much."
_CURVE_HEIGHT = 90


class AdviceCard(QWidget):
    """Replaying takes a while the first time, so it waits to be asked. After that it keeps itself up to date."""

    answered = Signal()
    """Its advice has come or gone, and with that the room that it needs."""

    def __init__(self, settings: Settings, show_sessions: Callable[[str, Sequence[Entry]], object]) -> None:
        super().__init__()
        self._settings = settings
        self._sessions: Sequence[Entry] = ()
        self._advice: list[Advice] = []
        self.replaying = Activity("Replaying", partial(self._set_wanted, False))
        self.subjects = named(QComboBox(), "Agent and window")
        self.headline, self.reason = label(role="heading", scale=1.35), label(role="muted", wrap=True)
        self.setting, self._where = label(wrap=True), ElidedLabel(role="muted")
        self.setting.setFont(code_font(self.font()))
        self.setting.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._ask = button("Recommend a threshold", partial(self._set_wanted, True))
        self._copy = button("Copy", self._copy_setting, "link")
        self._evidence = button(
            "Show the sessions",
            lambda: show_sessions(self._chosen.subject, [each.entry for each in self._chosen.sessions if each.entry]),
            "link",
        )
        pasted = column(row(self.setting, self._copy, grow=self.setting), self._where, margins=(0, 4, 0, 0), spacing=2)
        self._paste, self._curve = frame(pasted), CostCurve()
        top = row(self.headline, STRETCH, self._evidence)
        self._answer = frame(column(top, self.reason, self._curve, self._paste, spacing=4, grow=self._curve))
        offer = label(_OFFER, "muted", wrap=True)
        self._offer = frame(row(offer, self._ask, spacing=16, grow=offer))
        body = column(self._offer, self._answer, margins=(8, 0, 8, 4))
        self.setLayout(column(card("Where to compact", body, self.replaying, self.subjects)))
        self.subjects.currentIndexChanged.connect(self._show)
        self.subjects.textActivated.connect(partial(settings.set, "advice-subject"))
        self.replaying.job.busy_changed.connect(self._show)
        self._show()

    @property
    def has_answer(self) -> bool:
        return bool(self._advice)

    @property
    def _chosen(self) -> "Advice":
        return self._advice[self.subjects.currentIndex()]

    def rest_on(self, sessions: Sequence[Entry]) -> None:
        if sessions != self._sessions or not self._advice:
            self._sessions = sessions
            self._arrived([])
            self._start()

    def _set_wanted(self, wanted: bool) -> None:
        self._settings.set("advise", wanted)
        self._start()

    def _start(self) -> None:
        if self._settings.get("advise", False):
            self.replaying.job.start(partial(_advise, self._sessions), self._arrived)

    def _arrived(self, advice: "list[Advice]") -> None:
        self.subjects.clear()
        self._advice = advice
        self.subjects.addItems([each.subject for each in advice])
        self.subjects.setCurrentText(self._settings.get("advice-subject", ""))
        self._show()
        self.answered.emit()

    def _show(self) -> None:
        advice = self._chosen if self._advice and self.subjects.count() else None
        setting = advice.recommended.setting if advice and advice.recommended else None
        self._ask.setEnabled(not self.replaying.job.busy)
        self._offer.setHidden(bool(advice))
        for widget in (self.subjects, self._answer):
            widget.setVisible(bool(advice))
        self._evidence.setVisible(bool(advice and advice.sessions))
        self._curve.show_advice(advice)
        self._curve.setMinimumHeight(_CURVE_HEIGHT if advice and len(advice.candidates) > 1 else 0)
        self._paste.setVisible(bool(setting))
        self.headline.setText(advice.headline if advice else "")
        self.reason.setText(advice.reason if advice else "")
        if setting:
            self.setting.setText(setting.text)
            self._where.setText(f"In {setting.where}. {setting.note}")
            self.setting.setToolTip(plain_tip(setting.note))
            self._copy.setText("Copy")

    def _copy_setting(self) -> None:
        QApplication.clipboard().setText(self.setting.text())
        self._copy.setText("Copied")


def _advise(sessions: Sequence[Entry], progress: Progress) -> "list[Advice]":
    with IMPORTING:
        from inspector.library.replays import replays
        from inspector.library.thresholds import advise
    return advise(replays(sessions, progress))
