"""The real Codex and pi resume what we save, in each version of their formats."""

import pytest

from inspector.compaction.clear import clear_rows
from inspector.compaction.snip import snip_range
from tests.support.codex_logs import BareCodexLog, CodexLog, LegacyCodexLog
from tests.support.logs import coding_session, words
from tests.support.opening import opened, restore_cut, row_with, saved_and_reopened
from tests.support.pi_logs import FlatPiLog, PiLog
from tests.support.real_agents.comparing import assert_holds
from tests.support.real_agents.resuming import resume
from tests.support.returning import WAYS

NEARLY_FULL = {"codex": 248_000, "pi": 186_000}


def nearly_full(kind, path):
    """Over the agent's threshold until it is edited."""
    log = coding_session(kind("gpt-5.5"))
    log.compact(words("Summary"), log.reply("Kept"))
    for name in ("Alpha", "Beta", "Gamma"):
        log.user(words(f"Ask{name}", 5))
        log.reply(thinking="Hm", calls=[("write", {"text": words(f"Wrote{name}")}, words(f"Saw{name}", 3000))])
        log.reply(f"Answer{name}")
    log.user("Go on")
    log.context = NEARLY_FULL["pi" if isinstance(log, PiLog) else "codex"]
    log.reply("Nearly full")
    return opened(log.write(path))


@pytest.fixture
def assert_sends_the_context(agent_home):
    def check(document, keep_removed):
        saved = saved_and_reopened(document, keep_removed=keep_removed)
        home = agent_home({"codex": "Codex", "pi": "pi 0.73"}[document.session.format])
        assert_holds(resume(home, saved.session.address.path), document.context)
        return saved

    return check


@pytest.mark.parametrize(
    ("kind", "keep_removed"),
    [
        (CodexLog, True),
        (CodexLog, False),
        (LegacyCodexLog, False),
        (BareCodexLog, False),
        (FlatPiLog, True),
        (PiLog, False),
    ],
)
def test_the_agent_sends_the_edited_context_in_order_and_does_not_compact(
    kind, keep_removed, assert_sends_the_context, tmp_path
):
    def rows(*texts):
        return [row_with(document.context, text) for text in texts]

    document = nearly_full(kind, tmp_path / "original.jsonl")
    document.apply(snip_range(document.context, rows("AskBeta", "AnswerBeta")))
    document.apply(clear_rows(document.context, rows("WroteAlpha"), keep_names=False))
    document = assert_sends_the_context(document, keep_removed)
    if keep_removed:
        document.apply(restore_cut(document.context, document.context.cut_of(*rows("AskBeta"))))
        document.apply(clear_rows(document.context, rows("SawGamma"), keep_names=False))
        document.apply(snip_range(document.context, rows("Summary")))
        assert_sends_the_context(document, keep_removed)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("kind", [CodexLog, PiLog])
def test_what_the_agent_compacted_is_sent_again_in_order(kind, way, assert_sends_the_context, tmp_path):
    log = coding_session(kind("gpt-5.5"), turns=2)
    log.compact(words("Summary"), log.reply("Kept"))
    log.user("Go on")
    log.reply("Went on")
    document = opened(log.write(tmp_path / "original.jsonl"))
    document.apply(WAYS[way](document.context))
    assert_sends_the_context(document, keep_removed=True)
