"""This module plans how to undo or reword an agent's compaction, and how to go back to the end of an earlier turn."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from inspector.compaction.bring_back import returning, sendable, why_nothing_comes_back, with_markers
from inspector.compaction.proposal import Proposal
from inspector.compaction.rules import safety_named
from inspector.context.derive import after
from inspector.context.turns import turns_of
from inspector.context.view import Context
from inspector.model.edits import BringBack, Compress, Drop, Edit, Rewind
from inspector.model.message import Kind
from inspector.model.session import Action, Author, Cut, Intent, Session
from inspector.text.wording import plural

_NOT_IN_FILE = "This file no longer holds the messages that the summary replaced."


def compactions(session: Session) -> list[int]:
    """Return the indexes of the cuts that are the agent's own summaries, oldest first."""
    return [number for number, cut in enumerate(session.cuts) if _is_compaction(cut)]


def _is_compaction(cut: Cut) -> bool:
    return cut.action is Action.COMPRESS and cut.author is Author.AGENT


def _with_its_record(context: Context, divider: int) -> tuple[int, ...]:
    """Return all the rows of a summary's record, which may also hold the question that the summary answers."""
    units = context.ledger.units
    return tuple(np.flatnonzero(units == units[divider]).tolist()) if divider < len(units) else (divider,)


def _chain(context: Context, number: int) -> list[int]:
    """Return the index of a cut, then of the later cut that removed its divider, and so on to the last such cut."""
    chain = [number]
    while (divider := context.cuts[chain[-1]].divider) is not None:
        if (later := context.taken_by(divider)) is None or context.is_sent[divider] or later in chain:
            break
        chain.append(later)
    return chain


def why_not_undoable(context: Context, number: int) -> str:
    """Return why this compaction cannot be undone, or "" if it can."""
    cuts = [context.cuts[each] for each in _chain(context, number)]
    if any(map(context.is_undone, cuts)):
        if cuts[-1].author is Author.AGENT and cuts[-1].action is Action.DROP:
            return f"{context.session.agent} no longer sends this summary, so there is nothing to undo."
        return "This summary has been taken out already."
    if any(cut.missing or not context.session.cuts[number].rows for cut in cuts):
        return _NOT_IN_FILE
    if not all(_is_compaction(cut) or cut.intent is Intent.REWORD for cut in cuts):
        return "A later cut covers this summary. Restore that first."
    return why_nothing_comes_back(context.session)


def undo_compaction(context: Context, number: int) -> Proposal:
    """Propose to replace an agent's summary by the rows that it summarised.

    Later summaries that include this one are undone with it.
    """
    if reason := why_not_undoable(context, number):
        return Proposal.nothing(context, "cannot_undo", reason)
    cuts = [context.cuts[each] for each in _chain(context, number)]
    summaries = [row for cut in cuts if cut.divider is not None for row in _with_its_record(context, cut.divider)]
    # Some agents follow a summary with a stock reply to it.
    summaries += [
        row for cut in cuts for row in cut.adds if row - 1 == cut.divider and context.kinds.item(row) == Kind.ASSISTANT
    ]
    # Standing context is not brought back, because the agent has injected it again.
    rows = sendable(context, (row for cut in cuts for row in cut.rows if not context.message(row).standing))
    leaving = tuple(row for row in summaries if context.is_cuttable[row] or row in rows)
    edits = with_markers(context, [*returning(context, rows), *([Drop(leaving)] if leaving else [])])
    later = sum(map(_is_compaction, cuts)) - 1
    notes = (f"Also undoes {plural(later, 'later compaction')}, which rested on this one.",) if later else ()
    too_old = _out_of_reach(context, edits)
    count = plural(len(set(rows).difference(summaries, too_old)), "message")
    return _without(
        too_old, Proposal(context, edits, "restored", f"Undo this compaction, bringing back {count}", notes)
    )


def _out_of_reach(context: Context, edits: Sequence[Edit]) -> tuple[int, ...]:
    """Find the rows that would be too old after these edits, for an agent that sends only its newest messages."""
    most = safety_named(context.session.format).most_messages
    return tuple(after(context, *edits).sent[:-most].tolist()) if most else ()


def _without(too_old: tuple[int, ...], proposal: Proposal) -> Proposal:
    """Return the proposal without the `too_old` rows, which the agent would not send, and with a note that says so."""
    if not too_old:
        return proposal
    agent = proposal.before.session.agent
    note = f"It leaves out the oldest {plural(len(too_old), 'message')}, which {agent} would not send."
    edits = [
        replace(edit, rows=tuple(row for row in edit.rows if row not in too_old))
        if isinstance(edit, BringBack)
        else edit
        for edit in proposal.edits
    ]
    if pushed_out := tuple(row for row in too_old if proposal.before.is_sent[row]):
        edits.append(Drop(pushed_out))
    return replace(proposal, edits=tuple(edits), notes=(*proposal.notes, note))


