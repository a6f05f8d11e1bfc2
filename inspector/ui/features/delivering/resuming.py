"""This module does Save and resume: it saves a copy, moves the tab to it, and warns if the original goes on."""

import time
from collections.abc import Callable, Sequence

from PySide6.QtCore import QObject, QTimer, Signal

from inspector.document.loading import Loaded, load
from inspector.files.source import FileChange
from inspector.model.errors import InspectorError, Progress
from inspector.operations.delivery import STILL_REFUSED, Delivered, deliver
from inspector.operations.delivery.copying import prepare_copy
from inspector.operations.requests import Copy
from inspector.operations.resuming import Edited, work_in
from inspector.ui.features.delivering.copying import SaveDialog
from inspector.ui.features.delivering.handing_back import SavedCopy, WayBack
from inspector.ui.features.delivering.resume_card import ResumeCard, ResumeLines
from inspector.ui.kit.jobs import Job
from inspector.ui.shell.opener import DEMOS
from inspector.ui.shell.session_view import SessionView

_POLL_MILLISECONDS = 1000
_STILL_RUNNING_SECONDS = 3600
"""An agent that wrote this recently is taken to be running still, which only decides the command that is copied."""
_BANNER = "outgrown"


class Resumer(QObject):
    """A `Resumer` saves one tab's session as a copy, moves the tab to that copy, and shows how to resume it."""

    def __init__(self, view: SessionView) -> None:
        super().__init__(view)
        self._view, self._workspace = view, view.workspace
        self._saving = Job(self)
        self.card: ResumeCard | None = None
        self.original: OriginalWatch | None = None
        self._work_at_card = 0
        view.bar.resume_requested.connect(self.save_and_resume)
        view.workspace.renumbered.connect(self._note_growth)
        view.workspace.applied.connect(self._remove_card)
        self._is_moving = False
        # Also after an unexpected error, the session must not be held for ever.
        self._saving.busy_changed.connect(lambda busy: self._set_saving(busy or self._is_moving))
        self._set_saving(False)
        self._way_back: WayBack | None = None
        if (caller := view.main_window.caller) and caller.address == view.address:
            self._offer_way_back(None)

    def save_and_resume(self) -> None:
        """Apply any preview, save a copy, and copy its resume command or hand it to the waiting agent.

        With nothing to save, the session is resumed as it stands.
        """
        view, workspace = self._view, self._workspace
        if not view.bar.can_go_on:
            return
        way_back = self._way_back
        if way_back and not view.bar.would_save:
            way_back.take()
            return
        if not view.bar.would_save:
            self._show_card("", _is_running(Edited.of(workspace.document)), [view.resume.remark] if view.resume else [])
            return
        workspace.apply()
        if view.address in DEMOS:
            self.ask_to_save()  # A demo has no folder that its copy could go in.
            return
        edited, edits = Edited.of(workspace.document), workspace.document.edits

        def save(progress: Progress) -> SavedCopy | Edited:
            newest = edited.caught_up(progress)
            if way_back and way_back.is_news(newest):
                return newest
            prepared = prepare_copy(Copy(), newest.document().snapshot)
            return SavedCopy(newest, deliver(prepared, None, progress), prepared.losses, prepared.warnings)

        def saved(result: SavedCopy | Edited) -> None:
            if isinstance(result, Edited):
                assert way_back
                way_back.tell_news(result)
                return
            workspace.document.mark_saved(edits)
            workspace.changed.emit()
            view.main_window.places.add_saved(result.copy.address.path)
            if way_back:
                way_back.take_with(way_back.from_callers_session(result))
            else:
                self._move_to(result, copies_line=True)

        self._saving.start(save, saved, lambda error: self.ask_to_save().fail(error))

    def ask_to_save(self, then: Callable[[], object] | None = None) -> SaveDialog:
        """Open the Save dialog. After a save the tab moves to the copy, unless `then` is given to be called instead."""
        dialog = SaveDialog(self._view)
        original = Edited.of(self._workspace.document)

        def note_what_was_saved() -> None:
            nonlocal original
            original = Edited.of(self._workspace.document)._replace(loaded=dialog.snapshot.loaded)

        def finished() -> None:
            if dialog.result_of_save and self._way_back:
                saved = self._way_back.from_callers_session(SavedCopy(original, dialog.result_of_save))
                self._stay_in(saved, went_on=False)
            elif dialog.result_of_save and then:
                then()
            elif dialog.result_of_save:
                self._move_to(SavedCopy(original, dialog.result_of_save), copies_line=False)

        dialog.delivered.connect(note_what_was_saved)
        dialog.delivered.connect(lambda copy: self._view.main_window.places.add_saved(copy.address.path))
        dialog.finished.connect(finished)
        dialog.open()
        return dialog

    def _offer_way_back(self, saved: SavedCopy | None) -> None:
        if (caller := self._view.main_window.caller) and caller.is_waiting:
            self._remove_card()
            self._way_back = WayBack(self._view, caller, self._saving, self._stay_in, saved)

    def _stay_in(self, saved: SavedCopy, went_on: bool) -> None:
        """Move the tab to a saved copy that the waiting agent has not switched to, and offer the way back there."""

        def arrived(resumer: Resumer) -> None:
            resumer._offer_way_back(saved)
            if went_on:
                resumer._say_outgrown(saved.original)

        self._move_to(saved, copies_line=False, then=arrived)

    def _set_saving(self, is_saving: bool) -> None:
        self._view.is_saving = is_saving
        self._view.bar.offer_resuming(self._view.resume is not None, is_saving)
        self._view.main_window.refresh()

    def _move(
        self, to: Edited | Delivered, then: Callable[["Resumer"], object], otherwise: Callable[[InspectorError], object]
    ) -> None:
        def end() -> None:
            self._is_moving = False
            self._set_saving(False)

        def arrived(view: SessionView) -> None:
            end()
            then(view.part(Resumer))

        def failed(error: InspectorError) -> None:
            end()
            otherwise(error)

        self._is_moving = True
        self._set_saving(True)
        self._view.main_window.opener.move(self._view, to if isinstance(to, Edited) else to.address, arrived, failed)

    def _move_to(
        self, saved: SavedCopy, copies_line: bool, then: Callable[["Resumer"], object] = lambda _: None
    ) -> None:
        view = self._view

        def arrived(resumer: Resumer) -> None:
            resumer._arrive(saved, copies_line)
            then(resumer)

        def failed(error: InspectorError) -> None:
            view.banners.put(_BANNER, f"It was saved as {saved.copy.address.path}, but that did not open. {error}")

        self._move(saved.copy, arrived, failed)

    def _arrive(self, saved: SavedCopy, copies_line: bool) -> None:
        """Set up the tab of a copy that has just replaced its original: show how to resume, and watch the original."""
        copy = saved.copy
        self._view.resume = copy.how
        self._set_saving(False)
        refused = [STILL_REFUSED, *copy.refused] if copy.refused else []
        self._show_card(
            "Saved as a new session.",
            _is_running(saved.original) if copies_line else None,
            [copy.advice, copy.recall_obstacle, *saved.notes, "" if copy.how else f"It is in {copy.address.path}"],
            [*refused, *saved.warnings],
        )
        self.original = OriginalWatch(saved.original, self)
        self.original.went_on.connect(self._say_outgrown)

    def _show_card(
        self, news: str, is_running: bool | None, notes: Sequence[str], warnings: Sequence[str] = ()
    ) -> None:
        """Show the card that says how to resume, and copy the command that suits whether the agent `is_running`.

        If `is_running` is None, the clipboard is left as it is.
        """
        self._remove_card()
        how, session = self._view.resume, self._workspace.document.session
        lines = ResumeLines(how, session.agent) if how else None
        where = lines.copy_best(is_running) if lines and is_running is not None else ""
        self.card = ResumeCard(lines, f"{news} {where}".strip(), notes, warnings)
        self._work_at_card = work_in(session)
        self.card.dismissed.connect(self._remove_card)
        self._view.add_above_bar(self.card)
        self._view.bar.show_resume_button(False)

    def _remove_card(self) -> None:
        if self.card is not None:
            self.card.hide()
            self.card.deleteLater()
            self.card = None
            self._view.bar.show_resume_button(True)

    def _note_growth(self) -> None:
        """Remove the resume card and stop watching the original, once the agent has worked in this session."""
        if (self.card or self.original) and work_in(self._workspace.document.session) > self._work_at_card:
            self._remove_card()
            if (watch := self.original) is not None:
                self.original = None
                watch.check(last=True)
                if _BANNER in self._view.banners.texts:
                    self._say_outgrown(watch.original)

    def _say_outgrown(self, original: Edited) -> None:
        view, session = self._view, original.loaded.ledger.session
        self._remove_card()
        if self._way_back:
            self._way_back.hide()
        choices = [("Open the original", lambda: view.main_window.opener.open(session.address))]
        if self.original is not None:
            choices.insert(0, ("Save again", lambda: self._save_again(original)))
        view.banners.put(_BANNER, f"{session.agent} went on in the original, and this copy lacks that.", choices)

    def _save_again(self, original: Edited) -> None:
        """Go back to the original with the edits that were saved, and save it as it is now."""
        if not self._view.is_saving:
            self._move(original, Resumer.save_and_resume, lambda error: self._view.banners.put(_BANNER, str(error)))


