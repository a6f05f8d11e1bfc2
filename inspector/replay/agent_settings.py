"""The setting that makes an agent compress where a policy does, for the agents that document one."""

from inspector.context.ledger import Ledger
from inspector.formats.format import AgentSetting, Wanted
from inspector.formats.registry import format_named
from inspector.replay.assumptions import Assumptions
from inspector.replay.policy import Policy
from inspector.replay.presets import preset
from inspector.replay.thrashing import lowest_safe_line
from inspector.text.numbers import format_tokens


def agent_setting(ledger: Ledger, policy: Policy, window: int, assumptions: Assumptions) -> AgentSetting | None:
    """Nothing if the session's agent has no such setting, or if the policy never compresses."""
    agent, lines = ledger.session.format, policy.lines(window)
    setting_for = format_named(agent).setting
    if "compress" not in lines or setting_for is None:
        return None
    # The agent takes shares and reserves of its own window, whichever one the policy was tried in.
    line, lowest = min(lines["compress"], window), lowest_safe_line(ledger.counts.overhead, policy, assumptions)
    wanted = Wanted(
        ledger.session, line, window, policy.compress.keep_tokens, lowest, preset(agent).compress.line(window)
    )
    setting = setting_for(wanted)
    if setting is None:
        return None
    notes = [setting.note]
    if line < lowest:
        notes.insert(0, f"Careful: below {format_tokens(lowest)} it would compact again and again.")
    own = preset(agent).lines(window)
    if others := [stage for stage, size in lines.items() if stage != "compress" and own.get(stage) != size]:
        notes.append(f"It sets only where to compress, while these figures also assume: {', '.join(others)}.")
    return setting._replace(note=" ".join(notes), tokens=setting.tokens or line)
