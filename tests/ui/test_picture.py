"""The main picture: the order of the list, what is dimmed, how a preview looks, and the chart with its key."""

from itertools import combinations

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QRectF
from PySide6.QtGui import QColor

from inspector.compaction.compress import compress_range
from inspector.compaction.ranges import Range
from inspector.context.receipts import fate_word, receipt
from inspector.model.message import Kind
from inspector.text.numbers import format_estimate
from inspector.ui.kit.colours import DARK, LIGHT
from inspector.ui.kit.theme import colours
from inspector.ui.session.outline import Level, Outline
from inspector.ui.session.transcript.headings import figure_of, heading_at
from inspector.ui.session.visibility import Visibility
from tests.support.codex_logs import CodexLog
from tests.support.logs import ClaudeLog, words
from tests.support.opening import DEMO, opened, row_with
from tests.support.work import edit, read, run, source, work


def compacted_in_mid_turn(log, calls_after=1):
    log.user("Request 0")
    work(log, read("first.py", source("first", 30)))
    log.reply("Answer 0")
    log.user("Request 1")
    work(log, read("before.py", source("before", 30)))
    log.compact(words("Summary"))
    for at in range(calls_after):
        log.reply(f"Now I am porting module number {at} of the shop.", calls=[run(f"make {at}", words(f"Built{at}"))])
    log.reply("Answer 1")
    log.user("Request 2")
    work(log, run("date", words("Small", 40)), read("large.py", source("large", 400)))
    log.reply("Answer 2")
    return log


def open_log(driver, tmp_path, log):
    return driver.open(log.write(tmp_path / "session.jsonl"), shown_as=None)


def line_with(driver, text):
    return driver.workspace.outline.line_of(row_with(driver.workspace.context, text))


def heading_with(driver, text):
    line = line_with(driver, text)
    return heading_at(driver.view.transcript, line, driver.workspace.outline.span(line))


def background_of(driver, text):
    box = driver.box_of(row_with(driver.workspace.context, text))
    picture = driver.view.transcript.viewport().grab().toImage()
    return picture.pixelColor(QPoint(box.right() - 3, box.center().y())).name()


@pytest.mark.parametrize("kind", [ClaudeLog, CodexLog])
def test_a_turn_is_split_at_a_compaction_inside_it(driver, tmp_path, kind):
    view = open_log(driver, tmp_path, compacted_in_mid_turn(kind()))
    context, outline = driver.workspace.context, driver.workspace.outline
    (card,) = outline.lines[list(context.dividers)]
    assert (line_with(driver, "Request 1"), line_with(driver, "Built0")) == (card - 1, card + 1)
    above, below = heading_with(driver, "Request 1"), heading_with(driver, "Built0")
    assert (above.number, above.title) == (below.number, below.title)
    assert (above.continues, above.dimmed, above.answer, above.work.calls) == (False, True, "Goes on below", 1)
    assert (below.continues, below.dimmed, below.answer, below.work.calls) == (True, False, "Answer 1", 1)
    assert outline.tokens.sum() == context.tokens.sum()
    view.transcript.select_line(card + 1)
    driver.settle()
    assert view.detail.title.text().endswith(", continued") and "Answer 1" in view.detail.text.toPlainText()
    assert context.is_sent[driver.workspace.selection].all()
    view.transcript.select_line(card - 1)
    driver.settle()
    assert view.detail.title.text().startswith("The start of") and "Answer 1" not in view.detail.text.toPlainText()


@pytest.mark.parametrize("calls_after", [1, 60])
def test_the_lines_are_in_the_order_of_time_however_they_are_folded(tmp_path, calls_after):
    context = opened(compacted_in_mid_turn(ClaudeLog(), calls_after).write(tmp_path / "session.jsonl")).context
    outline = Outline(context, Visibility.at_first(context))
    assert (outline.levels == Level.STEP).any() == (calls_after == 60)
    for line in np.random.default_rng(0).integers(0, 8, 40).tolist():
        spans = [outline.span(at) for at in range(len(outline)) if outline.span(at)]
        assert (np.diff(outline.lines[context.order]) >= 0).all() and len(set(spans)) == len(spans)
        outline = Outline(context, outline.toggled(line % len(outline)))


def test_each_section_unfolds_by_itself_and_a_new_one_is_folded_as_its_turn_was(driver, tmp_path):
    transcript = open_log(driver, tmp_path, compacted_in_mid_turn(ClaudeLog())).transcript
    workspace = driver.workspace

    def unfolded(*texts):
        return [workspace.outline.span(line_with(driver, text)) is None for text in texts]

    transcript.toggle_heading(line_with(driver, "Request 1"))
    assert unfolded("Request 1", "Built0") == [True, False]
    transcript.toggle_heading(line_with(driver, "Request 2"))
    rows = range(row_with(workspace.context, "Request 2"), row_with(workspace.context, "Answer 2"))
    workspace.apply(compress_range(workspace.context, Range(tuple(rows)), "What happened"))
    assert unfolded("Request 2", "Answer 2") == [True, True]
    assert workspace.outline.section_at(row_with(workspace.context, "Answer 2")).start == rows[-1] + 1


