"""This module draws the tags that label the thresholds on the chart, and places each where it hides least.

All positions and sizes here are in pixels.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.text import Text

from inspector.tokens.timing import Floats

_MARGIN = 2
_HEIGHT, _GAP, _STEP = 20, 6, 8
_NOT_WORTH_MOVING = 12


class TagPosition(NamedTuple):
    left: float
    width: float
    y: float


def clear_places(
    tags: Mapping[str, TagPosition], curves: Sequence[tuple[Floats, float]], width: int
) -> dict[str, float]:
    """Return for each tag the left edge at which it covers least of the curves and of the other tags.

    Each curve is given as its y at every pixel across the chart, with a weight for how much it matters to see it. A tag
    stays where it is if moving it would gain little.
    """
    placed: dict[str, TagPosition] = {}
    for name, tag in tags.items():
        hidden = np.zeros(width)
        for ys, weight in curves:
            # A steep stretch crosses the tag between two pixels.
            low, high = np.sort([ys, np.append(ys[1:], ys[-1])], axis=0)
            inside = np.minimum(high + 1, tag.y + _HEIGHT / 2) - np.maximum(low, tag.y - _HEIGHT / 2)
            hidden += weight * np.maximum(inside, 0)
        for other in placed.values():
            if abs(other.y - tag.y) < _HEIGHT:
                hidden[max(0, int(other.left) - _GAP) : int(other.left + other.width) + _GAP] += 100
        last = max(_GAP, width - int(tag.width))
        costs = {left: hidden[left : left + int(tag.width)].sum() for left in range(_GAP, last + 1, _STEP)}
        best, now = min(costs, key=costs.__getitem__), min(int(tag.left), last)
        stays = hidden[now : now + int(tag.width)].sum() <= costs[best] + _NOT_WORTH_MOVING
        placed[name] = tag._replace(left=min(tag.left, last) if stays else best)
    return {name: spot.left for name, spot in placed.items()}


class Tag(Text):
    """A `Tag` is a matplotlib text that caches its rendered pixels until its text, colour or place changes.

    Drawing text takes longer than drawing all the rest of a replay.
    """

    _drawn_as: object = None

    def draw(self, renderer: RendererBase) -> None:
        box = self.get_bbox_patch()
        if not (box and self.get_visible() and isinstance(renderer, RendererAgg)):
            super().draw(renderer)
            return
        place = self.get_transform().transform(self.get_position()).tolist()
        look = (self.get_text(), self.get_color(), box.get_facecolor(), place, renderer.dpi)
        if look != self._drawn_as:
            sheet = RendererAgg(renderer.width, renderer.height, renderer.dpi)  # type: ignore[no-untyped-call]
            super().draw(sheet)
            left, bottom, right, top = (max(0, round(edge)) for edge in box.get_window_extent().padded(_MARGIN).extents)
            self._pixels = np.asarray(sheet.buffer_rgba())[::-1][bottom:top, left:right].copy()  # type: ignore[no-untyped-call]
            self._corner, self._drawn_as = (left, bottom), look
        if self._pixels.size:
            renderer.draw_image(renderer.new_gc(), *self._corner, self._pixels)
