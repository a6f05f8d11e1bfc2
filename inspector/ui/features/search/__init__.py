"""This feature searches the full text of the open session."""

from PySide6.QtGui import QKeySequence

from inspector.ui.features.search.bar import SearchBar
from inspector.ui.shell.actions import SessionAction
from inspector.ui.shell.session_view import SessionView
from inspector.ui.shell.window import MainWindow

_Key = QKeySequence.StandardKey


def install(window: MainWindow) -> None:
    window.on_session(lambda view: view.add_above_list(view.keep(SearchBar(view))))
    window.on_session(_mark_what_was_sought)
    window.start_page.hit_opened.connect(lambda: _mark_what_was_sought(window.view) if window.view else None)
    window.commands.add(
        SessionAction("find", "edit", "&Find…", lambda v: _bar(v).open(), _Key.Find, 6, icon="search"),
        SessionAction("find-next", "", "Find &Next", lambda v: _bar(v).step(1), _Key.FindNext, 6, _has_hits),
        SessionAction(
            "find-previous", "", "Find Pre&vious", lambda v: _bar(v).step(-1), _Key.FindPrevious, 6, _has_hits
        ),
        SessionAction("select-hits", "edit", "Select the &Hits", lambda v: _bar(v).select_hits(), "", 6, _has_hits),
    )


def _mark_what_was_sought(view: SessionView) -> None:
    if text := view.main_window.start_page.sought.pop(view.address, ""):
        _bar(view).take_over(text)


def _bar(view: SessionView) -> SearchBar:
    return view.part(SearchBar)


def _has_hits(view: SessionView) -> bool:
    return bool(_bar(view).hits.rows)