class OriginalWatch(QObject):
    """An `OriginalWatch` polls the original of a saved copy, and emits `went_on` if the agent does more work there."""

    went_on = Signal(object)

    def __init__(self, original: Edited, parent: QObject) -> None:
        super().__init__(parent)
        self.original = original
        self._newest, self._work = original.loaded, work_in(original.loaded.ledger.session)
        self._reading = Job(self, patient=True)
        self._timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self._timer.timeout.connect(self.check)
        self._timer.start()

    def check(self, last: bool = False) -> None:
        """Read the original again if it has changed. After the `last` check, the watch deletes itself."""
        newest = self._newest
        has_changed = self._timer.isActive() and newest.source.change() in (FileChange.GREW, FileChange.REWRITTEN)
        if has_changed and (last or not self._reading.busy):
            # A file that cannot be read just now is tried again at the next check.
            self._reading.start(
                lambda progress: load(newest.ledger.session.address, progress, newest), self._compare, lambda _: None
            )
        if last:
            self._timer.stop()
            self._reading.busy_changed.connect(self.deleteLater)
            if not self._reading.busy:
                self.deleteLater()

    def _compare(self, loaded: Loaded) -> None:
        self._newest = loaded
        if work_in(loaded.ledger.session) > self._work:
            self._timer.stop()
            self.went_on.emit(self.original)


def _is_running(session: Edited) -> bool:
    return time.time() - session.loaded.source.status.st_mtime < _STILL_RUNNING_SECONDS