def test_a_turn_of_which_only_the_request_is_sent_looks_compacted(driver, tmp_path):
    open_log(driver, tmp_path, compacted_in_mid_turn(CodexLog()))
    assert driver.workspace.context.is_sent[row_with(driver.workspace.context, "Request 0")]
    heading = heading_with(driver, "Request 0")
    assert heading.title_gone and heading.badges == ("compacted, request kept",)
    assert background_of(driver, "Request 0") == colours().dimmed_surface
    assert background_of(driver, "Built0") == colours().surface


def test_a_turn_looks_compacted_although_its_answer_was_kept_too(driver, tmp_path):
    log = CodexLog()
    log.user("Request 0")
    work(log, read("first.py", source("first", 30)))
    log.reply("Answer 0")
    items = [record["payload"] for record in log.records if record["type"] == "response_item"]
    log.requests.append(next(item for item in items if item.get("role") == "assistant" and "Answer 0" in str(item)))
    log.compact(words("Summary"))
    log.user("Request 1")
    open_log(driver, tmp_path, log)
    heading = heading_with(driver, "Request 0")
    assert heading.dimmed and heading.badges == ("compacted, request and answer kept",)


@pytest.mark.parametrize(("stored", "height"), [(165, 250), (200, 200)])
def test_a_stored_height_of_the_chart_counts_unless_it_was_the_default(driver, stored, height):
    driver.window.settings.set("split-chart", [stored, 400])
    assert driver.open(DEMO).splitters["chart"].sizes()[0] == height


def test_the_agent_compacts_and_the_user_compresses(tmp_path):
    context = opened(compacted_in_mid_turn(ClaudeLog()).write(tmp_path / "session.jsonl")).context
    theirs, ours = row_with(context, "Request 0"), row_with(context, "Request 2")
    context = compress_range(context, Range(tuple(range(ours, len(context.kinds)))), "What happened").after
    for row, word in ((theirs, "compacted"), (ours, "compressed")):
        assert fate_word(context, row) == word
        assert receipt(context, context.cuts[context.taken_by(row)]).what.endswith(f" messages {word}")


def test_a_preview_tells_a_small_loss_from_a_large_one_and_from_a_deletion(driver, tmp_path):
    open_log(driver, tmp_path, compacted_in_mid_turn(ClaudeLog()))
    workspace, context = driver.workspace, driver.workspace.context
    turn = workspace.outline.section_at(row_with(context, "Request 2"))
    small, large = (row for row in turn if context.kinds[row] == Kind.TOOL_RESULT)
    looks = []
    for rows in ([small], [large], list(turn)):
        workspace.select(rows)
        workspace.set_mode("snip")
        heading = heading_with(driver, "Request 2")
        is_tinted = background_of(driver, "Request 2") == colours().preview
        looks.append((is_tinted, heading.change.removes, figure_of(heading).split()[1]))
    assert looks == [(False, False, "−"), (True, False, "→"), (True, True, "→")]


def test_the_pane_gives_the_size_that_the_list_shows(driver, tmp_path):
    log = compacted_in_mid_turn(ClaudeLog())
    work(log, edit("large.py"))
    view, workspace = open_log(driver, tmp_path, log), driver.workspace
    results = np.flatnonzero(workspace.context.kinds == Kind.TOOL_RESULT)
    workspace.select(results[-2:-1])
    workspace.set_mode("clear")
    driver.settle()
    workspace.apply()
    for row in (int(results[-2]), int(results[-1]) - 1):
        workspace.unfold_to(row)
        listed = workspace.outline.tokens[workspace.outline.line_of(row)]
        assert listed != workspace.context.sizes[row]
        assert f"{format_estimate(listed)} tokens" in view.detail.facts.text()


def test_the_plot_is_tall_and_every_name_stands_clear_of_it(driver):
    driver.window.resize(1440, 900)
    chart = driver.open(DEMO, shown_as=None).chart
    assert chart.plot_area.height() >= 160
    names = ["Claude Code compacts at 167k", "Window 200k", "Compacted", "Shown in the list", "With your edits"]
    for width in (chart.width(), 540):
        chart.resize(width, chart.height())
        chart.draw()
        assert [mark.name for mark in chart.key.places] == names and not chart.axes.texts
        places = [*chart.key.places.values(), chart.plot_area]
        assert not any(one.intersects(other) for one, other in combinations(places, 2))
        assert all(QRectF(chart.rect()).contains(place) for place in places)


def test_a_preview_does_not_move_the_plot(driver):
    chart = driver.open(DEMO, shown_as=None).chart
    before = chart.plot_area
    driver.keys("Shift+Up")
    driver.settle()
    chart.draw()
    assert chart.preview_curve.is_drawn and chart.plot_area == before


def test_the_legend_names_a_band_that_only_earlier_calls_had(driver, tmp_path):
    log = compacted_in_mid_turn(ClaudeLog())
    log.compact(words("Second"))
    legend = open_log(driver, tmp_path, log).legend
    assert {part.key: part.tokens for part in legend.bands}["tool_result"] == 0


@pytest.mark.parametrize("c", [LIGHT, DARK], ids=["light", "dark"])
def test_only_one_band_is_grey(c):
    assert [key for key, colour in c.bands.items() if QColor(colour).hsvSaturationF() < 0.25] == ["overhead"]
