import inspect
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tiktoken_ext import openai_public

from inspector.compaction.going_back import compactions, undo_compaction
from inspector.document.document import Document
from inspector.document.loading import load
from inspector.model.message import Kind
from inspector.model.session import Address
from inspector.tokens import tokenizer, vocabulary
from tests.support.logs import OVERHEAD, ClaudeLog, coding_session, words
from tests.support.opening import DEMO, ask, opened, row_with


def test_the_bundled_encoding_is_tiktokens_own(monkeypatch):
    assert vocabulary.TABLE_SHA256 in inspect.getsource(openai_public.o200k_base)
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda *_, **__: {})
    assert openai_public.o200k_base()["pat_str"] == tokenizer.WORD_PATTERN
    assert tokenizer.count("hello world") == 2


@pytest.mark.parametrize("text", ["<|endoftext|>", "cut \ud83d", "a" + " " * 1_100_000 + "b"], ids=range(3))
def test_awkward_text_is_counted(text):
    assert tokenizer.count(text) > 1


@pytest.mark.parametrize("scale", [0.9, 1.3, 1.7])
def test_unreported_growth_is_predicted_from_the_files_own_usage(tmp_path, scale):
    log = coding_session(ClaudeLog(scale=scale), turns=8)
    log.user(words("Pasted", 20_000))
    context = opened(log.write(tmp_path / "s.jsonl")).context
    assert context.total == pytest.approx(log.context, rel=0.015)
    assert context.overhead == pytest.approx(OVERHEAD, rel=0.01)


def test_a_jump_that_the_file_does_not_explain_gets_its_own_line(tmp_path):
    log = coding_session(ClaudeLog())
    plain = opened(log.write(tmp_path / "plain.jsonl")).context
    log.context += 9000
    log.user("short")
    log.reply("ok")
    context = opened(log.write(tmp_path / "s.jsonl")).context
    assert context.unexplained - plain.unexplained == pytest.approx(9000, abs=30)
    assert context.sizes[row_with(context, "short")] < 20


def test_reported_calls_are_shown_exactly():
    ledger = opened(DEMO).loaded.ledger
    assert ledger.totals[:-1].tolist() == [call.input for call in ledger.session.calls]


def test_hidden_thinking_takes_what_usage_shows(tmp_path):
    log = ClaudeLog()
    for turn in range(8):
        log.user(f"request {turn}")
        log.reply(thinking="x", text=f"answer {turn}")
        log.records[-2]["message"]["content"][0] |= {"thinking": "", "signature": "s" * (200 + 1200 * (turn + 1))}
        log.context += 400 * (turn + 1)
    log.reply("end")
    context = opened(log.write(tmp_path / "s.jsonl")).context
    assert context.sizes[context.kinds == Kind.THINKING] == pytest.approx([400 * n for n in range(1, 9)], rel=0.03)


@pytest.mark.parametrize(("model", "counted"), [("claude-sonnet-4-5-20250929", 1), ("claude-opus-4-6", 4)])
def test_thinking_of_earlier_turns_counts_only_where_the_model_keeps_it(tmp_path, model, counted):
    context = opened(coding_session(ClaudeLog(model)).write(tmp_path / "s.jsonl")).context
    assert (context.tokens[context.kinds == Kind.THINKING] > 0).sum() == counted


def test_counting_old_rows_exactly_does_not_change_the_present():
    loaded = load(Address(DEMO))
    quick, exact = Document(loaded), Document(loaded._replace(ledger=loaded.ledger.fully_counted()))
    estimated = loaded.ledger.counts.estimated
    assert estimated.any() and not (estimated & quick.context.is_sent).any()
    assert quick.context.tokens.tolist() == exact.context.tokens.tolist()
    assert (quick.context.total, quick.compacts_at) == (exact.context.total, exact.compacts_at)
    assert quick.context.sizes[estimated].sum() == pytest.approx(exact.context.sizes[estimated].sum(), rel=0.1)


def test_a_window_that_has_counted_more_rows_shows_the_sizes_that_a_command_prints():
    earlier = load(Address(DEMO))
    earlier.ledger.fully_counted()
    again = load(Address(DEMO), earlier=earlier).ledger.counts
    assert again.tally.exact.all()
    assert again.sizes.tolist() == earlier.ledger.counts.sizes.tolist()


