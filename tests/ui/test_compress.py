import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from inspector.document.loading import load
from inspector.model.message import State
from inspector.summaries.endpoints import Api, Endpoint, remember, remembered
from inspector.text.pointers import without_pointers
from inspector.ui.features.compress.dialog import ModelDialog
from inspector.ui.features.compress.panel import SummaryPanel
from tests.support.fake_agent import FakeAgent
from tests.support.logs import ClaudeLog, coding_session, words
from tests.support.model_server import ModelServer
from tests.support.opening import row_with, sent

KEY = "sk-test-0123456789abcdef"


@pytest.fixture
def panel(driver, tmp_path):
    """With all but the newest messages previewed."""
    driver.open(coding_session(ClaudeLog(), 5).write(tmp_path / "session.jsonl"))
    driver.keys("Ctrl+Shift+M")
    driver.settle()
    driver.press("Edit it, or have a model write it…")
    driver.settle()
    return driver.view.part(SummaryPanel)


@pytest.fixture
def server():
    with ModelServer() as running:
        remember(Endpoint(Api.OPENAI, running.url(), "small", 100_000))
        yield running


def previewed(driver):
    return without_pointers(driver.workspace.proposal.edits[0].summary)


def type_at_end(driver, panel, text):
    panel.editor.setFocus()
    driver.keys("Ctrl+End")
    QTest.keyClicks(panel.editor, text)


def send(driver, server):
    driver.press("Write with a model…")
    driver.press(f"Send to {server.host}", driver.dialog(ModelDialog))


def pausing(exchange):
    exchange.begin()
    exchange.write("The user wants")
    exchange.stall()
    exchange.write(" a shop.")
    exchange.end()


def test_the_preview_follows_the_typing_and_applying_is_one_undo_step(driver, panel):
    assert panel.isVisible() and previewed(driver) == panel.editor.toPlainText()
    before, freed = sent(driver.workspace.context), driver.workspace.proposal.freed
    type_at_end(driver, panel, " Mind the heron.")
    assert driver.workspace.proposal.freed < freed and "edited" in panel.sizes.text()
    driver.keys("Ctrl+Return")
    context = driver.workspace.context
    assert any(kind == "summary" and without_pointers(text).endswith("Mind the heron.") for kind, text in sent(context))
    assert context.state(row_with(context, "Request 0")) is State.COMPRESSED and not panel.back.isVisible()
    driver.view.transcript.setFocus()
    driver.keys("Ctrl+Z")
    assert sent(driver.workspace.context) == before


def test_compress_is_a_mode_for_a_selection(driver, panel):
    driver.press("Snip", driver.view.bar)
    assert not panel.isVisible()
    context = driver.workspace.context
    driver.select_rows(row_with(context, "Request 1"), row_with(context, "Answer 1"))
    driver.press("Compress", driver.view.bar)
    driver.settle()
    assert panel.isVisible() and "Request 1" in previewed(driver) and "Request 0" not in previewed(driver)
    driver.click_row(row_with(context, "Request 3"), Qt.KeyboardModifier.ControlModifier)
    driver.settle()
    assert "unselected messages too" in driver.view.bar.remarks.text()


def test_a_summary_that_would_not_shrink_the_context_cannot_be_applied(driver, panel):
    panel.editor.insertPlainText(words("Long", 9000))
    assert "would not shrink" in driver.view.bar.summary.text() and not driver.view.bar.apply_button.isEnabled()
    driver.press("Reset", panel)
    driver.settle()
    assert driver.view.bar.apply_button.isEnabled() and "Long" not in previewed(driver)


def test_a_smaller_budget_drops_files_and_one_can_be_put_back(driver, panel):
    panel.budget.selectAll()
    QTest.keyClicks(panel.budget, "100\r")
    driver.settle()
    files = panel.dropped.files
    count, name = files.count(), files.item(0).text()
    assert name.startswith("src/part") and name not in previewed(driver)
    files.setCurrentRow(0)
    QTest.keyClick(files, Qt.Key.Key_Return)
    assert name in previewed(driver) and files.count() == count - 1


