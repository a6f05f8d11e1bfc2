import pytest

from inspector.compaction.clear import clear_old, clear_rows, cut_oversized, tool_sizes
from inspector.compaction.pin import pin_rows
from tests.support.logs import ClaudeLog, MiniCodeLog
from tests.support.opening import DEMO, opened, saved_and_reopened, sent
from tests.support.work import begun, document_of, finish, is_whole, read, reads, result_of, run, source, work


def stub_of(proposal, row):
    return proposal.after.content(row).text


def test_a_selected_call_stays_and_its_result_becomes_a_stub(tmp_path):
    context = document_of(finish(work(begun(), *reads("a", 3))), tmp_path).context
    result = result_of(context, "a1.py")

    proposal = clear_rows(context, [result - 1])

    assert proposal.rows == (result,)
    assert stub_of(proposal, result) == "[Cleared 40 lines.]"
    assert proposal.after.sent.tolist() == context.sent.tolist()
    assert (proposal.title, proposal.freed > 500) == ("Clear 1 output", True)


def test_a_name_is_kept_once_and_only_if_it_would_be_lost(tmp_path):
    log = begun()
    log.user("Look at still_known")
    texts = [f"{names}\n{source(names)}" for names in ("only_first in_both still_known", "in_both src/deep/file.py")]
    context = document_of(finish(work(log, read("one.py", texts[0]), read("two.py", texts[1]))), tmp_path).context
    rows = [result_of(context, path) for path in ("one.py", "two.py")]

    proposal = clear_rows(context, rows)

    assert stub_of(proposal, rows[0]) == "[Cleared 41 lines. Mentions: only_first]"
    assert stub_of(proposal, rows[1]) == "[Cleared 41 lines. Mentions: in_both src/deep/file.py]"


def test_stubs_keep_no_key_and_on_request_nothing_at_all(tmp_path):
    output = f"KeyError: api_token\nsk-live_abcdefgh ghp_abcdefghijkl a1b2c3d4_e5f6\n{source('env')}"
    context = document_of(finish(work(begun(), run("env", output, True))), tmp_path).context
    row = result_of(context, "env")

    named, bare = (stub_of(clear_rows(context, [row], keep_names), row) for keep_names in (True, False))

    assert named == "[Cleared 42 lines. It failed: KeyError: api_token]"
    assert bare == "[Cleared 42 lines. It failed.]"


@pytest.mark.parametrize("kind", [ClaudeLog, MiniCodeLog])
def test_bulky_calls_go_whole_and_one_note_says_what_they_did(tmp_path, kind):
    changes = [{"old_string": source(number), "new_string": "short"} for number in range(3)]
    calls = [
        ("Write", {"file_path": "new.py", "content": source("new"), "force": True}, "Written."),
        ("MultiEdit", {"file_path": "many.py", "edits": changes}, "Done."),
        ("shell", {"command": ["apply_patch", f"*** Add File: added.py\n{source('patch')}"]}, "Done."),
    ]
    document = document_of(finish(work(begun(kind), *calls)), tmp_path)
    rows = [result_of(document.context, path) - 1 for path in ("new.py", "many.py", "added.py")]

    document.apply(clear_rows(document.context, rows))

    assert not document.context.is_sent[rows[0] : rows[-1] + 2].any()
    (note,) = (text for kind, text in sent(document.context) if kind == "snip_marker")
    assert all(part in note for part in ("“Write new.py” (succeeded)", "many.py", "added.py", "Read a changed file"))
    assert sent(saved_and_reopened(document).context) == sent(document.context)


def test_images_are_cleared(tmp_path):
    document = opened(DEMO)
    rows = [row for row in document.context.sent.tolist() if document.context.message(row).images]

    document.apply(clear_rows(document.context, rows))

    reopened = saved_and_reopened(document, tmp_path).context
    assert rows and all("image" in document.context.content(row).text for row in rows)
    assert not any(reopened.content(row).images for row in reopened.sent.tolist())


@pytest.fixture
def mixed(tmp_path):
    calls = [read("big.py", source("big", 300)), run("ls"), run("make", source("log"), True), *reads("a", 3)]
    return document_of(work(begun(), *calls), tmp_path)


@pytest.mark.parametrize(
    ("settings", "cleared"),
    [
        ({}, ["big.py", "ls", "make"]),
        ({"errors": False}, ["big.py", "ls"]),
        ({"keep_results": 5}, ["big.py"]),
        ({"keep_results": 0, "tools": ["bash"]}, ["ls", "make"]),
        ({"keep_results": 0, "larger_than": 3000}, ["big.py"]),
        ({"keep_results": 0, "keep_tokens": 1200}, ["big.py", "ls", "make", "a0.py", "a1.py"]),
        ({"keep_results": 6}, []),
    ],
)
def test_clearing_by_age_tool_and_size(mixed, settings, cleared):
    assert clear_old(mixed.context, **settings).rows == tuple(result_of(mixed.context, text) for text in cleared)


def test_clearing_twice_finds_nothing_more(mixed):
    mixed.apply(clear_old(mixed.context))

    assert clear_old(mixed.context).outcome == "nothing_to_clear"
    assert list(tool_sizes(mixed.context)) == ["Read"]


def test_a_pin_on_the_call_stops_automatic_clearing_but_not_a_selection(mixed):
    row = result_of(mixed.context, "big.py")
    mixed.apply(pin_rows(mixed.context, [row - 1]))

    assert is_whole(clear_old(mixed.context).after, row)
    assert cut_oversized(mixed.context, 5000).outcome == "nothing_oversized"
    chosen = clear_rows(mixed.context, [row])
    assert (chosen.rows, chosen.cautions) == ((row,), ("1 pinned message",))


def test_the_budget_keeps_both_ends_and_a_preview_can_be_cleared_later(mixed):
    row = result_of(mixed.context, "big.py")
    lines = source("big", 300).splitlines()

    proposal = cut_oversized(mixed.context, 5000, 800)

    preview = stub_of(proposal, row).splitlines()
    assert (proposal.rows, preview[0], preview[-1]) == ((row,), lines[0], lines[-1])
    assert [line for line in preview if line not in lines] == [line for line in preview if "left out here" in line]
    assert 700 < len(stub_of(proposal, row)) < 900
    mixed.apply(proposal)
    mixed.apply(clear_rows(mixed.context, [row]))
    assert saved_and_reopened(mixed).context.content(row).text == "[Cleared 300 lines.]"
