"""This module exports the chart as a PNG or SVG picture, with its title and key."""

import io
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager, get_font
from matplotlib.patches import Patch

from inspector.context.parts import parts
from inspector.text.wording import one_line
from inspector.ui.features.policy.layer import WASH
from inspector.ui.features.policy.saving import Makers
from inspector.ui.kit.theme import colours
from inspector.ui.session.chart import plot
from inspector.ui.session.chart.canvas import Chart

_INCHES, _DPI = (11, 5), 160


def picture_makers(figure: Callable[[], Figure]) -> Makers:
    """Return the functions that render a figure as a PNG or an SVG file, in the form that `ask_to_save` takes."""

    def make(path: Path) -> bytes:
        data = io.BytesIO()
        # In an SVG, text stays text, and the viewer finds a font for the characters that matplotlib's lacks.
        with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure().savefig(data, format=path.suffix.lower()[1:], dpi=_DPI)
        return data.getvalue()

    return {"PNG image (*.png)": make, "SVG image (*.svg)": make}


def chart_figure(chart: Chart) -> Figure:
    """Return a new figure of a fixed size that shows what the chart shows now."""
    workspace, c = chart.workspace, colours()
    chart.draw()
    figure = Figure(figsize=_INCHES)
    axes = figure.add_axes((0.07, 0.23, 0.91, 0.67))
    axes.set(xlim=chart.axes.get_xlim(), ylim=chart.axes.get_ylim(), autoscale_on=False)
    plot.style_token_axes(axes, c, chart.next_call)
    plot.draw_bands(axes, workspace.context, chart.history, chart.right_edge, c)
    plot.draw_limits(axes, workspace.window, workspace.thresholds if workspace.shows_agent_threshold else [], c)
    plot.draw_cuts(axes, workspace.context, c)
    for layer in chart.layers:
        layer.build(axes)
    chart.rebuild()  # The layers now hold this figure's artists.
    title = one_line(workspace.document.title, 100)
    axes.set_title(title, loc="left", color=c.text, pad=14, parse_math=False, fontfamily=_families_for(title))
    axes.set_ylabel("tokens in the context", color=c.muted, fontsize=plot.FONT_SIZE)
    drawn = [part for part, band in zip(parts(workspace.context), chart.history.parts, strict=True) if band.max() > 0]
    curves = axes.get_legend_handles_labels()[0]
    opacity = 1 if workspace.shows_agent_threshold else 1 - WASH
    key = [*(Patch(facecolor=c.bands[part.key], alpha=opacity, label=part.name) for part in drawn), *curves]
    legend = figure.legend(
        handles=key, loc="lower center", ncols=5, frameon=False, fontsize=plot.FONT_SIZE, labelcolor=c.text
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def _families_for(text: str) -> list[str]:
    """Return the font families that are needed to draw a text.

    The first is matplotlib's own font. Installed fonts follow for the characters that it lacks, such as Chinese.
    """
    families, lacking = [], set(map(ord, text))
    for entry in sorted(fontManager.ttflist, key=lambda entry: (entry.name != "DejaVu Sans", "Sans" not in entry.name)):
        if not lacking:
            break
        with suppress(OSError, RuntimeError):
            if (
                entry.name not in families
                and "Last Resort" not in entry.name
                and (covered := lacking & get_font(entry.fname).get_charmap().keys())
            ):
                families.append(entry.name)
                lacking -= covered
    return families or ["DejaVu Sans"]
