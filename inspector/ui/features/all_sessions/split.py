"""This module draws the total spending as one bar, divided into categories such as tools, conversation and output."""

from collections.abc import Callable
from functools import partial
from itertools import accumulate

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QMouseEvent, QPainter, QPainterPath, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QToolButton, QWidget

from inspector.library.overview import PARTS, Overview, SpendingShare
from inspector.library.wording import amounts, share_of
from inspector.ui.kit.theme import colours, theme
from inspector.ui.kit.widgets import STRETCH, column, plain_tip, row

_HEIGHT = 20
_LOOKS = {
    "tools": ("tool_result", "Tools", "Tool calls and their results, each time that they were sent."),
    "conversation": ("user", "Conversation", "Requests, replies, thinking and injected context, each time sent."),
    "system": ("overhead", "System prompt", "The system prompt and tool definitions, which every call carries."),
    "subagents": ("thinking", "Subagents", "All calls of the subagents that the sessions started."),
    "output": ("assistant", "Output", "What the model wrote."),
    "cache_misses": ("tool_call", "Cache misses", "The extra paid for text that had dropped out of the cache."),
    "compactions": ("summary", "Compactions", "Writing the summaries, and filling the cache again after them."),
}
"""`_LOOKS` gives each category's colour, short name and tooltip."""


class Split(QWidget):
    def __init__(self, chosen: Callable[[SpendingShare], object]) -> None:
        super().__init__()
        self._chosen = chosen
        self._parts: dict[str, tuple[SpendingShare, float]] = {}
        self._keys = {key: QToolButton() for key in PARTS}
        for key, legend in self._keys.items():
            legend.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            legend.setIconSize(QSize(15, 10))
            legend.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
            legend.setMinimumWidth(60)
            legend.clicked.connect(partial(self._choose, key))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._legend = QGridLayout()
        self._legend.setSpacing(2)
        self.setLayout(column(row(self._legend, STRETCH), margins=(2, _HEIGHT + 8, 0, 0)))
        self._wrap_legend(list(PARTS))
        theme().changed.connect(self._recolour)
        self._recolour()

    def show_overview(self, overview: Overview) -> None:
        self._parts = {key: (part, overview.weight(part.tokens, part.cost)) for key, part in overview.split().items()}
        for key, legend in self._keys.items():
            legend.setVisible(key in self._parts)
        for key, (part, weight) in self._parts.items():
            _, name, meaning = _LOOKS[key]
            self._keys[key].setText(f"{name} {share_of(weight)}")
            self._keys[key].setToolTip(plain_tip(f"{meaning}\n{amounts(part.tokens, part.cost)}"))
        self._wrap_legend(list(self._parts))
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._wrap_legend(list(self._parts))

    def _wrap_legend(self, keys: list[str]) -> None:
        """Lay out the legend in one row if it fits, and otherwise in as many columns as fit."""
        widths = [self._keys[key].sizeHint().width() + self._legend.spacing() for key in keys]
        columns = len(keys) if sum(widths) < self.width() else max(1, self.width() // max(widths, default=1))
        for at, key in enumerate(keys):
            self._legend.removeWidget(self._keys[key])
            self._legend.addWidget(self._keys[key], *divmod(at, columns))

    def paintEvent(self, event: QPaintEvent) -> None:
        outline = QPainterPath()
        outline.addRoundedRect(QRectF(8, 4, self.width() - 16, _HEIGHT), 4, 4)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for key, box in self._boxes().items():
                piece = QPainterPath()
                piece.addRect(box.adjusted(0, 0, -min(2, box.width() / 2), 0))
                painter.fillPath(piece.intersected(outline), QColor(colours().bands[_LOOKS[key][0]]))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        for key, box in self._boxes().items():
            if box.contains(event.position()):
                self._choose(key)

    def _boxes(self) -> dict[str, QRectF]:
        widths = [(self.width() - 14) * weight for _, weight in self._parts.values()]
        lefts = accumulate(widths, initial=8.0)
        return {
            key: QRectF(left, 4, width, _HEIGHT) for key, left, width in zip(self._parts, lefts, widths, strict=False)
        }

    def _choose(self, key: str) -> None:
        self._chosen(self._parts[key][0])

    def _recolour(self) -> None:
        for key, legend in self._keys.items():
            swatch = QPixmap(30, 20)
            swatch.fill(Qt.GlobalColor.transparent)
            with QPainter(swatch) as painter:
                painter.fillRect(0, 0, 20, 20, QColor(colours().bands[_LOOKS[key][0]]))
            legend.setIcon(QIcon(swatch))