def summary_row(context: Context, number: int) -> int | None:
    """Return the row that is sent for a compaction, if any: its summary, or the user's rewording of the summary."""
    first, *later = (context.cuts[each] for each in _chain(context, number))
    row = (later[-1] if later else first).divider
    is_sent = row is not None and context.is_sent[row]
    return row if is_sent and all(cut.intent is Intent.REWORD for cut in later) else None


def why_unreadable(context: Context, row: int | None) -> str:
    """Return why the summary in this row cannot be read, or "" if it is plain text."""
    if row is not None and context.message(row).hidden:
        return "This summary is encrypted"
    return "" if row is not None and context.message(row).size else "The file does not hold this summary's text"


def why_not_editable(context: Context, number: int) -> str:
    if reason := why_unreadable(context, context.cuts[number].divider):
        return f"{reason}, so it cannot be edited."
    return "This summary is no longer sent." if summary_row(context, number) is None else ""


def edit_summary(context: Context, number: int, text: str) -> Proposal:
    if reason := why_not_editable(context, number):
        return Proposal.nothing(context, "cannot_edit", reason)
    row = summary_row(context, number)
    assert row is not None
    if not text.strip():
        return Proposal.nothing(context, "empty_summary", "A summary cannot be empty.")
    if text.strip() == context.content(row).text.strip():
        return Proposal.nothing(context, "unchanged", "The summary is unchanged.")
    rows = tuple(each for each in _with_its_record(context, row) if context.is_cuttable[each])
    return Proposal(
        context, (Compress(rows, text, Intent.REWORD),), "compressed", f"Edit {context.session.agent}'s summary"
    )


def continue_from(context: Context, turn: int) -> Proposal:
    """Propose to end the session with this turn, and to undo the cuts that the agent has made since then."""
    rows = turns_of(context.ledger)[turn].rows
    since = {number: cut for number, cut in context.cuts.items() if _is_later(context.session, cut, rows)}
    late = _later_rows(context, rows.stop, since.values())
    if late is None:
        return Proposal.nothing(context, "inside_a_cut", "A cut of yours reaches past this turn. Restore that first.")
    # A compaction with no rows never had any in this file, unless they have been brought back.
    lone = [cut for cut in since.values() if _is_compaction(cut) and not cut.rows and not context.is_undone(cut)]
    if any(cut.missing for cut in since.values()) or any(cut.divider in late for cut in lone):
        return Proposal.nothing(context, "cannot_bring_back", _NOT_IN_FILE)
    earlier = {number: [row for row in cut.rows if row not in late] for number, cut in since.items()}
    clears = {number for number, cut in since.items() if cut.action is Action.CLEAR}
    back = sendable(context, (row for number in earlier.keys() - clears for row in earlier[number]))
    edits: list[Edit] = [*returning(context, back)]
    edits += [BringBack(number, tuple(earlier[number])) for number in sorted(clears) if earlier[number]]
    if edits and (reason := why_nothing_comes_back(context.session)):
        return Proposal.nothing(context, "cannot_bring_back", reason)
    leaving = tuple(row for row in context.cuttable.tolist() if row in late)
    if not context.is_sent[list(leaving)].any():
        return Proposal.nothing(context, "already_the_end", "The session ends with this turn already.")
    edits.append(Rewind(leaving))
    then = after(context, *edits)
    if not (then.is_sent & (then.kinds != Kind.SYSTEM)).any():
        return Proposal.nothing(context, "nothing_left", "No message would be left to continue from.")
    undone = sum(map(_is_compaction, since.values()))
    notes = [f"Goes back before {plural(undone, 'compaction')}."] if undone else []
    notes.append("Files that the agent changed later stay as they are now.")
    proposal = Proposal(
        context, with_markers(context, edits), "restored", f"Continue from turn {turn + 1:,}", tuple(notes)
    )
    return _without(_out_of_reach(context, proposal.edits), proposal)


def _is_later(session: Session, cut: Cut, turn: range) -> bool:
    """Return whether the agent made this cut after the turn's last reply, or after its rows if it has no reply."""
    replies = [call.row for call in session.calls]
    before, made = np.searchsorted(replies, (turn.start, turn.stop)).tolist()
    if cut.author is not Author.AGENT or cut.call != made:
        return cut.author is Author.AGENT and cut.call > made
    return before < made or cut.divider is None or cut.divider >= turn.stop


def _later_rows(context: Context, end: int, since: Iterable[Cut]) -> set[int] | None:
    """Return the rows that did not exist yet when the turn ended at row `end`, wherever they are shown.

    The result is None if one of the user's cuts covers both earlier and later rows.
    """
    late = set(np.flatnonzero(context.places >= end).tolist())
    for cut in since:
        # A request that came with a compaction is shown where it belongs.
        late.update(row for row in cut.adds if context.kinds.item(row) != Kind.USER)
        late.update([] if cut.divider is None else [cut.divider])
    for cut in context.cuts.values():
        if cut.author is Author.AGENT or cut.divider is None or context.is_undone(cut):
            continue
        if not cut.rows and not cut.missing and context.places[cut.divider] > end - 1:
            late.add(cut.divider)
        elif not late.isdisjoint(cut.rows):
            if not late.issuperset(cut.rows):
                return None
            late.add(cut.divider)
    return late
