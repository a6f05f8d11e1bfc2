"""The repairs that several checks share. None takes words of a person's or the agent's."""

from collections.abc import Callable, Collection

from inspector.compaction.clear import stubs_for
from inspector.compaction.stubs import attachments
from inspector.context.view import Context
from inspector.doctor.exam import Repair, live
from inspector.model.edits import Clear, Drop, Edit, Reword
from inspector.model.message import Kind
from inspector.text import for_models


def clearing(rows: Collection[int]) -> Repair:
    """The usual stubs."""

    def repair(context: Context) -> list[Edit]:
        chosen = [row for row in live(context, rows) if context.message(row).takes_stub]
        stubs = stubs_for(context, chosen)
        return [Clear(tuple(chosen), tuple(stubs[row] for row in chosen))] if chosen else []

    return repair


def rewording(rows: Collection[int], text: Callable[[Context, int], str]) -> Repair:
    """Each row is sent as this text."""

    def repair(context: Context) -> list[Edit]:
        chosen = sorted(row for row in set(rows) if context.is_sent[row] and context.message(row).takes_stub)
        return [Reword(tuple(chosen), tuple(text(context, row) for row in chosen))] if chosen else []

    return repair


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
