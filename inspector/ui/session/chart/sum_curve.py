"""Draw the running sum, for an agent or a policy that compresses on that rather than on the context's size."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from inspector.replay.running_sum import RunningSum, present_sum
from inspector.text.numbers import format_estimate
from inspector.ui.kit.theme import colours
from inspector.ui.session.chart.layers import Layer
from inspector.ui.session.chart.plot import FONT_SIZE
from inspector.ui.session.workspace import Workspace


class SumCurve:
    """The curve climbs with every call and drops where the sum starts again. It carries its own name."""

    def __init__(self, axes: Axes, colour: str, first_x: float) -> None:
        """`first_x` is where a cut before the first call would be marked, so that each drop meets its marker."""
        self._axes, self._first_x = axes, first_x
        halo = [withStroke(linewidth=3, foreground=colours().surface)]
        (self.line,) = axes.plot([], [], color=colour, linewidth=1.4)
        self._name = axes.annotate(
            "running sum",
            (0, 0),
            (-8, 0),
            textcoords="offset points",
            ha="right",
            va="bottom",
            fontsize=FONT_SIZE,
            color=colour,
            path_effects=halo,
        )
        self.artists: list[Artist] = [self.line, self._name]

    def show(self, found: RunningSum | None) -> None:
        for artist in self.artists:
            artist.set_visible(found is not None)
        if found is None:
            return
        x = np.arange(len(found.reached)) + self._first_x
        self.line.set_data(np.repeat(x, 2), np.column_stack(found).ravel())
        # The name goes beside the slope that is in view, well below the threshold and its own label.
        low, high = self._axes.get_xlim()
        in_view = np.where((x >= low + (high - low) / 8) & (x <= high), found.reached, 0)
        call = int(np.argmax(in_view >= 0.6 * in_view.max()))
        self._name.xy = (x[call], found.reached[call])


class AgentsSum(Layer):
    """This layer shows the sum of the session's own agent, unless a policy that is being tried has the chart."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._built: RunningSum | None = None

    def _sum(self) -> RunningSum | None:
        workspace, stage = self._workspace, self._workspace.document.policy.compress
        return present_sum(workspace.context, stage) if stage.running_sum and workspace.shows_agent_threshold else None

    def ceiling(self) -> float:
        found = self._sum()
        return float(found.reached.max()) if found else 0

    def build(self, axes: Axes) -> list[Artist]:
        self._built = self._sum()
        if self._built is None:
            return []
        self.curve = SumCurve(axes, colours().warning, first_x=0.5)
        self.curve.show(self._built)
        return self.curve.artists

    def readings(self, call: int) -> list[tuple[str, str]]:
        found = self._built
        return [("Running sum", format_estimate(found.carried[call]))] if found and call < len(found.carried) else []
