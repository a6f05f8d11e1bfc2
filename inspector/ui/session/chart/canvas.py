"""This module holds the chart widget."""

from typing import Any

from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QWidget

from inspector.context.history import calls_of, history, stretches_of
from inspector.ui.kit.jobs import note_frame
from inspector.ui.kit.theme import colours, theme, tinted
from inspector.ui.kit.widgets import scaled
from inspector.ui.session.chart import plot
from inspector.ui.session.chart.key import ChartKey, ChartSign, paint_mark
from inspector.ui.session.chart.layers import Layer, PreviewCurve
from inspector.ui.session.chart.pointer import Pointer
from inspector.ui.session.chart.readout import lines_at, paint_readout, request_at
from inspector.ui.session.chart.sum_curve import AgentsSum
from inspector.ui.session.workspace import Threshold, Workspace

# These margins are in pixels. Fixed margins redraw in half the time of a constrained layout.
_LEFT, _UNDER_KEY, _RIGHT, _BOTTOM = 50, 9, 14, 24
_READOUT_HEIGHT = 140
_DPI = 96
_FEWEST_CALLS = 6
_MOST_STRETCHES = 80
_NEAR = 0.6
"""The y axis reaches up to a threshold once the session's peak is above this share of it."""


class Chart(QWidget):
    """A `Chart` shows the context's size at each call, as stacked bands.

    matplotlib draws the bands, which are cached. The layers are drawn over that picture, and Qt paints the key, the
    selection and the read-out on top.
    """

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.figure = Figure()
        self.axes = self.figure.add_axes((0, 0, 1, 1))
        # The labels' places are fixed, or each draw would measure every tick to place labels that the chart lacks.
        self.axes.set_title("", y=1)
        for axis in (self.axes.xaxis, self.axes.yaxis):
            axis.set_label_coords(0, 0)
        self.preview_curve = PreviewCurve(self)
        self.agents_sum = AgentsSum(workspace)
        self.layers: list[Layer] = [self.agents_sum, self.preview_curve]
        self.history = history(workspace.context)
        self.zoom: tuple[float, float] | None = None
        self._canvas: Any = FigureCanvasAgg(self.figure)
        self._pointer = Pointer(self)
        self._artists: list[Artist] = []
        self._bands: Any = None
        self._key: ChartKey | None = None
        self._image = QImage()
        self._built_for: object = None
        self._layers_stale = self._preview_stale = True
        self._on_screen: tuple[int, int] | None = None
        self._selected: list[tuple[int, int]] = []
        self._drawn_thresholds = self._thresholds()
        self._build_soon = QTimer(self, singleShot=True, interval=1)
        self._build_soon.timeout.connect(self.draw)
        self.setAccessibleName("Context at each call")
        self.setMouseTracking(True)
        self.setMinimumHeight(130)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        workspace.changed.connect(self._session_changed)
        workspace.proposal_changed.connect(self._preview_changed)
        workspace.thresholds_changed.connect(self._thresholds_changed)
        workspace.selection_changed.connect(self._selection_changed)
        workspace.call_changed.connect(self.update)
        theme().changed.connect(self.rebuild)

    @property
    def next_call(self) -> int:
        return len(self.history.totals) - 1

    @property
    def right_edge(self) -> float:
        """Return the x at which the plot ends. It is past the next call, or an edit's effect would have no width."""
        return self.next_call + 1 + max(0.5, 0.025 * self.next_call)

    @property
    def key(self) -> ChartKey:
        """Return the chart's key, laid out for the present width."""
        if self._key is None or self._key.width != self.width():
            c = colours()
            marks = [
                *plot.limit_marks(self.workspace.window, self._thresholds(), self._ceiling(), c),
                *plot.cut_marks(self.workspace.context, c),
                ChartSign("Shown in the list", c.accent, "strip"),
                *(mark for layer in self.layers if layer is not self.preview_curve for mark in layer.marks()),
                *self.preview_curve.marks(),
            ]
            self._key = ChartKey(marks, scaled(self.font(), 0.9), self.width())
        return self._key

    @property
    def plot_area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(
            _LEFT, min(self.key.height + _UNDER_KEY, self.height() // 2), -_RIGHT, -_BOTTOM
        )

    def point_of(self, call: float, tokens: float = 0) -> QPointF:
        """Return the point in the widget for a call and a number of tokens."""
        area, (low, high) = self.plot_area, self._x_limits()
        y = area.bottom() - area.height() * tokens / self._ceiling()
        return QPointF(area.left() + area.width() * (call + 1 - low) / (high - low), y)

    def x_at(self, point: QPointF) -> float:
        """Return the value on the x axis at a point in the widget. Call `k` is at x = k + 1."""
        area, (low, high) = self.plot_area, self._x_limits()
        return low + (high - low) * (point.x() - area.left()) / area.width()

    def call_at(self, point: QPointF) -> int:
        return min(max(round(self.x_at(point)) - 1, 0), self.next_call)

    def tokens_at(self, point: QPointF) -> float:
        area = self.plot_area
        return self._ceiling() * (area.bottom() - point.y()) / area.height()

    def add_layer(self, layer: Layer) -> None:
        self.layers.append(layer)
        self.rebuild()

    def rebuild(self) -> None:
        """Have everything drawn again at the next paint."""
        self._built_for = self._key = None
        self.update()

    def redraw_layers(self) -> None:
        self._layers_stale = True
        self.update()

    def zoom_by(self, factor: float, around: float | None = None) -> None:
        """Multiply the width of the shown range by `factor`, keeping the x value `around` in its place."""
        low, high = self._x_limits()
        around = (low + high) / 2 if around is None else around
        factor = max(factor, _FEWEST_CALLS / (high - low))
        self.set_zoom(around - (around - low) * factor, around + (high - around) * factor)

    def pan_by(self, share: float) -> None:
        """Move the shown range to the right by this share of its width."""
        low, high = self._x_limits()
        self.set_zoom(low + share * (high - low), high + share * (high - low))

    def set_zoom(self, low: float = 0, high: float = float("inf")) -> None:
        """Show this range of the x axis, or all calls if none is given."""
        span = high - low
        low = min(max(low, 1), self.right_edge - span)
        self.zoom = None if span >= self.right_edge - 1 else (low, low + span)
        self.rebuild()

    def show_rows_on_screen(self, first: int, last: int) -> None:
        """Mark under the plot the calls of the rows that the list has on screen."""
        self._on_screen = calls_of(self.workspace.shown, first, last) if first >= 0 else None
        self.update()

    def draw(self) -> None:
        """Bring the figure up to date. Painting does this by itself."""
        if not self._is_built():
            self._build()
            self._built_for = (self.size(), self.devicePixelRatioF())
            self.update()
        if self._preview_stale:
            self.preview_curve.update()
        if self._layers_stale or self._preview_stale:
            self._canvas.restore_region(self._bands)
            for artist in self._artists:
                self.axes.draw_artist(artist)
            pixels = self._canvas.buffer_rgba()
            drawn = QImage(pixels, pixels.shape[1], pixels.shape[0], QImage.Format.Format_RGBX8888)
            # The image is copied into the screen's pixel format, so that later paints need not convert it.
            self._image = drawn.convertToFormat(QImage.Format.Format_RGB32)
            self._image.setDevicePixelRatio(self.devicePixelRatioF())
        self._layers_stale = self._preview_stale = False

    def _is_built(self) -> bool:
        return self._built_for == (self.size(), self.devicePixelRatioF())

    def _x_limits(self) -> tuple[float, float]:
        return self.zoom or (1.0, self.right_edge)

    def _thresholds(self) -> list[Threshold]:
        return self.workspace.thresholds if self.workspace.shows_agent_threshold else []

    def _ceiling(self) -> float:
        """Return the number of tokens at the top of the y axis."""
        if self._built_for is not None:
            return float(self.axes.get_ylim()[1])
        peak = max(float(self.history.totals.max()), *(layer.ceiling() for layer in self.layers), 1)
        workspace = self.workspace
        # A session far below a threshold would be a sliver under it, so the key then only points at that threshold.
        near = [each for each in workspace.thresholds if each.tokens and peak > _NEAR * each.tokens]
        if peak > _NEAR * workspace.window or any(not each.is_users for each in near):
            return 1.08 * max(peak, workspace.window)
        return 1.15 * max([peak, *(each.tokens for each in near)])

    def _build(self) -> None:
        """Draw the axes, the bands and the marks with matplotlib, and cache that picture for the layers."""
        note_frame()
        workspace, axes, c = self.workspace, self.axes, colours()
        width, height, area = self.width(), self.height(), self.plot_area
        self._built_for = None
        self.figure.set_dpi(_DPI * self.devicePixelRatioF())
        self.figure.set_size_inches((width + 0.5) / _DPI, (height + 0.5) / _DPI)
        for artist in [*axes.lines, *axes.collections, *axes.texts, *axes.patches, *axes.artists]:
            artist.remove()
        axes.set_position((_LEFT / width, _BOTTOM / height, area.width() / width, area.height() / height))
        axes.set(xlim=self._x_limits(), ylim=(0, self._ceiling()), autoscale_on=False)
        plot.style_token_axes(axes, c, self.next_call)
        plot.draw_bands(axes, workspace.context, self.history, self.right_edge, c)
        plot.draw_turns(axes, workspace.context, self.history, c)
        self._drawn_thresholds = self._thresholds()
        plot.draw_limits(axes, workspace.window, self._drawn_thresholds, c)
        plot.draw_cuts(axes, workspace.context, c)
        self._artists = [artist for layer in self.layers for artist in layer.build(axes)]
        for artist in self._artists:
            artist.set_animated(True)
        self._canvas.draw()
        self._bands = self._canvas.copy_from_bbox(self.figure.bbox)
        self._layers_stale, self._preview_stale = True, False

    def _session_changed(self) -> None:
        self.history = history(self.workspace.context)
        self._pointer.hovered = None
        self.set_zoom(*self.zoom or ())

    def _selection_changed(self) -> None:
        self._selected = stretches_of(self.workspace.shown, self.workspace.selection, _MOST_STRETCHES)
        self.update()

    def _preview_changed(self) -> None:
        self._preview_stale = True
        self.update()

    def _thresholds_changed(self) -> None:
        if self._drawn_thresholds != self._thresholds():
            self._drawn_thresholds = self._thresholds()
            self.rebuild()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._is_built():
            self.draw()
        else:
            # The chart is built in a later pass of the event loop, so that the rest of the window need not wait.
            self._build_soon.start()
        with QPainter(self) as painter:
            if not self._is_built():
                painter.fillRect(self.rect(), tinted(colours().surface, 1))
            painter.drawImage(0, 0, self._image)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_key(painter)
            self._paint_spans(painter)
            call = self._pointer.hovered
            if call is not None:
                self._paint_cursor(painter, call, colours().muted)
                lines = lines_at(self.workspace.context, self.history, call, self.workspace.window)
                lines[1:1] = [("", name, value) for layer in self.layers for name, value in layer.readings(call)]
                request = request_at(self.workspace.context, call)
                # The read-out covers the key only where the plot is too low to hold it.
                above = max(0, min(self.key.height, self.height() - _READOUT_HEIGHT))
                room = QRectF(self.rect()).adjusted(0, above, 0, 0)
                paint_readout(painter, self.font(), request, lines, self.point_of(call).x(), room)

    def _paint_key(self, painter: QPainter) -> None:
        key, unused = self.key, [] if self.preview_curve.is_drawn else self.preview_curve.marks()
        for mark, place in key.places.items():
            if mark not in unused:
                paint_mark(painter, mark, place, key.font, colours().muted)

    def _paint_spans(self, painter: QPainter) -> None:
        workspace, c = self.workspace, colours()
        if self._on_screen:
            span = self._span(*self._on_screen)
            painter.fillRect(QRectF(span.left(), span.bottom() + 1, span.width(), 4), tinted(c.accent, 1))
        painter.setPen(QPen(tinted(c.accent, 0.9), 1))
        painter.setBrush(tinted(c.accent, 0.16))
        for first, last in self._selected:
            painter.drawRect(self._span(first, last))
        if workspace.call is not None:
            self._paint_cursor(painter, workspace.call, c.accent)

    def _span(self, first: int, last: int) -> QRectF:
        """Return the rectangle of the plot that covers the calls from `first` to `last`."""
        area = self.plot_area
        left = self.point_of(first).x()
        right = self.point_of(self.right_edge - 1 if last >= self.next_call else last).x()
        return QRectF(left, area.top(), max(right - left, 2), area.height()).intersected(area)

    def _paint_cursor(self, painter: QPainter, call: int, colour: str) -> None:
        area, top = self.plot_area, self.point_of(call, int(self.history.totals[call]))
        if area.left() - 1 <= top.x() <= area.right():
            painter.setPen(QPen(tinted(colour, 1), 1.2))
            painter.drawLine(QPointF(top.x(), area.top()), QPointF(top.x(), area.bottom()))
            painter.setBrush(tinted(colours().surface, 1))
            painter.drawEllipse(top, 3.5, 3.5)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pointer.press(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer.move(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._pointer.release(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.set_zoom()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._pointer.wheel(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer.hovered = None
        self.update()
