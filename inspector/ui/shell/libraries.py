"""This module lists the modules that are slow to import, so that a worker thread can import them in advance.

None of them may import Qt. PySide sets up each class on first use, and a class that one thread is still setting up
crashes another that uses it. So modules with widgets are only ever imported on the window's thread.
"""

import importlib
import threading
from functools import cache

IMPORTING = threading.RLock()
"""A thread holds this lock while it imports our slow modules.

Without it, two threads that import modules which depend on each other could each get a half-initialised one.
"""

FOR_A_SESSION = (
    "inspector.context.costs",
    "inspector.context.history",
    "inspector.document.library",
    "inspector.operations.plan",
    "inspector.operations.queries",
    "inspector.operations.results",
    "inspector.operations.summarising",
    "inspector.ui.session.detail.markup",
)
FOR_FEATURES = (
    "inspector.context.search",
    "inspector.document.following",
    "inspector.findings.noise.bank",
    "inspector.formats.subagents",
    "inspector.library.collection",
    "inspector.operations.delivery",
    "inspector.replay.spreadsheet",
    "inspector.summaries.by_model",
    "inspector.summaries.own_agent",
)


def import_libraries(for_features: bool = False) -> None:
    with IMPORTING:
        _warm_up_matplotlib()
        for name in (*FOR_A_SESSION, *(FOR_FEATURES if for_features else ())):
            importlib.import_module(name)


@cache
def _warm_up_matplotlib() -> None:
    """Draw a tiny figure, so that matplotlib finds its fonts and finishes its imports before the first real chart."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    figure = Figure((1, 1))
    figure.add_axes((0, 0, 1, 1)).annotate("window", (0, 0))
    FigureCanvasAgg(figure).draw()  # type: ignore[no-untyped-call]
