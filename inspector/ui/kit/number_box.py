"""This module holds a field for whole numbers that also accepts abbreviations such as 128k and 1.5M."""

import re

from PySide6.QtGui import QValidator
from PySide6.QtWidgets import QAbstractSpinBox, QSpinBox

from inspector.text.numbers import parse_tokens, ungrouped

_ABBREVIATED = re.compile(r"\d{1,9}(?:[.,]\d{1,3})? ?[km]", re.IGNORECASE)
_UNFINISHED = re.compile(r"\d{1,9}(?:[.,]\d{0,3})?")


class NumberBox(QSpinBox):
    """A `NumberBox` is a spin box for a whole number, which may be typed in full or as 128k or 1.5M.

    The box never drops a typed digit or point, as that would make a different number. A number that is too large
    becomes the largest one allowed.
    """

    def __init__(self, name: str, value: int, most: int, step: int = 1, suffix: str = "", least: int = 0) -> None:
        super().__init__(minimum=least, maximum=most, singleStep=step, suffix=suffix)
        self.setAccessibleName(name)
        self.setGroupSeparatorShown(True)
        self.setCorrectionMode(QAbstractSpinBox.CorrectionMode.CorrectToPreviousValue)
        self.setValue(value)

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        if self._abbreviated(text) is not None:
            return QValidator.State.Acceptable, text, position
        state, *_ = verdict = super().validate(text, position)
        # The text may be the start of "1.5k", or a number that is too large, so typing is allowed to go on.
        # If the point of "0.5" were refused as it is typed, the remaining digits would read as 5.
        typed = text.removesuffix(self.suffix())
        if _UNFINISHED.fullmatch(typed) and (
            state != QValidator.State.Acceptable or verdict[1] != text or ungrouped(self._with_commas(typed)).count(",")
        ):
            return QValidator.State.Intermediate, text, position
        return verdict

    def fixup(self, text: str) -> str:
        digits = ungrouped(self._with_commas(text.removesuffix(self.suffix())))
        return self.textFromValue(self._allowed(int(digits))) + self.suffix() if digits.isdecimal() else text

    def valueFromText(self, text: str) -> int:
        value = self._abbreviated(text)
        return super().valueFromText(text) if value is None else self._allowed(value)

    def _with_commas(self, text: str) -> str:
        return text.replace(self.locale().groupSeparator(), ",")

    def _allowed(self, value: int) -> int:
        return min(max(value, self.minimum()), self.maximum())

    def _abbreviated(self, text: str) -> int | None:
        typed = text.removesuffix(self.suffix())
        return parse_tokens(typed.replace(",", ".")) if self.suffix() != "%" and _ABBREVIATED.fullmatch(typed) else None
