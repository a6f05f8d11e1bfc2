"""This module works out the setting that makes an agent compress at a policy's threshold."""

from inspector.context.ledger import Ledger
from inspector.formats.format import AgentSetting, WantedThreshold
from inspector.formats.registry import format_named, users_setting
from inspector.formats.settings import UsersSetting
from inspector.replay.assumptions import Assumptions
from inspector.replay.policy import Policy
from inspector.replay.presets import preset
from inspector.replay.thrashing import lowest_safe_threshold
from inspector.text.numbers import format_tokens
from inspector.tokens.windows import model_window, window_of

_ROUNDING = 10


def agent_setting(ledger: Ledger, policy: Policy, window: int, assumptions: Assumptions) -> AgentSetting | None:
    """Return the setting that makes the session's agent compress at the policy's threshold.

    A threshold so low that the agent would compact again and again is raised, and the setting's note says so. The
    result is None if the agent has no safe setting, or if the policy never compresses.
    """
    session, thresholds = ledger.session, policy.thresholds(window)
    agent, setting_for = session.format, format_named(session.format).setting
    lowest = lowest_safe_threshold(ledger.counts.overhead, policy, assumptions)
    if "compress" not in thresholds or setting_for is None or lowest >= window:
        return None
    # The agent takes shares and reserves of its own window, whichever one the policy was tried in.
    threshold, found = min(max(thresholds["compress"], lowest), window), window_of(session)
    other_models = session.called_models - {session.model}
    wanted = WantedThreshold(
        session,
        threshold,
        window,
        keep_tokens=policy.compress.keep_tokens,
        lowest_safe=lowest,
        usual_threshold=preset(agent).compress.threshold(window),
        is_window_stated=found.source == "file" or window != found.size,
        smallest_window=min(window, found.size, *(model_window(model) or window for model in other_models)),
        present=users_setting(session, window) or UsersSetting(),
    )
    setting = setting_for(wanted)
    if setting is None or 0 < setting.tokens < lowest - _ROUNDING:
        return None
    notes = [setting.note]
    if thresholds["compress"] < lowest:
        notes.insert(0, f"Below {format_tokens(lowest)} it would compact again and again, so the threshold is raised.")
    own = preset(agent).thresholds(window)
    if others := [stage for stage, size in thresholds.items() if stage != "compress" and own.get(stage) != size]:
        notes.append(f"It sets only where to compact, while these figures also assume: {', '.join(others)}.")
    return setting._replace(note=" ".join(notes), tokens=setting.tokens or threshold)
