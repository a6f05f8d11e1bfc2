"""This module hands a saved copy back to the agent that opened the window with `/inspect`, and closes the window."""

from collections.abc import Callable
from typing import NamedTuple

from inspector.model.errors import Progress
from inspector.operations.delivery import Delivered
from inspector.operations.inspecting import has_gone_on, moving_into, steps_taken
from inspector.operations.resuming import Edited
from inspector.ui.kit.jobs import Job
from inspector.ui.shell.caller import Caller
from inspector.ui.shell.session_view import SessionView

_BANNER = "caller"


class SavedCopy(NamedTuple):
    """A `SavedCopy` is a copy on disk, with the session that it was made from and the sentences to show about it."""

    original: Edited
    copy: Delivered
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


class WayBack:
    """A `WayBack` returns the user to the waiting agent, from a tab with that agent's session or a copy of it."""

    def __init__(
        self,
        view: SessionView,
        caller: Caller,
        job: Job,
        stay: Callable[[SavedCopy, bool], object],
        saved: SavedCopy | None,
    ) -> None:
        """Show a banner that offers to return to the agent.

        `saved` is given if the tab shows a saved copy. `stay` is called if the window stays open, with the copy and
        with whether the agent has gone on without it.
        """
        self._view, self._caller, self._job, self._stay, self._saved = view, caller, job, stay, saved
        session = view.workspace.document.session
        self._agent = session.agent
        if caller.steps_known is None:
            caller.steps_known = steps_taken(session)
        text = f"{self._agent} is waiting. Save and resume closes this window, and you carry on there in the copy."
        choice = "Carry on in this copy" if saved else "Go back without changes"
        view.banners.put(_BANNER, text, [(choice, self.take)], warning=False, dismiss=False)
        view.bar.show_resume_button(False)

    def is_news(self, newest: Edited) -> bool:
        """Return whether the agent has gone on since the user was last told. Any thread may ask."""
        return not self._saved and steps_taken(newest.loaded.ledger.session) != self._caller.steps_known

    def tell_news(self, newest: Edited) -> None:
        """Tell the user of the new messages, which the next Save and resume then takes along."""
        self._caller.steps_known = steps_taken(newest.loaded.ledger.session)
        text = (
            f"{self._agent} has gone on since you opened this, so nothing was saved or switched. "
            "When it has finished its turn, Save and resume again: the copy will have the new messages too."
        )
        self._view.banners.put(_BANNER, text, dismiss=False)

    def hide(self) -> None:
        self._view.banners.remove(_BANNER)

    def from_callers_session(self, saved: SavedCopy) -> SavedCopy:
        """Return `saved` with the waiting agent's own session as its original, even if it is a copy of a copy.

        That session is the one in which the agent may have gone on.
        """
        return saved._replace(original=self._saved.original) if self._saved else saved

    def take(self) -> None:
        """Return to the agent with the session that this tab has on disk."""
        if self._view.is_saving:
            return
        if self._saved and self._caller.is_waiting:
            self.take_with(self._saved)
        else:
            self._view.main_window.close()

    def take_with(self, saved: SavedCopy) -> None:
        """Name the copy to the agent and close the window, unless the agent has gone on or has stopped waiting."""

        def compare(progress: Progress) -> tuple[bool, int]:
            return has_gone_on(saved.original.loaded, progress), saved.original.document().unedited.total

        def compared(result: tuple[bool, int]) -> None:
            went_on, tokens_before = result
            answer = moving_into(saved.copy, tokens_before, [*saved.notes, *saved.warnings])
            if went_on or not (self._caller.answer(answer) and self._view.main_window.close()):
                self._stay(saved, went_on)

        self._job.start(compare, compared)
