"""This feature shows banners about a file's problems, and about a session that cannot be saved.

They appear when the session opens, so that the user knows before starting to edit.
"""

from inspector.model.session import Problem
from inspector.text.wording import escape_controls, plural
from inspector.ui.kit.widgets import message_box
from inspector.ui.shell.session_view import SessionView
from inspector.ui.shell.window import MainWindow


def install(window: MainWindow) -> None:
    window.on_session(_add_to)


def _add_to(view: SessionView) -> None:
    told: tuple[Problem, ...] = ()

    def refresh() -> None:
        nonlocal told
        problems = view.workspace.context.ledger.warnings
        if problems != told:
            told = problems
            _show_problems(view, problems)

    view.workspace.renumbered.connect(refresh)
    refresh()
    if reason := view.workspace.document.session.traits.cannot_save:
        menus = view.main_window.commands.menus
        choices = [
            ("Continue in…", lambda: menus["continue"].popup(view.cursor().pos())),
            ("Export…", lambda: menus["export"].popup(view.cursor().pos())),
        ]
        view.banners.put("cannot-save", f"This session cannot be saved. {reason}", choices, warning=False)


def _show_problems(view: SessionView, problems: tuple[Problem, ...]) -> None:
    if not problems:
        view.banners.remove("problems")
        return
    more = [(f"{plural(len(problems) - 1, 'more problem')}…", lambda: _list(view, problems))] if problems[1:] else []
    rest = "" if problems[0].line is None else " The rest of the file is open."
    view.banners.put("problems", escape_controls(problems[0].message) + rest, more)


def _list(view: SessionView, problems: tuple[Problem, ...]) -> None:
    lines = [problem.message for problem in problems]
    box = message_box(view, f"{plural(len(problems), 'problem')} in this file", "\n".join(lines[:8]))
    if lines[8:]:
        box.setDetailedText(escape_controls("\n".join(lines)))
    box.open()
