"""This module holds the gauge, which shows how much of the model's window the context fills."""

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QBrush, QColor, QFontMetrics, QMouseEvent, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from inspector.document.document import NEARLY_FULL
from inspector.text.numbers import format_estimate, format_tokens
from inspector.ui.kit.theme import colours, tinted
from inspector.ui.kit.widgets import plain_tip, scaled
from inspector.ui.session.workspace import Workspace

_BAR_HEIGHT = 12


class Gauge(QWidget):
    """A `Gauge` shows the context's size in figures and as a bar, with a tick at each threshold.

    The user can drag along the bar to choose a size to fit the context to.
    """

    target_moved = Signal(int)
    """`target_moved` gives the target in tokens while the user drags along the bar."""
    target_chosen = Signal(int)
    """`target_chosen` gives the target in tokens when the user ends the drag."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.target: int | None = None
        self.setAccessibleName("Context gauge")
        self.setCursor(Qt.CursorShape.SplitHCursor)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        for signal in (workspace.changed, workspace.proposal_changed, workspace.thresholds_changed):
            signal.connect(self._refresh)
        self._refresh()

    def sizeHint(self) -> QSize:
        return QSize(self.fontMetrics().averageCharWidth() * 20 + 280, self.fontMetrics().height() + 28)

    def minimumSizeHint(self) -> QSize:
        figures = QFontMetrics(scaled(self.font(), 1.25, bold=True)).horizontalAdvance("~888k of 888k  100% → 88%")
        return QSize(figures, self.sizeHint().height())

    def set_target(self, tokens: int | None) -> None:
        self.target = tokens
        self.update()

    @property
    def reading(self) -> str:
        """Return the context's size against the window, such as "~50k of 1M"."""
        workspace = self._workspace
        size = format_estimate(workspace.context.total, workspace.context.estimated)
        return f"{size} of {format_tokens(workspace.window)}"

    @property
    def shares(self) -> str:
        """Return the share of the window that is used, and the share after any preview, such as "80% → 50%"."""
        now, then = self._totals()
        window = self._workspace.window
        return f"{now / window:.0%}" + (f" → {then / window:.0%}" if then != now else "")

    @property
    def bar(self) -> QRectF:
        return QRectF(0, self.height() - _BAR_HEIGHT - 4, self.width(), _BAR_HEIGHT)

    def _totals(self) -> tuple[int, int]:
        """Return the context's tokens now, and its tokens after the previewed edit."""
        workspace = self._workspace
        return workspace.context.total, (workspace.proposal.after if workspace.proposal else workspace.context).total

    def _refresh(self) -> None:
        lines = [f"{threshold.name} at {format_tokens(threshold.tokens)}" for threshold in self._workspace.thresholds]
        self.setToolTip(plain_tip("\n".join([*lines, "Drag along the bar to fit the context to a target."])))
        self.setAccessibleDescription(f"{self.reading}, {self.shares}")
        self.update()

    def _x(self, tokens: float) -> float:
        return self.width() * min(1.0, max(0.0, tokens / self._workspace.window))

    def _level(self, tokens: int) -> str:
        """Return the bar's colour for a size, which warns as the size nears or passes the highest threshold."""
        c = colours()
        limit = max((threshold.tokens for threshold in self._workspace.thresholds), default=self._workspace.window)
        return c.danger if tokens >= limit else c.bands["tool_call"] if tokens >= NEARLY_FULL * limit else c.accent

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_figures(painter)
            self._paint_bar(painter)
            self._paint_ticks(painter)

    def _paint_figures(self, painter: QPainter) -> None:
        line = QRectF(0, 0, self.width(), self.bar.top() - 3)
        painter.setFont(scaled(self.font(), 1.25, bold=True))
        painter.setPen(QColor(colours().text))
        painter.drawText(line, Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter, self.reading)
        painter.drawText(line, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, self.shares)
        if self.target is not None and self.width() >= 1.5 * self.minimumSizeHint().width():
            painter.setFont(self.font())
            painter.setPen(QColor(colours().accent))
            painter.drawText(line, Qt.AlignmentFlag.AlignCenter, f"target {self.target / self._workspace.window:.0%}")

    def _paint_bar(self, painter: QPainter) -> None:
        bar, (now, then) = self.bar, self._totals()
        outline = QPainterPath()
        outline.addRoundedRect(bar, 4, 4)
        painter.save()
        painter.setClipPath(outline)
        painter.fillRect(bar, QColor(colours().border))
        low, high = self._x(min(now, then)), self._x(max(now, then))
        painter.fillRect(QRectF(0, bar.top(), low, bar.height()), QColor(self._level(then)))
        change = QRectF(low, bar.top(), high - low, bar.height())
        painter.fillRect(change, QColor(colours().preview))
        painter.fillRect(change, QBrush(tinted(colours().warning, 0.8), Qt.BrushStyle.BDiagPattern))
        painter.restore()

    def _paint_ticks(self, painter: QPainter) -> None:
        bar, c = self.bar, colours()
        ticks = [(each.tokens, c.accent if each.is_users else c.text, 1.5) for each in self._workspace.thresholds]
        for tokens, colour, width in [*ticks, *([] if self.target is None else [(self.target, c.accent, 3)])]:
            x = min(self._x(tokens), self.width() - 1.5)
            for pen in (QPen(QColor(c.window), width + 2), QPen(QColor(colour), width)):
                painter.setPen(pen)
                painter.drawLine(QPointF(x, bar.top() - 2), QPointF(x, bar.bottom() + 2))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            percent = min(100, max(1, round(100 * event.position().x() / self.width())))
            self.set_target(self._workspace.window * percent // 100)
            self.target_moved.emit(self.target)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.target is not None:
            self.target_chosen.emit(self.target)
