"""Decide which thinking can be dropped without the provider refusing the next request."""

import re

import numpy as np

from inspector.context.view import Context
from inspector.model.message import Kind, State
from inspector.model.providers import is_claude, needs_thinking

CLAUDES_SIGNATURE = re.compile(r'(?:[sS]ignature|[dD]ata)": "[^"]{100}')
"""This matches the JSON of a record whose thinking Claude signed. Other gateways put nothing or a short id there."""


def why_thinking_must_stay(context: Context) -> str:
    """Return a sentence on why this session's thinking cannot be dropped, or "" if it can."""
    session = context.session
    if needs_thinking(session.model):
        return "This model's provider refuses tool calls that come back without their thinking."
    if is_claude(session.model) or not session.model or session.traits.unpairs_thinking:
        return ""
    if any(context.message(row).hidden for row in _sent_thinking(context)):
        return f"This reasoning is encrypted, and {session.agent} would send what follows it in a form that needs it."
    return ""


def droppable_thinking(context: Context) -> list[int]:
    """Return the thinking rows that can be dropped.

    They are sent and not pinned, and do not belong to a response whose tool calls are still being answered.
    """
    if why_thinking_must_stay(context):
        return []
    sent, rows = context.sent, _sent_thinking(context)
    work = sent[(context.kinds[sent] >= Kind.ASSISTANT) & (context.kinds[sent] <= Kind.TOOL_RESULT)]
    if len(work) and context.kinds[work[-1]] != Kind.ASSISTANT:
        units = context.ledger.units
        rows = [row for row in rows if units[row] != units[work[-1]]]
    if context.session.traits.edits_drop_thinking:
        # Dropping a thinking block invalidates all later ones, so only those after the last pinned block can go.
        return [row for row in rows if row > max(context.pinned.intersection(_sent_thinking(context)), default=-1)]
    return [row for row in rows if row not in context.pinned]


def thinking_of_open_turn(context: Context) -> list[int]:
    """Return the thinking that is sent from the turn in progress, which is none unless the agent is in mid-turn."""
    rows = context.sent[context.kinds[context.sent] != Kind.SYSTEM]
    thinking, step_has_results = [], False
    for row in rows[::-1].tolist():
        kind = context.kinds.item(row)
        if kind == Kind.ASSISTANT and not step_has_results:
            break
        if kind == Kind.THINKING:
            thinking.append(row)
        # Words typed in mid-turn follow a tool result, so only a reply that called no tool ends the turn before.
        step_has_results = kind == Kind.TOOL_RESULT or (step_has_results and bool(context.message(row).response))
    return thinking[::-1]


def thinking_to_spare(context: Context) -> tuple[int, ...]:
    """Return the thinking that opens the turn in progress, which a provider with a thinking budget wants back."""
    return () if context.session.traits.edits_drop_thinking else tuple(thinking_of_open_turn(context)[:1])


def waits_for_turn_to_end(context: Context) -> bool:
    """Return whether edits must wait for the turn in progress to end, as they would invalidate its signed thinking.

    The provider wants that thinking back unchanged.
    """
    session = context.session
    thinking = thinking_of_open_turn(context) if session.traits.edits_drop_thinking else []
    return any(CLAUDES_SIGNATURE.search(session.store.raw(context.message(row))) for row in thinking)


def _sent_thinking(context: Context) -> list[int]:
    rows: list[int] = np.flatnonzero((context.kinds == Kind.THINKING) & (context.states == State.LIVE)).tolist()
    return rows
