"""This module builds the repairs that several of the doctor's checks share.

No repair removes the words of a person or of the agent. No repair changes a tool call's arguments either, because a
model copies what it finds in its own past calls.
"""

from collections.abc import Callable, Collection
from dataclasses import replace

from inspector.compaction.call_notes import without_calls
from inspector.compaction.clear import stubs_for
from inspector.compaction.stubs import attachments
from inspector.context.derive import after
from inspector.context.view import Context
from inspector.doctor.exam import Repair, live
from inspector.model.edits import Clear, Drop, Edit, Reword, Snip
from inspector.model.message import Kind
from inspector.text import for_models


def clearing(rows: Collection[int]) -> Repair:
    """Return a repair that replaces these outputs with the usual stubs. A tool call among the rows is removed whole."""

    def repair(context: Context) -> list[Edit]:
        removals = removing_calls(_calls_among(context, rows))(context)
        rest = after(context, *removals)
        chosen = [row for row in live(rest, rows) if _takes_other_words(rest, row)]
        stubs = stubs_for(rest, chosen)
        return [*removals, Clear(tuple(chosen), tuple(stubs[row] for row in chosen))] if chosen else [*removals]

    return repair


def rewording(rows: Collection[int], text: Callable[[Context, int], str]) -> Repair:
    """Return a repair that replaces each row's text with what `text` returns. A tool call is removed whole instead."""

    def repair(context: Context) -> list[Edit]:
        removals = removing_calls(_calls_among(context, rows))(context)
        rest = after(context, *removals)
        chosen = sorted(row for row in set(rows) if rest.is_sent[row] and _takes_other_words(rest, row))
        return [*removals, Reword(tuple(chosen), tuple(text(rest, row) for row in chosen))] if chosen else [*removals]

    return repair


def _calls_among(context: Context, rows: Collection[int]) -> list[int]:
    return [row for row in rows if context.kinds[row] == Kind.TOOL_CALL]


def _takes_other_words(context: Context, row: int) -> bool:
    return context.message(row).takes_stub and context.kinds[row] != Kind.TOOL_CALL


def removing_calls(rows: Collection[int]) -> Repair:
    """Return a repair that replaces these tool calls with a note on what they did.

    The calls made in parallel with them go too, and so do all their results. The note carries whatever a person said in
    one of those results.
    """

    def repair(context: Context) -> list[Edit]:
        calls = sorted(row for row in set(rows) if context.is_sent[row])
        return [_with_users_words(context, snip) for snip in without_calls(context, calls)] if calls else []

    return repair


def _with_users_words(context: Context, snip: Snip) -> Snip:
    said = (context.content(row).text for row in snip.rows if context.message(row).holds_users_words)
    return replace(snip, note="\n".join([snip.note, *(for_models.SAID_IN_A_RESULT.format(text=text) for text in said)]))


def without_attachments(rows: Collection[int]) -> Repair:
    """Return a repair that removes the images and PDFs of these rows, and adds a note of them to each row's text."""

    def text(context: Context, row: int) -> str:
        content = context.content(row)
        note = for_models.REFUSED.format(what=" and ".join(attachments(content)))
        return f"{content.text}\n{note}".lstrip()

    return rewording(rows, text)


def dropping(rows: Collection[int]) -> Repair:
    """Return a repair that removes these rows and leaves nothing in their place.

    Thinking goes too if nothing else is left of its response, as no provider accepts thinking alone.
    """

    def repair(context: Context) -> list[Edit]:
        chosen = {row for row in rows if context.is_sent[row]}
        emptied = {context.message(row).response for row in chosen} - {""}
        rest = [row for row in context.sent.tolist() if row not in chosen and context.message(row).response in emptied]
        emptied -= {context.message(row).response for row in rest if context.kinds[row] != Kind.THINKING}
        chosen.update(row for row in rest if context.message(row).response in emptied)
        return [Drop(tuple(sorted(chosen)))] if chosen else []

    return repair


def dropping_pairs(context: Context, rows: Collection[int]) -> Repair:
    """Return a repair that drops these tool calls and results, each together with its result or its call."""
    partners = context.ledger.partners
    return dropping({*rows, *(partners[row] for row in rows if row in partners)})


def in_turn(*repairs: Repair) -> Repair:
    """Return a repair that makes these repairs in order, each on the context as the earlier ones have left it."""

    def repair(context: Context) -> list[Edit]:
        edits: list[Edit] = []
        for step in repairs:
            edits += step(after(context, *edits))
        return edits

    return repair
