import json

import pytest

from inspector.compaction.clear import clear_rows
from inspector.context import matching
from inspector.context.matching import Matcher, Passage, SearchError
from inspector.context.search import Query, search
from inspector.library.collection import items_in, named_places
from inspector.library.search import search_all
from inspector.model.message import Kind, State
from tests.support.logs import ClaudeLog, words
from tests.support.opening import opened


@pytest.fixture
def context(tmp_path):
    log = ClaudeLog()
    log.user("Find the Needle (a.b), 针")
    log.reply(calls=[("Grep", {"pattern": "needle"}, words("Hay", 3000) + "\nneedle needle")])
    log.reply(calls=[("Bash", {"command": "yes"}, "x" * 5000 + " axb")])
    return clear_rows(opened(log.write(tmp_path / "session.jsonl")).context, [2]).after


@pytest.mark.parametrize(
    ("query", "rows", "matches"),
    [
        (Query("needle"), (0, 1, 2), 4),
        (Query("Needle", match_case=True), (0,), 1),
        (Query("(a.b"), (0,), 1),
        (Query("针"), (0,), 1),
        (Query("a.b", is_pattern=True), (0, 4), 2),
        (Query("^needle", is_pattern=True), (1, 2), 2),
        (Query("q*", is_pattern=True), (), 0),
        (Query("needle", kinds=frozenset({Kind.USER})), (0,), 1),
        (Query("needle", tool="Grep"), (1, 2), 3),
        (Query("needle", state=State.LIVE), (0, 1), 2),
        (Query(state=State.CLEARED), (2,), 0),
    ],
)
def test_hits(context, query, rows, matches):
    assert search(context, query)[:2] == (rows, matches)


def test_each_hit_has_the_words_around_its_first_match(context):
    passages = search(context, Query("needle|axb", is_pattern=True)).passages
    assert passages[0] == ("Find the ", "Needle", " (a.b), 针")
    assert passages[2][1:] == ("needle", " needle")
    assert passages[4] == ("…" + "x" * 27 + " ", "axb", "")


def test_a_passage_is_one_harmless_line(tmp_path):
    log = ClaudeLog()
    log.user("one\n\n\x1b[2Jtwo\tthree")
    (passage,) = search(opened(log.write(tmp_path / "s.jsonl")).context, Query("two")).passages.values()
    assert passage == ("one ␛[2J", "two", " three")


def test_the_usual_line_is_kept_when_it_shows_the_match_early():
    passage = Passage('{"path":"src/', "cart", '.py"}')
    assert passage.within("src/cart.py") == ("src/", "cart", ".py")
    assert passage.within("x" * 100 + " cart") == passage.within("nothing") == passage


@pytest.mark.parametrize("pattern", ["(", "a{2,1}", "(" * 5000, "a{999999999}", "((a{999}){999}){999}", "(?V0V1)"])
def test_a_bad_pattern_gets_a_sentence(context, pattern):
    with pytest.raises(SearchError):
        search(context, Query(pattern, is_pattern=True))


def test_a_slow_pattern_is_stopped(context, monkeypatch):
    monkeypatch.setattr(matching, "SECONDS_PER_TEXT", 0.2)
    with pytest.raises(SearchError, match=r"too slow.*row 5"):
        search(context, Query(r"(x|xx)+\d", is_pattern=True))


SAID = 'git commit -m "fix the cart" in C:\\new\\shop, die Straße 🚀'


@pytest.mark.parametrize("wanted", ['"fix the cart"', "c:\\new\\shop", 'CART" in', "STRASSE 🚀"])
def test_find_and_the_search_of_all_sessions_see_through_escapes_alike(tmp_path, wanted):
    log = ClaudeLog()
    log.user(SAID)
    log.reply(calls=[("Bash", {"command": SAID}, json.dumps({"ran": SAID}))])
    log.reply(calls=[("exec", {"code": f"tools.run({json.dumps(SAID)})"}, json.dumps([json.dumps([SAID])]))])
    log.reply(calls=[("Save", {"files": {SAID: "text"}}, "Saved")])
    hits = search(opened(log.write(tmp_path / "s.jsonl")).context, Query(wanted))
    (everywhere,) = search_all(items_in(named_places([tmp_path])), [wanted])
    assert list(hits.rows) == everywhere.rows == [0, 1, 2, 3, 4, 5] and hits.matches == 6
    assert {passage.match for passage in hits.passages.values()} == {match.text for match in everywhere.matches}
    assert all(passage.match in SAID for passage in hits.passages.values())


@pytest.mark.parametrize(
    ("matcher", "shown", "marked"),
    [
        (Matcher('"a"'), r'x\n\"A\" and "a"', [r"\"A\"", '"a"']),
        (Matcher(r"C:\new"), r'{"path": "C:\\new"}', [r"C:\\new"]),
        (Matcher(r"C:\\new"), r'{"path": "C:\\new"}', [r"C:\\new"]),
        (Matcher('"a"'), r"\"say \\\"a\\\"\"", [r"\\\"a\\\""]),
        (Matcher("🚀 é"), r"go \ud83d\ude80 \u00c9!", [r"\ud83d\ude80 \u00c9"]),
        (Matcher("strasse in"), "ßİ i\u0307 Straße İn ß", ["Straße İn"]),
        (Matcher('"\\w+"$', is_pattern=True), r"one \"two\"\nthree", [r"\"two\""]),
    ],
)
def test_a_match_is_marked_where_the_text_on_screen_spells_it(matcher, shown, marked):
    assert [shown[start:end] for start, end in matcher.spans(shown, 1)] == marked
