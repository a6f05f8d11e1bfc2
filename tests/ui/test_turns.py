"""Working in turns: the outline, dropping the work, and what a click does and does not do."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from inspector.model.message import Kind
from inspector.ui.features.breakdown.panel import BreakdownPanel
from inspector.ui.features.delivering.copying import SaveDialog
from inspector.ui.features.reading import ReadingPage
from inspector.ui.features.search.bar import SearchBar
from inspector.ui.session.chart.readout import request_at
from inspector.ui.session.detail.page import words_of_span
from inspector.ui.session.outline import Level
from inspector.ui.session.transcript.headings import heading_at
from inspector.ui.session.transcript.preview import Tint
from tests.support.codex_logs import CodexLog
from tests.support.driver import LEFT
from tests.support.logs import ClaudeLog, coding_session, words
from tests.support.opening import opened, row_with, sent
from tests.support.work import edit, read, run, source, work

TURNS = 5


def five_turns(log):
    """The second request is the one that fills it."""
    for turn in range(TURNS):
        log.user(f"Request {turn}")
        work(log, read(f"part{turn}.py", source(f"part{turn}", 400 if turn == 1 else 30)), edit(f"part{turn}.py"))
        if turn == 1:
            work(log, run("pytest", "Exit code 1\nFAILED test_cart", True))
        log.reply(f"Answer {turn}")
    return log


@pytest.fixture
def path(tmp_path):
    return five_turns(ClaudeLog()).write(tmp_path / "session.jsonl")


@pytest.fixture
def view(driver, path):
    return driver.open(path, shown_as=None)


def headings(driver):
    transcript = driver.view.transcript
    outline = transcript.rows.outline
    return [heading_at(transcript, line, span) for line in range(len(outline)) if (span := outline.span(line))]


def request_row(driver, turn):
    return row_with(driver.workspace.context, f"Request {turn}")


def click_turn_link(driver, turn, name):
    transcript, row = driver.view.transcript, request_row(driver, turn)
    box = driver.box_of(row)
    QTest.mouseClick(transcript.viewport(), LEFT, pos=box.center())
    links = transcript.itemDelegate().links(box, int(transcript.rows.lines[row]))
    (place,) = (place for link, place in links.items() if link.label == name)
    QTest.mouseClick(transcript.viewport(), LEFT, pos=place.center())


def whole_text(driver):
    reader = driver.view.part(ReadingPage).reader
    return "\n".join(reader.sheet(block).toPlainText() for block in range(reader.count))


def by_mouse(driver, look):
    driver.free_space("Finished work only")
    driver.press("Read")
    QTest.mouseClick(driver.view.part(ReadingPage).as_sent, LEFT, pos=QPoint(6, 8))
    look()
    driver.press("Apply")
    driver.press("Save")
    driver.press("Save", driver.dialog(SaveDialog))


def by_keyboard(driver, look):
    for keys in ("Home", "Shift+Down", "Shift+Down", "Alt+4"):
        driver.keys(keys)
    look()
    driver.keys("Ctrl+Return")
    driver.keys("Ctrl+S")
    QTest.keyClick(driver.dialog(SaveDialog), Qt.Key.Key_Return)


@pytest.mark.parametrize(("kind", "do"), [(ClaudeLog, by_mouse), (CodexLog, by_keyboard)])
def test_see_what_filled_it_drop_the_work_read_the_result_and_save(driver, tmp_path, kind, do):
    path = five_turns(kind()).write(tmp_path / "session.jsonl")
    original, view = path.read_bytes(), driver.open(path, shown_as=None)
    asked = [heading for heading in headings(driver) if heading.title.startswith("Request")]
    assert [(each.title, each.answer) for each in asked] == [(f"Request {n}", f"Answer {n}") for n in range(TURNS)]
    assert max(asked, key=lambda heading: sum(heading.by_kind)).title == "Request 1"
    read_before_applying = []

    def look():
        driver.settle()
        assert "if you apply the preview" in view.part(ReadingPage).caption.text()
        read_before_applying.append(whole_text(driver))

    do(driver, look)
    driver.settle()

    saved = "\n".join(text for _, text in sent(opened(driver.dialog(SaveDialog).result_of_save.address.path).context))
    for text in (saved, *read_before_applying):
        assert all(f"Request {turn}" in text and f"Answer {turn}" in text for turn in range(TURNS))
        assert "“Edit part1.py” (succeeded)" in text and "“Edit part4.py”" not in text
    assert "compute('part1'" not in saved and "compute('part4'" in saved
    assert read_before_applying == [whole_text(driver)] and path.read_bytes() == original


def test_a_turn_says_what_its_work_came_to_and_the_turns_add_up(driver, view):
    headings(driver)
    driver.settle()
    assert headings(driver)[1].work == (3, ("part1.py",), 1)
    assert sum(sum(heading.by_kind) for heading in headings(driver)) == driver.workspace.context.tokens.sum()


def test_a_click_or_an_arrow_only_reads(driver, view):
    driver.click_row(request_row(driver, 1))
    driver.settle()
    assert "Answer 1" in view.detail.text.toPlainText() and driver.workspace.proposal is None
    driver.keys("Down")
    assert driver.workspace.current == request_row(driver, 2) and driver.workspace.proposal is None
    driver.keys("Del")
    assert driver.workspace.proposal.title.startswith("Snip") and not driver.workspace.document.done


def test_the_keyboard_starts_at_the_outlined_line_and_goes_by_turns(driver, view):
    driver.keys("Up")
    assert driver.workspace.current == request_row(driver, 3)
    driver.keys("Alt+2")
    driver.keys("Alt+Up")
    driver.keys("Alt+Up")
    assert driver.workspace.current == request_row(driver, 2)
    driver.keys("Alt+Down")
    assert driver.workspace.current == request_row(driver, 3)


def test_a_turn_unfolds_with_stock_results_in_their_calls(driver, view):
    driver.click_row(request_row(driver, 0))
    driver.keys("Right")
    outline, context = driver.workspace.outline, driver.workspace.context
    rows = outline.rows[outline.levels == Level.ROW]
    assert context.kinds[rows].tolist() == [Kind.USER, Kind.TOOL_CALL, Kind.TOOL_RESULT, Kind.TOOL_CALL, Kind.ASSISTANT]
    assert outline.tokens.sum() == context.tokens.sum()
    driver.keys("Left")
    assert len(driver.workspace.outline) == TURNS


def test_the_work_of_one_turn_is_dropped_and_restored_from_its_line(driver, view):
    before = sent(driver.workspace.context)
    click_turn_link(driver, 1, "Drop the work")
    assert view.bar.summary.text().startswith("Drop the work of 1 turn: frees")
    assert "cache" in view.bar.toolTip() and not any("cache" in each.text() for each in view.bar.findChildren(QLabel))
    promised = headings(driver)[1].change.after
    driver.press("Apply")
    dropped = headings(driver)[1]
    assert (dropped.badges, sum(dropped.by_kind), len(driver.workspace.outline)) == (("work dropped",), promised, TURNS)
    click_turn_link(driver, 1, "Restore")
    assert sent(driver.workspace.context) == before


def test_the_blank_text_that_opens_a_reply_titles_neither_a_step_nor_an_answer(driver, tmp_path):
    def reply(text, **more):
        log.reply("\n\n")
        blank, start = log.records[-1]["message"], len(log.records)
        log.reply(text, thinking="Let me see.", **more)
        blank["id"] = log.records[start]["message"]["id"]

    log = ClaudeLog()
    log.user("Port everything")
    for step in range(2):
        reply(f"Now I am porting module number {step} of the shop.", calls=[run(f"ls {step}", "ok")])
        work(log, *(run(f"make {step} {at}", f"built {step}-{at}.") for at in range(25)))
    reply("All is ported.")
    driver.open(log.write(tmp_path / "session.jsonl"), shown_as=None)
    turn, *steps = headings(driver)
    assert [step.title for step in steps] == [f"Now I am porting module number {step} of the shop." for step in (0, 1)]
    assert turn.answer == "All is ported."


def test_turns_are_still_shown_when_the_file_is_overwritten(driver, view, path):
    answers = [f"Answer {turn}" for turn in range(TURNS)]
    assert [heading.answer for heading in headings(driver)] == answers
    path.write_bytes(b" " * path.stat().st_size)
    assert [heading.answer for heading in headings(driver)] == answers


def test_a_long_run_opens_on_its_steps_and_unfolds_to_a_row(driver, tmp_path):
    log = ClaudeLog()
    log.user("Port everything")
    for step in range(4):
        log.reply(f"Now I am porting module number {step} of the shop.", calls=[run(f"ls {step}", "ok")])
        work(log, *(run(f"make {step} {at}", f"built {step}-{at}.") for at in range(25)))
    driver.open(log.write(tmp_path / "session.jsonl"), shown_as=None)
    steps = [heading.title for heading in headings(driver) if heading.level is Level.STEP]
    assert steps == [f"Now I am porting module number {step} of the shop." for step in range(4)]
    driver.keys("Home")
    driver.keys("Left")
    row = row_with(driver.workspace.context, "built 2-7.")
    driver.workspace.unfold_to(row)
    outline = driver.workspace.outline
    assert outline.rows[driver.view.transcript.current_line] == row and len(outline) < 60


def test_a_search_shows_its_hits_in_folded_turns_and_takes_several_kinds(driver, view):
    driver.keys("Ctrl+F")
    bar = view.part(SearchBar)
    QTest.keyClicks(bar.field, "test_cart")
    driver.settle()
    assert [heading.passage and heading.passage.match for heading in headings(driver)[:2]] == [None, "test_cart"]
    bar.field.clear()
    for kind in (Kind.USER, Kind.ASSISTANT):
        bar.filters.choices.aboutToShow.emit()
        bar.filters.menus["kinds"].actions()[kind + 1].trigger()
    driver.settle()
    assert np.bincount(driver.workspace.context.kinds[list(bar.hits.rows)]).tolist() == [0, TURNS, TURNS]


def test_a_row_that_an_edit_adds_looks_different_and_says_why(driver, path):
    transcript = driver.open(path).transcript
    driver.pick_row(1)
    assert [transcript.preview.tint(line) for line in range(4)] == [Tint.NONE, Tint.CHOSEN, Tint.ADDED, Tint.NONE]
    assert transcript.preview.why_added(2) == "goes with its call"


def test_the_chart_names_the_request_and_fits_the_data(driver, view):
    context = driver.workspace.context
    first_call = int(context.ledger.counts.timing.first_call[request_row(driver, 2)])
    assert [request_at(context, first_call + at) for at in (-1, 0)] == ["Turn 2: Request 1", "Turn 3: Request 2"]
    for window, shows_window in ((1_000_000, False), (int(1.3 * context.total), True)):
        driver.workspace.set_window(window)
        view.chart.draw()
        ceiling = view.chart.axes.get_ylim()[1]
        assert context.total < ceiling < 1.5 * context.total and (ceiling > window) == shows_window
    (ticks,) = (line for line in view.chart.axes.lines if line.get_marker() == 3)
    assert len(ticks.get_xdata()) == TURNS - 1 and first_call in ticks.get_xdata()


def test_the_breakdown_opens_by_turn_and_leads_to_the_turn(driver, view):
    driver.window.commands["breakdown"].trigger()
    driver.settle()
    table = view.findChild(BreakdownPanel).table
    assert table.lines[0].share.name == "2. Request 1"
    table.setCurrentItem(table.lines[0])
    assert driver.workspace.current == request_row(driver, 1) and driver.workspace.proposal is None
    driver.press("Drop work")
    assert driver.workspace.proposal.title == "Drop the work of 1 turn"


def test_auto_snip_has_nothing_to_do_below_its_target(driver, view):
    driver.free_space("Safe automatic snip")
    assert not driver.workspace.proposal.edits and "within 60% already" in view.bar.summary.text()


def test_the_bar_grows_rather_than_cut_off_a_warning(driver, tmp_path):
    log = five_turns(ClaudeLog())
    log.compact(words("Summary"))
    bar = driver.open(five_turns(log).write(tmp_path / "session.jsonl")).bar
    driver.window.resize(920, 700)
    driver.keys("Ctrl+A")
    driver.settle()
    assert bar.caution.wordWrap()
    proposal = driver.workspace.proposal
    driver.workspace.cancel()
    driver.settle()
    driver.workspace.propose(proposal)  # No turn of the event loop follows.
    for text in (bar.summary, bar.caution):
        needs = text.fontMetrics().boundingRect(text.rect(), Qt.TextFlag.TextWordWrap, text.text())
        assert needs.height() <= text.height() and text.visibleRegion().boundingRect() == text.rect()


def test_many_turns_are_planned_in_the_background_unless_cancelled(driver, tmp_path):
    driver.open(coding_session(ClaudeLog(), 60).write(tmp_path / "session.jsonl"), shown_as=None)
    driver.keys("Ctrl+A")
    assert driver.workspace.proposal.outcome == "working"
    driver.keys("Esc")
    driver.settle()
    assert driver.workspace.proposal is None
    driver.keys("Ctrl+A")
    driver.settle()
    assert driver.workspace.proposal.title == "Drop the work of 60 turns" and len(driver.workspace.selection)


def test_what_the_user_said_during_the_work_is_shown_as_theirs(driver, tmp_path):
    log = five_turns(ClaudeLog())
    log.user("Add refunds")
    log.reply(calls=[("ask_user", {"question": "Which database?"}, "User responded: The replica")])
    log.reply("Done")
    view = driver.open(log.write(tmp_path / "session.jsonl"), shown_as=None)
    assert headings(driver)[-1].badges == ("+1 from you",)
    answer = row_with(driver.workspace.context, "The replica")
    context, span = driver.workspace.context, driver.workspace.current_span
    assert words_of_span(context, span) == "Add refunds\n\n(Asked: Which database?) The replica\n\nDone"
    view.show_as("messages")
    rows = view.transcript.rows
    spoken = rows.data(rows.index(int(rows.lines[answer])), Qt.ItemDataRole.AccessibleTextRole)
    assert ", You, live," in spoken and spoken.endswith(": (Asked: Which database?) The replica")


@pytest.mark.parametrize(
    ("keys", "turn"), [("Home", 0), ("End", 4), ("Ctrl+Home", 0), ("Ctrl+End", 4), ("Ctrl+Down", 3), ("Alt+Up", 1)]
)
def test_del_snips_the_turn_that_a_key_moved_the_cursor_to(driver, view, keys, turn):
    driver.click_row(request_row(driver, 2))
    for key in (keys, "Del", "Del"):
        driver.keys(key)
    assert [at for at in range(TURNS) if not driver.workspace.context.is_sent[request_row(driver, at)]] == [turn]


def test_shift_and_end_select_to_the_end(driver, view):
    driver.click_row(request_row(driver, 3))
    driver.keys("Shift+End")
    assert driver.workspace.selection.tolist() == list(
        range(request_row(driver, 3), len(driver.workspace.context.kinds))
    )


@pytest.mark.parametrize("previewed", [False, True])
def test_a_jump_to_a_search_hit_gives_up_the_selection(driver, view, previewed):
    (driver.pick_row if previewed else driver.click_row)(request_row(driver, 0))
    driver.keys("Ctrl+F")
    QTest.keyClicks(view.findChild(SearchBar).field, "Answer 4")
    driver.qtbot.waitUntil(lambda: driver.workspace.current == row_with(driver.workspace.context, "Answer 4"))
    assert (len(driver.workspace.selection), driver.workspace.proposal) == (0, None)


def test_del_first_returns_to_a_previewed_snip_that_the_cursor_has_left(driver, view):
    driver.click_row(request_row(driver, 1))
    for keys in ("Del", "Ctrl+Down", "Ctrl+Down", "Del"):
        driver.keys(keys)
    assert (driver.workspace.current, driver.workspace.document.done) == (request_row(driver, 1), [])
    driver.keys("Del")
    assert not driver.workspace.context.is_sent[request_row(driver, 1)]
