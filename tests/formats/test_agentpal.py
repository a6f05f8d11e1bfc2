import json
import random
import sqlite3
from contextlib import closing

import pytest

from inspector.compaction.bring_back import bring_back
from inspector.compaction.clear import clear_rows
from inspector.compaction.going_back import compactions, continue_from, undo_compaction
from inspector.compaction.proposal import Proposal
from inspector.compaction.rules import agents_warning
from inspector.compaction.snip import snip_range
from inspector.context.turns import turns_of
from inspector.model.edits import ReplaceImage
from inspector.model.errors import SaveError
from inspector.model.message import Image, Kind, State
from inspector.tokens.images import TYPICAL_TOKENS
from tests.support.opening import opened, restore_cut, row_with, saved_and_reopened, sent
from tests.support.other_logs import PNG, AgentPalLog, write_json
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
    assert [cut.count for cut in document.session.cuts] == [6, 8]  # AgentPal's 9 has the first summary, which it sends.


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
    assert [bool(meta.get("compressed")) for meta in metas] == [True, *[False] * 6]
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


def test_what_is_left_out_is_not_in_the_sessions_logs_or_subagents_either(tmp_path):
    path = AgentPalLog(3).database(tmp_path / "agentpal.db", sessions=("web:a", "web:b"))
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(
            """CREATE TABLE tool_call_logs (session_id, output);
            INSERT INTO tool_call_logs VALUES ('web:a', 'Osprey'), ('sub:1', 'Osprey'), ('web:b', 'Heron');
            CREATE TABLE sub_agent_tasks (id, parent_session_id, sub_session_id, task_prompt);
            INSERT INTO sub_agent_tasks VALUES ('1', 'web:a', 'sub:1', 'Osprey'), ('2', 'sub:1', 'sub:2', 'Osprey'),
                ('3', 'web:b', 'sub:3', 'Heron');
            CREATE TABLE events (task_id, text); INSERT INTO events VALUES ('2', 'Osprey'), ('3', 'Heron');
            INSERT INTO memory_records VALUES ('x', 'sub:2', 'user', 'Osprey', '2026-01-01', NULL);
            INSERT INTO llm_call_logs VALUES ('web:a', 'qwen-max', 1, 900, 10, '2026-01-01');"""
        )
    document = snipped(opened(path, "web:a"), "Answer1")
    whole, bare = (saved_and_reopened(document, keep_removed=keep).session.address.path for keep in (True, False))
    assert [copy.read_bytes().count(word) for copy in (whole, bare) for word in (b"Osprey", b"Heron")] == [6, 3, 0, 3]
    assert query(bare, "SELECT input_tokens FROM llm_call_logs") == [(900,)]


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


def twice_compressed(turns_between=4):
    return AgentPalLog(5).compress().talk(turns_between).compress().talk(1)


def document_of(log, folder, name="messages.json"):
    return opened(write_json(folder / name, log.rows))


def agentpal_sends(rows):
    """Give the first word of each row that goes with the next prompt, by AgentPal's own rule."""
    newest = sorted(rows, key=lambda row: row["created_at"])[-19:]
    kept = [row for row in newest if row["meta"].get("type") == "context_summary" or not row["meta"].get("compressed")]
    return [row["content"].split()[0] for row in kept]


@pytest.mark.parametrize("turns_between", [4, 5, 12])
def test_the_second_compression_can_be_undone_as_far_as_agentpal_reads(turns_between, tmp_path):
    log = twice_compressed(turns_between)
    document = document_of(log, tmp_path)
    proposal = undo_compaction(document.context, compactions(document.session)[1])
    document.apply(proposal)
    never_compressed = [row["content"].split()[0] for row in log.rows[4:] if row is not log.rows[-3]]
    assert starts(document.context) == never_compressed[-19:]
    assert agentpal_sends(carried_on(document, tmp_path, 0).rows) == never_compressed[-19:]
    assert ("would not send" in " ".join(proposal.notes)) == (len(never_compressed) > 19)


@pytest.mark.parametrize("turns_between", [4, 12])
def test_the_session_can_be_continued_from_any_turn_before_the_second_compression(turns_between, tmp_path):
    log = twice_compressed(turns_between)
    for turn in range(5 + turns_between):
        document = document_of(log, tmp_path)
        assert len(turns_of(document.context.ledger)) == 6 + turns_between
        document.apply(continue_from(document.context, turn))
        then = AgentPalLog(turn + 1) if turn < 5 else AgentPalLog(5).compress().talk(turn - 4)
        assert starts(document.context) == agentpal_sends(then.rows)
        assert agentpal_sends(carried_on(document, tmp_path, 0).rows) == agentpal_sends(then.rows)


def test_a_summary_that_is_too_old_to_be_sent_says_so(tmp_path):
    context = document_of(twice_compressed(12), tmp_path).context
    assert "no longer sends this summary" in undo_compaction(context, compactions(context.session)[0]).title


def test_a_released_copy_that_calls_the_first_summary_missing_can_be_undone_too(tmp_path):
    log = carried_on(snipped(document_of(twice_compressed(), tmp_path), "Answer21"), tmp_path, 0)
    log.rows[-1]["meta"]["transcriptInspector"]["marks"]["cuts"][1]["missing"] = 1
    context = document_of(log, tmp_path, "older.json").context
    assert undo_compaction(context, compactions(context.session)[1]).outcome == "restored"


