"""This module draws the chart's bands, turns, thresholds and cuts with matplotlib."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.markers import TICKDOWN
from matplotlib.patches import Polygon
from matplotlib.ticker import FuncFormatter, MaxNLocator

from inspector.context.history import UsageHistory
from inspector.context.parts import parts
from inspector.context.receipts import cut_word
from inspector.context.turns import turns_of
from inspector.context.view import Context
from inspector.model.session import Action, Author, Cut
from inspector.text.numbers import format_tokens
from inspector.tokens.timing import Ints
from inspector.ui.kit.colours import Colours
from inspector.ui.session.chart.key import ChartSign, Shape
from inspector.ui.session.workspace import Threshold

FONT_SIZE = 8.5
_CUT_SHAPES: dict[Action, Shape] = {Action.COMPRESS: "▼", Action.SNIP: "■", Action.CLEAR: "●"}
_MARKERS = {"▼": "v", "■": "s", "●": "o", "◆": "D"}
_MOST_CUT_LINES = 5
# A turn needs this many pixels of width for its seam and for its tick.
_ROOM_FOR_A_SEAM, _ROOM_FOR_A_TICK = 14, 3


def style_axes(axes: Axes, c: Colours) -> None:
    axes.figure.set_facecolor(c.surface)
    axes.set_facecolor(c.surface)
    for name, spine in axes.spines.items():
        spine.set(visible=name == "bottom", color=c.border)
    axes.tick_params(colors=c.muted, labelsize=FONT_SIZE, length=0, pad=5)
    axes.grid(axis="y", color=c.border, linewidth=0.6, alpha=0.7)
    axes.set_axisbelow(True)


def style_token_axes(axes: Axes, c: Colours, next_call: int) -> None:
    """Style a pair of axes, and label them with tokens up the side and calls along the bottom."""
    style_axes(axes, c)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda tokens, _: format_tokens(tokens)))
    low, high = axes.get_xlim()
    width = axes.bbox.width * 96 / axes.figure.dpi
    room = 48 / width * (high - low)
    # The last point is named rather than numbered, and its neighbours make room for that.
    ticks = MaxNLocator(max(2, min(9, int(width / 90))), integer=True, steps=[1, 2, 5, 10]).tick_values(low, high)
    numbered = [int(tick) for tick in ticks if low <= tick <= min(high, next_call + 1 - room)]
    numbered = [1, *numbered] if low <= 1 and numbered and numbered[0] - 1 > room else numbered
    names = {tick: f"{tick:,}" if at else f"call {tick:,}" for at, tick in enumerate(numbered)}
    if next_call + 1 <= high:
        names[next_call + 1] = "next"
    axes.set_xticks(list(names), list(names.values()))


def draw_bands(axes: Axes, context: Context, history: UsageHistory, right_edge: float, c: Colours) -> None:
    """Draw the parts of the context at each call as stacked bands, with the total as a curve on top."""
    low, high = axes.get_xlim()
    kept = thinned(history.totals, low - 1, high - 1)
    x = kept + 1.0
    if kept[-1] == len(history.totals) - 1:
        kept, x = np.append(kept, kept[-1]), np.append(x, right_edge)
    totals, bands = history.totals[kept], np.maximum(history.parts[:, kept], 0).astype(np.float64)
    # Where the estimates exceed what was reported they are drawn to scale, so the top is always the true figure.
    bands *= totals / np.maximum(bands.sum(axis=0), 1)
    tops = np.cumsum(bands, axis=0)
    for part, band, top in zip(parts(context), bands, tops, strict=True):
        if band.any():
            # A plain polygon draws in a quarter of the time that `fill_between` takes.
            outline = np.column_stack([np.append(x, x[::-1]), np.append(top, (top - band)[::-1])])
            axes.add_artist(Polygon(outline, facecolor=c.bands[part.key], linewidth=0, snap=False))
    axes.plot(x, totals, color=c.text, linewidth=0.9, alpha=0.75)


def draw_turns(axes: Axes, context: Context, history: UsageHistory, c: Colours) -> None:
    """Draw a tick where each turn starts and, if the turns are few, a seam up through the bands."""
    low, high = axes.get_xlim()
    calls = np.unique(context.ledger.counts.timing.first_call[turns_of(context.ledger).starts[1:]])
    calls = calls[(calls >= low) & (calls <= high)]
    pixels = axes.bbox.width * 96 / axes.figure.dpi
    if len(calls) * _ROOM_FOR_A_SEAM <= pixels:
        axes.vlines(calls, 0, history.totals[calls - 1], color=c.surface, linewidth=0.7, alpha=0.4)
    apart = calls[np.unique((calls * pixels / (high - low)) // _ROOM_FOR_A_TICK, return_index=True)[1]]
    axes.plot(apart, np.zeros(len(apart)), linestyle="", marker=TICKDOWN, markersize=2.5, color=c.muted, clip_on=False)


def limit_marks(window: int, thresholds: Sequence[Threshold], ceiling: float, c: Colours) -> dict[ChartSign, int]:
    """Return the key's entries for the thresholds and the window, each with its tokens.

    An entry whose size is above `ceiling` gets an arrow in place of a line.
    """
    lines = {
        ChartSign(f"{name} at {format_tokens(tokens)}", c.accent if is_users else c.warning, "dotted"): tokens
        for name, tokens, is_users in thresholds
        if tokens
    }
    lines[ChartSign(f"Window {format_tokens(window)}", c.danger, "solid")] = window
    return {mark if tokens < ceiling else mark._replace(shape="↑"): tokens for mark, tokens in lines.items()}


def draw_limits(axes: Axes, window: int, thresholds: Sequence[Threshold], c: Colours) -> None:
    """Draw a horizontal line for each threshold and for the window, unless it is above the plot."""
    for mark, tokens in limit_marks(window, thresholds, axes.get_ylim()[1], c).items():
        if mark.shape == "↑":
            axes.plot([], [], "^", color=mark.colour, label=mark.name)
        else:
            dashes = (0, (1, 2)) if mark.shape == "dotted" else "-"
            axes.axhline(tokens, color=mark.colour, linewidth=1.1, linestyle=dashes, label=mark.name)


def cut_marks(context: Context, c: Colours) -> dict[ChartSign, list[int]]:
    """Return the key's entry for each kind of recorded cut, with the calls at which such cuts were made.

    The user's unsaved cuts are not among them, as those show as the dashed curve.
    """
    recorded = [cut for cut in context.session.cuts if cut.action in _CUT_SHAPES]
    cuts = {cut.call: cut for cut in sorted(recorded, key=lambda cut: cut.action is Action.COMPRESS)}
    marks: dict[ChartSign, list[int]] = {}
    for call, cut in cuts.items():
        marks.setdefault(_cut_mark(cut, c), []).append(call)
    return marks


def _cut_mark(cut: Cut, c: Colours) -> ChartSign:
    if cut.author is Author.USER:
        return ChartSign("Your policy ran" if cut.automatic else "Your saved edit", c.accent, "◆")
    colour = c.bands["summary" if cut.action is Action.COMPRESS else "snip_marker"]
    return ChartSign(cut_word(cut).capitalize(), colour, _CUT_SHAPES[cut.action])


def draw_cuts(axes: Axes, context: Context, c: Colours) -> None:
    """Draw a marker at the top for each recorded cut and, if the cuts are few, a line down from it."""
    (low, high), along = axes.get_xlim(), axes.get_xaxis_transform()
    for mark, calls in cut_marks(context, c).items():
        x = [call + 0.5 for call in calls if low <= call + 0.5 <= high]
        few = len(x) <= _MOST_CUT_LINES
        if few:
            axes.vlines(x, 0, 1, transform=along, color=mark.colour, linewidth=1)
        (signs,) = axes.plot(x, [1] * len(x), _MARKERS[mark.shape], transform=along, color=mark.colour, clip_on=False)
        signs.set(markersize=5.5 if few else 3, label=mark.name)


_BUCKETS = 400


def thinned(values: Ints, low: float, high: float) -> Ints:
    """Return the indexes of the values to draw between two positions.

    If there are too many to see, they are divided into buckets, and only each bucket's lowest and highest are kept.
    """
    start = min(max(0, int(low) - 1), len(values) - 1)
    end = max(min(len(values), int(high) + 2), start + 1)
    width = (end - start) // _BUCKETS
    if width < 3:
        return np.arange(start, end)
    whole = (end - start) // width * width
    buckets = values[start : start + whole].reshape(-1, width)
    offsets = np.arange(start, start + whole, width)
    extremes = [offsets + buckets.argmin(axis=1), offsets + buckets.argmax(axis=1)]
    return np.unique(np.concatenate([[start, end - 2], *extremes, np.arange(start + whole - 1, end)]))
