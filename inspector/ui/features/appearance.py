"""The theme, the remembered layout, and the Help menu."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

from PySide6.QtGui import QKeySequence

from inspector import __version__
from inspector.ui.kit.theme import theme
from inspector.ui.kit.widgets import tell
from inspector.ui.shell.actions import WindowAction

if TYPE_CHECKING:
    from inspector.ui.shell.session_view import SessionView
    from inspector.ui.shell.window import MainWindow

_THEMES = {"system": "Follow the &System", "light": "&Light", "dark": "&Dark"}
_GESTURES = """\
On the chart
    Hover to read a call, click to jump to it, drag to select.
    The wheel zooms, a right-button drag pans, a double click shows all.

In the list
    A click only reads. Drag, or use Shift or Ctrl, to select and preview.
    Right and Left unfold and fold a turn. Space folds a divider's messages away.

In the reading view
    Right and Left go from block to block, and Enter unfolds one.

On the gauge
    Drag to the size that you want, for a plan that reaches it.

Every other shortcut stands beside its menu entry."""
_ABOUT = """\
See what fills an AI agent's context, cut it safely, and save a session that resumes.

A figure with ~ is an estimate; one without was reported by the provider.
Counts use the o200k_base table of OpenAI's tiktoken (MIT licence). Built with Qt for Python (LGPL) and matplotlib."""

_RELEASED_CHART_HEIGHT = 165


def install(window: "MainWindow") -> None:
    window.commands.add(
        *(
            WindowAction(f"theme-{name}", "theme", text, partial(_choose, name), group=9, checked=partial(_is, name))
            for name, text in _THEMES.items()
        ),
        WindowAction(
            "gestures", "help", "&Mouse and Keys", lambda w: tell(w, _GESTURES), QKeySequence.StandardKey.HelpContents
        ),
        WindowAction("about", "help", "&About", lambda w: tell(w, f"Transcript Inspector {__version__}", _ABOUT)),
    )
    window.on_session(_restore_layout)
    window.session_closing.connect(_remember_layout)


def _choose(name: str, window: "MainWindow") -> None:
    window.settings.set("theme", name)
    theme().choose(name)


def _is(name: str, _: "MainWindow") -> bool:
    return theme().choice == name


def _restore_layout(view: "SessionView") -> None:
    from msgspec import Meta

    pixels = Annotated[int, Meta(gt=0, lt=2**15)]
    for name, splitter in view.splitters.items():
        sizes = view.main_window.settings.get(f"split-{name}", tuple[int, ...](), tuple[pixels, pixels])
        # The sizes are stored even if nobody dragged them, so the released default is not the user's choice.
        if sizes and (name, sizes[0]) != ("chart", _RELEASED_CHART_HEIGHT):
            splitter.setSizes(sizes)


def _remember_layout(view: "SessionView") -> None:
    if view.isVisible() and view.shown_as != "reading":
        for name, splitter in view.splitters.items():
            view.main_window.settings.set(f"split-{name}", splitter.sizes())
