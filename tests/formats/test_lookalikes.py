import json
import sqlite3
from contextlib import closing

import pytest

from inspector.document.library import session_files
from inspector.formats.discovery import listings
from inspector.model.errors import ReadError
from tests.support.opening import opened
from tests.support.other_logs import anthropic_messages, write_json
from tests.support.samples import SHARED

RECORDS = [
    ("an ATIF trajectory", {"schema_version": "ATIF-v1.7", "steps": [{"source": "user", "message": "Hello"}]}),
]


def check_refused(path, what):
    with pytest.raises(ReadError, match=f"it is {what}, which Transcript Inspector cannot read yet"):
        opened(path)
    assert [listing for file in session_files([path.parent]) if file.path == path for listing in listings(file)] == []


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(("what", "record"), RECORDS)
def test_a_file_that_only_resembles_a_format_is_refused_by_name_and_not_listed(tmp_path, home, what, record, indent):
    (home / ".claude/projects/shop").mkdir(parents=True)
    for path in (tmp_path / "session.json", home / ".claude/projects/shop/session.jsonl"):
        path.write_text(json.dumps(record, indent=indent))
        check_refused(path, what)


def test_so_is_openclaws_database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "agent.sqlite")) as connection:
        connection.executescript("CREATE TABLE session_nodes (a); CREATE TABLE transcript_events (a);")
    check_refused(tmp_path / "agent.sqlite", "an OpenClaw database")


def test_a_log_that_merely_names_its_session_is_still_read(tmp_path):
    log = {"sessionId": "s", "agent": "mine", "messages": anthropic_messages()}
    assert opened(write_json(tmp_path / "log.json", log)).session.format == "anthropic"


@pytest.mark.parametrize(
    ("files", "what"),
    [
        ("atif/**/*.json", "an ATIF trajectory"),
        ("openclaw-sqlite/*.sqlite", "an OpenClaw database"),
    ],
)
def test_the_samples_are_refused_by_name(files, what):
    paths = list((SHARED / "samples").glob(files))
    if not paths:
        pytest.skip("the sample sessions in ../shared/samples are absent")
    for path in paths:
        check_refused(path, what)
