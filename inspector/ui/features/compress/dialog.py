"""Choose a model, and agree to send it the range."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QWidget

from inspector.summaries.endpoints import MAKERS, Api, Endpoint, SummaryError, origin_of, remembered
from inspector.summaries.keys import Key, environment_key
from inspector.text.numbers import format_estimate, format_tokens
from inspector.text.wording import one_line, plural
from inspector.ui.features.compress.composer import Order
from inspector.ui.kit.number_box import NumberBox
from inspector.ui.kit.widgets import STRETCH, Dialog, button, column, frame, label, menu_text, row, set_role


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
_WIDTH = 520


class ModelDialog(Dialog):
    def __init__(self, parent: QWidget, messages: int, tokens: int, send: Callable[[Order], object]) -> None:
        super().__init__(parent, "Write the summary with a model")
        self._messages, self._tokens, self._send = plural(messages, "message"), format_estimate(tokens), send
        self._origin = ""
        self.notice = label(wrap=True)
        self.notice.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.send_button = button("Send", self._accept, "primary")
        self.send_button.setDefault(True)
        buttons = row(STRETCH, button("Cancel", self.reject), self.send_button)
        self.setLayout(
            column(self._form(), frame(row(self.notice, margins=10), "card"), buttons, margins=18, spacing=14)
        )
        self.setMinimumWidth(_WIDTH)
        self._fill(remembered())
        self.service.currentIndexChanged.connect(self._choose_service)
        for signal in (self.url.textChanged, self.model.textChanged, self.key.textChanged, self.limit.valueChanged):
            signal.connect(self._refresh)
        self._refresh()
        self.model.setFocus()

    def _form(self) -> QFormLayout:
        self.service = QComboBox()
        self.service.addItems([service.label for service in _SERVICES])
        self.url = QLineEdit(placeholderText="The server's address")
        self.model = QLineEdit(placeholderText="Its name on that server")
        self.limit = NumberBox("Its window", 0, 10_000_000, 4096, " tokens")
        self.limit.setToolTip("A range that exceeds the model's own window is sent in parts")
        self.key = QLineEdit()
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        self.keep_key = QCheckBox("Keep it in the system keyring")
        form = QFormLayout(horizontalSpacing=12, verticalSpacing=8)
        names = ("&Service", "&Endpoint", "&Model", "Its &window", "&Key", "")
        fields = (self.service, self.url, self.model, self.limit, self.key, self.keep_key)
        for name, field in zip(names, fields, strict=True):
            field.setAccessibleName(name.replace("&", "") or self.keep_key.text())
            form.addRow(name, field)
        return form

    def _fill(self, last: Endpoint | None) -> None:
        if last is None:
            self.url.setText(_SERVICES[0].url)
            return
        fitting = (at for at, (_, api, url) in enumerate(_SERVICES) if api is last.api and url in (last.url, ""))
        self.service.setCurrentIndex(next(fitting))
        self.url.setText(last.url)
        self.model.setText(last.model)
        self.limit.setValue(min(last.window or 0, self.limit.maximum()))

    def _choose_service(self, at: int) -> None:
        self.url.setText(_SERVICES[at].url)
        self.model.clear()
        self.limit.setValue(0)
        self._refresh()

    def _order(self) -> Order:
        api, secret = _SERVICES[self.service.currentIndex()].api, self.key.text().strip()
        endpoint = Endpoint(api, self.url.text().strip(), self.model.text().strip(), self.limit.value() or None)
        return Order(endpoint, Key(secret, "the dialog") if secret else None, self.keep_key.isChecked())

    def _refresh(self) -> None:
        self._forget_key_of_another_host()
        self.keep_key.setEnabled(bool(self.key.text()))
        try:
            endpoint = self._order().endpoint
            found = environment_key(endpoint)
        except SummaryError as error:
            self._offer(str(error), "muted", "Send", enabled=False)
            return
        self.limit.setSpecialValueText(f"Assume {format_tokens(endpoint.assumed_window)} tokens")
        self.key.setPlaceholderText(f"From {found.source}" if found else "From the system keyring, if one is needed")
        notice = f"The text of {self._messages}, up to {self._tokens} tokens, will be sent to {endpoint.destination}."
        action = f"Send to {menu_text(one_line(endpoint.host, 40))}"
        self._offer(notice, "" if endpoint.local else "warning", action, enabled=bool(endpoint.model))

    def _forget_key_of_another_host(self) -> None:
        try:
            origin = origin_of(self.url.text().strip())
        except SummaryError:
            return
        changed, self._origin = self._origin not in ("", origin), origin
        if changed:
            self.key.clear()

    def _offer(self, notice: str, role: str, action: str, enabled: bool) -> None:
        self.notice.setText(notice)
        set_role(self.notice, role)
        self.send_button.setText(action)
        self.send_button.setEnabled(enabled)

    def _accept(self) -> None:
        order = self._order()
        self.accept()
        self._send(order)
