"""This module builds the policy that runs inside a connected agent. The replay and the extension both use it."""

from msgspec import structs

from inspector.model.errors import EditError
from inspector.replay.policy import WELL_BELOW, Budget, Fitting, Policy
from inspector.replay.presets import preset
from inspector.text.numbers import format_tokens


def fitting_at(agent: str, threshold: int, target: int | None = None) -> Policy:
    """Return the policy that fits a session to `target` tokens whenever it reaches `threshold`.

    `agent` is the name of a format. In a window that is too small for the threshold, both sizes shrink in proportion.
    """
    if target is not None and target > largest_target(threshold):
        most = format_tokens(largest_target(threshold))
        raise EditError(f"Fit to {most} or less, or the session would soon reach {format_tokens(threshold)} again.")
    usual = preset(agent).compress
    leaves = Fitting().leaves if target is None else target / threshold
    stage = Fitting(on=True, at=usual.at, reserve=usual.reserve, limit=threshold, leaves=leaves)
    name = f"Fit to {format_tokens(round(leaves * threshold))} at {format_tokens(threshold)}"
    return for_agent(Policy(name=name, fit=stage), agent)


def largest_target(threshold: int) -> int:
    """Return the largest size to fit to that is still well below a threshold."""
    return int(WELL_BELOW * threshold)


def for_agent(policy: Policy, agent: str) -> Policy:
    """Return the policy as this agent can run it.

    The agent's own summary stays where its preset has it, as the last resort. No hook sees each new output, so the
    budget stage is off, and the window is always that of the session's model.
    """
    inside = structs.replace(policy, agent=agent, window=None, budget=Budget(), compress=preset(agent).compress)
    if not any(stage.on for name, stage in inside.triggered.items() if name != "compress"):
        raise EditError(
            "This policy only compresses, as the agent does by itself. Switch on snip, clear, collapse or fit."
        )
    return inside


def first_threshold(policy: Policy, window: int) -> int:
    """Return the size at which the first of the stages that we run is due."""
    return min(threshold for name, threshold in policy.thresholds(window).items() if name != "compress")
