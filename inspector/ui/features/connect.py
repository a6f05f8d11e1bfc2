"""This feature adds the dialog that connects an agent, and that removes its extension again."""

from functools import partial
from typing import NamedTuple

from PySide6.QtWidgets import QButtonGroup, QGridLayout, QPlainTextEdit, QRadioButton

from inspector.formats.registry import agent_named
from inspector.model.errors import InspectorError
from inspector.operations import connecting
from inspector.text.wording import escape_controls
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.widgets import STRETCH, Dialog, button, code_font, column, label, named, row, set_role
from inspector.ui.shell.actions import WindowAction
from inspector.ui.shell.window import MainWindow

_ABOUT = (
    "A connected agent opens this window on the session that you are in, and carries on in the copy that you save. "
    "Connecting adds nothing to its requests, and nothing runs in the background."
)


def install(window: MainWindow) -> None:
    window.commands.add(
        WindowAction("connect", "file", "Connect an A&gent…", lambda w: ConnectDialog(w).open(), group=4)
    )


class _Offer(NamedTuple):
    """An `_Offer` holds one agent's state, and what each of the two buttons would do to it."""

    connection: connecting.Connection
    connect: connecting.Changes | None
    remove: connecting.Changes | None
    warnings: list[str]


def _offer_for(name: str) -> _Offer:
    connection, warnings = connecting.connection_of(name), connecting.warnings_for(name)
    try:
        connect = None if connection.is_current else connecting.plan_connection(name, connection.policy)
        return _Offer(connection, connect, connecting.plan_removal(name) if connection.is_connected else None, warnings)
    except InspectorError as error:
        return _Offer(connection, None, None, [str(error), *warnings])


class ConnectDialog(Dialog):
    """A `ConnectDialog` lists the agents with their states, and shows what would be changed for the chosen one."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window, "Connect an Agent")
        names = connecting.connectable()
        self._offers: dict[str, _Offer] = {}
        self._job = Job(self)
        self.choices = {name: named(QRadioButton(agent_named(name)), agent_named(name)) for name in names}
        self.states = {name: label(role="muted") for name in names}
        group, agents = QButtonGroup(self), QGridLayout()
        for at, name in enumerate(names):
            group.addButton(self.choices[name])
            agents.addWidget(self.choices[name], at, 0)
            agents.addWidget(self.states[name], at, 1)
        agents.setHorizontalSpacing(20)
        agents.setColumnStretch(1, 1)
        in_front = window.view.workspace.document.session.format if window.view else ""
        self.choices.get(in_front, self.choices[names[0]]).setChecked(True)
        group.buttonToggled.connect(self._show)
        self.usage, self.warning, self._caption = (
            label(wrap=True),
            label(role="warning", wrap=True),
            label(role="muted"),
        )
        self.changes = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "Changes to your files")
        self.changes.setFont(code_font(self.font()))
        self.connect_button = button("Connect", partial(self._carry_out, removing=False), "primary")
        self.remove_button = button("Remove", partial(self._carry_out, removing=True))
        opening = (label("Connect an agent", "heading", scale=1.25), label(_ABOUT, "muted", wrap=True), agents)
        buttons = row(self.remove_button, STRETCH, button("Close", self.reject), self.connect_button)
        details = (self.usage, self.warning, self._caption, self.changes)
        self.setLayout(column(*opening, *details, buttons, margins=20, spacing=10, grow=self.changes))
        self.resize(640, 470)
        self.finished.connect(self._job.cancel)
        self._job.busy_changed.connect(self._show)
        self._look()

    @property
    def _chosen(self) -> str:
        return next(name for name, choice in self.choices.items() if choice.isChecked())

    def _look(self) -> None:
        names = list(self.choices)
        self._job.start(lambda _: {name: _offer_for(name) for name in names}, self._offers.update)

    def _show(self) -> None:
        for name, each in self._offers.items():
            self.states[name].setText(_state(each.connection))
            set_role(self.states[name], "good" if each.connection.is_current else "muted")
        offer = None if self._job.busy else self._offers.get(self._chosen)
        self.connect_button.setEnabled(bool(offer and offer.connect))
        self.remove_button.setEnabled(bool(offer and offer.remove))
        if offer is None:
            return
        extension, action = connecting.extension_of(self._chosen), "Update" if offer.remove else "Connect"
        self.connect_button.setText(action if offer.connect else "Connect")
        self.usage.setText(f"{extension.usage} {extension.cannot_compact}".strip())
        self.warning.setText(escape_controls(" ".join(offer.warnings)))
        self.warning.setVisible(bool(offer.warnings))
        changes = offer.connect or offer.remove
        self._caption.setText(f"{action if offer.connect else 'Remove'} will do this:" if changes else "")
        self.changes.setPlainText(escape_controls("\n".join(changes.as_lines() if changes else ())))

    def _carry_out(self, removing: bool) -> None:
        """Plan again and make the changes, as the user's files may have changed since they were shown."""
        name = self._chosen
        try:
            policy = connecting.connection_of(name).policy
            changes = connecting.plan_removal(name) if removing else connecting.plan_connection(name, policy)
            connecting.carry_out(changes)
        finally:
            self._look()


def _state(connection: connecting.Connection) -> str:
    if not connection.is_connected:
        return "Not connected"
    state = "Connected" if connection.is_current else "Connected, but needs an update"
    return f"{state}. Your policy runs in it." if connection.policy else state
