"""The policy that a session's own agent follows. The gauge, the chart and a replay all take their line from here."""

from msgspec import structs

from inspector.context.ledger import Ledger
from inspector.formats.registry import format_named
from inspector.model.session import Action, Author, Cut
from inspector.replay.policy import Compressing, Policy
from inspector.replay.presets import DEFAULT, preset, preset_names
from inspector.replay.running_sum import recorded_sum
from inspector.text.numbers import format_estimate, format_tokens
from inspector.tokens.windows import Window

# An agent judges by an estimate of its own, so sizes this near its line neither confirm nor contradict it.
_NEAR, _FAR = 0.02, 0.1


def session_policy(ledger: Ledger, window: Window) -> Policy:
    """The agent's preset, with the line of this version and model, or the one at which this session was compacted."""
    session = ledger.session
    its_format = format_named(session.format)
    run_by = its_format.run_by(session) if its_format.run_by else ""
    policy = preset(next(name for name in (run_by, session.format, DEFAULT) if name in preset_names()))
    stage, notes = policy.compress, policy.notes
    if session.traits.reserve is not None:
        stage = structs.replace(stage, at=1.0, reserve=session.traits.reserve)
    # Someone who sets another window is asking about another model.
    if window.source != "user":
        limit = its_format.compacts_by(session) if its_format.compacts_by else None
        if limit and limit < stage.line(window.size):
            stage = structs.replace(stage, limit=limit)
            notes = (
                f"With this model {session.agent} compacts at {format_tokens(limit)}, well short of the window.",
                *notes,
            )
        if line := _line_shown_by(ledger, stage, stage.line(window.size)):
            stage = structs.replace(stage, at=1.0, reserve=0, limit=line, recount_thinking=False)
            notes = (
                f"The line is where {session.agent} last compacted this session by itself: {format_estimate(line)}.",
                *notes,
            )
    return structs.replace(policy, compress=stage, notes=notes)


def _line_shown_by(ledger: Ledger, stage: Compressing, usual: int) -> int | None:
    """The size or sum at the newest automatic compaction, if that contradicts the usual line and still holds."""
    session = ledger.session
    cut = next((cut for cut in reversed(session.cuts) if _is_automatic(cut)), None)
    if cut is None or not cut.call or session.calls[cut.call - 1].model not in ("", session.model):
        return None
    passed = session.calls[cut.call - 1].input
    if not passed:
        return None
    if stage.running_sum:
        # A sum is only as good as its worst part, and a copy may lack calls that the agent had added up.
        if session.saved or not ledger.reported[: cut.call].all():
            return None
        reached, carried = recorded_sum(ledger, stage)
        passed, fired = int(carried[cut.call - 1]), int(reached[cut.call])
        passed_since = int(carried[cut.call : -1].max(initial=0))
    else:
        timing = ledger.counts.timing
        arrived = (timing.first_call == cut.call) & ~timing.abandoned
        arrived[[*cut.adds, *([] if cut.divider is None else [cut.divider])]] = False
        fired = cut.tokens_before or passed + int(ledger.counts.sizes[arrived].sum())
        passed_since = max((call.input or 0 for call in session.calls[cut.call :]), default=0)
    if passed * (1 - _FAR) <= usual <= fired * (1 + _NEAR) or passed_since > fired * (1 + _FAR):
        return None
    return round(fired, -3) or None


def _is_automatic(cut: Cut) -> bool:
    return cut.automatic and cut.author is Author.AGENT and cut.action is Action.COMPRESS
