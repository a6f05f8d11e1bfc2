"""Save, continue in another agent and export, and ask before unsaved edits are closed."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication, QMessageBox

from inspector.formats.registry import agent_named, targets
from inspector.operations.delivery import Delivered
from inspector.text.wording import one_line, plural
from inspector.ui.features.delivering.converting import ContinueDialog
from inspector.ui.features.delivering.copying import SaveDialog
from inspector.ui.features.delivering.exporting import ExportDialog
from inspector.ui.features.delivering.tidying import offer_to_tidy
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.widgets import message_box
from inspector.ui.shell.actions import SessionAction, WindowAction
from inspector.ui.shell.session_view import SessionView
from inspector.ui.shell.window import MainWindow

_Button = QMessageBox.StandardButton
_EXPORTS = {
    "markdown": "Session as &Markdown…",
    "openai": "Context as &OpenAI Messages…",
    "anthropic": "Context as &Anthropic Messages…",
}


def install(window: MainWindow) -> None:
    key = QKeySequence.StandardKey.Save
    window.on_session(lambda view: view.keep(_SavedCopy(view)))
    window.commands.add(
        SessionAction(
            "save", "file", "&Save as a New Session…", ask_to_save, key, 3, _can_save, icon="save", short="Save"
        ),
        SessionAction(
            "copy-resume",
            "file",
            "Copy the Resume Command",
            lambda view: QApplication.clipboard().setText(view.part(_SavedCopy).resume),
            group=3,
            enabled=lambda view: view.part(_SavedCopy).resume,
        ),
        *(
            SessionAction(f"continue_{to}", "continue", f"{agent_named(to)}…", partial(_continue_in, to=to), group=3)
            for to in targets()
        ),
        *(
            SessionAction(f"export_{kind}", "export", text, partial(_export, kind=kind), group=3)
            for kind, text in _EXPORTS.items()
        ),
        WindowAction("tidy", "file", "Remove Leftover Cut Text…", partial(offer_to_tidy, job=Job(window)), group=4),
    )
    window.close_guard = _ask_before_closing


class _SavedCopy:
    """Keeps the resume command for as long as the copy that it resumes is up to date, and says when it is not."""

    def __init__(self, view: SessionView) -> None:
        self._view, self._resume = view, ""
        self._messages: int | None = None
        """How many messages the session had when it was saved."""
        view.workspace.renumbered.connect(lambda: self._note_growth())

    def announce(self, saved: Delivered) -> None:
        view = self._view
        self._messages = len(view.workspace.document.session.messages)
        self._resume = saved.resume
        view.main_window.places.add_saved(saved.address.path)
        view.banners.remove("outgrown")
        view.workspace.changed.emit()

    @property
    def resume(self) -> str:
        return "" if self._view.workspace.document.unsaved else self._resume

    def _note_growth(self) -> None:
        view, document = self._view, self._view.workspace.document
        if self._messages is not None and (newer := len(document.session.messages) - self._messages) > 0:
            document.mark_saved(())
            text = f"Your saved copy lacks the {plural(newer, 'message')} that {document.session.agent} wrote since."
            self._resume = ""
            view.banners.put("outgrown", text, [("Save again", lambda: ask_to_save(view))])


def _can_save(view: SessionView) -> bool:
    return not view.workspace.document.session.traits.cannot_save


def ask_to_save(view: SessionView) -> SaveDialog:
    dialog = SaveDialog(view)
    dialog.delivered.connect(lambda saved: view.part(_SavedCopy).announce(saved))
    dialog.open()
    return dialog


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
            ask_to_save(view).accepted.connect(close)

    box.finished.connect(answered)
    box.open()
    return True
