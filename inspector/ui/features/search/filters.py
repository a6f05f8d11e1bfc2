"""This module holds the menu button that narrows a search by a row's kind, tool and state."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QPushButton

from inspector.context.search import Query
from inspector.model.message import Kind, State
from inspector.text.wording import KIND_NAMES, one_line
from inspector.ui.kit.widgets import menu_text
from inspector.ui.session.workspace import Workspace

_MENUS = {"kinds": ("&Kind", "Any kind"), "tool": ("&Tool", "Any tool"), "state": ("&State", "Any state")}
"""`_MENUS` maps each filter of a `Query` to its submenu's title and to the entry that switches the filter off."""
_STATE_NAMES = {state: state.key.capitalize() for state in State if state is not State.ABSENT}
_STATE_NAMES[State.COMPRESSED] = "Compacted or compressed"


class Filters(QPushButton):
    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Filter")
        self._workspace = workspace
        self.query = Query()
        """`query` holds only the chosen filters. The search bar adds the text to look for."""
        self._names: dict[str, str] = {}
        self.setAccessibleName("Filter by kind, tool and state")
        self.choices = QMenu(self)
        self.menus = {field: self.choices.addMenu(title) for field, (title, _) in _MENUS.items()}
        self.choices.aboutToShow.connect(self._list_choices)
        self.setMenu(self.choices)

    def _list_choices(self) -> None:
        tools = sorted({message.tool for message in self._workspace.shown.session.messages} - {""}, key=str.casefold)
        self._list("kinds", KIND_NAMES)
        self._list("tool", {tool: one_line(tool.removeprefix("mcp__").replace("__", ": "), 50) for tool in tools})
        self._list("state", _STATE_NAMES)

    def _list(self, field: str, names: Mapping[Any, str]) -> None:
        menu = self.menus[field]
        menu.clear()
        for value, name in {getattr(Query(), field): "", **names}.items():
            action = menu.addAction(menu_text(name) or _MENUS[field][1])
            action.setCheckable(True)
            action.setChecked(getattr(self.query, field) == value or (field == "kinds" and value in self.query.kinds))
            action.triggered.connect(lambda _=False, value=value, name=name: self._choose(field, value, name))

    def _choose(self, field: str, value: Any, name: str) -> None:
        if isinstance(value, Kind):
            value = self.query.kinds ^ {value}
            name = ", ".join(KIND_NAMES[kind] for kind in sorted(value))
        self.query = replace(self.query, **{field: value})
        self._names[field] = name
        self.setText(menu_text(one_line(", ".join(filter(None, self._names.values())), 24)) or "Filter")
        self.changed.emit()
