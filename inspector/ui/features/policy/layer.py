"""This module draws the replay over the recorded session on the chart: its curve, its events and its thresholds.

The user can drag each threshold up and down.
"""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.text import Text
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QMouseEvent

from inspector.replay.run import Run
from inspector.text.numbers import format_estimate, format_tokens
from inspector.text.wording import one_line
from inspector.tokens.timing import Floats
from inspector.ui.features.policy.stages import STAGE_LABELS
from inspector.ui.features.policy.tags import Tag, TagPosition, clear_places
from inspector.ui.features.policy.tuning import Tuning
from inspector.ui.kit.theme import colours
from inspector.ui.session.chart.canvas import Chart
from inspector.ui.session.chart.key import ChartSign
from inspector.ui.session.chart.layers import Layer
from inspector.ui.session.chart.plot import FONT_SIZE, thinned
from inspector.ui.session.chart.sum_curve import SUM_NAME, SumCurve

# Each stage has a matplotlib marker, the same shape as a character, and the place where its tag starts out, as a share
# of the chart's width.
_LOOKS = {
    "budget": ("^", "▲", 0.0),
    "snip": ("s", "■", 0.43),
    "clear": ("o", "●", 0.62),
    "collapse": ("D", "◆", 0.22),
    "fit": ("P", "✚", 0.8),
    "compress": ("v", "▼", 0.006),
}
WASH = 0.5
"""`WASH` is the opacity of the veil that fades the recorded bands, so that the replay stands out over them."""
_REACH, _TAG_REACH = 5, 10
_MOST_LARGE_MARKERS = 40