def test_rows_that_a_copy_left_out_are_still_missing(tmp_path):
    document = snipped(document_of(twice_compressed(), tmp_path), "Answer21")
    context = saved_and_reopened(document, keep_removed=False).context
    assert "no longer holds" in undo_compaction(context, compactions(context.session)[1]).title


def test_a_row_that_was_brought_back_lasts_for_as_many_requests_as_the_preview_says(tmp_path):
    document = document_of(twice_compressed(), tmp_path)
    proposal = bring_back(document.context, [row_with(document.context, "Request0")])
    assert "after 5 requests" in agents_warning(proposal, document.window)
    document.apply(proposal)
    lasts = ["Request0" in agentpal_sends(carried_on(document, tmp_path, turns).rows) for turns in range(7)]
    assert lasts == [True] * 5 + [False] * 2


def test_bringing_back_more_than_agentpal_reads_is_warned_of_before_the_save(tmp_path):
    document = document_of(twice_compressed(), tmp_path)
    assert "Cut 3 more" in agents_warning(bring_back(document.context, range(22)), document.window)


def test_a_row_that_was_brought_back_belongs_to_the_summary_that_takes_it_again(tmp_path):
    document = document_of(AgentPalLog(5).compress(), tmp_path)
    document.apply(bring_back(document.context, [row_with(document.context, "Request0")]))
    context = document_of(carried_on(document, tmp_path, 2).compress(), tmp_path, "later.json").context
    row, newest = row_with(context, "Request0"), compactions(context.session)[-1]
    assert context.taken_by(row) == newest and undo_compaction(context, newest).after.is_sent[row]


def with_images(tmp_path, *urls):
    log = AgentPalLog(1)
    log.add("user", "What is this?", images=list(urls))
    return opened(log.talk(1).database(tmp_path / f"{len(urls)}.db"))


def stored_images(document):
    metas = query(document.session.address.path, "SELECT meta FROM memory_records")
    return [url for (meta,) in metas for url in json.loads(meta).get("images", [])]


def test_images_are_counted_and_leave_with_a_clear(tmp_path):
    urls = [f"data:image/png;base64,{PNG}", "https://example.org/cat.png"]
    document = with_images(tmp_path, *urls)
    assert document.context.content(2).images == (Image("image/png", PNG), Image("", ""))
    assert document.context.total - with_images(tmp_path).context.total >= TYPICAL_TOKENS
    document.apply(clear_rows(document.context, [2]))
    cleared = saved_and_reopened(document)
    assert stored_images(cleared) == []
    assert PNG.encode() not in saved_and_reopened(document, keep_removed=False).session.address.path.read_bytes()
    cleared.apply(restore_cut(cleared.context, 0))
    assert stored_images(saved_and_reopened(cleared)) == urls


def test_an_image_that_the_doctor_replaces_is_replaced_in_the_database(tmp_path):
    document = with_images(tmp_path, "data:image/png;base64,AAAA")
    edit = ReplaceImage((2,), Image("", "AAAA").digest, Image("image/png", PNG), 0)
    document.apply(Proposal(document.context, (edit,), "mended", "Mend"))
    assert stored_images(saved_and_reopened(document)) == [f"data:image/png;base64,{PNG}"]


def test_the_window_is_agentpals_own_whatever_the_model(tmp_path):
    path = AgentPalLog(2).database(tmp_path / "agentpal.db")
    query(path, "UPDATE sessions SET model_name = 'gemini-2.5-pro'")
    assert (opened(path).window.size, opened(path).compacts_at) == (128_000, 102_400)


def test_turns_that_were_left_behind_never_reach_agentpals_next_summary(tmp_path):
    document = document_of(AgentPalLog(20), tmp_path)
    document.apply(continue_from(document.context, 14))
    unmarked = [row["content"] for row in carried_on(document, tmp_path, 0).rows if not row["meta"].get("compressed")]
    assert [text.split()[0] for text in unmarked] == [row["content"].split()[0] for row in AgentPalLog(15).rows]


@pytest.mark.parametrize("seed", range(12))
def test_going_back_keeps_working_while_agentpal_goes_on_with_each_copy(seed, tmp_path):
    chance, log = random.Random(seed), AgentPalLog(6).compress()
    for generation in range(3):
        log.talk(chance.randint(4, 8)).compress().talk(1)
        document = document_of(log, tmp_path, f"{generation}.json")
        context = document.context
        assert starts(context) == agentpal_sends(log.rows) and not any(cut.missing for cut in context.session.cuts)
        undoing = undo_compaction(context, compactions(context.session)[-1])
        continuing = continue_from(context, chance.randrange(len(turns_of(context.ledger)) - 1))
        assert undoing.edits and "no longer holds" not in continuing.title
        document.apply(chance.choice([each for each in (undoing, continuing) if each.edits]))
        log = carried_on(document, tmp_path, 0)
        assert agentpal_sends(log.rows) == starts(document.context)
