import json

import pytest

from inspector.document.library import session_files
from inspector.formats.discovery import listings
from inspector.model.errors import ReadError
from tests.support.opening import opened
from tests.support.other_logs import anthropic_messages, write_json
from tests.support.samples import SHARED

QWEN = {"uuid": "u", "parentUuid": None, "sessionId": "s", "type": "user", "cwd": "/", "version": "0.24.4"}
RECORDS = [
    ("a Cline session", {"updated_at": "", "agent": "lead", "sessionId": "1_a", "messages": anthropic_messages()}),
    ("a Cline session", {"source_message_count": 21, "messages": anthropic_messages()}),
    ("a Cline session", {"session_id": "1_a", "messages_path": "1_a.messages.json"}),
    ("a Qwen Code session", {**QWEN, "message": {"role": "user", "parts": [{"text": "Hello"}]}}),
    ("a Copilot CLI session", {"type": "session.start", "data": {"sessionId": "s"}, "id": "e", "parentId": None}),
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


def test_a_log_that_merely_names_its_session_is_still_read(tmp_path):
    log = {"sessionId": "s", "agent": "mine", "messages": anthropic_messages()}
    assert opened(write_json(tmp_path / "log.json", log)).session.format == "anthropic"


@pytest.mark.parametrize(
    ("files", "what"),
    [
        ("cline/**/*.json", "a Cline session"),
        ("qwen-code/*.jsonl", "a Qwen Code session"),
        ("copilot-cli/*.jsonl", "a Copilot CLI session"),
    ],
)
def test_the_samples_are_refused_by_name(files, what):
    paths = list((SHARED / "samples").glob(files))
    if not paths:
        pytest.skip("the sample sessions in ../shared/samples are absent")
    for path in paths:
        check_refused(path, what)
