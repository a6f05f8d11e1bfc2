import io
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from inspector import main
from inspector.compaction.compress import all_but_newest, compress_range
from inspector.compaction.ranges import whole_range
from inspector.context.derive import after, derive
from inspector.model.edits import Pin
from inspector.model.message import State
from tests.support.logs import ClaudeLog, MiniCodeLog, coding_session, words
from tests.support.opening import ask, builtin_compression, opened, row_with, saved_and_reopened, sent
from tests.support.strategies import logs


@pytest.fixture(params=[ClaudeLog, MiniCodeLog])
def path(request, tmp_path):
    return coding_session(request.param(), 5).write(tmp_path / "session.jsonl")


def test_the_model_gets_the_summary_and_what_was_kept_and_nothing_is_deleted(path):
    document = opened(path)
    before, chosen = sent(document.context), all_but_newest(document.context)
    document.apply(compress_range(document.context, chosen, " The story so far.\n"))
    reopened = saved_and_reopened(document).context
    assert ("summary", "The story so far.") in sent(reopened)
    assert sent(reopened)[-6:] == before[-6:] and len(sent(reopened)) < 12
    assert reopened.state(row_with(reopened, "Request 0")) is State.COMPRESSED


def test_the_cut_moves_back_to_the_start_of_a_tool_round(path):
    context = opened(path).context
    assert all_but_newest(context, 2).rows[-1] == row_with(context, "Source 4")
    by_tokens = all_but_newest(context, 0, keep_tokens=3000)
    assert 3000 <= context.tokens[by_tokens.rows[-1] + 1 :].sum() < 5000


def test_the_larger_side_of_a_pin_is_taken(path):
    context = opened(path).context
    early, late = row_with(context, "Request 1"), row_with(context, "Request 4")
    assert all_but_newest(after(context, Pin((early,)))).rows[0] == early + 1
    assert all_but_newest(after(context, Pin((late,))), 0).rows[-1] == late - 1


@pytest.mark.parametrize(("summary", "outcome"), [(words("Long", 99), "summary_not_smaller"), (" \n", "empty_summary")])
def test_a_useless_summary_is_refused_even_if_dropped_thinking_would_hide_it(path, summary, outcome):
    context = opened(path).context
    proposal = compress_range(context, whole_range(context, [row_with(context, "Request 0")], markers=True), summary)
    assert (proposal.outcome, proposal.edits) == (outcome, ())


def test_an_encrypted_summary_is_spared_and_taking_it_by_hand_comes_with_a_warning(tmp_path):
    log = coding_session(ClaudeLog(), 1)
    log.compact("Sealed")
    ledger = opened(coding_session(log, 3).write(tmp_path / "session.jsonl")).context.ledger
    row, messages = row_with(derive(ledger), "Sealed"), list(ledger.session.messages)
    assert row in all_but_newest(derive(ledger)).rows
    messages[row] = structs.replace(messages[row], hidden=900)
    context = derive(replace(ledger, session=replace(ledger.session, messages=tuple(messages))))
    assert all_but_newest(context).rows[0] > row
    by_hand = builtin_compression(context, whole_range(context, context.sent.tolist(), markers=True))
    assert any("encrypted" in note for note in by_hand.notes)


@given(logs(), st.data())
def test_automatic_compression_is_safe_and_repeatable(tmp_path_factory, log, data):
    ledger = opened(log.write(tmp_path_factory.mktemp("any") / "session.jsonl")).context.ledger
    context = derive(ledger, call=data.draw(st.integers(0, ledger.next_call)))
    for _ in range(2):
        rows = context.sent.tolist()
        context = after(context, Pin(tuple(data.draw(st.lists(st.sampled_from(rows), max_size=2)))))
        keep = data.draw(st.integers(0, 6))
        proposal = builtin_compression(context, all_but_newest(context, keep))
        assert proposal.edits == builtin_compression(context, all_but_newest(context, keep)).edits
        assert proposal.freed > 0 or not proposal.edits
        newest = [row for row in reversed(context.order.tolist()) if context.is_sent[row]][:keep]
        assert not set(proposal.rows) & {*newest, *(row for row in context.pinned if context.is_sent[row])}
        context = proposal.after
        assert all(context.is_sent[one] == context.is_sent[other] for one, other in ledger.partners.items())


def test_the_command_previews_and_saves(path, capsys):
    preview = ask(capsys, "compress", path, "--auto", "--budget", "100")
    assert preview["outcome"] == "compressed" and preview["saved_to"] is None and preview["summary_tokens"] <= 100
    assert preview["dropped_files"] and not any(name in preview["summary"] for name in preview["dropped_files"])
    saved = ask(capsys, "compress", path, "--auto", "--budget", "100", "--save")["saved_to"]
    assert ask(capsys, "stats", saved)["context_tokens"] == pytest.approx(preview["tokens_after"], rel=0.02)
    assert ask(capsys, "compress", path, "--auto", "--keep", "999")["outcome"] == "nothing_to_compress"


def test_the_command_takes_the_users_own_summary(path, capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("前半は完了。\n".encode())))
    assert ask(capsys, "compress", path, "--range", "2:20", "--summary-file", "-")["summary"] == "前半は完了。"
    assert main(["compress", str(path), "--auto", "--summary-file", str(path.with_name("absent"))]) == 1
    assert "Cannot read the summary" in capsys.readouterr().err