def test_a_stray_click_or_escape_does_not_lose_what_was_typed(driver, panel):
    type_at_end(driver, panel, " Mine.")
    mine, count = previewed(driver), len(driver.workspace.proposal.rows)
    driver.pick_row(row_with(driver.workspace.context, "Source 1"))
    driver.settle()
    assert "Mine." not in panel.editor.toPlainText()
    driver.keys("Esc")
    driver.press(f"Back to your summary of {count} messages")
    assert previewed(driver) == panel.editor.toPlainText() == mine


def test_the_typed_summary_survives_the_file_growing(driver, panel, tmp_path):
    type_at_end(driver, panel, " Mine.")
    document = driver.workspace.document
    coding_session(ClaudeLog(), 6).write(tmp_path / "session.jsonl")
    document.adopt(load(document.session.address, earlier=document.loaded))
    driver.workspace.reloaded(lambda row: row)
    assert previewed(driver).endswith("Mine.") and document.is_current(driver.workspace.proposal)


def test_nothing_is_sent_before_the_user_agrees_to_the_named_host(driver, panel, server):
    driver.press("Write with a model…")
    dialog = driver.dialog(ModelDialog)
    assert f"sent to {server.host}, on this computer" in dialog.notice.text()
    QTest.keyClicks(dialog.key, KEY)
    with ModelServer() as other:
        dialog.url.setText(other.url())
        assert other.host in dialog.send_button.text() and not dialog.key.text()
        driver.press("Cancel", dialog)
        driver.settle()
    assert not server.requests and not other.requests


def test_a_model_streams_one_job_at_a_time_and_its_summary_is_previewed(driver, panel, server, home):
    server.answer, builtin = pausing, previewed(driver)
    driver.press("Write with a model…")
    dialog = driver.dialog(ModelDialog)
    QTest.keyClicks(dialog.model, "smaller")
    QTest.keyClicks(dialog.key, KEY + "\r")
    driver.qtbot.waitUntil(lambda: panel.stream.toPlainText() == "The user wants", timeout=60_000)
    assert panel.stream.isVisible() and server.host in panel.status.text()
    assert not panel.model_button.isEnabled()
    assert not driver.view.bar.apply_button.isEnabled()
    server.released.set()
    driver.settle()
    assert previewed(driver).endswith("The user wants a shop.") and panel.dropped.files.count()
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}" and remembered().model == "smaller"
    assert not any(KEY.encode() in path.read_bytes() for path in home.rglob("*") if path.is_file())
    panel.editor.undo()
    assert previewed(driver) == builtin


@pytest.mark.parametrize("how", ["Stop", "Cancel", "close"])
def test_stopping_hangs_up_and_changes_nothing(driver, panel, server, how):
    server.answer, builtin = pausing, previewed(driver)
    send(driver, server)
    driver.qtbot.waitUntil(lambda: bool(panel.stream.toPlainText()), timeout=60_000)
    driver.window.close_page(driver.view) if how == "close" else driver.press(how)
    assert server.hung_up.wait(10)
    if how == "Stop":
        assert previewed(driver) == panel.editor.toPlainText() == builtin and panel.model_button.isEnabled()


def test_a_reply_goes_to_the_range_that_was_sent_even_if_the_selection_has_moved(driver, panel, server):
    server.answer = pausing
    send(driver, server)
    driver.pick_row(row_with(driver.workspace.context, "Source 1"))
    server.released.set()
    driver.settle()
    assert "a shop" not in previewed(driver)
    driver.press(panel.back.text())
    assert previewed(driver).endswith("a shop.")


def test_a_failure_is_named_and_the_summary_stays(driver, panel, server):
    server.answer, builtin = lambda exchange: exchange.refuse(429, "<b>Slow down</b>"), previewed(driver)
    send(driver, server)
    driver.settle()
    assert "429: <b>Slow down</b>" in panel.problem.text() and panel.problem.textFormat() == Qt.TextFormat.PlainText
    assert previewed(driver) == builtin and not driver.workspace.document.done


