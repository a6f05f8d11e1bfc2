"""This feature keeps an open session up to date.

It reads whatever the agent adds to the file, and replaces the first estimates of older rows by exact token counts.
"""

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication

from inspector.context.turns import turns_of
from inspector.document.following import Reloaded, reload
from inspector.files.source import FileChange
from inspector.model.edits import Snip
from inspector.model.errors import InspectorError, Progress
from inspector.model.session import Address
from inspector.operations.resuming import sequel_of
from inspector.text.wording import one_line, plural
from inspector.ui.kit.jobs import Job
from inspector.ui.shell.actions import SessionAction
from inspector.ui.shell.session_view import SessionView
from inspector.ui.shell.window import MainWindow

_POLL_MILLISECONDS = 1000
_BANNER = "file"


def install(window: MainWindow) -> None:
    window.on_session(lambda view: view.keep(Follower(view)))
    window.commands.add(
        SessionAction("reload", "file", "Re&load", lambda view: view.part(Follower).reload(), "F5", 2),
        SessionAction(
            "follow",
            "file",
            "&Follow the Running Session",
            lambda view: view.part(Follower).toggle(),
            "Ctrl+T",
            group=2,
            checked=lambda view: view.part(Follower).following,
        ),
    )


class Follower(QObject):
    """A `Follower` polls one session's file, and reloads it or shows a banner when it has changed."""

    def __init__(self, view: SessionView) -> None:
        super().__init__(view)
        self._view, self._workspace = view, view.workspace
        self._reading, self._counting = Job(self), Job(self, patient=True)
        self._told = FileChange.NONE
        self.following = True
        self._is_paused = False
        """Automatic reloading is paused after a reload that failed or would have lost edits.

        It goes on once the user has reloaded the session or switched following on again.
        """
        self._sequel = _Sequel(view)
        timer = QTimer(self, interval=_POLL_MILLISECONDS)
        timer.timeout.connect(self.check)
        timer.start()
        self._count()

    def toggle(self) -> None:
        self.following = not self.following
        self._told, self._is_paused = FileChange.NONE, False
        self.check()
        self._view.main_window.commands.refresh()

    def check(self) -> None:
        if self._reading.busy or self._view.is_saving or any(delay() for delay in self._view.delays):
            return
        if self.following and not self._in_the_middle_of_something():
            self._sequel.check()
        session = self._workspace.document.session
        change = self._workspace.document.loaded.source.change()
        if change is FileChange.GREW and self._may_read_unasked():
            self.reload(unasked=True)
        elif change is not self._told:
            self._told = change
            banners, again = self._view.banners, ("Reload", self.reload)
            if change is FileChange.GREW:
                choices = [again] if self.following else [again, ("Follow", self.toggle)]
                banners.put(_BANNER, f"{session.agent} has written more since this was read.", choices, warning=False)
            elif change is FileChange.REWRITTEN:
                banners.put(_BANNER, "The file was rewritten. What you see is from before that.", [again])
            elif change is FileChange.REMOVED:
                banners.put(_BANNER, "The file was removed or moved. What you see is from before that.")
            else:
                banners.remove(_BANNER)

    def reload(self, dropping_edits: bool = False, unasked: bool = False) -> None:
        document = self._workspace.document
        loaded, done, undone = document.loaded, list(document.done), list(document.undone)

        def finished(result: Reloaded) -> None:
            if self._view.is_saving or (unasked and not self._may_read_unasked()):
                self._count()
            elif (document.done, document.undone) != (done, undone):
                self.reload(dropping_edits, unasked)
            elif result.lost and not dropping_edits:
                self._ask_about(result.lost)
            else:
                self._adopt(result)

        self._counting.cancel()
        self._reading.start(lambda progress: reload(loaded, done, undone, progress), finished, self._failed)

    def _may_read_unasked(self) -> bool:
        return self.following and not self._is_paused and not self._in_the_middle_of_something()

    def _in_the_middle_of_something(self) -> bool:
        """Return whether the user is busy with something that an automatic reload would disturb.

        A reload plans the preview afresh, which must not lose a drag, the ticks in a plan or a typed summary.
        """
        workspace, proposal = self._workspace, self._workspace.proposal
        simple = len(workspace.selection) and proposal and all(isinstance(edit, Snip) for edit in proposal.edits)
        dragging = QApplication.mouseButtons() != Qt.MouseButton.NoButton
        is_elsewhere = QApplication.activeModalWidget() or workspace.shown is not workspace.context
        is_planning = proposal and (proposal.outcome == "working" or (proposal.edits and not simple))
        return bool(dragging or is_elsewhere or is_planning or any(loss() for loss in self._view.losses))

    def _adopt(self, result: Reloaded) -> None:
        self._told, self._is_paused = FileChange.NONE, False
        self._view.banners.remove(_BANNER)
        self._workspace.document.adopt(result.loaded, result.done, result.undone)
        self._workspace.reloaded(result.new_row)
        self._count()

    def _ask_about(self, lost: int) -> None:
        text = f"The session has changed so that {plural(lost, 'edit')} of yours can no longer be made."
        self._pause(f"{text} What you see is from before that.", "Reload without them", dropping_edits=True)

    def _failed(self, error: InspectorError) -> None:
        self._pause(str(error), "Try again", dropping_edits=False)

    def _pause(self, text: str, choice: str, dropping_edits: bool) -> None:
        self._is_paused, self._told = True, self._workspace.document.loaded.source.change()
        self._view.banners.put(_BANNER, text, [(choice, lambda: self.reload(dropping_edits))])

    def _count(self) -> None:
        """Count the rows that are no longer sent in the background, so that bringing one back does not stall."""
        ledger = self._workspace.document.loaded.ledger

        def count(progress: Progress) -> None:
            counted = ledger.fully_counted(progress)
            counted.prepare()
            _ = turns_of(counted).steps

        if ledger.counts.estimated.any():
            # It can only fail if the file has changed, which the next check says.
            self._counting.start(count, lambda _: None, lambda _: self.check())


