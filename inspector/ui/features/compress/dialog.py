"""This module holds the dialog in which the user chooses who writes a summary, and agrees to send them the messages.

The writer is the user's own agent or a model on a server.
"""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QWidget

from inspector.model.errors import InspectorError, Progress
from inspector.summaries.endpoints import MAKERS, Api, Endpoint, SummaryError, origin_of, remembered
from inspector.summaries.keys import ApiKey, environment_key
from inspector.summaries.own_agent import Installed, OwnAgent, prepare
from inspector.text.numbers import format_estimate, format_tokens
from inspector.text.wording import one_line, plural
from inspector.ui.features.compress.composer import Order
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.number_box import NumberBox
from inspector.ui.kit.widgets import STRETCH, Dialog, button, column, frame, label, menu_text, plain_tip, row, set_role


class _Service(NamedTuple):
    label: str
    api: Api
    url: str = ""


_SERVICES = (
    _Service("Ollama", Api.OPENAI, "http://localhost:11434/v1"),
    _Service("llama.cpp", Api.OPENAI, "http://localhost:8080/v1"),
    _Service("OpenAI", Api.OPENAI, MAKERS[Api.OPENAI]),
    _Service("Anthropic", Api.ANTHROPIC, MAKERS[Api.ANTHROPIC]),
    _Service("Another OpenAI-compatible server", Api.OPENAI),
    _Service("Another Anthropic-compatible server", Api.ANTHROPIC),
)
_MASKING = "Keys and passwords that are found are masked first."
_WIDTH = 520
# Seconds to wait for the next key, so that the agent is not started for each letter of a model's name.
_TYPING_PAUSE = 0.4


def _service_of(last: Endpoint | None) -> _Service:
    return next(one for one in _SERVICES if last is None or (one.api is last.api and one.url in (last.url, "")))


