"""This module builds each action's menu entry, shortcut and toolbar button from a single declaration."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QToolBar

from inspector.ui.kit.icons import icon

if TYPE_CHECKING:
    from inspector.ui.shell.session_view import SessionView  # noqa: F401 - named in a base class below
    from inspector.ui.shell.window import MainWindow

T = TypeVar("T")
MENUS = {"file": "&File", "edit": "&Edit", "session": "&Session", "view": "&View", "help": "&Help"}
SUBMENUS = {
    "recent": ("file", "Open &Recent"),
    "continue": ("file", "Co&ntinue In"),
    "export": ("file", "Export"),
    "theme": ("view", "&Theme"),
}
"""`SUBMENUS` gives each submenu's parent menu and its title."""
# On a Mac, Command+M minimises the window, and the key labelled Delete is Qt's Backspace.
_ON_A_MAC = {"Ctrl+M": ("Ctrl+K",), "Ctrl+Shift+M": ("Ctrl+Shift+K",), "Del": ("Backspace", "Del")}


@dataclass(frozen=True)
class _MenuAction(Generic[T]):
    """A `_MenuAction` declares one command of the window: its text, its place in the menus, and its callback."""

    name: str
    menu: str
    """`menu` is a key of `MENUS` or `SUBMENUS`, or empty for an action that has a control of its own on screen."""
    text: str
    run: Callable[[T], object]
    shortcut: str | QKeySequence.StandardKey | tuple[str | QKeySequence.StandardKey, ...] = ()
    group: int = 5
    """`group` orders the actions within a menu, with a separator between different groups."""
    enabled: Callable[[T], object] | None = None
    checked: Callable[[T], bool] | None = None
    icon: str = ""
    """`icon` is a name from `icons`. An action that has one is also on the toolbar."""
    short: str = ""
    """`short` is the action's text on the toolbar, if that is shorter than `text`."""
    on_rows: bool = False
    """`on_rows` also puts the action in the context menu of the transcript's rows."""

    @property
    def top_menu(self) -> str:
        return SUBMENUS[self.menu][0] if self.menu in SUBMENUS else self.menu


class SessionAction(_MenuAction["SessionView"]):
    """A `SessionAction` is a command that acts on the session in front, and is disabled when there is none."""


class WindowAction(_MenuAction["MainWindow"]):
    pass


class Actions:
    """`Actions` holds all the window's commands by name, and keeps the menus and the toolbar in step with them."""

    def __init__(self, window: "MainWindow") -> None:
        self._window = window
        self._declared: dict[str, SessionAction | WindowAction] = {}
        self._made: dict[str, QAction] = {}
        self.menus: dict[str, QMenu] = {key: window.menuBar().addMenu(title) for key, title in MENUS.items()}
        self.menus |= {key: QMenu(title, window) for key, (_, title) in SUBMENUS.items()}
        self._on_toolbar: list[SessionAction | WindowAction] = []
        self.toolbar = QToolBar("Toolbar", movable=False)
        self.toolbar.setObjectName("toolbar")
        self.toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toolbar.setIconSize(QSize(16, 16))
        self.toolbar.toggleViewAction().setVisible(False)
        window.addToolBar(self.toolbar)

    def __getitem__(self, name: str) -> QAction:
        return self._made[name]

    def __contains__(self, name: str) -> bool:
        return name in self._made

    def add(self, *declared: SessionAction | WindowAction) -> None:
        for action in declared:
            made = QAction(action.text, self._window, checkable=action.checked is not None)
            made.setShortcuts(_key_sequences(action))
            made.setIconText(action.short or action.text.replace("&", "").rstrip("…"))
            made.setIconVisibleInMenu(False)
            keys = made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            made.setToolTip(action.text.replace("&", "").rstrip("…") + (f" ({keys})" if keys else ""))
            made.triggered.connect(lambda _=False, action=action: self._run(action))
            if action.icon:
                made.setIcon(icon(action.icon))
            self._declared[action.name], self._made[action.name] = action, made
            if not action.menu:
                self._window.addAction(made)
        self._arrange()
        self.refresh()

    def refresh(self) -> None:
        """Enable and tick each action as the session in front requires."""
        view = self._window.view
        for name, action in self._declared.items():
            target: Any = view if isinstance(action, SessionAction) else self._window
            self._made[name].setEnabled(target is not None and (action.enabled is None or bool(action.enabled(target))))
            if action.checked:
                self._made[name].setChecked(target is not None and action.checked(target))
        self._fill_toolbar(has_session=view is not None)

    def recolour(self) -> None:
        for name, action in self._declared.items():
            if action.icon:
                self._made[name].setIcon(icon(action.icon))

    def for_rows(self) -> list[QAction]:
        """Return the actions for the context menu of the transcript's rows."""
        return [self._made[action.name] for action in self._ordered() if action.on_rows]

    def unlisted_shortcuts(self) -> dict[str, str]:
        """Return the shortcut of each action that is in no menu, keyed by the action's text."""
        made = (self._made[action.name] for action in self._ordered() if not action.menu)
        keys = {each.text().replace("&", "").rstrip("…"): each.shortcut() for each in made}
        return {
            text: key.toString(QKeySequence.SequenceFormat.NativeText)
            for text, key in keys.items()
            if not key.isEmpty()
        }

    def _run(self, action: SessionAction | WindowAction) -> None:
        target: Any = self._window.view if isinstance(action, SessionAction) else self._window
        if target is not None:
            action.run(target)
        self.refresh()

    def _ordered(self) -> list[SessionAction | WindowAction]:
        menus = [*self.menus, ""]
        return sorted(self._declared.values(), key=lambda a: (menus.index(a.top_menu), a.group))

    def _arrange(self) -> None:
        for holder in self.menus.values():
            for made in holder.actions():
                holder.removeAction(made)
        groups: dict[str, object] = {}
        for action in (action for action in self._ordered() if action.menu):
            top, made = action.top_menu, self._made[action.name]
            if groups.setdefault(top, action.group) != action.group:
                groups[top] = action.group
                self.menus[top].addSeparator()
            menu = self.menus[action.menu]
            if action.menu != top and not menu.actions():
                self.menus[top].addMenu(menu)
            menu.addAction(made)

    def _fill_toolbar(self, has_session: bool) -> None:
        """Without a session, its buttons are left out rather than disabled."""
        buttons = (action for action in self._ordered() if action.menu and action.icon)
        wanted = [action for action in buttons if has_session or isinstance(action, WindowAction)]
        if wanted != self._on_toolbar:
            self._on_toolbar = wanted
            self.toolbar.clear()
            for before, action in zip([*wanted[:1], *wanted], wanted, strict=False):
                if before.top_menu != action.top_menu:
                    self.toolbar.addSeparator()
                self.toolbar.addAction(self._made[action.name])


def _key_sequences(action: SessionAction | WindowAction) -> list[QKeySequence]:
    keys = action.shortcut if isinstance(action.shortcut, tuple) else (action.shortcut,)
    if sys.platform == "darwin" and isinstance(action.shortcut, str):
        keys = _ON_A_MAC.get(action.shortcut, keys)
    found = [QKeySequence(key) if isinstance(key, str) else QKeySequence.keyBindings(key) for key in keys]
    flat = [sequence for each in found for sequence in (each if isinstance(each, list) else [each])]
    return list({sequence.toString(): sequence for sequence in flat if not sequence.isEmpty()}.values())