def test_rows_that_are_brought_back_are_counted_exactly():
    document = opened(DEMO)
    ledger = document.loaded.ledger
    document.apply(undo_compaction(document.context, compactions(document.session)[0]))
    back = ledger.counts.estimated & (document.context.tokens[: len(ledger.counts.sizes)] > 0)
    exact = ledger.fully_counted().counts.sizes[back].tolist()
    assert document.context.tokens[back.nonzero()].tolist() == exact != ledger.counts.sizes[back].tolist()
    document.undo()
    assert document.context.ledger is ledger


def counted_with_a_part(texts):
    whole = [tokenizer.count(text) for text in texts]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tokenizer, "_encoding", None)
        patch.setattr(tokenizer, "_part", None)
        assert tokenizer.count_each(texts) == whole
        assert tokenizer._encoding is None


def test_a_program_that_counts_many_sessions_builds_a_part_of_the_vocabulary_only_once(monkeypatch):
    whole = tokenizer.load()
    built = []
    monkeypatch.setattr(tokenizer, "_encoding", None)
    monkeypatch.setattr(tokenizer, "_part", None)
    monkeypatch.setattr(tokenizer, "_built", lambda ranks: built.append(len(ranks)) or whole)
    for text in ("one session", "another", "a third", "a fourth"):
        tokenizer.count_each([text])
    assert len(built) == 2 and built[0] < built[1] / 10


@settings(max_examples=12)
@given(st.lists(st.text(st.characters()) | st.sampled_from([" " * 300, "缓存配置", " responsibilities", "\ud83d"])))
def test_a_part_of_the_vocabulary_counts_like_the_whole(texts):
    counted_with_a_part(texts)


def test_a_part_of_the_vocabulary_counts_a_session_like_the_whole():
    session = opened(DEMO).session
    counted_with_a_part([session.content(row).text for row in range(len(session.messages))])
    assert vocabulary.ranks_for("some 缓存".encode()).items() < vocabulary.all_ranks().items()


def trimmed_later(tokens=None):
    """A session whose input falls, with no record, by the size of its one large output or by this many tokens."""
    log = ClaudeLog()
    for name, length in (("Small", 3000), ("Large", 9000), ("Middle", 5000)):
        log.user(f"Read {name}")
        before = log.context
        log.reply(calls=[("Read", {"file_path": name}, words(name.upper(), length))])
        large = log.context - before - 500 if name == "Large" else 0
        tokens = tokens or large
        log.reply("Read.")
    log.user("Next")
    log.context -= tokens
    log.reply(calls=[("Read", {"file_path": "new"}, words("NEW", 2000))])
    log.reply("Done.")
    return log


def test_an_output_that_was_trimmed_without_a_record_frees_only_what_is_left_of_it(tmp_path, capsys):
    log = trimmed_later()
    document = opened(path := log.write(tmp_path / "s.jsonl"))
    context, row = document.context, row_with(document.context, "LARGE")
    assert (context.unexplained, context.total) == (0, pytest.approx(log.context, abs=20))
    assert context.sizes[row] == pytest.approx(500, abs=150)
    assert f"row {row + 1} was probably shortened" in ask(capsys, "stats", path)["warnings"][0]["message"]
    middle = ask(capsys, "clear", path, "--range", "{0}:{0}".format(row_with(context, "MIDDLE") + 1), "-o", tmp_path)
    assert middle["tokens_before"] - middle["tokens_after"] > 0.9 * 1.3 * tokenizer.count(words("MIDDLE", 5000))
    assert opened(Path(middle["saved_to"])).context.total == middle["tokens_after"]


@pytest.mark.parametrize(("fall", "warns"), [(600, False), (25_000, True)])
def test_any_fall_is_shared_among_the_rows_and_only_a_large_one_is_told(tmp_path, fall, warns):
    log = trimmed_later(fall)
    context = opened(log.write(tmp_path / "s.jsonl")).context
    assert (context.unexplained, context.total) == (0, pytest.approx(log.context, abs=20))
    assert context.sizes[row_with(context, "NEW")] == pytest.approx(1.3 * tokenizer.count(words("NEW", 2000)), rel=0.05)
    assert bool(context.ledger.warnings) == warns
