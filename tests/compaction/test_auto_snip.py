import csv
from dataclasses import replace

import pytest

from inspector.compaction.auto_snip import DEFAULT_RULES, ON_REQUEST, SnipRules, auto_snip, protections
from inspector.compaction.pin import pin_rows
from inspector.compaction.safety import Protection
from inspector.formats.agents.minicode.rules import RULES as MINICODE
from inspector.tools.failures import failure_line
from tests.support.logs import SIGNING, ClaudeLog, MiniCodeLog
from tests.support.opening import opened, row_with, saved_and_reopened, sent
from tests.support.samples import sample
from tests.support.work import begun, document_of, edit, finish, read, reads, result_of, run, source, work

ROOMY = 10**7
ALWAYS_AS_MINICODE = replace(SnipRules(safety=MINICODE), trigger=0.0)
CODE_ABOUT_ERRORS = "def load():\n    try:\n        go()\n    except OSError as error:\n        log('failed')\n"


def test_it_takes_the_largest_run_and_spares_edits_errors_and_their_neighbours(tmp_path):
    calls = [*reads("a", 5), edit("app.py"), *reads("b", 9), run("make", "boom", True), *reads("c", 5)]
    context = document_of(finish(work(begun(), *calls)), tmp_path).context

    rows = auto_snip(context, ROOMY, ON_REQUEST).rows

    assert rows == tuple(range(result_of(context, "b1.py") - 1, result_of(context, "b7.py") + 1))
    why = protections(context)
    assert why[row_with(context, "First request")] is Protection.FIRST_REQUEST
    assert why[row_with(context, "Latest request")] is Protection.LATEST_REQUEST
    expected = {
        "app.py": Protection.FILE_EDIT,
        "b0.py": Protection.NEAR_FILE_EDIT,
        "make": Protection.FAILURE,
        "b8.py": Protection.NEAR_FAILURE,
        "true 5": Protection.RECENT,
    }
    assert {text: why[result_of(context, text)] for text in expected} == expected


def test_it_stops_at_the_target(tmp_path):
    context = document_of(finish(work(begun(), *reads("a", 40))), tmp_path).context
    window = round(context.total / 0.8)

    proposal = auto_snip(context, window)

    assert 0.55 * window < proposal.after.total <= 0.6 * window
    assert not proposal.notes


@pytest.mark.parametrize(
    ("calls", "window", "outcome", "reason"),
    [
        (reads("a", 20), ROOMY, "below_threshold", "snip from 70%"),
        ([], 100, "too_few_messages", "newest 12 stay"),
        ([edit(f"f{number}.py") for number in range(20)], 100, "no_safe_interval", "file edit (40)"),
    ],
)
def test_nothing_safe_comes_with_its_reason(tmp_path, calls, window, outcome, reason):
    proposal = auto_snip(document_of(finish(work(begun(), *calls)), tmp_path).context, window)

    assert (proposal.outcome, proposal.edits) == (outcome, ())
    assert reason in proposal.title


@pytest.mark.parametrize("kind", [ClaudeLog, MiniCodeLog])
def test_only_our_rules_snip_parallel_calls(tmp_path, kind):
    log = begun(kind)
    for number in range(8):
        log.reply(calls=reads(f"p{number}", 2), fan_out=True)
    document = document_of(finish(log), tmp_path)

    assert auto_snip(document.context, ROOMY, ALWAYS_AS_MINICODE).outcome == "no_safe_interval"
    document.apply(auto_snip(document.context, ROOMY, ON_REQUEST))
    assert sent(saved_and_reopened(document).context) == sent(document.context)


def test_only_our_rules_snip_source_code_that_mentions_errors(tmp_path):
    calls = [read(f"f{number}.py", CODE_ABOUT_ERRORS + source(number)) for number in range(8)]
    context = document_of(finish(work(begun(MiniCodeLog), *calls)), tmp_path).context

    assert auto_snip(context, ROOMY, ALWAYS_AS_MINICODE).outcome == "no_safe_interval"
    assert protections(context, SnipRules(safety=MINICODE))[result_of(context, "f3.py")] is Protection.ERROR_WORD
    assert result_of(context, "f3.py") in auto_snip(context, ROOMY, ON_REQUEST).rows


def test_a_patch_sent_through_the_shell_is_a_file_edit(tmp_path):
    patch = run("apply_patch <<EOF\n*** Begin Patch\n*** Update File: app.py\n-a\n+b\nEOF", "Done")
    context = document_of(finish(work(begun(), patch)), tmp_path).context

    assert protections(context)[result_of(context, "app.py")] is Protection.FILE_EDIT


def test_a_slash_command_is_not_the_first_request(tmp_path):
    log = ClaudeLog()
    log.user("<command-name>/model</command-name>")
    log.user("The real task")
    context = document_of(finish(work(log, *reads("a", 8))), tmp_path).context

    assert protections(context)[row_with(context, "The real task")] is Protection.FIRST_REQUEST


