import csv
import json

import numpy as np
import pytest

from inspector.replay.results import ReplayEvaluator
from inspector.replay.timeline import Timeline
from tests.support.opening import opened
from tests.support.replaying import replayed
from tests.support.samples import sample

# Up to early 2026 Claude Code showed a reserve of 45,000 tokens in /context.
EARLIER_CLAUDE_CODE = ("compress.reserve=45000",)
COMPACTED = {
    "claude-code/v2.0.76-compact.jsonl": EARLIER_CLAUDE_CODE,
    "claude-code/v2.1.14-microcompact.jsonl": EARLIER_CLAUDE_CODE,
    "claude-code/v2.1.39-subagents.jsonl": (),
    "codex/v0.118-compact.jsonl": (),
    "codex/v0.145-compact.jsonl": (),
}


def test_with_every_stage_off_a_replay_equals_the_reported_usage():
    with sample("real/expected.tsv").open(encoding="utf-8") as file:
        listed = list(csv.DictReader(file, delimiter="\t"))
    names = [entry["file"] for entry in listed if entry["peak_tokens"] and entry["compactions"] == "0"]
    assert names
    shares = []
    for name in names:
        ledger = opened(sample(f"real/{name}")).loaded.ledger
        series = replayed(Timeline(ledger), "compress=off").series[ledger.reported[:-1]]
        assert series.tolist() == [call.input for call in ledger.session.calls if call.input], name
        shares += (abs(ledger.unexplained) / ledger.totals)[ledger.reported].tolist()
    # The series holds the unexplained tokens too, so only their share shows whether the rows are counted well.
    assert np.median(shares) <= 0.01 and max(shares) <= 0.1


@pytest.mark.parametrize("name", COMPACTED)
def test_an_agents_own_preset_fires_where_the_agent_did(name):
    document = opened(sample(f"real/{name}"))
    timeline = Timeline(document.loaded.ledger)
    real = next(cut for cut in timeline.taken_out if cut.automatic and cut.divider is not None)
    event = replayed(timeline, *COMPACTED[name], name=document.session.format, window=document.window.size).events[0]
    assert abs(event.call - real.call) <= 2
    assert event.after == pytest.approx(document.session.calls[real.call].input, rel=0.25)


def test_the_replayed_cost_is_the_one_that_pi_recorded():
    path = sample("real/pi/large-session.jsonl")
    messages = (json.loads(line).get("message", {}) for line in path.read_text(encoding="utf-8").split("\n") if line)
    paid = sum(message["usage"]["cost"]["total"] for message in messages if "usage" in message)
    evaluator = ReplayEvaluator(opened(path).loaded.ledger)
    prices = ("price.input=3", "price.output=15", "price.cache_read=0.3", "price.cache_write=3.75")
    assert evaluator.result(replayed(evaluator.timeline, "compress=off", *prices)).cost == pytest.approx(paid, rel=0.02)
