import json
import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.compaction.blocks import block_edges, blocks_in_stub, blocks_of
from inspector.compaction.clear import clear_rows, stubs_for
from inspector.compaction.fit.planner import plan_fit
from inspector.compaction.proposal import Proposal
from inspector.compaction.restore import restore_cleared
from inspector.model.edits import Clear
from inspector.model.message import State
from inspector.operations.delivery.outgoing import for_a_copy
from inspector.text.pointers import without_pointers
from tests.support.opening import saved_and_reopened, sent
from tests.support.work import begun, document_of, finish, read, result_of, run, source, work

GAP = re.compile(r"\[Cleared here: lines (\d+) to (\d+)[^\n]*\]")
LINES = [f"result = step_{number}(result, offset * {number})" for number in range(200)]
LISTING = "\n".join(f"{number:>6}→{line}" for number, line in enumerate(LINES, 501))


def with_output(tmp_path, call):
    document = document_of(finish(work(begun(), call)), tmp_path)
    return document, result_of(document.context, "long")


def keeping(context, row, blocks):
    stub = stubs_for(context, [row], kept={row: blocks})[row]
    return Proposal(context, (Clear((row,), (stub,)),), "cleared", "")


def filled(stub, lines, first):
    """The stub with each gap replaced by the lines that it names."""
    return GAP.sub(lambda gap: "\n".join(lines[int(gap[1]) - first : int(gap[2]) - first + 1]), stub)


@given(st.lists(st.integers(0, 3000), max_size=40), st.sampled_from(["\n", "\r\n"]))
def test_blocks_end_between_lines(lengths, ending):
    text = ending.join("x" * length for length in lengths)

    edges = block_edges(text)

    assert (edges[0], edges[-1]) == (0, len(text))
    assert all(text[edge - 1] == "\n" for edge in edges[1:-1])
    assert all(start < end for start, end in pairwise(edges)) or not text


def test_an_escape_in_source_code_is_no_line_end():
    text = "\n".join(f'print("a\\nb\\nc", {number})' for number in range(300))

    assert all(text[edge - 1] == "\n" for edge in block_edges(text)[1:-1])


@pytest.mark.parametrize(("text", "first"), [(LISTING, 501), ("\n".join(LINES), 1)], ids=["numbered", "plain"])
@pytest.mark.parametrize("blocks", [{0}, {2, 3}, {1, 4}])
def test_each_gap_says_which_lines_it_stands_for(tmp_path, text, first, blocks):
    document, row = with_output(tmp_path, read("long.py", text))

    context = keeping(document.context, row, blocks).after

    assert filled(context.stubs[row], text.split("\n"), first) == text
    assert ("of this output" in context.stubs[row]) == (first == 1)
    assert blocks_in_stub(context, row) == sorted(blocks)


def test_an_output_inside_json_is_divided_too(tmp_path):
    document, row = with_output(tmp_path, run("long", json.dumps({"output": "\n".join(LINES)})))

    context = keeping(document.context, row, {2}).after

    before, kept, behind = context.stubs[row].split("\n")
    assert kept == blocks_of(context, row)[2] and "characters. Mentions: step_0 " in before and "characters" in behind
    assert blocks_in_stub(context, row) == [2]


def test_a_gap_keeps_the_failure_and_the_names_that_would_go(tmp_path):
    document, row = with_output(tmp_path, run("long", f"error: see only_here.txt\n{source('x', 200)}", True))

    stub = keeping(document.context, row, {3}).after.stubs[row]

    assert stub.count("It failed: error: see only_here.txt") == 1 and "Mentions: only_here.txt" in stub


def test_fit_keeps_the_part_that_was_talked_about(tmp_path):
    log = work(begun(), read("long.py", LISTING))
    log.reply("The fault is between step_120 and step_122.")
    log.user("Go on")
    context = document_of(finish(log), tmp_path).context
    row = result_of(context, "long")

    (step,) = plan_fit(context, context.total - int(0.6 * context.tokens[row])).steps

    stub = step.edits[0].stubs[0]
    assert LINES[120] in stub and LINES[122] in stub and "Only in part." in step.reason
    assert filled(stub, LISTING.split("\n"), 501) == LISTING


def test_what_is_left_can_be_fitted_again_saved_cleared_and_restored(tmp_path):
    document, row = with_output(tmp_path, read("long.py", LISTING))
    whole, left = sent(document.context), []
    for _ in range(2):
        document.apply(plan_fit(document.context, document.context.total - 700).proposal())
        expected, document = sent(document.context), saved_and_reopened(document)
        assert sent(document.context) == expected and document.context.state(row) is State.CLEARED
        assert filled(without_pointers(document.context.stubs[row]), LISTING.split("\n"), 501) == LISTING
        left.append(set(blocks_in_stub(document.context, row)))

    assert left[0] > left[1] > set()
    assert clear_rows(document.context, [row]).after.stubs[row].startswith("[Cleared 200 lines.")
    for _ in range(2):
        document.apply(restore_cleared(document.context, [row]))
    assert sent(document.context) == whole


def test_nothing_of_it_stays_when_cuts_are_left_out_of_the_file(tmp_path):
    document, row = with_output(tmp_path, read("long.py", LISTING))
    context = keeping(document.context, row, {1}).after

    assert for_a_copy(context, leave_out=True).stubs[row] == "[Cleared 200 lines.]"
