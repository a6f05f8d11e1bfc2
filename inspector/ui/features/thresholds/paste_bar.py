"""This module holds the bar at the foot of the threshold screen, with the agent's setting for the chosen threshold."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFrame

from inspector.library.advice import CandidateThreshold
from inspector.text.numbers import format_tokens
from inspector.ui.kit.widgets import button, code_font, column, label, row


class PasteBar(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "bottom")
        self.setting, self.where = label(wrap=True), label(role="muted", wrap=True)
        self.setting.setFont(code_font(self.font()))
        self.setting.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setting.setAccessibleDescription("The setting to paste into the agent")
        self._copy = button("Copy the setting", self._copy_setting, "primary")
        self._copy.setMinimumWidth(self.fontMetrics().horizontalAdvance(self._copy.text()) + 30)
        words = column(self.setting, self.where, spacing=2)
        self.setLayout(row(words, self._copy, margins=(16, 8, 16, 8), spacing=16, grow=words))

    def show_setting(self, agent: str, candidate: CandidateThreshold) -> None:
        """Show the agent's setting for a threshold. If the threshold is ruled out, the Copy button is disabled."""
        setting = candidate.setting
        self._copy.setEnabled(not candidate.ruled_out)
        text = setting.text if setting else ""
        if text != self.setting.text():
            self.setting.setText(text)
            self._copy.setText("Copy the setting")
        for widget in (self.setting, self._copy):
            widget.setVisible(bool(setting))
        if candidate.ruled_out:
            self.where.setText(f"{format_tokens(candidate.tokens)} is ruled out, so choose another threshold.")
        elif setting:
            self.where.setText(
                f"To compact at {format_tokens(setting.tokens)}, put this in {setting.where}. {setting.note}".strip()
            )
        else:
            self.where.setText(f"No setting is known that makes {agent} compact here.")

    def _copy_setting(self) -> None:
        QApplication.clipboard().setText(self.setting.text())
        self._copy.setText("Copied")
