"""For the same request, a command and the window give the same proposal."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs
from PySide6.QtTest import QTest

from inspector.operations.reporting import edit_result
from inspector.ui.features.redact import RedactStrip
from inspector.ui.features.space.auto_snip import AutoSnipMethod
from inspector.ui.features.space.clearing import HugeOutputs, OldOutputs
from inspector.ui.features.space.older import FinishedWork
from tests.support.codex_logs import CodexLog
from tests.support.logs import SIGNING, ClaudeLog, coding_session
from tests.support.opening import ask
from tests.support.pi_logs import PiLog

KEYS = ("outcome", "message", "rows", "removed_ids", "tokens_before", "tokens_after", "notes", "cautions")


def selection(action, *command):
    def ask_both(driver, first, last, number):
        driver.workspace.select(range(first, last + 1))
        driver.workspace.set_mode(action)
        return [*command, "--range", f"{first + 1}:{last + 1}"]

    return ask_both


def old_work(driver, first, last, number):
    driver.window.commands["drop-old-work"].trigger()
    driver.view.part(FinishedWork).keep.setValue(number)
    return ["snip", "--work-only", "--keep-turns", number]


def old_outputs(driver, first, last, number):
    driver.window.commands["clear-old"].trigger()
    driver.view.part(OldOutputs).keep.setValue(number)
    driver.view.part(OldOutputs).arguments.setChecked(bool(first % 2))
    return ["clear", "--auto", "--keep-results", number, *["--arguments"] * (first % 2)]


def budget(driver, first, last, number):
    driver.free_space("Previews of huge outputs")
    driver.view.part(HugeOutputs).limit.setValue(500 + 10 * last)
    driver.view.part(HugeOutputs).preview.setValue(100)
    return ["clear", "--budget", 500 + 10 * last, "--preview", 100]


def auto_snip(driver, first, last, number):
    driver.window.commands["auto-snip"].trigger()
    driver.view.part(AutoSnipMethod).target.setValue(1)
    driver.view.part(AutoSnipMethod).keep.setValue(number)
    return ["snip", "--auto", "--target", "1%", "--keep-messages", number]


def older(driver, first, last, number):
    driver.window.commands["compress-older"].trigger()
    return ["compress", "--auto"]


def thinking(driver, first, last, number):
    driver.free_space("Thinking")
    return ["clear", "--thinking"]


def fit(driver, first, last, number):
    target = driver.workspace.context.total - 300 * (number + 1)
    driver.view.gauge.target_chosen.emit(target)
    return ["fit", "--target", target, "--closest"]


def redact(driver, first, last, number):
    driver.window.commands["redact"].trigger()
    QTest.keyClicks(driver.view.part(RedactStrip).text, f"Request {number}")
    return ["redact", "--text", f"Request {number}"]


WAYS = [
    selection("snip", "snip"),
    selection("work", "snip", "--work-only"),
    selection("clear", "clear"),
    selection("compress", "compress"),
    *(old_work, old_outputs, budget, auto_snip, older, thinking, fit, redact),
]


@pytest.mark.parametrize("log", [lambda: ClaudeLog(SIGNING), CodexLog, PiLog])
def test_they_agree(log, driver, tmp_path, capsys):
    path = coding_session(log(), turns=8).write(tmp_path / "session.jsonl")
    last_row = len(driver.open(path).workspace.context.order) - 1

    @settings(max_examples=3)
    @given(st.lists(st.integers(0, last_row), min_size=2, max_size=2, unique=True), st.integers(0, 6))
    def agree(ends, number):
        for way in WAYS:
            command, *flags = way(driver, min(ends), max(ends), number)
            driver.settle()
            shown = structs.asdict(edit_result(driver.workspace.proposal, driver.workspace.document.snapshot, None))
            printed = ask(capsys, command, path, *flags)
            assert {key: shown[key] for key in KEYS} == {key: printed[key] for key in KEYS}, (command, flags)
            driver.workspace.cancel()

    agree()