class ReplayLayer(Layer):
    def __init__(self, chart: Chart, tuning: Tuning) -> None:
        self._chart, self._tuning = chart, tuning
        self.markers: dict[str, Line2D] = {}
        self._lines: dict[str, tuple[Line2D, Text]] = {}
        self._held: str | None = None
        self._hovered: str | None = None
        self._grip = 0.0
        self._along = {stage: along for stage, (_, _, along) in _LOOKS.items()}
        self._built_for: object = None
        tuning.active_changed.connect(chart.rebuild)
        tuning.settings_changed.connect(self._refresh_lines)
        tuning.replayed.connect(self._refresh_curves)
        tuning.judged.connect(self._rescale)

    def ceiling(self) -> float:
        tuning = self._tuning
        if not tuning.active:
            return 0
        runs = (tuning.run, tuning.compared_run)
        sums = [float(tuning.run.running_sum.reached.max())] if tuning.run and tuning.run.running_sum else []
        return max([tuning.window, *sums, *(float(run.sizes.max()) for run in runs if run)])

    def marks(self) -> list[ChartSign]:
        run = self._tuning.run if self._tuning.active else None
        return [ChartSign(SUM_NAME, colours().accent, "solid")] if run and run.running_sum else []

    def build(self, axes: Axes) -> list[Artist]:
        self.markers, self._lines, c = {}, {}, colours()
        self._built_for = self._backdrop()
        if not self._tuning.active:
            return []
        self._axes = axes
        axes.axhspan(*axes.get_ylim(), color=c.surface, alpha=WASH, linewidth=0, zorder=1.2)
        self._draw_policy_window(axes)
        (self._other,) = axes.plot([], [], color=c.series[1], linewidth=1.5, dashes=(4, 1.6))
        (self._halo,) = axes.plot([], [], color=c.surface, linewidth=4, alpha=0.8)
        (self.curve,) = axes.plot([], [], color=c.series[0], linewidth=2)
        self.sum_curve = SumCurve(axes, c.accent, first_x=1)
        for stage, (marker, _, _) in _LOOKS.items():
            (self.markers[stage],) = axes.plot([], [], marker, color=c.series[0], markeredgecolor=c.surface)
            if stage != "budget":
                tag = Tag(
                    self._along[stage], 0, "", transform=axes.get_yaxis_transform(), va="center", fontsize=FONT_SIZE
                )
                tag.set(zorder=5, bbox={"boxstyle": "round,pad=0.25,rounding_size=0.6", "edgecolor": c.accent})
                axes.add_artist(tag).set_clip_on(False)
                self._lines[stage] = axes.axhline(0, color=c.accent), tag
        self._update_curves()
        self._update_lines()
        self._place_tags()
        lines, tags = zip(*self._lines.values(), strict=True)
        return [*lines, self.sum_curve.line, self._other, self._halo, self.curve, *self.markers.values(), *tags]

    def _draw_policy_window(self, axes: Axes) -> None:
        window, c = self._tuning.window, colours()
        if window and window != self._chart.workspace.window:
            axes.axhline(window, color=c.danger, linewidth=1.1, dashes=(4, 2))
            text, along = f"policy's window {format_tokens(window)} ", axes.get_yaxis_transform()
            axes.text(1, window, text, transform=along, ha="right", va="bottom", fontsize=FONT_SIZE, color=c.danger)

    def _backdrop(self) -> object:
        """Return a key for the parts of the chart that only a full rebuild can change.

        They are the height of the y axis, the policy's window size and this layer's entries in the chart's key.
        """
        return max(self.ceiling(), self._chart.workspace.window), self._tuning.window, self.marks()

    def _refresh_curves(self) -> None:
        if self._lines:
            self._update_curves()
            self._chart.redraw_layers()

    def _refresh_lines(self) -> None:
        if self._lines:
            self._update_lines()
            self._chart.redraw_layers()

    def _rescale(self) -> None:
        """Rebuild the chart if its scale or key is out of date, and otherwise redraw only this layer.

        The chart is never rebuilt during a drag, as a new scale would move the threshold away from the pointer.
        """
        if self._held is None and self._built_for != self._backdrop():
            self._chart.rebuild()
            # Draw at once, or the slow redraw could fall on the first move of the next drag.
            if self._chart.isVisible():
                self._chart.draw()
        else:
            self._refresh_curves()
            self._refresh_lines()
            if self._lines and self._held is None:
                self._place_tags()

    def _place_tags(self) -> None:
        """Move the thresholds' tags sideways so that they cover neither the curves nor each other.

        This is done only once the settings have stopped changing, so that a dragged tag stays under the pointer.
        """
        box, scale = self._axes.bbox, self._chart.devicePixelRatioF()
        width, per_token = int(box.width / scale), box.height / scale / self._axes.get_ylim()[1]
        across, totals = np.linspace(*self._axes.get_xlim(), width), self._chart.history.totals
        curves = [(np.interp(across, np.arange(len(totals)) + 1, totals) * per_token, 1.0)]
        if self._tuning.run:
            curves.append((np.interp(across, *self._points(self._tuning.run)) * per_token, 4.0))
        spots = {
            stage: TagPosition(
                self._along[stage] * width, self._lines[stage][1].get_window_extent().width / scale, y * per_token
            )
            for stage, y in reversed(self._tuning.thresholds.items())
        }
        for stage, left in clear_places(spots, curves, width).items():
            self._along[stage] = left / width
            self._lines[stage][1].set_x(left / width)

    def _update_curves(self) -> None:
        tuning, run = self._tuning, self._tuning.run
        other = tuning.compared_run
        for line, shown, name in ((self.curve, run, tuning.title), (self._other, other, other and other.policy.name)):
            line.set_data(*self._points(shown))
            line.set_label(f"Replay: {one_line(name, 40)}" if name else "_")
        self._halo.set_data(*self.curve.get_data())
        self.sum_curve.show(run.running_sum if run else None)
        for stage, marker in self.markers.items():
            events = [event for event in run.events if event.stage == stage] if run else []
            large = len(events) <= _MOST_LARGE_MARKERS
            marker.set_data([event.call + 1 for event in events], [event.before for event in events])
            size = (9 if stage == "compress" else 6.5) if large else 3.5
            marker.set(visible=bool(events), markersize=size, markeredgewidth=0.8 * large)

    def _update_lines(self) -> None:
        thresholds = self._tuning.thresholds
        for stage in self._lines:
            self._update_line(stage, thresholds.get(stage))

    def _update_line(self, stage: str, tokens: int | None) -> None:
        (line, tag), c = self._lines[stage], colours()
        line.set_visible(tokens is not None)
        tag.set_visible(tokens is not None)
        if tokens is not None:
            lit = stage in (self._held, self._hovered)
            line.set(ydata=[tokens, tokens], linewidth=2 if lit else 1.1)
            name, share = STAGE_LABELS[stage].lower(), tokens / self._tuning.window
            text = f" {_LOOKS[stage][1]} {name} {share:.0%} · {format_tokens(tokens)} ↕ "
            tag.set(y=tokens, text=text, color=c.on_accent if lit else c.accent)
            if box := tag.get_bbox_patch():
                box.set_facecolor(c.accent if lit else c.surface)

    def _points(self, run: Run | None) -> tuple[Floats, Floats]:
        """Return the x and y values of a replay's curve in the visible part of the chart.

        Where a stage fired, the curve rises to the size that triggered it, and drops to the size that the call got.
        """
        if run is None:
            return np.zeros(0), np.zeros(0)
        low, high = self._axes.get_xlim()
        kept = thinned(run.sizes, low - 1, high - 1)
        events = [event for event in run.events if kept[0] <= event.call <= kept[-1]]
        x = np.array([*(event.call for event in events for _ in "ab"), *kept.tolist()], dtype=np.float64) + 1
        y = np.array([*(size for event in events for size in (event.before, event.after)), *run.sizes[kept].tolist()])
        order = np.argsort(x, kind="stable")
        return np.append(x[order], self._chart.right_edge), np.append(y[order], run.sizes[-1])

    def _stage_at(self, point: QPointF) -> str | None:
        chart, thresholds = self._chart, self._tuning.thresholds
        if not self._lines or not chart.plot_area.adjusted(0, -_REACH, 0, _REACH).contains(point):
            return None
        distances = {stage: abs(chart.point_of(0, tokens).y() - point.y()) for stage, tokens in thresholds.items()}
        for stage, distance in distances.items():
            tag = self._lines[stage][1].get_window_extent()
            if distance <= _TAG_REACH and tag.x0 <= point.x() * chart.devicePixelRatioF() <= tag.x1:
                return stage
        return min(
            (stage for stage in distances if distances[stage] <= _REACH), key=distances.__getitem__, default=None
        )

    def hover(self, event: QMouseEvent) -> bool:
        stage = self._stage_at(event.position())
        if stage != self._hovered:
            self._hovered = stage
            self._refresh_lines()
        if stage:
            self._chart.setCursor(Qt.CursorShape.SizeVerCursor)
        return stage is not None

    def press(self, event: QMouseEvent) -> bool:
        self._held = self._stage_at(event.position())
        if self._held:
            self._grip = self._tuning.thresholds[self._held] - self._chart.tokens_at(event.position())
            self._refresh_lines()
        return self._held is not None

    def drag(self, event: QMouseEvent) -> None:
        if self._held and self._tuning.window:
            share = (self._chart.tokens_at(event.position()) + self._grip) / self._tuning.window
            self._tuning.set_trigger(self._held, round(share, 2))

    def release(self, event: QMouseEvent) -> None:
        self._held = self._hovered = None
        self._rescale()

    def readings(self, call: int) -> list[tuple[str, str]]:
        tuning, run = self._tuning, self._tuning.run
        if not tuning.active or run is None or call >= len(run.sizes):
            return []
        readings = [("Replayed", format_estimate(run.sizes[call]))]
        if run.running_sum:
            readings.append((SUM_NAME, format_estimate(run.running_sum.carried[call])))
        readings += [
            (f"  after {STAGE_LABELS[e.stage].lower()}", f"from {format_estimate(e.before)}")
            for e in run.events
            if e.call == call
        ]
        other = tuning.compared_run
        if other:
            readings.append((one_line(other.policy.name, 24), format_estimate(other.sizes[call])))
        return readings
