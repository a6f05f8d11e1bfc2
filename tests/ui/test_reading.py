"""The reading view."""

import json

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from inspector.compaction.clear import clear_rows
from inspector.ui.features.reading import ReadingPage
from inspector.ui.features.search.bar import SearchBar
from tests.support.driver import LEFT
from tests.support.logs import ClaudeLog, coding_session
from tests.support.opening import row_with
from tests.support.work import begun, edit, read, run, work

PATCH = "*** Begin Patch\n*** Update File: cart.py\n@@\n-total = 1\n+total = 2\n*** End Patch"


@pytest.fixture
def reading(driver, tmp_path):
    def open_for_reading(log):
        view = driver.open(log.write(tmp_path / "session.jsonl"), shown_as="reading")
        return view.part(ReadingPage).reader

    return open_for_reading


def texts(driver, reader):
    """Of every block, once those that are read in the background have arrived."""
    for block in range(reader.count):
        reader.sheet(block)
    driver.settle()
    return [reader.sheet(block).toPlainText().strip() for block in range(reader.count)]


def point_in(reader, block):
    return reader.origin(next(placed for placed in reader.on_screen() if placed.block == block)) + QPoint(12, 7)


def test_commands_plans_edits_and_runs_each_have_their_form(driver, reading):
    log = ClaudeLog()
    log.user("<command-name>/review</command-name>\n<command-args>the cart</command-args>")
    todos = [{"content": "Read it", "status": "completed"}, {"content": "Fix it", "status": "pending"}]
    work(log, ("TodoWrite", {"todos": todos}, "ok"), read("cart.py"), run("pytest"), edit("cart.py", "fixed"))
    work(log, run(f"apply_patch <<'EOF'\n{PATCH}\nEOF", "Done"))
    log.reply("It is **done**.")
    request, plan, tools, replaced, patched, answer = texts(driver, reading(log))
    assert (request, answer) == ("/review the cart", "It is done.")
    assert plan.split() == ["☑", "Read", "it", "☐", "Fix", "it"] and tools.startswith("▸ 2 tool calls: Read, Bash")
    assert replaced.splitlines()[1:] == ["- a", "+ fixed"]
    assert patched.startswith("cart.py") and patched.splitlines()[1:] == ["- total = 1", "+ total = 2"]
    assert not driver.view.panels.isVisible() and not driver.view.chart.isVisible()


def test_a_run_unfolds_by_mouse_and_a_call_by_keyboard(driver, reading):
    reader = reading(work(begun(), run("ls", "a-file"), run("pwd", "a-folder")))
    QTest.mouseClick(reader.viewport(), LEFT, pos=point_in(reader, 1))
    assert reader.count == 4 and "a-file" not in texts(driver, reader)[2]
    for keys in ("Right", "Right", "Right", "Return"):
        driver.keys(keys)
    assert "a-file" in texts(driver, reader)[2]


def test_the_model_gets_a_stub_and_nothing_that_was_compacted(driver, reading):
    log = work(begun(), run("ls"))
    log.compact("What went before")
    log.user("Second request")
    reader = reading(work(log, read("cart.py")))
    workspace = driver.workspace
    workspace.propose(clear_rows(workspace.context, [row_with(workspace.context, "compute('cart.py'")]))
    assert "First request" in texts(driver, reader)
    driver.keys("Alt+4")
    for _ in ("run", "call"):
        reader.toggle(reader.count - 1)
    whole = "\n".join(texts(driver, reader))
    assert "What went before" in whole and "[Cleared 40 lines" in whole
    assert "First request" not in whole and "compute(" not in whole


def test_only_what_is_on_screen_is_laid_out_and_both_ends_are_reached(driver, reading):
    reader = reading(coding_session(ClaudeLog(), 150))
    assert reader.count > 400 and len(reader.sheets.documents) < 60
    driver.keys("Home")
    assert (reader.top, reader.offset, reader.verticalScrollBar().value()) == (0, 0, 0)
    driver.keys("Alt+Down")  # From the context that precedes the first request.
    driver.keys("Alt+Down")
    assert texts(driver, reader)[reader.top].startswith("Request 1")
    reader.verticalScrollBar().setValue(reader.verticalScrollBar().maximum())
    driver.settle()
    *_, last = reader.on_screen()
    assert (last.block, last.top + last.height) == (reader.count - 1, reader.viewport().height())


def test_it_stays_at_the_end_of_a_session_that_grows(driver, reading, tmp_path):
    reader = reading(log := coding_session(ClaudeLog(), 12))
    driver.keys("End")
    log.user("One more thing")
    log.write(tmp_path / "session.jsonl")
    driver.keys("F5")
    driver.settle()
    *_, last = reader.on_screen()
    assert texts(driver, reader)[last.block] == "One more thing"


def test_a_search_hit_is_unfolded_and_dragged_text_is_copied(driver, reading):
    reader = reading(work(begun(), run("ls", "a-needle"), run("pwd")))
    driver.keys("Ctrl+F")
    QTest.keyClicks(driver.view.part(SearchBar).field, "needle")
    driver.settle()
    assert "a-needle" in texts(driver, reader)[2]
    start = point_in(reader, 0) + QPoint(-10, 8)
    driver.drag(reader.viewport(), start, start + QPoint(400, 0))
    driver.keys("Ctrl+C")
    assert QApplication.clipboard().text() == "First request"


def test_a_sessions_text_stays_text_everywhere(driver, reading):
    marked = '<a href="whole:0"><img src="picture.png"></a><b>bold</b>'
    log = ClaudeLog()
    log.user(marked)
    log.reply(f"{marked} [link](fold) ![image](picture.png)", calls=[(marked, {"command": marked}, marked)])
    work(log, edit(marked, marked), ("TodoWrite", {"todos": [{"content": marked, "status": marked}]}, "ok"))
    work(log, ("Edit", {"file_path": "a", "old_string": "a", "new_string": json.dumps(marked)}, marked, True))
    log.compact(marked)
    reader = reading(log)
    reader.toggle(2)
    reader.toggle(3)
    reader.toggle(reader.count - 1)
    for block, text in enumerate(texts(driver, reader)):
        page = reader.sheet(block).toHtml()
        assert "<a href=" in text and "<img" not in page and '<a href="whole' not in page
