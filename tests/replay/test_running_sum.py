"""A trigger that reads the sum of all calls since the last compression, as AgentPal's does."""

import pytest

from inspector import main
from inspector.compaction.snip import snip_range
from inspector.operations.policies import policy_edits
from inspector.replay.presets import preset
from inspector.replay.running_sum import present_sum, recorded_sum
from inspector.replay.settings import with_trigger
from inspector.replay.timeline import Timeline
from tests.support.opening import ask, opened, saved_and_reopened
from tests.support.other_logs import agentpal_at_work
from tests.support.replaying import fired, long_log, replayed, timeline_of


@pytest.fixture
def path(tmp_path):
    return tmp_path / "agentpal.db"


def compressions(document):
    return [cut.call for cut in document.session.cuts if cut.divider is not None]


def test_the_recorded_sum_is_agentpals_with_its_tool_rounds(path, capsys):
    sums, document = agentpal_at_work(path, 40), opened(path)
    assert len(compressions(document)) == 3
    assert recorded_sum(document.context.ledger, document.policy.compress).reached.tolist() == [0, *sums]
    stats = ask(capsys, "stats", path)
    assert (stats["running_sum"], stats["compacts_at"]) == (sums[-1], 102_400)
    assert main(["stats", str(path)]) == 0 and "add up to 102k" in capsys.readouterr().out


def test_a_smaller_setting_shows_in_the_sum_at_which_it_compressed(path):
    agentpal_at_work(path, 40, window=64_000)
    assert 51_200 <= opened(path).compacts_at < 51_200 + 14_000


def test_the_preset_fires_where_agentpal_did_although_the_context_is_small(path):
    agentpal_at_work(path, 40)
    document = opened(path)
    timeline = Timeline(document.context.ledger)
    run = replayed(timeline, name="agentpal", window=128_000)
    assert fired(run, "compress") == pytest.approx(compressions(document), abs=2) and run.sizes.max() < 8000
    assert fired(replayed(timeline, "compress.running_sum=off", name="agentpal", window=128_000), "compress") == []


def test_any_policy_can_use_it_and_adds_up_the_replayed_sizes(tmp_path):
    timeline = timeline_of(long_log(60), tmp_path)
    run = replayed(timeline, "compress.running_sum=on", "compress.sum_restarts_at=500", window=200_000)
    total, due = 0, []
    for number, call in enumerate(timeline.recorded.session.calls):
        if total >= 160_000:
            total, due = 500, [*due, number]
        total += run.sizes[number] + call.output
    assert fired(run, "compress") == due and len(due) > 2
    assert replayed(timeline, "compress.running_sum=on", "window=0").events == ()


def test_an_edit_starts_the_sum_again_as_its_copy_does(path):
    agentpal_at_work(path, 10)
    document = opened(path)
    document.apply(snip_range(document.context, [4, 5]))
    for each in (document, saved_and_reopened(document)):
        assert present_sum(each.context, each.policy.compress).now == 3000


def test_applying_a_policy_now_goes_by_the_sum(path):
    sums, context, policy = agentpal_at_work(path, 10), opened(path).context, preset("agentpal")
    assert "the running sum is" in policy_edits(context, policy, 128_000).title
    lower = with_trigger(policy, "compress", sums[-1] / 128_000)
    assert policy_edits(context, lower, 128_000).outcome == "compressed"
