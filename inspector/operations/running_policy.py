"""Run the user's policy on a session that its agent is running, and tell the agent's extension what to change.

The session's file is only read. The one thing that is written is the folder of cut text that the model can read back.
"""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from inspector.compaction.flattening import flattened
from inspector.compaction.recall import recallable
from inspector.context.derive import after, derive
from inspector.context.thinking import thinking_to_spare, waits_for_turn_to_end
from inspector.context.view import Context
from inspector.doctor.diagnosis import described, diagnose
from inspector.document.loading import load
from inspector.files.json_values import count, string
from inspector.formats.compaction_hook import CompactionHook, FileBehindError, RunningContext, StepAsideError
from inspector.formats.extensions import version_numbers
from inspector.formats.registry import agent_named, format_named
from inspector.model.edits import Pin
from inspector.model.session import Address
from inspector.operations.delivery.cut_text import last_number_in_use, update_folder
from inspector.operations.policies import edits_inside
from inspector.replay.inside import first_threshold
from inspector.replay.policy import WELL_BELOW, Policy
from inspector.text.numbers import format_estimate, format_tokens

_MOST_PLANS = 5
_SECONDS_FOR_THE_FILE = 3.0


def threshold_of(agent: str, policy: Policy, request: Mapping[str, Any]) -> dict[str, Any]:
    """Return the size at which the extension is to call `compact`, and the variables that make its agent do so.

    `usual` is the size at which the agent would write its own summary.
    """
    hook, window = _hook_of(agent, request), _window_in(request)
    threshold = first_threshold(policy, window)
    return {
        "threshold": threshold,
        "usual": policy.compress.threshold(window),
        "variables": dict(hook.variables(threshold)),
    }


def compact(agent: str, policy: Policy, request: Mapping[str, Any]) -> dict[str, Any]:
    """Return the answer for the extension, or raise `StepAsideError` if the policy cannot safely run now."""
    now, running = _read(Path(string(request.get("file"))), _hook_of(agent, request), request)
    planned = plan_inside(now, running, policy, _window_in(request))
    answer = running.answer(planned.draft(now))
    update_folder(_recall_folder(now), planned)
    sizes = f"{format_estimate(now.total)} to {format_estimate(planned.total)}"
    return {**answer, "message": f"Your policy took this session from {sizes} tokens."}


def plan_inside(now: Context, running: RunningContext, policy: Policy, window: int) -> Context:
    """Return the context after the policy's edits, planned around the rows that the running agent cannot change."""
    threshold = first_threshold(policy, window)
    if now.total < WELL_BELOW * threshold:
        raise StepAsideError(
            f"The context holds {format_estimate(now.total)}, and it starts at {format_tokens(threshold)}."
        )
    if waits_for_turn_to_end(now):
        raise StepAsideError("It waits for this turn to end, as an edit would invalidate the turn's signed thinking.")
    pinned = {*running.essential(), *thinking_to_spare(now)}
    folder = _recall_folder(now)
    last_number = last_number_in_use(folder, now)
    for _ in range(_MOST_PLANS):
        proposal = edits_inside(after(now, Pin(tuple(pinned))), policy, window)
        if not proposal.edits:
            raise StepAsideError(" ".join((proposal.title, *proposal.notes)))
        planned = after(now, *recallable(now, flattened(now, proposal.after), str(folder), last_number))
        in_the_way = set(running.in_the_way(planned.draft(now)))
        if not in_the_way:
            return _unless_refused(now, planned)
        if in_the_way <= pinned:
            break
        pinned |= in_the_way
    raise StepAsideError(f"{now.session.agent} cannot make the planned edits without losing other messages.")


def _unless_refused(now: Context, planned: Context) -> Context:
    known = {(fault.kind, *fault.rows) for fault in diagnose(now).faults}
    for fault in diagnose(planned).faults:
        if fault.blocks and (fault.kind, *fault.rows) not in known:
            raise StepAsideError(f"The provider might refuse the result. {described(fault)}")
    return planned


def _hook_of(agent: str, request: Mapping[str, Any]) -> CompactionHook:
    hook, name, version = format_named(agent).compaction_hook, agent_named(agent), string(request.get("version"))
    if hook is None or not hook.oldest_version <= version_numbers(version) < hook.first_unknown_version:
        raise StepAsideError(
            f"This Transcript Inspector does not know how {name} {version or 'of this version'} compacts."
        )
    return hook


def _window_in(request: Mapping[str, Any]) -> int:
    if not (window := count(request.get("window"))):
        raise StepAsideError("The agent did not give the size of its window.")
    return window


def _read(file: Path, hook: CompactionHook, request: Mapping[str, Any]) -> tuple[Context, RunningContext]:
    """Read the session once its file holds every message that the agent does."""
    loaded = load(Address(file.absolute()))
    deadline = time.monotonic() + _SECONDS_FOR_THE_FILE
    while True:
        now = derive(loaded.ledger)
        try:
            return now, hook.running(now.draft(now), request)
        except FileBehindError:
            if time.monotonic() > deadline:
                raise
        time.sleep(0.1)
        loaded = load(loaded.ledger.session.address, earlier=loaded)


def _recall_folder(context: Context) -> Path:
    session = context.session
    folder_of = format_named(session.format).recall_folder
    assert folder_of
    return folder_of(session, session.address.path)