class ModelDialog(Dialog):
    def __init__(
        self, parent: QWidget, messages: int, tokens: int, agents: Sequence[Installed], send: Callable[[Order], object]
    ) -> None:
        super().__init__(parent, "Write the summary with a model")
        self._choices: list[Installed | _Service] = [*agents, *_SERVICES]
        self._messages, self._tokens, self._send = plural(messages, "message"), format_estimate(tokens), send
        self._origin, self._last = "", remembered()
        self._agent: OwnAgent | None = None
        """`_agent` is the chosen agent once it has said which model it would use, and None until then."""
        self._asking = Job(self)
        self.finished.connect(self._asking.cancel)
        self.notice = label(wrap=True)
        self.notice.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.send_button = button("Send", self._accept, "primary")
        self.send_button.setDefault(True)
        buttons = row(STRETCH, button("Cancel", self.reject), self.send_button)
        self.setLayout(
            column(self._form(), frame(row(self.notice, margins=10), "card"), buttons, margins=18, spacing=14)
        )
        self.setMinimumWidth(_WIDTH)
        self.service.currentIndexChanged.connect(self._choose_service)
        for signal in (self.url.textChanged, self.model.textChanged, self.key.textChanged, self.limit.valueChanged):
            signal.connect(self._refresh)

    def start_with(self, agent: Installed | None, focus: str) -> None:
        """Fill in the dialog with a focus and the given agent or, without one, the server that was used last."""
        self.service.setCurrentIndex(self._choices.index(agent or _service_of(self._last)))
        self._choose_service()
        self.focus.setText(focus)
        (self.focus if agent else self.model).setFocus()

    @property
    def _chosen(self) -> Installed | _Service:
        return self._choices[self.service.currentIndex()]

    def _form(self) -> QFormLayout:
        self.service = QComboBox()
        self.service.addItems([f"My {one.name}" if isinstance(one, Installed) else one.label for one in self._choices])
        self.focus = QLineEdit(placeholderText="Optional, such as “the database changes”")
        self.url = QLineEdit(placeholderText="The server's address")
        self.model = QLineEdit()
        self.limit = NumberBox("Its window", 0, 10_000_000, 4096, " tokens")
        self.limit.setToolTip("A range that exceeds the model's own window is sent in parts")
        self.key = QLineEdit()
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        self.keep_key = QCheckBox("Keep it in the system keyring")
        self._fields = form = QFormLayout(horizontalSpacing=12, verticalSpacing=8)
        names = ("Written &by", "&Endpoint", "&Model", "Its &window", "&Key", "", "&Focus on")
        fields = (self.service, self.url, self.model, self.limit, self.key, self.keep_key, self.focus)
        for name, field in zip(names, fields, strict=True):
            field.setAccessibleName(name.replace("&", "") or self.keep_key.text())
            form.addRow(name, field)
        return form

    def _choose_service(self) -> None:
        chosen = self._chosen
        is_server = isinstance(chosen, _Service)
        for field in (self.url, self.limit, self.key, self.keep_key):
            self._fields.setRowVisible(field, is_server)
        self.url.setText(chosen.url if isinstance(chosen, _Service) else "")
        self.model.clear()
        self.model.setPlaceholderText("Its name on that server" if is_server else "The one that it is set to use")
        self.limit.setValue(0)
        if self._last and chosen is _service_of(self._last):
            self.url.setText(self._last.url)
            self.model.setText(self._last.model)
            self.limit.setValue(min(self._last.window or 0, self.limit.maximum()))
        self._refresh()
        self.adjustSize()

    def _endpoint(self, service: _Service) -> Endpoint:
        return Endpoint(service.api, self.url.text().strip(), self.model.text().strip(), self.limit.value() or None)

    def _order(self) -> Order:
        chosen, secret = self._chosen, self.key.text().strip()
        if isinstance(chosen, Installed):
            assert self._agent
            return Order(self._agent, self.focus.text())
        key = ApiKey(secret, "the dialog") if secret else None
        return Order(self._endpoint(chosen), self.focus.text(), key, self.keep_key.isChecked())

    def _refresh(self) -> None:
        self._forget_key_of_another_host()
        self.keep_key.setEnabled(bool(self.key.text()))
        self._asking.cancel()
        self._agent = None
        if isinstance(chosen := self._chosen, Installed):
            self._ask_for_model(chosen, self.model.text().strip())
            return
        try:
            self._offer_server(self._endpoint(chosen))
        except SummaryError as error:
            self._offer(str(error), "muted", "Send", enabled=False)

    def _ask_for_model(self, agent: Installed, model: str) -> None:
        """Ask an agent in the background which model it would use, and enable sending only once it has answered."""
        action = f"Write it with my {agent.name}"

        def work(progress: Progress) -> OwnAgent:
            time.sleep(_TYPING_PAUSE if model else 0)
            return prepare(agent, model, progress=progress)

        def named(prepared: OwnAgent) -> None:
            self._agent = prepared
            notice = (
                f"{agent.name} will send the text of {self._messages}, up to {self._tokens} tokens, to "
                f"{prepared.recipient}. That counts as usage. It runs with no tools and saves no session."
            )
            self._offer(notice, "", action, enabled=True)
            self.send_button.setToolTip(plain_tip(agent.path))

        def failed(error: InspectorError) -> None:
            self._offer(str(error), "warning", action, enabled=False)

        self._offer(f"Asking {agent.name} which model it would use…", "muted", action, enabled=False)
        self._asking.start(work, named, failed)

    def _offer_server(self, endpoint: Endpoint) -> None:
        found = environment_key(endpoint)
        self.limit.setSpecialValueText(f"Assume {format_tokens(endpoint.assumed_window)} tokens")
        self.key.setPlaceholderText(f"From {found.source}" if found else "From the system keyring, if one is needed")
        notice = f"The text of {self._messages}, up to {self._tokens} tokens, will be sent to {endpoint.destination}."
        action = f"Send to {menu_text(one_line(endpoint.host, 40))}"
        self._offer(notice, "" if endpoint.keeps_text_here else "warning", action, enabled=bool(endpoint.model))

    def _forget_key_of_another_host(self) -> None:
        try:
            origin = origin_of(self.url.text().strip())
        except SummaryError:
            return
        changed, self._origin = self._origin not in ("", origin), origin
        if changed:
            self.key.clear()

    def _offer(self, notice: str, role: str, action: str, enabled: bool) -> None:
        self.notice.setText(f"{notice} {_MASKING}" if enabled else notice)
        set_role(self.notice, role)
        self.send_button.setText(action)
        self.send_button.setToolTip("")
        self.send_button.setEnabled(enabled)
        # The layout learns of the notice's new height only on the next pass of the event loop.
        QTimer.singleShot(0, self, self._make_room_for_the_notice)

    def _make_room_for_the_notice(self) -> None:
        self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))

    def _accept(self) -> None:
        order = self._order()
        self.accept()
        self._send(order)
