"""This module changes a setting of a policy or of the assumptions by name, for `--set` and the window's fields."""

import re
from collections.abc import Sequence
from typing import Any, TypeVar

import msgspec

from inspector.model.errors import InspectorError
from inspector.replay.assumptions import Assumptions
from inspector.replay.policy import STAGES, Policy
from inspector.replay.policy_file import plainly
from inspector.text.numbers import parse_size, ungrouped

Settings = TypeVar("Settings", Policy, Assumptions)

_NOT_SETTINGS = ("name", "agent", "notes")
_SWITCHES = {"on": True, "true": True, "yes": True, "off": False, "false": False, "no": False}
_DECIMAL = re.compile(r"\d{1,12}(?:\.\d*)?|\.\d+")


def values_of(settings: Policy | Assumptions) -> dict[str, Any]:
    """Return the value of every setting, keyed by a dotted name such as `compress.at`."""
    values = {}
    for name, value in msgspec.to_builtins(settings).items():
        if isinstance(value, dict):
            values.update({f"{name}.{field}": inner for field, inner in value.items()})
        elif name not in _NOT_SETTINGS:
            values[name] = value
    return values


def changed(settings: Settings, name: str, value: Any) -> Settings:
    fields = msgspec.to_builtins(settings)
    table, _, field = name.rpartition(".")
    (fields[table] if table else fields)[field] = value
    try:
        return msgspec.convert(fields, type(settings))
    except msgspec.ValidationError as error:
        raise InspectorError(
            f"{name} cannot be {value}: {plainly(error).removesuffix(f' in {name}').lower()}."
        ) from error


def with_trigger(policy: Policy, stage: str, share: float) -> Policy:
    """Return the policy with one stage switched on, and its threshold at exactly this share of the window.

    If the stage has a target, the target stays the same distance below the threshold.
    """
    before = policy.triggered[stage]
    fields: dict[str, Any] = {"on": True, "at": min(max(share, 0.0), 1.0), "reserve": 0, "limit": None}
    if (target := getattr(before, "target", None)) is not None:
        fields["target"] = min(max(round(fields["at"] - before.at + target, 4), 0.0), 1.0)
    return msgspec.structs.replace(policy, **{stage: msgspec.structs.replace(before, **fields)})


def with_assignments(
    policy: Policy, assumptions: Assumptions, assignments: Sequence[str], session_window: int
) -> tuple[Policy, Assumptions]:
    """Return the policy and the assumptions with each NAME=VALUE applied. Setting a threshold switches its stage on."""
    pairs = [_parsed(assignment) for assignment in assignments]
    # The window is set first, because a threshold in tokens needs it. Thresholds come next, because setting one would
    # move a target that was already set.
    for name, value in sorted(pairs, key=lambda pair: (pair[0] != "window", not pair[0].endswith(".at"))):
        if name in values_of(assumptions):
            assumptions = changed(assumptions, name, value)
        elif name not in values_of(policy):
            known = ", ".join([*values_of(policy), *values_of(assumptions)])
            raise InspectorError(f"There is no setting named {name!r}; choose from {known}.")
        elif name.endswith((".at", ".target")):
            share = _share(name, value, policy.window_for(session_window) or session_window)
            stage, _, field = name.partition(".")
            policy = with_trigger(policy, stage, share) if field == "at" else changed(policy, name, share)
        else:
            policy = changed(policy, name, value)
    return policy, assumptions


def _parsed(assignment: str) -> tuple[str, Any]:
    name, equals, text = (part.strip().lower() for part in assignment.partition("="))
    if not (name and equals and text):
        raise InspectorError(f"{assignment!r} is not NAME=VALUE, such as compress.at=70%.")
    number = _number(text.removeprefix("$"))
    if number is None and text.endswith("%"):
        raise InspectorError(f"{name} cannot be {text}: a share is at most 100%.")
    value = _SWITCHES.get(text, text) if number is None else int(number) if number % 1 == 0 else number
    if name in STAGES:
        name += ".on" if isinstance(value, bool) else ".above" if name == "budget" else ".at"
    return name, value


def _number(text: str) -> float | None:
    """Parse a plain decimal such as a price, a count such as 140k or a share such as 70%. Other text gives None."""
    if _DECIMAL.fullmatch(plain := ungrouped(text)):
        return float(plain)
    size = parse_size(text)
    return None if size is None else size.tokens or size.share


def _share(name: str, value: Any, window: int) -> float:
    """Convert a value that is a share (0.7) or a size in tokens (140,000) to a share of the window.

    A number between 1 and 1,000 is refused, because a bare 70 could mean either.
    """
    if isinstance(value, bool | str) or 1 < value < 1000 or value > max(window, 1):
        raise InspectorError(f"{name} takes a share such as 70%, or a size from 1,000 up to the window of {window:,}.")
    return float(value if value <= 1 else value / window)
