"""This module converts edits to and from a portable form, which names rows by their records and not by number.

A portable edit stays valid when the file is read again, after a reload or a crash.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import msgspec
import numpy as np

from inspector.compaction.call_notes import snip_of
from inspector.compaction.redact import mask_of
from inspector.context.derive import after, derive
from inspector.context.ledger import Ledger
from inspector.context.view import Context
from inspector.document.document import UndoStep
from inspector.model.edits import (
    CUTTING,
    BringBack,
    Clear,
    Compress,
    Drop,
    Edit,
    Mark,
    Mask,
    Pin,
    ReplaceImage,
    Restore,
    Rewind,
    Reword,
    Snip,
)
from inspector.model.errors import EditError
from inspector.model.masking import Masks, weak_password, weak_value
from inspector.model.message import Image, Kind
from inspector.model.session import Cut, Intent, Session

RowName = tuple[str, int, int]
"""A `RowName` identifies a row by its record's id, its position among that record's rows, and its length.

An unsaved divider is named by an empty id, its position among the unsaved dividers, and -1.
"""
_WITH_DIVIDER = ("snip", "compress", "mark")


class PortableEdit(msgspec.Struct, omit_defaults=True):
    kind: str
    rows: list[RowName] = []
    texts: list[str] = []
    cut: int | None = None
    """An edit that restores from an unsaved cut has that cut's position among the unsaved ones here.

    A cut that is recorded in the file is identified by `rows` instead.
    """
    intent: Intent | None = None


class PortableStep(msgspec.Struct):
    title: str
    edits: list[PortableEdit]


class Names:
    def __init__(self, session: Session) -> None:
        self.session = session
        seen: Counter[str] = Counter()
        self._names: list[RowName] = []
        for message in session.messages:
            self._names.append((message.id, seen[message.id], message.size))
            seen[message.id] += 1
        self._rows = {name: row for row, name in enumerate(self._names)}

    def name(self, row: int) -> RowName:
        return self._names[row] if row < len(self._names) else ("", row - len(self._names), -1)

    def row(self, name: RowName) -> int | None:
        return self._rows.get(name)


def portable(steps: Sequence[UndoStep], names: Names) -> list[PortableStep]:
    return [PortableStep(step.title, [_portable(edit, names) for edit in step.edits]) for step in steps]


def resolved(steps: Sequence[PortableStep], names: Names, ledger: Ledger) -> list[UndoStep]:
    """Return the portable steps as undo steps for this reading of the session, without those that no longer fit."""
    return Resolver(names, ledger).resolve(steps)


class Resolver:
    """A `Resolver` turns portable steps back into undo steps, in order, for a new reading of the session.

    A step that no longer fits is left out whole, and so is any step that builds on it.
    """

    def __init__(self, names: Names, ledger: Ledger) -> None:
        self._names, self._context = names, derive(ledger)
        # These map the old number of each unsaved divider and cut to its new row or number, or to None if it was left
        # out.
        self._dividers: list[int | None] = []
        self._cuts: list[int | None] = []
        self._spared: list[int] = []
        """These rows are still sent only because the snip or summary that took them was left out."""

    def resolve(self, steps: Sequence[PortableStep]) -> list[UndoStep]:
        return [made for step in steps if (made := self._step(step))]

    def row(self, name: RowName) -> int | None:
        if name[2] >= 0:
            return self._names.row(name)
        return self._dividers[name[1]] if 0 <= name[1] < len(self._dividers) else None

    def _step(self, step: PortableStep) -> UndoStep | None:
        context, dividers, cuts = self._context, len(self._dividers), len(self._cuts)
        try:
            for edit in step.edits:
                made = self._edit(edit, context)
                number = len(context.session.cuts) + sum(isinstance(e, CUTTING) for e in context.edits)
                self._number(edit, len(context.states), number)
                context = after(context, made)
        except EditError:
            del self._dividers[dividers:], self._cuts[cuts:]
            for edit in step.edits:
                self._number(edit, None, None)
                self._spared += self._rows(edit) if edit.kind in _WITH_DIVIDER else ()
            return None
        known, self._context = len(self._context.edits), context
        return UndoStep(step.title, context.edits[known:])

    def _number(self, edit: PortableEdit, divider: int | None, cut: int | None) -> None:
        if edit.kind in _WITH_DIVIDER:
            self._dividers.append(divider)
        if edit.kind in (*_WITH_DIVIDER, "clear", "reword", "drop", "rewind"):
            self._cuts.append(cut)

    def _rows(self, edit: PortableEdit) -> tuple[int, ...]:
        return tuple(row for name in edit.rows if (row := self.row(name)) is not None)

    def _edit(self, edit: PortableEdit, context: Context) -> Edit:
        rows = self._rows(edit)
        if len(rows) != len(edit.rows):
            raise EditError("A message is gone.")
        if edit.kind in ("pin", "unpin"):
            return Pin(rows, edit.kind == "pin")
        if edit.kind == "restore":
            return self._restore(edit, rows, context)
        if edit.kind == "bring_back":
            return self._bring_back(edit, rows, context)
        if edit.kind == "mark" and len(rows) == len(edit.texts) == 1:
            return Mark(edit.texts[0], before=rows[0])
        if edit.kind == "rewind" and rows:
            return _rewind(rows[:-1], rows[-1], context)
        if edit.kind == "image":
            return _new_image(edit, rows, context)
        if edit.kind == "mask":
            return _mask(edit, rows, context)
        made = _cut(edit, rows, context)
        if isinstance(made, Snip | Compress):
            # This cut was made around an earlier one that is now left out. With that one's rows back, the session could
            # begin with a reply.
            back = [row for row in set(self._spared).difference(made.rows) if context.is_sent[row]]
            span, places = context.places[list(made.rows)], context.places[back]
            if ((places > span.min()) & (places < span.max())).any():
                raise EditError("An edit within this one is gone.")
        return made

    def _restore(self, edit: PortableEdit, rows: tuple[int, ...], context: Context) -> Restore:
        if edit.cut is None:
            recorded = enumerate(context.session.cuts)
            same = (at for at, cut in recorded if cut.rows == rows and edit.texts in ([cut.action], _likeness(cut)))
            number = next((at for at in same if at in context.cuts), None)
        else:
            number = self._unsaved_cut(edit.cut)
        if number is None or number not in context.cuts or context.why_not_restorable(number):
            raise EditError("The cut is gone.")
        return Restore(number)

    def _bring_back(self, edit: PortableEdit, rows: tuple[int, ...], context: Context) -> BringBack:
        alike = [at for at, cut in context.cuts.items() if [cut.action] == edit.texts]
        for number in reversed(alike) if edit.cut is None else [self._unsaved_cut(edit.cut)]:
            if number is not None and number in context.cuts and set(context.cuts[number].rows).issuperset(rows):
                return BringBack(number, rows)
        raise EditError("The cut is gone.")

    def _unsaved_cut(self, old_number: int) -> int | None:
        return self._cuts[old_number] if 0 <= old_number < len(self._cuts) else None


def _likeness(cut: Cut) -> list[str]:
    """Return the texts that tell a recorded cut from another cut of the same rows: its action and its first stub."""
    return [cut.action, *cut.stubs[:1]]


def _portable(edit: Edit, names: Names) -> PortableEdit:
    if isinstance(edit, Restore):
        recorded = names.session.cuts
        if edit.cut >= len(recorded):
            return PortableEdit("restore", cut=edit.cut - len(recorded))
        cut = recorded[edit.cut]
        return PortableEdit("restore", [names.name(row) for row in cut.rows], _likeness(cut))
    if isinstance(edit, Mask):
        return _portable_mask(edit, names)
    rows = [names.name(row) for row in edit.rows]
    match edit:
        case BringBack() if edit.cut >= len(names.session.cuts):
            return PortableEdit("bring_back", rows, cut=edit.cut - len(names.session.cuts))
        case BringBack():
            return PortableEdit("bring_back", rows, [names.session.cuts[edit.cut].action])
        case Mark():
            return PortableEdit("mark", [names.name(edit.before)], [edit.note])
        case Rewind():
            return PortableEdit("rewind", [*rows, names.name(len(names.session.messages) - 1)])
        case Snip():
            return PortableEdit("snip", rows, [edit.note], intent=edit.intent)
        case Compress():
            return PortableEdit("compress", rows, [edit.summary], intent=edit.intent)
        case Clear():
            return PortableEdit("clear", rows, list(edit.stubs))
        case Reword():
            return PortableEdit("reword", rows, list(edit.stubs))
        case Drop():
            return PortableEdit("drop", rows)
        case ReplaceImage():
            return PortableEdit("image", rows, [edit.digest, *edit.image, str(edit.freed)])
        case Pin():
            return PortableEdit("pin" if edit.pinned else "unpin", rows)


def _portable_mask(edit: Mask, names: Names) -> PortableEdit:
    """Return the portable form of a mask edit, which gives each secret by its position in a row.

    A recovery file thus does not become one more copy of the secret. The edit's texts are those positions, as
    "start:end" or for a weak password "start:end:weak", and then the secrets that no row holds.
    """
    session, waiting = names.session, list(edit.masks.secrets)
    rows, places = [], []
    recorded = range(len(session.messages))
    for row in chain((row for row in edit.rows if row in recorded), recorded):
        if not waiting:
            break
        text = session.content(row).text
        for secret in list(waiting):
            if (start := text.find(value := weak_value(secret) or secret)) >= 0:
                waiting.remove(secret)
                rows.append(names.name(row))
                places.append(f"{start}:{start + len(value)}{'' if value == secret else ':weak'}")
    return PortableEdit("mask", rows, [*places, *waiting])


def _mask(edit: PortableEdit, rows: tuple[int, ...], context: Context) -> Mask:
    found = []
    for row, place in zip(rows, edit.texts, strict=False):
        if at := re.fullmatch(r"(\d{1,12}):(\d{1,12})(:weak)?", place):
            value = context.original(row).text[int(at[1]) : int(at[2])]
            found.append(weak_password(value) if value and at[3] else value)
    secrets = (*found, *edit.texts[len(rows) :])
    if len(found) != len(rows) or not all(secrets):
        raise EditError("This edit is damaged.")
    return mask_of(context, Masks(secrets))


def _new_image(edit: PortableEdit, rows: tuple[int, ...], context: Context) -> ReplaceImage:
    if not rows or len(edit.texts) != 4 or not re.fullmatch(r"-?[0-9]{1,9}", edit.texts[3]):
        raise EditError("This edit is damaged.")
    digest, media_type, data, freed = edit.texts
    if not all(any(image.digest == digest for image in context.original(row).images) for row in rows):
        raise EditError("An image is gone.")
    return ReplaceImage(rows, digest, Image(media_type, data), int(freed))


def _require_cuttable(rows: tuple[int, ...], context: Context) -> None:
    if not rows or not context.is_cuttable[list(rows)].all():
        raise EditError("The agent has taken a message out itself.")


def _rewind(rows: tuple[int, ...], newest: int, context: Context) -> Rewind:
    """Rebuild a rewind so that it also takes whatever the agent has written after the row `newest`."""
    _require_cuttable(rows, context)
    since = (row for row in context.cuttable.tolist() if newest < row < len(context.session.messages))
    return Rewind((*rows, *since))


def _cut(edit: PortableEdit, rows: tuple[int, ...], context: Context) -> Snip | Compress | Clear | Reword | Drop:
    _require_cuttable(rows, context)
    if edit.kind == "drop":
        return Drop(rows)
    if edit.kind in ("clear", "reword") and len(edit.texts) == len(rows):
        return (Clear if edit.kind == "clear" else Reword)(rows, tuple(edit.texts))
    if edit.kind not in _WITH_DIVIDER or len(edit.texts) != 1:
        raise EditError("This edit is damaged.")
    # The newest response may have got its results since, and they have to go with it.
    units = context.ledger.units
    late = np.isin(units, units[[row for row in rows if row < len(units)]]) & context.is_cuttable[: len(units)]
    late &= np.isin(context.kinds[: len(units)], (Kind.TOOL_CALL, Kind.TOOL_RESULT))
    whole = (*rows, *sorted(set(np.flatnonzero(late).tolist()).difference(rows)))
    if edit.kind == "compress":
        return Compress(whole, edit.texts[0], edit.intent or Intent.FORGET)
    intent = edit.intent or Intent.FORGET
    return Snip(rows, edit.texts[0], intent) if whole == rows else snip_of(whole, intent)
