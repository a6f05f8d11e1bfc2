"""Things drawn over the stacked bands. A layer redraws in a few milliseconds, as the bands are not drawn again."""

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
    """Call `k` is at x = k + 1, and y is in tokens. After changing its artists' data, call `chart.redraw_layers`."""

    def build(self, axes: Axes) -> list[Artist]:
        """Add artists to the axes. Called again whenever the chart is rebuilt: on an edit, a zoom or a new theme."""
        return []

    def ceiling(self) -> float:
        """How many tokens the y axis must show, when the chart is next rebuilt."""
        return 0

    def marks(self) -> list[ChartSign]:
        """The entries that the chart's key must have for this layer, when the chart is next rebuilt."""
        return []

    def press(self, event: QMouseEvent) -> bool:
        """Return True to take this drag: `drag` and `release` follow, and the chart selects nothing."""
        return False

    def drag(self, event: QMouseEvent) -> None:
        """The pointer moved during a drag that this layer took."""

    def release(self, event: QMouseEvent) -> None:
        """That drag ended."""

    def click(self, event: QMouseEvent) -> bool:
        """Return True to take a click that was no drag, so that the chart does not jump to its call."""
        return False

    def hover(self, event: QMouseEvent) -> bool:
        """Return True over something of this layer's, having set the chart's cursor; the read-out then hides."""
        return False

    def readings(self, call: int) -> list[tuple[str, str]]:
        """More lines for the read-out at a call, as (name, value)."""
        return []


class PreviewCurve(Layer):
    """Dashed: the context without what the applied and previewed edits take."""

    def __init__(self, chart: "Chart") -> None:
        self._chart = chart
        self.is_drawn = False

    def marks(self) -> list[ChartSign]:
        """Its place in the key is kept while it is not drawn, so that a preview does not move the plot."""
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
