"""This module holds the table that compares the policy's results with the recorded session and a second policy."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from inspector.replay.results import Outlook
from inspector.replay.table import LINES, OVERFLOWS, TableRow
from inspector.text.wording import one_line
from inspector.ui.features.policy.tuning import Tuning
from inspector.ui.kit.theme import colours, theme
from inspector.ui.kit.widgets import STRETCH, ElidedLabel, button, label, row, scaled, set_role

_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
RECORDED, TRIED, COMPARED = range(3)
_COLUMNS = ("Recorded", "This policy", "Second policy")


class ResultsTable(QWidget):
    def __init__(self, tuning: Tuning) -> None:
        super().__init__()
        self._tuning, self._itemised = tuning, False
        self._grid = grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(6)
        grid.setVerticalSpacing(2)
        self._itemise = button("parts", self._toggle_parts, "link")
        self._itemise.setAccessibleName("Show the parts of the cost")
        self._heads = [ElidedLabel(name) for name in _COLUMNS]
        for place, head in enumerate(self._heads, 1):
            head.setAlignment(_RIGHT)
            head.setFont(scaled(self.font(), 1, bold=True))
            grid.addWidget(head, 0, place)
        self._rows = [(line, self._add_line(at, line)) for at, line in enumerate(LINES, 1)]
        self._unpriced = label("The model's prices are not known. Give yours under Prices.", "muted", wrap=True)
        grid.addWidget(self._unpriced, len(LINES) + 1, 0, 1, 4)
        for signal in (tuning.judged, theme().changed):
            signal.connect(self._show_all)
        tuning.replayed.connect(self._show_at_once)
        for signal in (tuning.settings_changed, tuning.replayed):
            signal.connect(self._blank_while_fitting)
        self._show_all()

    def _add_line(self, at: int, line: TableRow) -> list[QLabel]:
        labels = [label(text, "muted" if line.detail else "") for text in (line.name, "", "", "")]
        labels[0].setToolTip(line.explanation)
        labels[0].setIndent(12 * line.detail)
        links = [self._itemise] if line.needs_prices and not line.detail else []
        self._grid.addLayout(row(labels[0], *links, STRETCH, spacing=4), at, 0)
        for place, cell in enumerate(labels[1:], 1):
            cell.setAlignment(_RIGHT)
            cell.setAccessibleDescription(f"{line.name}, {_COLUMNS[place - 1].lower()}")
            self._grid.addWidget(cell, at, place)
        return labels

    def _toggle_parts(self) -> None:
        self._itemised = not self._itemised
        self._show_all()

    def _show_all(self) -> None:
        results, c = self._tuning.results, colours()
        outlooks = (results.recorded, results.tried, results.compared) if results else (None, None, None)
        priced = not results or results.recorded.expected.cost is not None
        shown = (True, True, outlooks[COMPARED] is not None)
        if results and results.compared_run:
            self._heads[COMPARED].setText(one_line(results.compared_run.policy.name, 40))
        for place, (head, colour) in enumerate(zip(self._heads, (c.muted, *c.series), strict=False)):
            palette = head.palette()
            palette.setColor(QPalette.ColorRole.WindowText, QColor(colour))
            head.setPalette(palette)
            head.setVisible(shown[place])
            self._grid.setColumnStretch(place + 1, shown[place])
            self._fill(place, outlooks[place])
        for line, labels in self._rows:
            wanted = (priced or not line.needs_prices) and (self._itemised or not line.part)
            for cell, in_use in zip(labels, (True, *shown), strict=True):
                cell.setVisible(wanted and in_use)
        self._itemise.setVisible(priced)
        self._unpriced.setVisible(not priced)

    def _show_at_once(self) -> None:
        """Update the policy's column with the expected figures after each replay, so that they follow a drag.

        The ranges are filled in when the drag rests. Nothing is shown before the first full results have arrived, as
        the prices may not be loaded until then.
        """
        evaluator, run = self._tuning.evaluator, self._tuning.run
        if self._tuning.results and evaluator and run and run.timeline is evaluator.timeline:
            self._fill(TRIED, Outlook([evaluator.result(run)]))

    def _blank_while_fitting(self) -> None:
        """Take the last policy's figures away while one with the fit stage is replayed, as that takes seconds."""
        tuning, run = self._tuning, self._tuning.run
        if "fit" in tuning.thresholds and run and (run.policy, run.assumptions) != (tuning.policy, tuning.assumptions):
            for _, labels in self._rows:
                labels[TRIED + 1].setText("…")

    def _fill(self, place: int, outlook: Outlook | None) -> None:
        estimated = place != RECORDED or not self._tuning.workspace.context.ledger.reported.any()
        for line, labels in self._rows:
            labels[place + 1].setText(line.cell(outlook, estimated) if outlook else "")
            if line is OVERFLOWS:
                set_role(labels[place + 1], "danger" if outlook and outlook.expected.overflows else "")
