"""This module groups the overview's days into days, weeks, months or years, few enough for each to get a bar."""

from collections.abc import Callable
from datetime import date
from typing import NamedTuple

from inspector.library.overview import UNDATED, Overview

_MOST_BARS = 92


class Period(NamedTuple):
    """A `Period` is the day, week, month or year that one bar of the spending chart stands for."""

    start: date
    days: list[str]
    """`days` lists the keys in `Overview.days` that fall in the period and have any call."""
    by_model: dict[str, float]
    """`by_model` gives each model's cost in the period, or its tokens if the overview is not `priced`."""


class _Unit(NamedTuple):
    name: str
    number_of: Callable[[date], int]
    start_of: Callable[[int], date]


_UNITS = (
    _Unit("day", date.toordinal, date.fromordinal),
    _Unit("week", lambda day: (day.toordinal() - 1) // 7, lambda week: date.fromordinal(week * 7 + 1)),
    _Unit("month", lambda day: day.year * 12 + day.month - 1, lambda month: date(month // 12, month % 12 + 1, 1)),
    _Unit("year", lambda day: day.year, lambda year: date(year, 1, 1)),
)


def periods_of(overview: Overview) -> tuple[str, list[Period]]:
    """Return the unit's name, such as "week", and every period from the first call to the last, idle ones included."""
    dates = {day: date.fromisoformat(day) for day, share in overview.days.items() if day != UNDATED and share.tokens}
    if not dates:
        return _UNITS[0].name, []
    first, last = min(dates.values()), max(dates.values())
    unit = next((unit for unit in _UNITS if unit.number_of(last) - unit.number_of(first) < _MOST_BARS), _UNITS[-1])
    numbers = range(unit.number_of(first), unit.number_of(last) + 1)
    periods = {number: Period(unit.start_of(number), [], {}) for number in numbers}
    for day, when in dates.items():
        periods[unit.number_of(when)].days.append(day)
    for (day, model), (tokens, cost) in overview.by_day_and_model.items():
        if day in dates:
            amounts = periods[unit.number_of(dates[day])].by_model
            amounts[model] = amounts.get(model, 0) + (cost if overview.priced else tokens)
    return unit.name, list(periods.values())
