import gzip
import json

import pytest
import zstandard

from inspector.files import limits
from inspector.files.open_file import HOLDING_OBSTRUCTS
from inspector.files.source import FileChange, Source
from inspector.model.errors import ReadError, SourceChangedError
from tests.support.logs import ClaudeLog, coding_session
from tests.support.opening import opened, sent


@pytest.fixture
def clean(tmp_path):
    log = coding_session(ClaudeLog(), turns=2)
    log.user("café – naïve")
    path = tmp_path / "clean.jsonl"
    path.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in log.records), encoding="utf-8")
    return path


def each_record(data, spell):
    return "".join(spell(json.loads(line)) for line in data.splitlines()).encode()


WAYS_TO_SAVE = {
    "byte order mark": lambda data: b"\xef\xbb\xbf" + data,
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "CR": lambda data: data.replace(b"\n", b"\r"),
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b"\n \n"),
    "no last newline": bytes.rstrip,
    "UTF-16": lambda data: data.decode().encode("utf-16"),
    "UTF-16 without a mark": lambda data: data.decode().encode("utf-16-be"),
    "UTF-32": lambda data: data.decode().encode("utf-32"),
    "gzip": gzip.compress,
    "zstd": zstandard.compress,
    "pretty-printed": lambda data: each_record(data, lambda record: json.dumps(record, indent=2) + "\n"),
    "an array": lambda data: b"[" + b",\n".join(data.splitlines()) + b"]",
    "every record twice": lambda data: each_record(data, lambda record: 2 * (json.dumps(record) + "\n")),
}


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
def test_a_file_as_people_save_it_reads_like_the_clean_one(clean, way):
    path = clean.with_name("copy.TXT")
    path.write_bytes(WAYS_TO_SAVE[way](clean.read_bytes()))
    expected, found = opened(clean).context, opened(path).context
    assert (sent(found), found.total) == (sent(expected), expected.total)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b'{"name": "app"}\n', "not a session"),
        (bytes(range(256)) * 40, "not a session"),
        (b"[" * 100_000, "nested more than 200 deep"),
        (b'{\n "messages": [\n', "cut short at line 2"),
        (gzip.compress(b"{}\n" * 1000)[:30], "damaged or cut short"),
    ],
    ids=range(6),
)
def test_a_file_that_is_no_session_gets_one_sentence(tmp_path, content, cause):
    path = tmp_path / "thing.json"
    path.write_bytes(content)
    with pytest.raises(ReadError, match=rf"^Cannot open thing\.json: [^\n]*{cause}[^\n]*\.$"):
        opened(path)


def test_a_line_over_the_limit_is_skipped_with_a_warning(clean, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 2 * limits.MIB)
    expected, lines = sent(opened(clean).context), clean.read_bytes().splitlines(keepends=True)
    clean.write_bytes(b"".join([*lines[:3], b'{"x":"' + b"a" * 3 * limits.MIB + b'"}\n', *lines[3:]]))
    document = opened(clean)
    assert sent(document.context) == expected
    assert [problem[:2] for problem in document.session.problems] == [
        (4, "Line 4 was skipped: it is longer than 2 MiB.")
    ]


def test_a_compression_bomb_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 2 * limits.MIB)
    path = tmp_path / "bomb.zst"
    path.write_bytes(zstandard.compress(b"\n" * 8 * limits.MIB))
    with pytest.raises(ReadError, match="unpacks to more than 2 MiB"):
        opened(path)


def test_only_appended_lines_are_parsed_again(tmp_path):
    path, seen = tmp_path / "log", []

    def parser(data, line, offset):
        seen.append(data)
        return data

    path.write_bytes(b"one\ntwo\nthr")
    first = Source(path)
    first.scan(parser)
    with path.open("ab") as file:
        file.write(b"ee\nfour\n")
    seen.clear()
    assert first.change() is FileChange.GREW
    assert Source(path, earlier=first).scan(parser) == [b"one", b"two", b"three", b"four"]
    assert seen == [b"three", b"four"]


def test_a_rewritten_file_never_gives_wrong_text(clean):
    document = opened(clean)
    clean.write_bytes(clean.read_bytes().replace(b"Request 0", b"REQUEST 0") + b"\n")
    if HOLDING_OBSTRUCTS:
        assert "REQUEST" not in str(sent(document.context))
    else:
        with pytest.raises(SourceChangedError):
            sent(document.context)
    assert document.loaded.source.change() is FileChange.REWRITTEN
