import json
import sqlite3
from contextlib import closing

import pytest

from inspector.compaction.restore import restore_cut
from inspector.compaction.snip import snip_range
from inspector.model.errors import SaveError
from inspector.model.message import Kind, State
from tests.support.opening import opened, row_with, saved_and_reopened, sent
from tests.support.other_logs import AgentPalLog, write_json
from tests.support.samples import sample


def query(path, text, *values):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(text, values).fetchall()


def starts(context):
    return [text.split()[0] for _, text in sent(context)]


def snipped(document, text):
    document.apply(snip_range(document.context, [row_with(document.context, text)]))
    return document


def test_the_sample_sends_twelve_of_its_rows():
    document = opened(sample("scripted/agentpal/agentpal.db"), "web:trip")
    assert (len(document.session.messages), len(document.context.sent), document.session.compactions) == (26, 12, 2)
    assert [cut.count for cut in document.session.cuts] == [6, 9]


def test_a_summary_is_shown_after_what_it_replaced_and_sent_where_it_is_stored(tmp_path):
    log = AgentPalLog(4).compress()
    log.add("user", "Unanswered")
    context = opened(write_json(tmp_path / "messages.json", log.rows)).context
    assert context.states[:3].tolist() == [State.COMPRESSED, State.COMPRESSED, State.LIVE]
    assert context.kinds[2] == Kind.SUMMARY
    assert starts(context)[0] == "Request2" and starts(context)[-3:] == ["Answer7", "Summary8", "Unanswered"]


def test_only_the_newest_nineteen_rows_are_sent(tmp_path):
    document = opened(write_json(tmp_path / "messages.json", AgentPalLog(13).rows))
    assert starts(document.context)[0] == "Answer7" and len(document.context.sent) == 19
    # The last reply was given 20 rows, its own prompt among them.
    assert document.context.ledger.counts.timing.counted_at(12).nonzero()[0].tolist() == list(range(5, 25))
    assert document.session.compactions == 0


def test_repeated_rows_count_once(tmp_path):
    rows = AgentPalLog(2).rows
    assert len(opened(write_json(tmp_path / "messages.json", rows + rows)).session.messages) == 4


def test_a_turns_first_round_is_the_size_of_its_context(tmp_path):
    path = AgentPalLog(2).database(tmp_path / "agentpal.db")
    for round_, size, second in ((1, 1000, "00.2"), (2, 9000, "00.7"), (1, 1090, "02.5")):
        query(
            path,
            "INSERT INTO llm_call_logs VALUES ('web:one', 'm', ?, ?, 60, ?)",
            round_,
            size,
            f"2026-01-01 10:00:{second}",
        )
    document = opened(path)
    assert [call.input for call in document.session.calls] == [1000, 1090]
    assert 1090 < document.context.total < 1200


def test_damaged_meta_is_a_warning(tmp_path):
    path = AgentPalLog(2).database(tmp_path / "agentpal.db")
    query(path, "UPDATE memory_records SET meta = '{oops' WHERE id = 'web:one-1'")
    document = opened(path)
    assert len(document.context.sent) == 4 and "web:one-1" in document.session.problems[0].message


def test_the_copy_records_a_snip_as_a_compression_and_keeps_everything_else(tmp_path):
    path = AgentPalLog(3).database(tmp_path / "agentpal.db", sessions=("web:a", "web:b"))
    copy = saved_and_reopened(snipped(opened(path, "web:a"), "Answer1")).session.address.path
    assert sorted(file.name for file in tmp_path.iterdir()) == [copy.name, path.name]
    rows = query(copy, "SELECT role, meta FROM memory_records WHERE session_id = 'web:a' ORDER BY created_at")
    metas = [json.loads(meta) for _, meta in rows]
    assert [bool(meta.get("compressed")) for meta in metas] == [False, True, *[False] * 5]
    assert (rows[-1][0], metas[-1]["type"], metas[-1]["compressed_count"]) == ("assistant", "context_summary", 1)
    assert query(copy, "SELECT context_tokens FROM sessions ORDER BY id") == [(3000,), (90000,)]
    for text in (
        "SELECT * FROM memory_records WHERE session_id = 'web:b'",
        "SELECT * FROM jobs",
        "PRAGMA journal_mode",
    ):
        assert query(copy, text) == query(path, text)


def test_what_is_left_out_is_not_even_in_free_pages(tmp_path):
    log = AgentPalLog(2)
    log.add("user", "hunter2 " * 3000)
    path = log.talk(1).database(tmp_path / "agentpal.db")
    query(path, "INSERT INTO jobs VALUES (?)", "hunter2 " * 3000)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("PRAGMA secure_delete=OFF; DELETE FROM jobs WHERE name != 'unrelated'")
    copy = saved_and_reopened(snipped(opened(path), "hunter2"), keep_removed=False).session.address.path
    assert b"hunter2" not in copy.read_bytes()


def carried_on(document, tmp_path, turns):
    log = AgentPalLog()
    log.rows = json.loads(saved_and_reopened(document).session.address.path.read_text("utf-8"))
    return log.talk(turns)


def test_a_saved_session_that_agentpal_went_on_with_still_reads_right(tmp_path):
    document = snipped(opened(write_json(tmp_path / "messages.json", AgentPalLog(3).rows)), "Answer1")
    later = opened(write_json(tmp_path / "later.json", carried_on(document, tmp_path, 3).compress().rows))
    assert starts(later.context) == [
        "[1",
        *(f"{who}{n + at}" for n in (7, 9, 11) for at, who in enumerate(("Request", "Answer"))),
        "Summary13",
    ]
    assert later.context.state(row_with(later.context, "Answer1 ")) is State.SNIPPED
    assert later.session.compactions == 1 and later.session.cuts[-1].automatic


def test_more_than_agentpal_reads_is_not_saved(tmp_path):
    document = opened(write_json(tmp_path / "messages.json", AgentPalLog(5).rows))
    document.apply(snip_range(document.context, [2, 7]))
    later = opened(write_json(tmp_path / "later.json", carried_on(document, tmp_path, 8).rows))
    later.apply(restore_cut(later.context, next(n for n, cut in later.context.cuts.items() if cut.divider)))
    with pytest.raises(SaveError, match="at most 19 messages"):
        saved_and_reopened(later)


def test_with_damaged_notes_the_rows_are_taken_as_agentpal_takes_them(tmp_path):
    document = snipped(opened(write_json(tmp_path / "messages.json", AgentPalLog(13).rows)), "Answer11")
    rows = carried_on(document, tmp_path, 0).rows
    rows[-1]["meta"]["transcriptInspector"]["marks"]["cuts"] = "?"
    damaged = opened(write_json(tmp_path / "damaged.json", rows))
    assert sent(damaged.context) == sent(document.context) and damaged.session.problems
