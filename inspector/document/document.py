"""This module defines `Document`, which is an open session with the undo history of its edits."""

from collections.abc import Sequence
from typing import NamedTuple

from inspector.compaction.proposal import Proposal
from inspector.context.derive import derive
from inspector.context.view import Context
from inspector.document.loading import Loaded
from inspector.files.source import FileChange
from inspector.formats.writing.naming import has_edited_name
from inspector.model.edits import Edit
from inspector.model.errors import EditError, InspectorError
from inspector.model.message import Kind
from inspector.model.session import Session
from inspector.replay.policy import Policy
from inspector.replay.presets import preset
from inspector.replay.session_policy import session_policy
from inspector.text.wording import EDITED, one_line, title_from
from inspector.tokens.windows import Window, window_of

NEARLY_FULL = 0.85
"""Once the context reaches this share of the agent's threshold, the window warns and offers to free space."""
_STEPS_REMEMBERED = 3


class UndoStep(NamedTuple):
    """An `UndoStep` holds the edits of one action by the user, which are undone and redone together."""

    title: str
    edits: tuple[Edit, ...]


class Snapshot(NamedTuple):
    """A `Snapshot` is a document's state at one moment. It is immutable, so a worker thread can use it."""

    loaded: Loaded
    context: Context
    window: Window
    compacts_at: int | None
    title: str

    @property
    def largest(self) -> int:
        """Return the largest context that the agent takes without compacting: its threshold, or else the window."""
        return self.compacts_at or self.window.size

    def after(self, proposal: Proposal) -> "Snapshot":
        return self._replace(context=proposal.after)

    def missed(self) -> str:
        """Return a warning if the session's file has changed since it was read, or else an empty text."""
        change = self.loaded.source.change()
        if change is FileChange.GREW:
            agent = self.context.session.agent
            return (
                f"{agent} has written more since this session was read. Reload it first, or the new session lacks that."
            )
        if change is FileChange.REWRITTEN:
            return "The file was rewritten after it was read. Reload it first, or the new session is of the old text."
        return ""


class Document:
    def __init__(self, loaded: Loaded, chosen_window: int | None = None) -> None:
        self.chosen_window = chosen_window
        self.done: list[UndoStep] = []
        self.undone: list[UndoStep] = []
        self._saved: tuple[Edit, ...] = ()
        self.adopt(loaded)
        self.title = _title(self.session)

    def adopt(
        self, loaded: Loaded, done: Sequence[UndoStep] | None = None, undone: Sequence[UndoStep] | None = None
    ) -> None:
        """Replace the loaded session by one with better token counts, or by a later reading of the same file.

        For a later reading, `done` and `undone` are the undo and redo steps with their rows renumbered for it.
        """
        was_saved = self.edits == self._saved
        self.loaded = loaded
        self._policy: tuple[Window, Policy] | None = None
        self.done = list(self.done if done is None else done)
        self.undone = list(self.undone if undone is None else undone)
        if was_saved:
            self._saved = self.edits
        self.unedited: Context = derive(loaded.ledger)
        self._contexts: dict[int, Context] = {}
        """This caches the context for each nearby number of applied steps, so that undo and redo need not derive it."""
        self._derive()

    @property
    def session(self) -> Session:
        return self.loaded.ledger.session

    @property
    def window(self) -> Window:
        return window_of(self.session, self.chosen_window)

    @property
    def policy(self) -> Policy:
        """Return the compaction policy that the session's own agent follows."""
        if self._policy is None or self._policy[0] != self.window:
            self._policy = self.window, session_policy(self.loaded.ledger, self.window)
        return self._policy[1]

    @property
    def compacts_at(self) -> int | None:
        """Return the threshold at which the session's own agent compacts, or None if it has none that we know."""
        return (
            self.policy.compress.threshold(self.window.size) if self.policy.agent and self.policy.compress.on else None
        )

    @property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.loaded, self.context, self.window, self.compacts_at, self.title)

    def adapted(self, policy: Policy) -> Policy:
        """Return the policy, with this session's threshold in it if it is the preset of the session's own agent."""
        return self.policy if self.policy.agent and policy == preset(self.policy.agent) else policy

    @property
    def edits(self) -> tuple[Edit, ...]:
        return tuple(edit for step in self.done for edit in step.edits)

    @property
    def unsaved(self) -> bool:
        return bool(self.done) and self.edits != self._saved

    def mark_saved(self, edits: tuple[Edit, ...]) -> None:
        self._saved = edits

    def is_current(self, proposal: Proposal) -> bool:
        return proposal.before.session is self.session and proposal.before.edits == self.context.edits

    def apply(self, proposal: Proposal) -> None:
        if not proposal.edits:
            raise EditError(proposal.title)
        if not self.is_current(proposal):
            raise EditError("The session changed after this edit was previewed; select it again.")
        self.done.append(UndoStep(proposal.title, proposal.edits))
        self.undone.clear()
        self._contexts = {steps: context for steps, context in self._contexts.items() if steps < len(self.done)}
        if proposal.before is self.context:
            self._contexts[len(self.done)] = proposal.after
        self._derive()

    def replace_edits(self, steps: Sequence[UndoStep]) -> None:
        self.done, self.undone, self._contexts = list(steps), [], {}
        self._derive()

    def undo(self) -> None:
        if self.done:
            self.undone.append(self.done.pop())
            self._derive()

    def redo(self) -> None:
        if self.undone:
            self.done.append(self.undone.pop())
            self._derive()

    def _derive(self) -> None:
        now = len(self.done)
        near = {steps: context for steps, context in self._contexts.items() if abs(steps - now) <= _STEPS_REMEMBERED}
        if now and now not in near:
            near[now] = derive(self.loaded.ledger, self.edits)
        self._contexts = near
        self.context: Context = near[now] if now else self.unedited


def _title(session: Session) -> str:
    """Return the title to show: the agent's own, else the user's first request, else the file's name.

    The title of a saved copy is marked as edited.
    """
    requests = (row for row, message in enumerate(session.messages) if message.kind is Kind.USER and message.size)
    try:
        title = one_line(session.title or title_from(map(session.typed, requests)), 100)
    except InspectorError:
        title = ""
    title = title or session.address.path.name
    is_copy = session.saved or (session.address.session is None and has_edited_name(session.address.path))
    return title.removesuffix(EDITED) + EDITED if is_copy else title
