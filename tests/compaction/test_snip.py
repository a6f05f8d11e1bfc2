import pytest

from inspector.compaction.price import price_of
from inspector.compaction.snip import snip_range, snip_selection
from inspector.model.errors import EditError
from inspector.tokens.prices import Prices
from tests.support.logs import ClaudeLog, MiniCodeLog, coding_session, words
from tests.support.opening import opened, restore_cut, row_with, sent


@pytest.fixture
def document(tmp_path):
    return opened(coding_session(MiniCodeLog()).write(tmp_path / "s.jsonl"))


def over(context, first, last=None):
    return snip_range(context, [row_with(context, first), row_with(context, last or first)])


def test_a_range_grows_to_whole_responses_and_says_so(document):
    proposal = over(document.context, "Hits 1")
    assert [document.context.message(row).kind.key for row in proposal.rows] == ["tool_call"] * 2 + ["tool_result"] * 2
    assert proposal.notes == (
        "Adds 1 message to keep calls with their results.",
        "Adds 2 messages that cannot be sent without the others.",
    )


def test_the_saving_is_net_of_the_marker(document):
    proposal = over(document.context, "Request 1", "Answer 1")
    marker = int(proposal.after.tokens[-1])
    assert marker > 0
    assert proposal.freed == document.context.tokens[list(proposal.rows)].sum() - marker


def test_a_snip_frees_what_the_provider_counted(tmp_path):
    log = ClaudeLog(scale=1.6)
    log.user("start")
    log.reply(calls=[("Read", {"n": 0}, "first")])
    before = log.context
    for number in range(1, 4):
        log.reply(calls=[("Read", {"n": number}, words(f"Dead {number}", 900))])
    grown = log.context - before
    log.reply("done")
    proposal = over(opened(log.write(tmp_path / "s.jsonl")).context, "Dead 1", "Dead 3")
    assert proposal.freed + proposal.after.tokens[-1] == pytest.approx(grown, abs=1)


def test_a_scattered_selection_leaves_what_is_between(document):
    context = document.context
    proposal = snip_selection(context, [row_with(context, "Source 0"), row_with(context, "Source 2")])
    left = " ".join(text for _, text in sent(proposal.after))
    assert proposal.title == "Snip 6 messages in 2 places"
    assert [f"Source {turn}" in left for turn in range(4)] == [False, True, False, True]


def test_it_warns_without_forbidding(tmp_path):
    log = ClaudeLog()
    log.attachment("standing context")
    log.user("first")
    log.reply(calls=[("Edit", {"file_path": "a.py"}, "ok"), ("TodoWrite", {}, "ok"), ("Bash", {}, "boom", True)])
    log.user("latest")
    proposal = over(opened(log.write(tmp_path / "s.jsonl")).context, "standing", "latest")
    assert proposal.cautions == ("your first request", "your latest request", "1 file edit", "1 error")
    assert [kind for kind, _ in sent(proposal.after)] == ["system", "snip_marker"]


def test_any_one_snip_can_be_restored(document):
    document.apply(over(document.context, "Source 1"))
    only_the_first = sent(document.context)
    document.apply(over(document.context, "Request 0", "Answer 2"))
    document.apply(restore_cut(document.context, 1))
    assert sent(document.context) == only_the_first
    document.undo()
    document.apply(restore_cut(document.context, 0))
    left = " ".join(text for _, text in sent(document.context))
    assert [f"Source {turn}" in left for turn in range(4)] == [False, True, False, True]


def test_an_outdated_preview_is_refused(document):
    first, second = over(document.context, "Source 1"), over(document.context, "Source 2")
    document.apply(first)
    with pytest.raises(EditError, match="changed"):
        document.apply(second)
    assert over(document.context, "Source 1").outcome == "nothing_in_range"


def test_the_price_is_the_cache_after_the_edit(document):
    proposal = over(document.context, "Request 1", "Answer 1")
    later = proposal.after.tokens[proposal.rows[-1] + 1 :].sum()
    price = price_of(proposal, Prices(input=4e-6, output=2e-5, cache_read=4e-7, cache_write=5e-6))
    assert price.rewritten == later
    assert price.cost == pytest.approx(later * 4.6e-6)
    assert price.calls_to_pay_off == pytest.approx(11.5 * later / proposal.freed, abs=1)
    assert price_of(proposal, None) == price._replace(cost=None)
