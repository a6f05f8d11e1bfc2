import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

from inspector.ui.features.policy.tags import Tag

CHANGES = ({}, {}, {"text": "snip 65%"}, {"y": 0.2}, {"color": "red"}, {"x": -0.05}, {"y": 3}, {"visible": False})


def pictures(kind):
    figure = Figure(figsize=(3, 1))
    canvas = FigureCanvasAgg(figure)
    tag = figure.add_artist(kind(0.3, 0.6, "snip 70%", bbox={"boxstyle": "round", "facecolor": "yellow"}))
    for change in CHANGES:
        tag.set(**change)
        canvas.draw()
        yield np.asarray(canvas.buffer_rgba()).astype(int)


def test_a_tag_looks_like_plain_text_however_it_changes():
    for change, kept, plain in zip(CHANGES, pictures(Tag), pictures(Text), strict=True):
        assert np.abs(kept - plain).max() <= 3, change
