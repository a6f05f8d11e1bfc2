from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from inspector.compaction.snip import snip_range
from inspector.ui.features.delivering.converting import ContinueDialog
from tests.support.codex_logs import CodexLog
from tests.support.logs import ClaudeLog, coding_session, words
from tests.support.opening import opened, row_with, sent


def choose(driver, agent):
    entries = driver.window.commands.menus["continue"].actions()
    next(entry for entry in entries if entry.text() == f"{agent}…").trigger()
    driver.settle()
    return driver.dialog(ContinueDialog)


def test_it_goes_with_its_edits_to_where_the_agent_looks(driver, tmp_path, home):
    log = coding_session(ClaudeLog())
    log.user("A secret")
    log.reply("Noted", thinking="Hm")
    context = driver.open(log.write(tmp_path / "session.jsonl")).workspace.context
    driver.workspace.apply(snip_range(context, [row_with(context, "A secret")]))
    dialog = choose(driver, "Codex")
    assert "of 258k" in dialog.gauge.reading and "thinking" in dialog.losses.text()
    assert not dialog.fit.isVisible() and not dialog.summarise.isVisible()
    previewed = dialog.prepared.tokens
    driver.press("Create the session", dialog)
    driver.settle()
    driver.press("Copy the command", dialog)
    new = opened(*(home / ".codex/sessions").rglob("*.jsonl"))
    assert QApplication.clipboard().text().count(new.session.id) == 1 and new.context.total == previewed
    assert "A secret" not in str(sent(new.context))


def test_fit_and_our_summary_are_offered_when_they_are_needed(driver, tmp_path):
    log = coding_session(CodexLog())
    log.compact("", encrypted=True)
    for turn in range(30):
        log.user(f"Request {turn}")
        log.reply(calls=[("Read", {"file_path": f"{turn}.py"}, words(f"File{turn}", 1000))])
    driver.open(log.write(tmp_path / "session.jsonl"))
    dialog = choose(driver, "pi")
    assert dialog.summarise.isVisible() and "our own summary" in dialog.losses.text()
    dialog.window_box.selectAll()
    QTest.keyClicks(dialog.window_box, str(dialog.prepared.tokens))
    QTest.keyClick(dialog.window_box, Qt.Key.Key_Return)
    driver.settle()
    assert "Too large" in dialog.too_large.text() and dialog.fit.isVisible()
    QTest.keyClick(dialog.fit, Qt.Key.Key_Space)
    driver.settle()
    assert not dialog.too_large.isVisible() and "clear" in dialog.fitted.text()
    assert dialog.prepared.tokens < dialog.prepared.threshold and not driver.workspace.document.done
