import json

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from inspector.compaction.clear import clear_rows
from inspector.compaction.snip import snip_range
from inspector.ui.features.delivering.exporting import ExportDialog
from tests.support.opening import row_with
from tests.support.other_logs import GeminiLog, anthropic_messages, write_json, write_lines
from tests.support.work import begun, run, source, work


def choose(driver, text):
    entries = driver.window.commands.menus["export"].actions()
    next(entry for entry in entries if text in entry.text()).trigger()
    driver.settle()
    return driver.dialog(ExportDialog)


def snip(driver, text):
    context = driver.workspace.context
    driver.workspace.apply(snip_range(context, [row_with(context, text)]))


def test_a_session_is_exported_with_its_edits(driver, tmp_path, home):
    driver.open(write_lines(tmp_path / "session.jsonl", GeminiLog().records))
    snip(driver, "Answer1")
    dialog = choose(driver, "OpenAI")
    assert "system prompt" in dialog.losses.text() and not dialog.only_sent.isVisible()
    driver.press("Export", dialog)
    driver.settle()
    text = (home / "session.openai.json").read_text("utf-8")
    assert json.loads(text)["messages"] and "Answer1" not in text and "Answer2" in text
    assert "session.openai.json" in driver.view.banners.texts["exported"]


def test_markdown_has_what_was_cut_only_on_request(driver, tmp_path):
    driver.open(write_json(tmp_path / "log.json", anthropic_messages()))
    snip(driver, "Answer1")
    dialog = choose(driver, "Markdown")
    driver.press("Copy", dialog)
    driver.settle()
    assert "Answer2" in QApplication.clipboard().text() and "Answer1" not in QApplication.clipboard().text()
    dialog = choose(driver, "Markdown")
    dialog.include_cut.setFocus()
    QTest.keyClicks(dialog.include_cut, " ")
    driver.settle()
    driver.press("Copy", dialog)
    driver.settle()
    assert "Answer1" in QApplication.clipboard().text()


def test_an_existing_file_is_refused_and_the_dialog_stays(driver, tmp_path):
    path = write_json(tmp_path / "log.json", anthropic_messages())
    driver.open(path)
    dialog = choose(driver, "Anthropic")
    dialog.path.selectAll()
    QTest.keyClicks(dialog.path, str(path))
    driver.press("Export", dialog)
    driver.settle()
    assert dialog.isVisible() and "exists already" in dialog.error.text()
    assert json.loads(path.read_text("utf-8")) == anthropic_messages()


def test_a_previewed_edit_is_named_and_can_be_applied_first(driver, tmp_path, home):
    # Not being UTF-8, it cannot be saved, so exporting it counts for that.
    (path := tmp_path / "session.json").write_text(json.dumps(anthropic_messages(), ensure_ascii=False), "latin-1")
    driver.open(path)
    driver.pick_row(row_with(driver.workspace.context, "Answer1"))
    dialog = choose(driver, "OpenAI")
    driver.press("Apply it first", dialog)
    driver.settle()
    driver.press("Export", dialog)
    driver.settle()
    assert "Answer1" not in (home / "session.openai.json").read_text("utf-8")
    assert driver.workspace.document.done and not driver.workspace.document.unsaved


def test_stubs_quote_nothing_when_what_was_cut_is_left_out(driver, tmp_path):
    log = work(begun(), run("login", f"error: bad password swordfish\n{source('log')}", True))
    context = driver.open(log.write(tmp_path / "session.jsonl")).workspace.context
    driver.workspace.apply(clear_rows(context, [row_with(context, "swordfish")]))
    assert "swordfish" in "".join(driver.workspace.context.stubs.values())
    dialog = choose(driver, "Markdown")
    driver.press("Copy", dialog)
    driver.settle()
    assert "Cleared" in QApplication.clipboard().text() and "swordfish" not in QApplication.clipboard().text()
