"""This module works out the policy that a session's own agent follows.

The gauge, the chart and the replay all take the agent's threshold from here.
"""

from typing import Literal

from msgspec import structs

from inspector.context.ledger import Ledger
from inspector.formats.registry import format_named, users_setting
from inspector.model.session import Action, Author, Cut
from inspector.replay.policy import Compressing, Policy
from inspector.replay.presets import DEFAULT, preset, preset_names
from inspector.replay.running_sum import recorded_sum
from inspector.text.numbers import format_estimate, format_tokens
from inspector.tokens.windows import Window

# An agent uses its own estimate of the size, so sizes this near its threshold neither confirm nor contradict it.
_NEAR, _FAR = 0.02, 0.1


ThresholdSource = Literal["setting", "off", "recorded", "default", "unread"]
"""A `ThresholdSource` says where a session's threshold comes from: a setting, a setting that turns compaction off, the
session's last compaction, the agent's default, or ("unread") the default of an agent whose settings we do not read.
"""


def session_policy(ledger: Ledger, window: Window) -> Policy:
    """Return the policy that the session's agent follows.

    The policy is the agent's preset. Its threshold is moved to the user's setting if there is one, or else to where the
    agent last compacted this session, if that contradicts the preset.
    """
    return _policy_and_source(ledger, window)[0]


def threshold_source(ledger: Ledger, window: Window) -> ThresholdSource:
    return _policy_and_source(ledger, window)[1]


def beside_agents_summary(policy: Policy, ledger: Ledger, window: Window) -> Policy:
    """Return the policy with the compress stage that this session's agent would really fall back on.

    Installing a policy does not change that stage, which follows the agent's version, its model and the user's setting.
    The extension overrides a setting that is below the fit stage's threshold, for as long as the policy can run.
    """
    own, source = _policy_and_source(ledger, window)
    stage = default_policy(ledger, window).compress
    if source in ("setting", "off"):
        overridden = min(policy.fit.threshold(window.size), stage.threshold(window.size))
        stage = structs.replace(
            own.compress, at=1.0, reserve=0, limit=max(own.compress.threshold(window.size), overridden)
        )
    return structs.replace(policy, compress=stage)


def default_policy(ledger: Ledger, window: Window) -> Policy:
    """Return the preset of the session's agent, with the threshold that this version and model use by default."""
    session = ledger.session
    its_format = format_named(session.format)
    run_by = its_format.run_by(session) if its_format.run_by else ""
    policy = preset(next(name for name in (run_by, session.format, DEFAULT) if name in preset_names()))
    if session.traits.reserve is not None:
        policy = structs.replace(
            policy, compress=structs.replace(policy.compress, at=1.0, reserve=session.traits.reserve)
        )
    # A user who sets another window is asking about another model, so this model's limit does not apply.
    limit = its_format.compacts_by(session) if its_format.compacts_by and window.source != "user" else None
    if limit and limit < policy.compress.threshold(window.size):
        note = f"With this model {session.agent} compacts at {format_tokens(limit)}, well short of the window."
        return _with_stage(policy, structs.replace(policy.compress, limit=limit), note)
    return policy


def _policy_and_source(ledger: Ledger, window: Window) -> tuple[Policy, ThresholdSource]:
    policy, agent = default_policy(ledger, window), ledger.session.agent
    stage = policy.compress
    if setting := users_setting(ledger.session, window.size):
        if setting.is_exact or setting.is_off:
            stage = structs.replace(stage, on=not setting.is_off, at=1.0, reserve=0)
        stage = structs.replace(stage, at=setting.share or stage.at, limit=setting.tokens)
        settings = f"the settings in {setting.file}" if setting.file else "your settings"
        effect = (
            f"compacts at {format_tokens(stage.threshold(window.size))}" if stage.on else "never compacts by itself"
        )
        return _with_stage(policy, stage, f"With {settings} {agent} {effect}."), "setting" if stage.on else "off"
    if window.source != "user" and (threshold := _threshold_shown_by(ledger, stage, stage.threshold(window.size))):
        stage = structs.replace(stage, at=1.0, reserve=0, limit=threshold, recount_thinking=False)
        note = f"The threshold is where {agent} last compacted this session by itself: {format_estimate(threshold)}."
        return _with_stage(policy, stage, note), "recorded"
    return policy, "default" if format_named(ledger.session.format).settings else "unread"


def _with_stage(policy: Policy, stage: Compressing, note: str) -> Policy:
    return structs.replace(policy, compress=stage, notes=(note, *policy.notes))


def _threshold_shown_by(ledger: Ledger, stage: Compressing, usual: int) -> int | None:
    """Return the threshold that the agent's newest automatic compaction reveals, if it contradicts `usual`.

    The threshold is the context's size, or the running sum, when that compaction fired. The result is None if the
    compaction agrees with `usual`, if the model has changed since, or if the session later grew well past that size.
    """
    session = ledger.session
    cut = next((cut for cut in reversed(session.cuts) if _is_automatic(cut)), None)
    if cut is None or not cut.call or session.calls[cut.call - 1].model not in ("", session.model):
        return None
    passed = session.calls[cut.call - 1].input
    if not passed:
        return None
    if stage.running_sum:
        # The sum cannot be trusted if any call is estimated, and a copy may lack calls that the agent had added up.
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
