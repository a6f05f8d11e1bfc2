"""This feature lets the user choose the theme, and remembers the sizes of a session's panes."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

from inspector.ui.kit.theme import theme
from inspector.ui.shell.actions import WindowAction

if TYPE_CHECKING:
    from inspector.ui.shell.session_view import SessionView
    from inspector.ui.shell.window import MainWindow

_THEMES = {"system": "Follow the &System", "light": "&Light", "dark": "&Dark"}
_RELEASED_CHART_HEIGHT = 165


def install(window: "MainWindow") -> None:
    window.commands.add(
        *(
            WindowAction(f"theme-{name}", "theme", text, partial(_choose, name), group=9, checked=partial(_is, name))
            for name, text in _THEMES.items()
        ),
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
    for name in view.splitters:
        sizes = view.main_window.settings.get(f"split-{name}", tuple[int, ...](), tuple[pixels, pixels])
        # Sizes are stored even if nobody dragged them, so an earlier release's default height is not the user's choice.
        if sizes and (name, sizes[0]) != ("chart", _RELEASED_CHART_HEIGHT):
            view.set_split(name, sizes)


def _remember_layout(view: "SessionView") -> None:
    if view.isVisible() and view.shown_as != "reading" and not view.is_narrow:
        for name, splitter in view.splitters.items():
            view.main_window.settings.set(f"split-{name}", splitter.sizes())
