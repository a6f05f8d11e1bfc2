"""This module draws the running sum, for an agent or a policy that compresses on that instead of the context's size."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from inspector.replay.running_sum import RunningSum, present_sum
from inspector.text.numbers import format_estimate
from inspector.ui.kit.theme import colours
from inspector.ui.session.chart.key import ChartSign
from inspector.ui.session.chart.layers import Layer
from inspector.ui.session.workspace import Workspace

SUM_NAME = "Running sum"


class SumCurve:
    """A `SumCurve` plots a running sum, which climbs with every call and drops where the sum starts again."""

    def __init__(self, axes: Axes, colour: str, first_x: float) -> None:
        """Add an empty curve to the axes.

        `first_x` is where a cut before the first call would be marked, so that each drop meets its marker.
        """
        self._first_x = first_x
        (self.line,) = axes.plot([], [], color=colour, linewidth=1.4)

    def show(self, found: RunningSum | None) -> None:
        self.line.set(visible=found is not None, label=SUM_NAME if found else "_")
        if found is not None:
            x = np.arange(len(found.reached)) + self._first_x
            self.line.set_data(np.repeat(x, 2), np.column_stack(found).ravel())


class AgentsSum(Layer):
    """`AgentsSum` is the layer with the running sum of the session's own agent. It hides while a policy is tried."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._built: RunningSum | None = None

    def _sum(self) -> RunningSum | None:
        workspace, stage = self._workspace, self._workspace.document.policy.compress
        return present_sum(workspace.context, stage) if stage.running_sum and workspace.shows_agent_threshold else None

    def ceiling(self) -> float:
        found = self._sum()
        return float(found.reached.max()) if found else 0

    def marks(self) -> list[ChartSign]:
        return [ChartSign(SUM_NAME, colours().warning, "solid")] if self._sum() else []

    def build(self, axes: Axes) -> list[Artist]:
        self._built = self._sum()
        if self._built is None:
            return []
        self.curve = SumCurve(axes, colours().warning, first_x=0.5)
        self.curve.show(self._built)
        return [self.curve.line]

    def readings(self, call: int) -> list[tuple[str, str]]:
        found = self._built
        return [(SUM_NAME, format_estimate(found.carried[call]))] if found and call < len(found.carried) else []
