"""Searching every session."""

import json

import pytest

from inspector import main
from inspector.library.collection import items_in, named_places
from inspector.library.search import search_all
from inspector.model.errors import InspectorError
from inspector.model.message import Kind
from tests.support.built import BUILT
from tests.support.logs import ClaudeLog, coding_session
from tests.support.opening import ask, opened


def hits(place, text):
    return list(search_all(items_in(named_places([place])), [text]))


@pytest.mark.parametrize("escaped", [True, False])
@pytest.mark.parametrize(
    ("said", "wanted"),
    [
        ("Привет, Мир", "пРИВЕТ, м"),
        ("設定が間違えている", "間違"),
        ("die Straße entlang", "STRASSE"),
        ("İstanbul ışık", "istanbul IŞIK"),
        ("ship it 🚀 now", "🚀 NOW"),
        ('say "hello" to C:\\temp', '"HELLO" to c:\\t'),
        ("a {b}: [c]", "}: ["),
    ],
)
def test_it_matches_what_was_said_in_any_script(tmp_path, said, wanted, escaped):
    log = ClaudeLog()
    log.user(f"First. {said}. Last")
    log.reply(calls=[("Bash", {"command": said}, said)])
    lines = (json.dumps(record, ensure_ascii=escaped) + "\n" for record in log.records)
    (tmp_path / "s.jsonl").write_text("".join(lines), encoding="utf-8")
    (hit,) = hits(tmp_path, wanted)
    first = hit.matches[0]
    assert hit.rows == [0, 1, 2] and first.before + first.text + first.after == f"First. {said}. Last"
    assert first.text in said


@pytest.mark.parametrize("wanted", ["parentUuid", "file_path", "tool_use", "u00e9", "nsecond"])
def test_it_does_not_match_keys_or_escapes(tmp_path, wanted):
    log = ClaudeLog()
    log.user("café\nsecond line")
    log.reply(calls=[("Write", {"file_path": "a.py", "content": "café\nsecond line"}, "Written")])
    path = log.write(tmp_path / "s.jsonl")
    assert wanted in path.read_text() and hits(tmp_path, wanted) == []


@pytest.mark.parametrize("name", BUILT)
def test_every_format_gives_the_rows_that_the_window_shows(name, tmp_path):
    BUILT[name](path := tmp_path / "s.json")
    session = opened(path).session
    row = next(row for row, message in enumerate(session.messages) if message.kind is Kind.ASSISTANT)
    (hit,) = hits(tmp_path, session.content(row).text[:24].upper())
    assert row in hit.rows


def test_compacted_messages_are_found_and_what_was_said_comes_first(tmp_path, capsys):
    log = coding_session(ClaudeLog())
    log.reply(calls=[("Grep", {"pattern": "x"}, "a needle in a file")])
    log.compact("The work so far")
    log.user("Remember the needle?")
    path = log.write(tmp_path / "s.jsonl")
    (hit,) = hits(tmp_path, "needle")
    assert [(match.row, match.gone) for match in hit.matches] == [(hit.rows[1], False), (hit.rows[0], True)]
    assert main(["search", "NEEDLE", str(tmp_path), "--json"]) == 0
    (printed,) = json.loads(capsys.readouterr().out)
    assert (printed["path"], printed["session"], printed["rows"]) == (str(path), None, [row + 1 for row in hit.rows])


def test_nothing_to_search_for_is_refused(tmp_path):
    with pytest.raises(InspectorError, match="some text"):
        hits(tmp_path, "  ")


@pytest.mark.parametrize(
    ("arguments", "rows"),
    [
        (["race condition"], [1]),
        (["condition RACE"], []),
        (["condition RACE", "--words"], [1, 2]),
        (['fix "race condition"', "--words"], [1]),
        (["condition missing", "--words"], []),
        (["race zebra", "--words"], []),
        (["race", "--user"], [1]),
    ],
)
def test_words_match_in_any_order_within_one_row(tmp_path, capsys, arguments, rows):
    log = ClaudeLog()
    log.user("Fix the race condition")
    log.reply("The condition has a race, which I fix")
    log.reply("A zebra")
    found = ask(capsys, "search", arguments[0], log.write(tmp_path / "s.jsonl"), *arguments[1:])
    assert [row for hit in found for row in hit["rows"]] == rows