def test_the_applied_summary_is_shown_as_a_message(driver, panel):
    summary = previewed(driver)
    driver.press("Apply")
    driver.settle()
    assert driver.view.detail.isVisible() and summary[:30] in driver.view.detail.text.toPlainText()


def test_the_bar_says_what_a_pin_keeps_out_of_the_summary(driver, panel):
    driver.click_row(driver.workspace.proposal.rows[4])
    driver.keys("Ctrl+P")
    assert driver.view.bar.summary.text() == "1 message pinned"
    driver.keys("Ctrl+Shift+M")
    driver.settle()
    assert "It starts after a pinned message, which leaves ~" in driver.view.bar.remarks.text()


def test_free_space_hands_the_editor_the_summary_that_it_offers(driver, panel):
    edited = driver.workspace.proposal.edits
    assert panel.isVisible()
    method = driver.free_space("Summary of all but the newest")
    assert driver.workspace.proposal.edits == edited and method.text.toPlainText() == edited[0].summary


@pytest.fixture
def agent(tmp_path, monkeypatch):
    return FakeAgent(tmp_path, monkeypatch)


def test_the_users_own_agent_writes_it_with_a_focus_once_they_agree(agent, driver, panel):
    driver.press("Write with my Claude Code…")
    dialog = driver.dialog(ModelDialog)
    assert not dialog.send_button.isEnabled()
    driver.settle()
    assert "tokens, to usual." in dialog.notice.text()
    assert "no tools" in dialog.notice.text() and not dialog.key.isVisible() and not agent.runs
    QTest.keyClicks(dialog.focus, "the heron")
    driver.press("Write it with my Claude Code", dialog)
    driver.settle()
    assert previewed(driver).endswith("The user wants a shop.") and "Claude Code" in panel.sizes.text()
    assert "the heron" in agent.runs[0]["prompt"] and remembered() is None


def test_nothing_can_be_sent_until_the_agent_has_named_the_model(agent, driver, panel, monkeypatch):
    monkeypatch.setenv("FAKE_MODEL", "")
    driver.press("Write with my Claude Code…")
    dialog = driver.dialog(ModelDialog)
    driver.settle()
    assert "gets no text" in dialog.notice.text() and not dialog.send_button.isEnabled()
    QTest.keyClicks(dialog.model, "haiku")
    driver.settle()
    assert "to haiku." in dialog.notice.text() and dialog.send_button.isEnabled()
    QTest.keyClicks(dialog.model, "-2")
    assert not dialog.send_button.isEnabled() and not agent.runs


def test_the_last_choice_between_agent_and_server_comes_first(agent, server, driver, panel):
    agent.does("finish('Usage limit reached', True)")
    driver.press("Write with a model…")
    dialog = driver.dialog(ModelDialog)
    assert dialog.url.text() == server.url()
    dialog.service.setCurrentText("My Claude Code")
    builtin = previewed(driver)
    driver.settle()
    driver.press("Write it with my Claude Code", dialog)
    driver.settle()
    assert panel.problem.text() == "Claude Code reported: Usage limit reached. The summary is unchanged."
    assert previewed(driver) == builtin and not server.requests
    driver.press("Write with my Claude Code…")
    dialog = driver.dialog(ModelDialog)
    dialog.service.setCurrentText("Another OpenAI-compatible server")
    assert (dialog.url.text(), dialog.model.text()) == (server.url(), "small")


@pytest.mark.parametrize("how", ["Stop", "Cancel", "close"])
def test_stopping_ends_the_agent(agent, driver, panel, how):
    agent.does("hang()")
    driver.press("Write with my Claude Code…")
    driver.settle()
    driver.press("Write it with my Claude Code", driver.dialog(ModelDialog))
    driver.qtbot.waitUntil(lambda: panel.status.text() == "Claude Code is writing", timeout=60_000)
    driver.window.close_page(driver.view) if how == "close" else driver.press(how)
    assert agent.has_ended()
