"""Files that were joined, wrapped, respelled or made too large."""

import gzip
import json
import re
import shutil
from types import SimpleNamespace

import pytest
import zstandard

from inspector.files import limits
from inspector.model.errors import ReadError
from tests.support import other_logs as other
from tests.support.built import BUILT
from tests.support.logs import ClaudeLog, coding_session
from tests.support.opening import opened, saved_and_reopened, sent

LOGS = ("claude-code/built", "minicode/built", "codex/paginated", "pi/version-3", "gemini-cli/built")
DOCUMENTS = ("opencode/export", "agentpal/messages", "openai/chat", "anthropic/built")
BOM = b"\xef\xbb\xbf"


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "changed").write_bytes(data)
        return opened(tmp_path / "changed")

    return read


@pytest.fixture
def built(tmp_path):
    def built(name):
        BUILT[name](tmp_path / "clean")
        return (tmp_path / "clean").read_bytes(), essence(opened(tmp_path / "clean"))

    return built


def essence(document):
    return sent(document.context), document.session.calls


def warnings(document):
    return [problem.message for problem in document.session.problems]


RESPELLED = {
    "a byte order mark on every line": lambda data: BOM + data.replace(b"}\n{", b"}\n" + BOM + b"{"),
    "joined without a line feed": lambda data: data.replace(b"}\n{", b"}{", 5),
    "zeros from a crash": lambda data: data.replace(b"}\n{", b"}\n" + bytes(99) + b"{", 5),
    "a comma after every record": lambda data: data.replace(b"}\n", b"},\n"),
    "counts with a point": lambda data: re.sub(rb'(": \d+)([,}])', rb"\1.0\2", data),
    "counts in quotes": lambda data: re.sub(rb'((?:tokens|input|output|Read)": )(\d+)', rb'\1"\2"', data),
    "joined to itself": lambda data: data + BOM + data,
}


@pytest.mark.parametrize("name", LOGS)
def test_a_respelled_log_reads_and_saves_like_the_clean_one(name, built, read):
    data, clean = built(name)
    for way, respell in RESPELLED.items():
        document = read(respell(data))
        assert essence(document) == clean, way
        assert all("skipped" not in text for text in warnings(document)), way
        assert bool(warnings(document)) != way.startswith("counts"), way
        if not document.session.traits.cannot_save:
            assert sent(saved_and_reopened(document).context) == sent(document.context), way


@pytest.mark.parametrize("name", LOGS + DOCUMENTS)
@pytest.mark.parametrize(
    "around", [(b"[dev@box ~]$ cat session\n", b"[dev@box ~]$ "), (b"```json\n", b"```\n")], ids=["shell", "fence"]
)
def test_text_around_a_session_is_skipped_with_a_warning(name, around, built, read):
    data, clean = built(name)
    data = json.dumps(json.loads(data), indent=2).encode() + b"\n" if name in DOCUMENTS else data
    document = read(data.join(around))
    assert essence(document) == clean
    assert [problem.line for problem in document.session.problems] == [1, data.count(b"\n") + 2]


@pytest.mark.parametrize("name", [*LOGS, "opencode/export"])
def test_two_sessions_in_one_file_get_a_warning(name, built, read):
    data, _ = built(name)
    second = data.replace(b"00000000-", b"22222222-").replace(b'"sessionId": "', b'"sessionId": "2')
    second = second.replace(b'"id": "', b'"id": "2', 1).replace(b'"uuid": "m', b'"uuid": "n')
    assert any("more than one session" in text for text in warnings(read(data + second)))


@pytest.mark.parametrize("encoding", ["gbk", "shift-jis", "cp1251"])
@pytest.mark.parametrize("indent", [None, 0])
def test_text_that_is_not_utf8_gets_one_warning_that_names_its_line(encoding, indent, read):
    log = coding_session(ClaudeLog(), turns=1)
    log.reply(calls=[("Read", {}, "Привет")])
    log.user("Привет")
    text = "".join(json.dumps(record, ensure_ascii=False, indent=indent) + "\n" for record in log.records)
    (problem,) = read(text.encode(encoding)).session.problems
    assert problem.line == text.count("\n", 0, text.index("Привет")) + 1 and "not UTF-8" in problem.message


def test_a_message_with_an_unknown_role_gets_a_warning(read):
    messages = [*other.chat_messages(), {"role": "human", "content": "And then?"}]
    assert "a role that neither API knows" in warnings(read(json.dumps(messages).encode()))[0]


@pytest.mark.parametrize("odd", ["[" * 600 + "]" * 600, "9" * 5000], ids=["deep", "long"])
def test_an_outlandish_value_costs_no_other_text(odd, read):
    log = coding_session(ClaudeLog(), turns=1)
    log.user("Still here", extra="<odd>")
    text = "".join(json.dumps(record) + "\n" for record in log.records)
    document = read(text.replace('"<odd>"', odd).encode())
    assert sent(document.context)[-1] == ("user", "Still here")


def test_hook_output_beside_the_chain_is_sent(tmp_path):
    log = coding_session(ClaudeLog(), turns=1)
    call, result = log.reply(calls=[("Bash", {"command": "ls"}, "a.py")])
    log.leaf = call
    log.add("attachment", attachment={"type": "hook_success"})
    log.attachment("From a hook", "hook_additional_context")
    log.leaf = result
    log.reply("Done")
    document = opened(log.write(tmp_path / "session.jsonl"))
    assert [text for _, text in sent(document.context)[-3:]] == ["a.py", "From a hook", "Done"]
    assert sent(saved_and_reopened(document).context) == sent(document.context)


BEYOND = {
    "larger than": ({"FILE_BYTES": 1000}, lambda log: log),
    "100 times its size": ({"UNPACKED_FREELY": 0}, lambda log: gzip.compress(bytes(8 * limits.MIB))),
    "times its size": ({"UNPACKED_FREELY": 0}, lambda log: zstandard.compress(bytes(8 * limits.MIB))),
    "line 1 is longer": ({"LINE_BYTES": limits.MIB}, lambda log: b"a" * 5 * limits.MIB),
    "one JSON document of more": ({"DOCUMENT_BYTES": 10}, lambda log: b'[\n {"role": "user"}]'),
    "more than 50 values": ({"VALUES": 50}, lambda log: b"[" + b"{}," * 50 + b"{}]"),
    "too many lines": ({"LINES_FREELY": 10}, lambda log: log + b"\n" * 3 * limits.MIB),
    "too many values": ({"LINES_FREELY": 10}, lambda log: b"[" + b"{}," * 50 + b"{}]"),
    "of its lines are damaged": ({"DAMAGED_LINES": 10}, lambda log: log + b"{\n" * 11),
    "packed with zip": ({}, lambda log: b"PK\3\4" + log),
}


@pytest.mark.parametrize("cause", BEYOND)
def test_past_a_limit_the_refusal_names_it(cause, built, read, monkeypatch):
    lowered, make = BEYOND[cause]
    data = make(built("claude-code/built")[0])
    for name, value in lowered.items():
        monkeypatch.setattr(limits, name, value)
    with pytest.raises(ReadError, match=cause):
        read(data)


def test_unpacking_stops_before_the_disk_is_full(read, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=limits.MIB))
    with pytest.raises(ReadError, match="no room to unpack"):
        read(gzip.compress(bytes(3 * limits.MIB)))
