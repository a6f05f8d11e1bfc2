"""This module holds the Policy panel's fields for the prices, and for the sizes that a replay has to assume."""

from functools import partial

from PySide6.QtCore import QRegularExpression, Qt
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from inspector.tokens.prices import MILLION, next_prices
from inspector.ui.features.policy import fields
from inspector.ui.features.policy.tuning import Tuning
from inspector.ui.kit.widgets import label, named

_ASSUMED = {
    "summary": ("Summary", "The tokens that a summary takes.", 1),
    "reread": ("Read again", "The tokens that the agent reads again after its history is summarised.", 0),
}
_CASES = {"_low": "low", "": "expected", "_high": "high"}
_PRICES = {"input": "Input", "output": "Output", "cache_read": "Cache read", "cache_write": "Cache write"}


def _grid(owner: QWidget) -> QGridLayout:
    grid = QGridLayout(owner)
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setHorizontalSpacing(6)
    grid.setVerticalSpacing(4)
    return grid


class AssumptionFields(QWidget):
    """`AssumptionFields` takes a low, an expected and a high value for each size that a replay cannot know.

    Those sizes are a summary's tokens, and the tokens that the agent reads again after a summary.
    """

    def __init__(self, tuning: Tuning) -> None:
        super().__init__()
        grid = _grid(self)
        grid.setColumnStretch(0, 1)
        grid.addWidget(label("In tokens", "muted"), 0, 0)
        for place, case in enumerate(_CASES.values(), 1):
            grid.addWidget(label(case, "muted"), 0, place, Qt.AlignmentFlag.AlignHCenter)
        for line, (setting, (name, meaning, least)) in enumerate(_ASSUMED.items(), 1):
            grid.addWidget(heading := label(name), line, 0)
            heading.setToolTip(meaning)
            for place, (suffix, case) in enumerate(_CASES.items(), 1):
                box = fields.number_field(tuning, setting + suffix, f"{name}, {case}", least=least)
                grid.addWidget(box, line, place)
        grid.addWidget(fields.switch(tuning, "summary_cached", "A summarising call reads the cache"), 3, 0, 1, 4)


class PriceFields(QWidget):
    """`PriceFields` lets the user override the model's prices. An empty field uses the list price, shown in grey."""

    def __init__(self, tuning: Tuning) -> None:
        super().__init__()
        self._tuning, self._fields = tuning, dict[str, QLineEdit]()
        grid = _grid(self)
        for place, (key, name) in enumerate(_PRICES.items()):
            self._fields[key] = field = named(QLineEdit(alignment=Qt.AlignmentFlag.AlignRight), f"{name} price")
            field.setValidator(QRegularExpressionValidator(QRegularExpression(r"[0-9]{0,5}([.,][0-9]{0,6})?"), field))
            field.textEdited.connect(partial(self._set, key))
            grid.addWidget(label(name, "muted"), 0, place)
            grid.addWidget(field, 1, place)
        grid.addWidget(label("US dollars for a million tokens.", "muted"), 2, 0, 1, 4)
        tuning.judged.connect(self._show_list_prices)

    def _set(self, key: str, text: str) -> None:
        self._tuning.set(f"price.{key}", float(text.replace(",", ".")) if text.strip(".,") else None)

    def _show_list_prices(self) -> None:
        """Show the model's list prices as the fields' placeholders.

        This waits until a replay has been priced in the background, as loading the price list would stall the window.
        """
        listed = self._tuning.results and next_prices(self._tuning.workspace.document.session)
        for key, field in self._fields.items():
            field.setPlaceholderText(f"{getattr(listed, key) * MILLION:g}" if listed else "unknown")
