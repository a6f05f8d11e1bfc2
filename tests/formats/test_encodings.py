"""Bytes that are not text get a warning, and never reach a saved copy as other text."""

import json
import sqlite3
from contextlib import closing

import pytest

from inspector.files import database
from inspector.files.salvage import InvalidText
from inspector.model.errors import ReadError, SaveError
from tests.support.logs import ClaudeLog
from tests.support.opening import opened, saved_and_reopened, sent


def spelled(request, indent=None):
    log = ClaudeLog()
    log.user(request)
    log.reply("Done")
    return "".join(json.dumps(record, ensure_ascii=False, indent=indent) + "\n" for record in log.records)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(("text", "encoding"), [("修复测试", "gbk"), ("café", "cp1252"), ("half \ud83d", "utf-16")])
def test_a_session_with_invalid_bytes_opens_but_is_not_saved(text, encoding, indent, tmp_path):
    path = tmp_path / "session.jsonl"
    path.write_bytes(spelled(text, indent).encode(encoding, "surrogatepass"))
    document = opened(path)
    assert "\ufffd" in sent(document.context)[0][1]
    assert ["another encoding" in problem.message for problem in document.session.problems] == [True]
    with pytest.raises(SaveError, match="Convert the file to UTF-8"):
        saved_and_reopened(document)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_half_a_character_in_an_unfinished_last_line_does_not_prevent_saving(encoding, tmp_path):
    path = tmp_path / "session.jsonl"
    path.write_bytes((spelled("修复测试") + '{"type": "user", "message": "测').encode(encoding)[:-1])
    assert sent(saved_and_reopened(opened(path)).context)[0] == ("user", "修复测试")


def test_a_file_that_only_starts_like_utf32_is_refused(tmp_path):
    (tmp_path / "file").write_bytes(b"\xff\xfe\0\0" + b"\xff" * 8)
    with pytest.raises(ReadError, match="starts like UTF-32 text"):
        opened(tmp_path / "file")


@pytest.mark.parametrize("value", ["x'b2e2'", "CAST(x'b2e2' AS TEXT)"])
def test_invalid_bytes_in_a_database_are_noticed(value, tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as connection:
        connection.execute(f"CREATE TABLE t AS SELECT {value} AS content")
    problems = []
    with database.reading(tmp_path / "a.db", problems) as connection:
        database.select(connection, "SELECT * FROM t")
    assert [type(problem) for problem in problems] == [InvalidText]
