"""This feature works out what each call cost, once the session is on screen, and marks cache misses on the chart."""

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QMouseEvent

from inspector.context.costs import Costs
from inspector.context.ledger import Ledger
from inspector.model.misses import Miss
from inspector.text.misses import CAUSE_NAMES, miss_headline
from inspector.text.numbers import format_money
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.theme import colours
from inspector.ui.kit.widgets import plain_tip
from inspector.ui.session.chart.key import ChartSign
from inspector.ui.session.chart.layers import Layer
from inspector.ui.shell.libraries import IMPORTING
from inspector.ui.shell.session_view import SessionView
from inspector.ui.shell.window import MainWindow

_REACH = 7
"""A click within `_REACH` pixels of a cache miss's ring counts as a click on that ring."""
_MOST_LARGE_SIGNS = 40


def install(window: MainWindow) -> None:
    window.on_session(lambda view: view.keep(MissSigns(view)))


class MissSigns(Layer):
    """`MissSigns` is the chart layer that puts a ring on each call that missed the prompt cache.

    It also keeps the workspace's costs up to date.
    """

    def __init__(self, view: SessionView) -> None:
        self._view, self._job = view, Job(view)
        self._ledger: Ledger | None = None
        view.chart.layers.append(self)
        view.workspace.changed.connect(self._work_out)
        self._work_out()

    @property
    def _misses(self) -> dict[int, Miss]:
        costs = self._view.workspace.costs
        return costs.misses if costs else {}

    def _work_out(self) -> None:
        if (ledger := self._view.workspace.context.ledger) is not self._ledger:
            self._ledger = ledger
            self._job.start(lambda _: _costs_of(ledger), self._arrived)

    def _arrived(self, costs: Costs) -> None:
        self._view.workspace.set_costs(costs)
        if costs.misses:
            self._view.chart.rebuild()

    def marks(self) -> list[ChartSign]:
        return [ChartSign("Cache miss", colours().danger, "○")] if self._misses else []

    def build(self, axes: Axes) -> list[Artist]:
        if not (calls := list(self._misses)):
            return []
        c, size = colours(), 6.5 if len(calls) <= _MOST_LARGE_SIGNS else 4
        (signs,) = axes.plot([call + 1 for call in calls], self._view.chart.history.totals[calls], "o")
        signs.set(markersize=size, color=c.danger, markerfacecolor=c.surface, markeredgewidth=size / 4)
        signs.set_label("Cache miss")
        return [signs]

    def readings(self, call: int) -> list[tuple[str, str]]:
        costs = self._view.workspace.costs
        if not (costs and call < len(costs.session.calls) and costs.of_calls[call] > 0):
            return []
        miss = costs.misses.get(call)
        missed = [("Of that, a miss", format_money(miss.cost))] if miss and miss.cost else []
        return [("Cost", format_money(costs.of_calls[call])), *missed]

    def hover(self, event: QMouseEvent) -> bool:
        chart, miss = self._view.chart, self._miss_at(event.position())
        chart.setToolTip(plain_tip(f"{miss_headline(miss)}\n{CAUSE_NAMES[miss.cause]}") if miss else "")
        if miss:
            chart.setCursor(Qt.CursorShape.PointingHandCursor)
        return miss is not None

    def click(self, event: QMouseEvent) -> bool:
        if miss := self._miss_at(event.position()):
            self._view.explain_call(self._view.workspace.context.session.calls[miss.call].row)
        return miss is not None

    def _miss_at(self, point: QPointF) -> Miss | None:
        chart = self._view.chart
        first, last = (chart.call_at(point + QPointF(step, 0)) for step in (-_REACH, _REACH))
        near = [miss for call, miss in self._misses.items() if first <= call <= last]

        def distance(miss: Miss) -> float:
            away = chart.point_of(miss.call, int(chart.history.totals[miss.call])) - point
            return max(abs(away.x()), abs(away.y()))

        return min((miss for miss in near if distance(miss) <= _REACH), key=distance, default=None)


def _costs_of(ledger: Ledger) -> Costs:
    with IMPORTING:  # `Costs` may import the price list.
        return Costs(ledger)