class _Sequel(QObject):
    """A `_Sequel` watches for another file in which the agent continues the session, and moves the tab to it.

    The tab moves only to a file that appears while it is open or, if the tab shows a copy that we saved, to any such
    file. Otherwise nobody could look at a backup of a session that its agent still has.
    """

    def __init__(self, view: SessionView) -> None:
        super().__init__(view)
        self._view, self._looking = view, Job(self, patient=True)
        self._is_new = view.workspace.document.session.saved is not None
        self._seen: Address | None = None
        self._is_settled = False

    def check(self) -> None:
        how, address = self._view.resume, self._view.address
        if how and (how.copy or how.find_sequel) and not (self._is_settled or self._looking.busy):
            self._looking.start(lambda _: sequel_of(address, how), self._found)

    def _found(self, sequel: Address | None) -> None:
        view = self._view
        # The other file has to be seen twice, as the first time it may be only half written.
        was_seen, self._seen = sequel == self._seen, sequel
        if sequel is None:
            self._is_new = True
        elif not self._is_new:
            self._is_settled = True
        elif was_seen and not view.is_saving:
            self._is_settled = True
            if view.holds_work:
                self._offer(sequel)
            else:
                view.main_window.opener.move(view, sequel, _say_moved, lambda _: self._offer(sequel))

    def _offer(self, sequel: Address) -> None:
        view = self._view
        text = f"{view.workspace.document.session.agent} has gone on with this session in another file."
        view.banners.put("sequel", text, [("Open it", lambda: view.main_window.opener.open(sequel))])


def _say_moved(view: SessionView) -> None:
    text = f"This tab has followed {view.workspace.document.session.agent} to {view.address.path}"
    view.banners.put("sequel", one_line(text, 2000), warning=False)
