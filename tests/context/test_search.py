import pytest

from inspector.compaction.clear import clear_rows
from inspector.context import search as searching
from inspector.context.search import Passage, Query, SearchError, search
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
        (Query("^needle", is_pattern=True), (2,), 1),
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
    monkeypatch.setattr(searching, "SECONDS_PER_ROW", 0.2)
    with pytest.raises(SearchError, match=r"too slow.*row 5"):
        search(context, Query(r"(x|xx)+\d", is_pattern=True))
