"""This module holds the base class for what is drawn over the chart's bands, and the curve of the previewed edit."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from PySide6.QtGui import QMouseEvent

from inspector.context.history import without_edited_rows
from inspector.ui.kit.theme import colours
from inspector.ui.session.chart.key import ChartSign
from inspector.ui.session.chart.plot import thinned

if TYPE_CHECKING:
    from inspector.ui.session.chart.canvas import Chart

_EDITED = "With your edits"


class Layer:
    """A `Layer` draws over the chart's bands, and can take the chart's mouse events.

    It redraws in a few milliseconds, as the bands are not drawn again. Call `k` is at x = k + 1, and y is in tokens.
    After changing its artists' data, a layer must call `chart.redraw_layers`.
    """

    def build(self, axes: Axes) -> list[Artist]:
        """Add this layer's artists to the axes, and return them.

        The chart calls this again whenever it is rebuilt, as after an edit, a zoom or a change of theme.
        """
        return []

    def ceiling(self) -> float:
        """Return the number of tokens that the y axis must reach when the chart is next rebuilt."""
        return 0

    def marks(self) -> list[ChartSign]:
        """Return the entries that the chart's key must have for this layer when the chart is next rebuilt."""
        return []

    def press(self, event: QMouseEvent) -> bool:
        """Return True to take the drag that this press begins.

        The chart then calls `drag` and `release` instead of selecting.
        """
        return False

    def drag(self, event: QMouseEvent) -> None:
        """Handle a move of the pointer during a drag that this layer took."""

    def release(self, event: QMouseEvent) -> None:
        """Handle the end of a drag that this layer took."""

    def click(self, event: QMouseEvent) -> bool:
        """Return True to take a click that was no drag, so that the chart does not jump to its call."""
        return False

    def hover(self, event: QMouseEvent) -> bool:
        """Return True if the pointer is over something of this layer's, which hides the read-out.

        The layer then sets the chart's cursor itself.
        """
        return False

    def readings(self, call: int) -> list[tuple[str, str]]:
        """Return this layer's lines for the read-out at a call, each as a name and a value."""
        return []


class PreviewCurve(Layer):
    """`PreviewCurve` is the dashed curve of the context's size without what the applied and previewed edits cut."""

    def __init__(self, chart: "Chart") -> None:
        self._chart = chart
        self.is_drawn = False

    def marks(self) -> list[ChartSign]:
        """Return the curve's entry even while it is not drawn, so that a preview does not move the plot."""
        return [ChartSign(_EDITED, colours().text, "dashed")]

    def build(self, axes: Axes) -> list[Artist]:
        (self._halo,) = axes.plot([], [], color=colours().surface, linewidth=3.6, alpha=0.75)
        (self.line,) = axes.plot([], [], color=colours().text, linewidth=1.6, dashes=(3.5, 2))
        self.update()
        return [self._halo, self.line]

    def update(self) -> None:
        workspace = self._chart.workspace
        edited = workspace.proposal.after if workspace.proposal else workspace.context
        found = without_edited_rows(workspace.document.unedited, edited)
        x, y = np.zeros(0), np.zeros(0)
        if found is not None:
            first, curve = found
            low, high = self._chart.axes.get_xlim()
            kept = thinned(curve, low - first - 1, high - first - 1)
            x, y = np.append(kept + first + 1, self._chart.right_edge), np.append(curve[kept], curve[-1])
        for line in (self._halo, self.line):
            line.set_data(x, y)
        self.is_drawn = found is not None
        self.line.set_label(_EDITED if self.is_drawn else "_")
