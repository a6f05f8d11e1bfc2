"""This feature lets the user open any of a session's subagents, including those that no tool call links to."""

from inspector.formats.format import Listing
from inspector.formats.registry import format_named
from inspector.formats.subagents import listed_subagents
from inspector.text.wording import plural
from inspector.ui.kit.jobs import Job
from inspector.ui.shell.actions import SessionAction
from inspector.ui.shell.session_list import choose_session
from inspector.ui.shell.session_view import SessionView
from inspector.ui.shell.window import MainWindow


class _Finder(Job):
    """`_Finder` is the job that reads the titles and sizes of a session's subagents in the background."""


def install(window: MainWindow) -> None:
    window.on_session(lambda view: view.keep(_Finder(view)))
    window.commands.add(SessionAction("subagents", "session", "&Subagents…", _find, "", 9, _may_have_some))


def _may_have_some(view: SessionView) -> bool:
    return format_named(view.workspace.context.session.format).subagent is not None


def _find(view: SessionView) -> None:
    session = view.workspace.context.session
    view.part(_Finder).start(lambda progress: listed_subagents(session, progress), lambda found: _offer(view, found))


def _offer(view: SessionView, found: list[Listing]) -> None:
    window = view.main_window
    if found:
        choose_session(window, found, window.opener.open, f"This session started {plural(len(found), 'subagent')}.")
    else:
        view.banners.put("subagents", "This session has no subagents, or their files are gone.", warning=False)