def test_a_request_after_a_summary_is_not_the_first(tmp_path):
    log = work(begun(), *reads("a", 2))
    log.compact("What was asked and done")
    log.user("Go on")
    context = document_of(finish(work(log, *reads("b", 8))), tmp_path).context

    why = protections(context)

    assert why[row_with(context, "What was asked")] is Protection.SUMMARY
    assert row_with(context, "Go on") not in why


def test_pinned_thinking_holds_back_every_edit_that_would_void_it(tmp_path):
    log = work(begun(lambda: ClaudeLog(SIGNING)), *reads("a", 12))
    log.reply(thinking="A key insight", calls=[read("middle.py")])
    document = document_of(finish(work(log, *reads("b", 6))), tmp_path)
    thought = row_with(document.context, "A key insight")
    document.apply(pin_rows(document.context, [thought]))

    proposal = auto_snip(document.context, ROOMY, ON_REQUEST)

    assert proposal.rows[0] > thought
    assert proposal.after.is_sent[thought]


@pytest.mark.parametrize(
    "output",
    [
        "Traceback (most recent call last):\n  File 'a.py', line 1\nValueError: no good",
        "FAILED tests/test_a.py::test_b - assert 1 == 2",
        "--- FAIL: TestPush (0.00s)",
        "src/a.ts(3,1): error TS2304: Cannot find name 'x'.",
        "\x1b[31merror[E0308]: mismatched types\x1b[0m",
        "bash: rgg: command not found",
        "===== 2 failed, 40 passed in 3s =====",
        "Wall time: 1s\nProcess exited with code 2\nOutput:\n",
        "no match\n\nCommand exited with code 1",
    ],
)
def test_a_failure_is_found_without_the_agents_flag(output):
    assert failure_line(output, flagged=False, quotes=False)


@pytest.mark.parametrize(
    "output",
    [CODE_ABOUT_ERRORS, "40 passed, 0 failed", "a.py:3:    raise ValueError('x')", "Exit code: 0", "+error: added"],
)
def test_talk_of_errors_is_no_failure(output):
    assert not failure_line(output, flagged=False, quotes=False)


def test_a_log_that_is_only_shown_is_no_failure():
    assert not failure_line("ValueError: long ago", flagged=False, quotes=True)


def test_minicodes_estimate_counts_utf16_units_by_role(tmp_path):
    log = MiniCodeLog()
    log.user("😀" * 30)
    log.reply("x" * 36, thinking="é", calls=[("t", {"k": "é"}, "y" * 9)])
    blocks = len('[{"type":"thinking","thinking":"é"}]')

    assert MINICODE.size(document_of(log, tmp_path).context) == 20 + blocks / 3 + 11 + 4 + 5


@pytest.mark.parametrize(("stale", "expected"), [(False, 9000 + 50 + 10), (True, 5 + 1 + 10)])
def test_minicodes_estimate_starts_from_usage_unless_it_is_stale(tmp_path, stale, expected):
    log = begun(MiniCodeLog)
    log.reply("ok")
    log.records[-1]["message"] |= {"providerUsage": {"inputTokens": 9000, "outputTokens": 50}, "usageStale": stale}
    log.user("z" * 30)

    assert MINICODE.size(document_of(log, tmp_path).context) == expected


def test_minicode_looks_only_after_its_last_snip_and_before_the_current_turn(tmp_path):
    document = document_of(finish(work(begun(MiniCodeLog), *reads("a", 10))), tmp_path)
    document.apply(auto_snip(document.context, ROOMY, ALWAYS_AS_MINICODE))
    assert auto_snip(document.context, 100, replace(SnipRules(safety=MINICODE), keep_newest=2)).outcome == (
        "candidate_range_too_small"
    )
    one_turn = document_of(work(begun(MiniCodeLog), *reads("a", 20)), tmp_path).context
    assert auto_snip(one_turn, 100, SnipRules(safety=MINICODE)).outcome == "no_middle_range"
    assert auto_snip(one_turn, 100, DEFAULT_RULES).outcome == "snipped"


def test_minicodes_own_figures(tmp_path):
    table = sample("scripted/minicode/snip-cases.tsv")
    for case in list(csv.DictReader(table.read_text().splitlines(), delimiter="\t"))[::3]:
        path = tmp_path / "cut.jsonl"
        path.write_bytes(b"".join((table.parent / case["session"]).read_bytes().splitlines(True)[: int(case["lines"])]))
        context = opened(path).context

        proposal = auto_snip(context, int(case["usable_window"]), SnipRules(safety=MINICODE))

        removed = MINICODE.size_of_rows(context, proposal.rows)
        got = (proposal.outcome, MINICODE.size(context), removed)
        assert got == (case["outcome"], int(case["total_tokens"]), int(case["removed_tokens"]))
