"""This module holds the controls that put a policy to use inside an agent, and that stop it again.

The threshold screen and the Policy panel share them.
"""

from collections.abc import Callable

from msgspec import structs
from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from inspector.formats.registry import agent_named
from inspector.model.errors import InspectorError
from inspector.operations import connecting
from inspector.replay.policy import Policy
from inspector.text.wording import escape_controls, one_line
from inspector.ui.kit.widgets import STRETCH, Dialog, button, code_font, column, label, named, row, set_role

UNJUDGED = "No real provider has judged the requests that this makes."


def format_that_runs_policies(agent: str) -> str | None:
    """Return the format of the agent with this name, or None if a policy cannot run inside that agent."""
    return next((name for name in _formats_that_run_policies() if agent_named(name) == agent), None)


def why_no_policy_runs_in(agent: str) -> str:
    able = " and ".join(map(agent_named, _formats_that_run_policies()))
    return f"{agent} allows no such thing: our compaction can run only inside {able}."


def _formats_that_run_policies() -> list[str]:
    return [name for name in connecting.connectable() if not connecting.extension_of(name).cannot_compact]


def _unnamed(policy: Policy) -> Policy:
    return structs.replace(policy, name="", notes=())


class UseInAgent(QWidget):
    """`UseInAgent` says which policy runs in an agent, and has the buttons that install the offered one or stop it.

    A press on "Use in ..." calls `asked`, which answers by calling `confirm` with the policy's figures.
    """

    changed = Signal()
    """`changed` is emitted when the user has installed or stopped a policy."""

    def __init__(self, asked: Callable[[], object], role: str = "", stacked: bool = False) -> None:
        super().__init__()
        self._format = ""
        self._offered: Policy | None = None
        self.installed: Policy | None = None
        self._is_ready = False
        self.status, self._note = label(wrap=True), label(UNJUDGED, "muted", wrap=True)
        self.use, self.stop = button("", asked, role), button("Stop using it…", self._confirm_stop)
        words = column(self.status, self._note, spacing=2)
        if stacked:
            self.setLayout(column(words, row(self.use, self.stop, STRETCH), spacing=6))
        else:
            self.setLayout(row(words, self.stop, self.use, spacing=12, grow=words))

    def offer(self, its_format: str, policy: Policy, is_ready: bool = True) -> None:
        """Set the policy that the "Use in ..." button would install, and the agent, named by its format, that gets it.

        Pass False for `is_ready` to disable the button while the policy's cost and loss are still being worked out.
        """
        is_other_agent = its_format != self._format
        self._format, self._offered, self._is_ready = its_format, policy, is_ready
        if is_other_agent:
            self._look()
        else:
            self._show()

    def confirm(self, details: str, figures: str, costs_more: bool) -> None:
        """Show what installing the offered policy does and writes, and install it if the user agrees."""
        assert self._offered
        agent = agent_named(self._format)
        words = [
            (details, ""),
            (figures, "warning" if costs_more else ""),
            *((warning, "warning") for warning in connecting.warnings_for(self._format)),
            (f"When it cannot run safely, {agent} writes its own summary as usual. {UNJUDGED}", "muted"),
        ]
        self._ask(self._offered, f"Use this compaction in {agent}?", "Use it", words)

    def showEvent(self, event: QShowEvent) -> None:
        if self._format:
            self._look()

    def _confirm_stop(self) -> None:
        agent = agent_named(self._format)
        words = [(f"{agent} will compact with its own summary again. It stays connected, so /inspect still works.", "")]
        self._ask(None, f"Stop using our compaction in {agent}?", "Stop using it", words)

    def _ask(self, policy: Policy | None, question: str, answer: str, words: list[tuple[str, str]]) -> None:
        dialog = UseDialog(self, self._format, policy, question, answer, words)
        dialog.carried_out.connect(self._look)
        dialog.carried_out.connect(self.changed)
        dialog.open()

    def _look(self) -> None:
        self.installed = connecting.connection_of(self._format).policy
        self._show()

    def _show(self) -> None:
        agent, installed = agent_named(self._format), self.installed
        is_in_use = bool(installed and self._offered and _unnamed(installed) == _unnamed(self._offered))
        if installed is None:
            self.status.setText(f"{agent} compacts with its own summary now.")
        else:
            lead = "In use in" if is_in_use else "Another setting is in use in"
            self.status.setText(f"{lead} {agent}: {one_line(installed.name, 80)}.")
        set_role(self.status, "good" if is_in_use else "")
        self.use.setText(f"Use in {agent}…")
        self.use.setAccessibleName(f"Use in {agent}")
        self.use.setEnabled(self._is_ready)
        self.use.setVisible(not is_in_use)
        self.stop.setVisible(installed is not None)


class UseDialog(Dialog):
    """A `UseDialog` lists the files that installing a policy changes, and changes them once the user agrees.

    A `policy` of None takes the installed one out. `words` are the paragraphs above the list, each with its role.
    """

    carried_out = Signal()

    def __init__(
        self,
        parent: QWidget,
        its_format: str,
        policy: Policy | None,
        question: str,
        answer: str,
        words: list[tuple[str, str]],
    ) -> None:
        super().__init__(parent, question.removesuffix("?"))
        self._format, self._policy = its_format, policy
        self.words = [label(text, role, wrap=True) for text, role in words]
        self.changes = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "Changes to your files")
        self.changes.setFont(code_font(self.font()))
        self.problem, self._agree = label(role="danger", wrap=True), button(answer, self._carry_out, "primary")
        self.problem.hide()
        afterwards = label(f"Afterwards: {connecting.extension_of(its_format).usage}", "muted", wrap=True)
        heading, buttons = (
            label(question, "heading", scale=1.25),
            row(STRETCH, button("Cancel", self.reject), self._agree),
        )
        parts = (heading, *self.words, self.changes, afterwards, self.problem)
        self.setLayout(column(*parts, buttons, margins=20, spacing=10, grow=self.changes))
        self.resize(620, 440)
        try:
            lines = connecting.plan_connection(its_format, policy).as_lines()
            self.changes.setPlainText(escape_controls("\n".join(lines)))
        except InspectorError as error:
            self._refuse(error)

    def _carry_out(self) -> None:
        """Plan again and make the changes, as the user's files may have changed since they were shown."""
        try:
            connecting.carry_out(connecting.plan_connection(self._format, self._policy))
        except InspectorError as error:
            self._refuse(error)
        else:
            self.accept()
        self.carried_out.emit()

    def _refuse(self, error: InspectorError) -> None:
        self.problem.setText(escape_controls(str(error)))
        self.problem.show()
        self._agree.setEnabled(False)
