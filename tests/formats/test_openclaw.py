"""Reading OpenClaw's database, and the entries that OpenClaw adds to pi's."""

import sqlite3
from contextlib import closing

import pytest

from inspector import main
from inspector.formats.discovery import candidates, listings
from inspector.formats.folders import Folders
from inspector.model.errors import ReadError
from tests.support.logs import coding_session, words
from tests.support.opening import ask, opened, saved_and_reopened, sent
from tests.support.pi_logs import OpenClawLog, PiLog
from tests.support.samples import SHARED


def talk(log, *requests):
    for request in requests:
        log.user(request)
        log.reply(f"Done: {request}")
    return log


def requests(document):
    return [text for kind, text in sent(document.context) if kind == "user"]


def run(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


def test_only_the_transcript_tables_are_read_and_nothing_is_written(tmp_path, monkeypatch, capsys):
    path, read, connect = coding_session(OpenClawLog()).write(tmp_path / "in/a.sqlite"), set(), sqlite3.connect

    def watched(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_authorizer(lambda action, table, *_: (action == sqlite3.SQLITE_READ and read.add(table)) or 0)
        return connection

    before = path.read_bytes()
    monkeypatch.setattr(sqlite3, "connect", watched)
    assert main(["snip", str(path), "--range", "3:5", "--save"]) == 1 and "never copied" in capsys.readouterr().err
    for command in (["sessions", path], ["convert", path, "--to", "pi", "-o", tmp_path / "out"]):
        ask(capsys, *command)
    assert "transcript_events" in read and "auth_profile_store" not in read
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == before


def test_every_profile_is_found_and_a_session_opens_by_id_or_key(home):
    path = home / ".openclaw-work/agents/main/agent/openclaw-agent.sqlite"
    talk(OpenClawLog(), "Earlier").write(path, "old")
    talk(OpenClawLog(), "Now").write(path, "new", window=32_000)
    found = [each for file in candidates(Folders({}, home)) for each in listings(file)]
    assert [(each.address.session, each.title, each.window) for each in found] == [
        ("new", "Now", 32_000),
        ("old", "Earlier", None),
    ]
    assert requests(opened(path, "old")) == ["Earlier"]
    document = opened(path, "agent:main:main")
    assert requests(document) == ["Now"] and document.policy.compress.threshold(document.window.size) == 24_000
    assert candidates(Folders({"OPENCLAW_STATE_DIR": str(home / "elsewhere")}, home)) == []


def rewound(log):
    first = talk(log, "First").leaf
    talk(log, "Dead end").add("leaf", targetId=first)
    return log


def continued(log):
    return talk(rewound(log), "Again")


def with_side_entries(log):
    for request in ("First", "Second"):
        talk(log, request).user("Aside")
        log.records[-1]["appendMode"] = "side"
    return log


def pointing_at_nothing(log):
    talk(log, "First").add("leaf", targetId="missing")
    return talk(log, "Second")


def pointing_past_a_reset(log):
    first = talk(log, "First").leaf
    log.add("reset")
    talk(log, "Second").add("leaf", targetId=first)
    return log


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (rewound, ["First"]),
        (continued, ["First", "Again"]),
        (with_side_entries, ["First", "Second"]),
        (pointing_at_nothing, ["First", "Second"]),
        (pointing_past_a_reset, ["Second"]),
    ],
)
def test_leaf_and_side_entries_decide_the_path_in_a_database_a_log_and_its_copy(build, expected, tmp_path):
    log = opened(build(PiLog()).write(tmp_path / "a.jsonl"))
    for document in (opened(build(OpenClawLog()).write(tmp_path / "a.sqlite")), log, saved_and_reopened(log, tmp_path)):
        assert (requests(document), document.session.problems) == (expected, ())


def test_pruned_results_are_sent_as_the_newest_list_says(tmp_path):
    log, output = OpenClawLog(), words("Output", 900)
    log.user("Read them")
    log.reply(calls=[("read", {"path": str(number)}, output) for number in range(5)])
    keys = [f"tool:toolu_2_{number}:1767261600000" for number in range(4)]
    log.prune(*({"key": key, "mode": "soft"} for key in (keys[0], keys[1], keys[3])))
    talk(log, "Next")
    hard = {"key": keys[1].replace("_", ""), "mode": "hard", "placeholder": "[Gone]"}
    log.prune({"key": keys[0], "mode": "soft"}, hard, frozen=[{"key": keys[2], "texts": ["Short"]}])
    document = opened(talk(log, "Last").write(tmp_path / "a.sqlite"))
    soft, *others = [text for kind, text in sent(document.context) if kind == "tool_result"]
    assert soft.startswith(f"{output[:1500]}\n...\n{output[-1500:]}\n") and others == [
        "[Gone]",
        "Short",
        output,
        output,
    ]
    assert [(cut.call, len(cut.rows)) for cut in document.session.cuts] == [(1, 2), (2, 2)]


def test_a_failed_request_is_reported(tmp_path, capsys):
    log = talk(OpenClawLog(), "First")
    log.user("Second")
    log.message("assistant", content=[], stopReason="error", errorMessage="prompt is too long")
    path = log.write(tmp_path / "a.sqlite")
    assert [failure.message for failure in opened(path).session.failures] == ["prompt is too long"]
    assert ask(capsys, "doctor", path)["problems"]


def test_a_damaged_entry_costs_only_itself_and_a_mirror_says_so(tmp_path):
    path = talk(OpenClawLog(), "First", words("Long", 400), "Last").write(tmp_path / "a.sqlite", harness="codex")
    run(path, "UPDATE transcript_events SET event_zstd = substr(event_zstd, 1, 20) WHERE seq = 3")
    document = opened(path)
    said = " ".join(problem.message for problem in document.session.problems)
    assert requests(document) == ["First", "Last"]
    assert "Entry 4 was skipped" in said and "codex holds" in said and "line" not in said and "saved" not in said


def test_an_older_schema_reads_and_an_archived_session_says_where_it_is(tmp_path):
    path = talk(OpenClawLog(), "First").write(tmp_path / "a.sqlite")
    run(path, "ALTER TABLE transcript_events DROP COLUMN event_zstd")
    run(path, "INSERT INTO session_transcript_cold_archives VALUES ('cold', 'cold.jsonl.zst')")
    assert requests(opened(path, "one")) == ["First"]
    with pytest.raises(ReadError, match=r"moved this session to the archive cold\.jsonl\.zst"):
        opened(path, "cold")


def test_the_setting_is_a_window_that_gives_the_line(tmp_path, capsys):
    path = coding_session(OpenClawLog()).write(tmp_path / "a.sqlite")
    assert "140000" in str(ask(capsys, "replay", path, "--set", "compress.reserve=80000")["agent_setting"])


def test_the_sample_reads_as_its_decoded_rows_do():
    if not (folder := SHARED / "samples/openclaw-sqlite").exists():
        pytest.skip("the sample sessions in ../shared/samples are absent")
    database, rows = (opened(folder / f"v2026.9.6-compact.{ending}") for ending in ("sqlite", "rows.jsonl"))
    assert sent(database.context) == sent(rows.context) and database.session.calls == rows.session.calls
    assert (database.session.compactions, database.window.size, database.session.calls[-1].input) == (1, 200_000, 9529)
