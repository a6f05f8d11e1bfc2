"""This module counts the things that an export had to leave out or change, and words them for the user."""

from collections import Counter

from inspector.text.wording import plural


class Losses:
    """`Losses` counts what an export left out or changed, and gives a sentence for each kind of loss."""

    def __init__(self) -> None:
        self._numbers: Counter[tuple[str, str, str]] = Counter()
        self._remarks: list[str] = []

    def add(self, noun: str, fate: str, number: int = 1, several: str = "") -> None:
        self._numbers[noun, several, fate] += number

    def remark(self, sentence: str) -> None:
        self._remarks.append(sentence)

    @property
    def sentences(self) -> tuple[str, ...]:
        numbers = self._numbers.items()
        return (*self._remarks, *(f"{plural(n, noun, several)}: {fate}." for (noun, several, fate), n in numbers if n))
