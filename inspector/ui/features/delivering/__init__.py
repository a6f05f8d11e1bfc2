"""This feature saves a session, continues it in another agent or exports it, and asks before edits are discarded."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMessageBox

from inspector.document.library import file_size
from inspector.formats.registry import agent_named, targets
from inspector.operations.delivery.leftovers import Leftover, leftovers, remove
from inspector.text.wording import one_line, plural
from inspector.ui.features.delivering.converting import ContinueDialog
from inspector.ui.features.delivering.exporting import ExportDialog
from inspector.ui.features.delivering.resuming import Resumer
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.widgets import message_box, tell
from inspector.ui.shell.actions import SessionAction, WindowAction
from inspector.ui.shell.session_view import SessionView
from inspector.ui.shell.window import MainWindow

_Button = QMessageBox.StandardButton
_SAVE_AND_RESUME = "Save and Res&ume"
_MOST_LISTED = 8
_EXPORTS = {
    "markdown": "Session as &Markdown…",
    "openai": "Context as &OpenAI Messages…",
    "anthropic": "Context as &Anthropic Messages…",
}


def install(window: MainWindow) -> None:
    key = QKeySequence.StandardKey.Save
    window.on_session(lambda view: view.keep(Resumer(view)))
    window.commands.add(
        SessionAction(
            "resume",
            "file",
            _SAVE_AND_RESUME,
            lambda view: view.part(Resumer).save_and_resume(),
            "Ctrl+Shift+S",
            group=3,
            enabled=lambda view: view.bar.can_go_on,
        ),
        SessionAction(
            "save", "file", "&Save as a New Session…", ask_to_save, key, 3, _can_save, icon="save", short="Save"
        ),
        *(
            SessionAction(f"continue_{to}", "continue", f"{agent_named(to)}…", partial(_continue_in, to=to), group=3)
            for to in targets()
        ),
        *(
            SessionAction(f"export_{kind}", "export", text, partial(_export, kind=kind), group=3)
            for kind, text in _EXPORTS.items()
        ),
        WindowAction("tidy", "file", "Remove Leftover Cut Text…", partial(_offer_to_tidy, job=Job(window)), group=4),
    )
    window.commands.menus["file"].aboutToShow.connect(lambda: _name_the_action(window))
    window.close_guard = _ask_before_closing


def _name_the_action(window: MainWindow) -> None:
    """Rename Save and Resume to Copy the Resume Command while there is nothing to save, as it then only copies."""
    only_copies = window.view is not None and window.view.resume is not None and not window.view.bar.would_save
    window.commands["resume"].setText("Copy the Res&ume Command" if only_copies else _SAVE_AND_RESUME)


def _can_save(view: SessionView) -> bool:
    return not (view.workspace.document.session.traits.cannot_save or view.is_saving)


def ask_to_save(view: SessionView) -> None:
    view.part(Resumer).ask_to_save()


def _continue_in(view: SessionView, to: str) -> None:
    ContinueDialog(view, to).open()


def _export(view: SessionView, kind: str) -> None:
    ExportDialog(view, kind).open()


def _ask_before_closing(view: SessionView, close: Callable[[], object]) -> bool:
    document = view.workspace.document
    losses = [text for loss in view.losses if (text := loss())]
    if not losses and not document.unsaved:
        return False
    title, edits = one_line(document.title, 60), plural(len(document.done), "unsaved edit")
    question = f"Close “{title}” with {edits}?" if document.unsaved else f"Close “{title}”?"
    can_save = _can_save(view) and document.unsaved
    if cannot := document.session.traits.cannot_save:
        losses.append(f"{cannot} File > Continue In takes your edits to another agent.")
    box = message_box(view, question, " ".join(losses))
    buttons = _Button.Discard | _Button.Cancel
    box.setStandardButtons(buttons | _Button.Save if can_save else buttons)
    box.setDefaultButton(_Button.Save if can_save else _Button.Cancel)

    def answered(answer: int) -> None:
        if answer == _Button.Discard:
            close()
        elif answer == _Button.Save:
            view.part(Resumer).ask_to_save(then=close)

    box.finished.connect(answered)
    box.open()
    return True


def _offer_to_tidy(window: MainWindow, job: Job) -> None:
    """Look for our folders of cut text whose session is gone, and offer to remove them."""

    def ask(found: list[Leftover]) -> None:
        if not found:
            tell(window, "Every folder of cut text still has its session.")
            return
        size = file_size(sum(each.size for each in found))
        listed = [str(each.folder) for each in found[:_MOST_LISTED]]
        more = [f"and {len(found) - _MOST_LISTED:,} more"] if len(found) > _MOST_LISTED else []
        question = f"Remove {plural(len(found), 'folder')} of cut text ({size}) whose session is gone?"
        box = message_box(window, question, "\n".join([*listed, *more]))
        removing = box.addButton("Remove", QMessageBox.ButtonRole.DestructiveRole)
        box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
        removing.clicked.connect(lambda: job.start(lambda _: remove(found), lambda _: None))
        box.open()

    job.start(lambda _: leftovers(), ask)
