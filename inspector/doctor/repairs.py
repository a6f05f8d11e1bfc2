"""The repairs that several checks share. None takes words of a person's or the agent's.

None changes a call's arguments either, because a model copies what it finds in its own past calls.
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
    """Outputs get the usual stubs. A call cannot hold one, so it is removed whole."""

    def repair(context: Context) -> list[Edit]:
        removals = removing_calls(_calls_among(context, rows))(context)
        rest = after(context, *removals)
        chosen = [row for row in live(rest, rows) if _takes_other_words(rest, row)]
        stubs = stubs_for(rest, chosen)
        return [*removals, Clear(tuple(chosen), tuple(stubs[row] for row in chosen))] if chosen else [*removals]

    return repair


def rewording(rows: Collection[int], text: Callable[[Context, int], str]) -> Repair:
    """Each row is sent as this text. A call cannot be reworded, so it is removed whole."""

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
    """These calls go whole, with the calls made beside them and all their results. A note says what they did.

    The note also carries whatever a person said in one of those results.
    """

    def repair(context: Context) -> list[Edit]:
        calls = sorted(row for row in set(rows) if context.is_sent[row])
        return [_with_users_words(context, snip) for snip in without_calls(context, calls)] if calls else []

    return repair


def _with_users_words(context: Context, snip: Snip) -> Snip:
    said = (context.content(row).text for row in snip.rows if context.message(row).holds_users_words)
    return replace(snip, note="\n".join([snip.note, *(for_models.SAID_IN_A_RESULT.format(text=text) for text in said)]))


def without_attachments(rows: Collection[int]) -> Repair:
    """The rows keep their text, and say what else they held."""

    def text(context: Context, row: int) -> str:
        content = context.content(row)
        note = for_models.REFUSED.format(what=" and ".join(attachments(content)))
        return f"{content.text}\n{note}".lstrip()

    return rewording(rows, text)


def dropping(rows: Collection[int]) -> Repair:
    """Thinking goes too if nothing else is left of its response, as no provider takes it alone."""

    def repair(context: Context) -> list[Edit]:
        chosen = {row for row in rows if context.is_sent[row]}
        emptied = {context.message(row).response for row in chosen} - {""}
        rest = [row for row in context.sent.tolist() if row not in chosen and context.message(row).response in emptied]
        emptied -= {context.message(row).response for row in rest if context.kinds[row] != Kind.THINKING}
        chosen.update(row for row in rest if context.message(row).response in emptied)
        return [Drop(tuple(sorted(chosen)))] if chosen else []

    return repair


def dropping_pairs(context: Context, rows: Collection[int]) -> Repair:
    """These calls and results, each with its other half."""
    partners = context.ledger.partners
    return dropping({*rows, *(partners[row] for row in rows if row in partners)})


def in_turn(*repairs: Repair) -> Repair:
    """Each repair is given the context as the ones before it have left it."""

    def repair(context: Context) -> list[Edit]:
        edits: list[Edit] = []
        for step in repairs:
            edits += step(after(context, *edits))
        return edits

    return repair
