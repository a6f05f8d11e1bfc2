"""This module handles the mouse on the chart."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

from inspector.context.history import rows_between
from inspector.ui.session.chart.layers import Layer

if TYPE_CHECKING:
    from inspector.ui.session.chart.canvas import Chart

_NOTCH = 120
_ZOOM_PER_NOTCH, _PAN_PER_NOTCH = 0.8, 0.1


class Pointer:
    """A `Pointer` turns the chart's mouse events into actions, unless a layer takes them.

    Hovering shows the read-out, a click jumps to a call, a drag selects rows, a drag with another button pans, and the
    wheel zooms.
    """

    def __init__(self, chart: "Chart") -> None:
        self._chart = chart
        self.hovered: int | None = None
        self._pressed: QPointF | None = None
        self._selected: tuple[int, int] | None = None
        self._taker: Layer | None = None

    def press(self, event: QMouseEvent) -> None:
        self._pressed, self._selected = event.position(), None
        if event.button() == Qt.MouseButton.LeftButton:
            self._taker = next((layer for layer in reversed(self._chart.layers) if layer.press(event)), None)

    def move(self, event: QMouseEvent) -> None:
        chart, point = self._chart, event.position()
        self.hovered = None
        if self._taker:
            self._taker.drag(event)
        elif self._pressed is None:
            if not any(layer.hover(event) for layer in reversed(chart.layers)):
                chart.unsetCursor()
                self.hovered = chart.call_at(point) if chart.plot_area.contains(point) else None
        elif not event.buttons() & Qt.MouseButton.LeftButton:
            chart.pan_by((self._pressed.x() - point.x()) / chart.plot_area.width())
            self._pressed = point
        elif self._selected or abs(point.x() - self._pressed.x()) >= QApplication.startDragDistance() / 2:
            self._select(chart.call_at(self._pressed), chart.call_at(point))
        chart.update()

    def release(self, event: QMouseEvent) -> None:
        taker, pressed, self._taker, self._pressed = self._taker, self._pressed, None, None
        if taker:
            taker.release(event)
        elif pressed is not None and self._selected is None and event.button() == Qt.MouseButton.LeftButton:
            if any(layer.click(event) for layer in reversed(self._chart.layers)):
                return
            self._jump(self._chart.call_at(pressed))

    def wheel(self, event: QWheelEvent) -> None:
        turn = event.angleDelta()
        sideways = turn.y() if event.modifiers() & Qt.KeyboardModifier.ShiftModifier and not turn.x() else turn.x()
        if abs(sideways) >= abs(turn.y()):
            self._chart.pan_by(-_PAN_PER_NOTCH * sideways / _NOTCH)
        else:
            self._chart.zoom_by(_ZOOM_PER_NOTCH ** (turn.y() / _NOTCH), self._chart.x_at(event.position()))

    def _select(self, start: int, end: int) -> None:
        if (start, end) == self._selected:
            return
        self._selected = start, end
        workspace = self._chart.workspace
        rows = rows_between(workspace.shown, min(start, end), max(start, end))
        # The list follows the moving end, so the user sees where the range will stop.
        current = int(rows[-1 if end > start else 0]) if len(rows) else None
        workspace.select(workspace.outline.whole_lines(rows), current, reveal=True)

    def _jump(self, call: int) -> None:
        workspace = self._chart.workspace
        workspace.choose_call(call)
        shown = workspace.shown
        rows = rows_between(shown, call, shown.ledger.next_call)
        if len(shown.order):
            workspace.look_at_line(int(rows[0] if len(rows) else shown.order[-1]))
