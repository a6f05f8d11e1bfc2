"""Draw a sweep: cost above, loss below, each as its expected line within the range of the assumptions."""

from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, MultipleLocator, PercentFormatter

from inspector.replay.sweep import Sweep
from inspector.replay.table import percent
from inspector.text.numbers import format_money, format_tokens
from inspector.tokens.timing import Floats
from inspector.ui.features.policy.stages import STAGE_LABELS
from inspector.ui.kit.theme import colours
from inspector.ui.session.chart.plot import FONT_SIZE, style_axes

_HALF_STEP = 0.025


def draw_sweep(figure: Figure, sweep: Sweep, present: float | None) -> Figure:
    """`present` is the share at which the policy fires now."""
    c = colours()
    figure.clear()
    above, below = figure.subplots(2, sharex=True)
    figure.subplots_adjust(left=0.1, right=0.975, top=0.93, bottom=0.11, hspace=0.24)
    amount = partial(format_money, estimated=False) if sweep.priced else format_tokens
    _draw(above, sweep, sweep.costs, "Cost" if sweep.priced else "Tokens sent", c.series[0], present)
    _draw(below, sweep, sweep.losses, "Needed later but lost", c.series[2], present)
    above.yaxis.set_major_formatter(FuncFormatter(lambda value, _: amount(value).removesuffix(".00")))
    below.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    below.set_ylim(0, max(below.get_ylim()[1], 0.05))
    below.xaxis.set_major_locator(MultipleLocator(0.1))
    below.xaxis.set_major_formatter(FuncFormatter(lambda share, _: format_tokens(share * sweep.window)))
    below.set_xlim(sweep.shares[0] - _HALF_STEP, sweep.shares[-1] + _HALF_STEP)
    below.set_xlabel(
        f"{STAGE_LABELS[sweep.stage]} at this size, in a window of {format_tokens(sweep.window)}",
        color=c.muted,
        fontsize=FONT_SIZE,
    )
    if (best := sweep.best) is not None:
        _mark(above, sweep.shares[best], sweep.costs[best, 0], f"recommended: ~{amount(sweep.costs[best, 0])}")
        _mark(below, sweep.shares[best], sweep.losses[best, 0], percent(sweep.losses[best, 0]))
    handles, names = above.get_legend_handles_labels()
    key = dict(zip(names, handles, strict=True))
    style = {"frameon": False, "fontsize": FONT_SIZE, "labelcolor": c.muted, "handlelength": 1.4, "columnspacing": 1.2}
    figure.legend(key.values(), key.keys(), loc="upper right", ncols=len(key), **style)
    return figure


def _draw(axes: Axes, sweep: Sweep, values: Floats, title: str, colour: str, present: float | None) -> None:
    c = colours()
    style_axes(axes, c)
    axes.set_title(title, loc="left", color=c.text, fontsize=FONT_SIZE + 1.5, fontweight="bold")
    axes.plot(sweep.shares, values[:, 0], "o-", color=colour, linewidth=1.8, markersize=3.5, label="expected")
    low, high = values.min(axis=1), values.max(axis=1)
    axes.fill_between(sweep.shares, low, high, color=colour, alpha=0.16, linewidth=0, label="range")
    if present is not None:
        axes.axvline(present, color=c.accent, linewidth=1.1, dashes=(3, 2), label="your policy")
    for at, share in enumerate(sweep.shares):
        if sweep.thrashes(at) or sweep.overflows[at].any():
            shade, name = (c.muted, "compacts too often") if sweep.thrashes(at) else (c.danger, "overflows")
            axes.axvspan(share - _HALF_STEP, share + _HALF_STEP, color=shade, alpha=0.14, lw=0, label=name)
    # From zero, so that a flat curve looks flat.
    axes.set_ylim(0, 1.2 * float(high.max()) or None)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))


def _mark(axes: Axes, share: float, value: float, text: str) -> None:
    c = colours()
    axes.plot([share], [value], "*", color=c.text, markersize=15, markeredgecolor=c.surface, clip_on=False)
    side = "right" if share > 0.85 else "left" if share < 0.3 else "center"
    # Below the curve where there is room, as the cost rises from here and its axis starts at zero.
    offset = (0, -20 if value > 0.3 * axes.get_ylim()[1] else 11)
    note = axes.annotate(text, (share, value), offset, textcoords="offset points", ha=side, color=c.text)
    note.set(fontsize=FONT_SIZE + 0.5, bbox={"color": c.surface, "alpha": 0.8, "pad": 1})
