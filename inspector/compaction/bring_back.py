"""This module plans how to bring removed rows back into the context, beside the summary that replaced them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from inspector.compaction.proposal import Proposal
from inspector.context.derive import after
from inspector.context.view import Context
from inspector.model.edits import BringBack, Drop, Edit, Mark, Restore
from inspector.model.message import WRITTEN_BY_MODEL, Kind, Message, State
from inspector.model.providers import is_claude, needs_thinking
from inspector.model.session import Action, Author, DividerPlace, Intent, Session
from inspector.text import for_models
from inspector.text.wording import plural
from inspector.tokens.timing import Ints

_NEVER_ALONE = (Kind.USER, Kind.THINKING, Kind.SUMMARY)
_GONE = (State.COMPRESSED, State.SNIPPED)


def why_nothing_comes_back(session: Session) -> str:
    """Return why a copy of this session cannot send again what its agent took out, or "" if it can."""
    traits = session.traits
    if traits.brings_back and not traits.cannot_save:
        return ""
    return traits.cannot_save or f"We know no way to make {session.agent} send again what it has compacted."


def can_come_back(context: Context, row: int) -> bool:
    """Return whether a row that a cut removed, or that the agent cleared, can be brought back.

    Standing context cannot, because the agent has already injected it again.
    """
    number = context.taken_by(row)
    if number is None or context.message(row).standing:
        return False
    cut = context.cuts[number]
    if cut.action is Action.CLEAR:
        return cut.author is Author.AGENT and context.states.item(row) == State.CLEARED
    if _is_only_restored_whole(context, number):
        return False
    if context.kinds.item(row) == Kind.THINKING:
        return not context.session.traits.edits_drop_thinking
    return not (row in context.dividers and cut.action is Action.DROP)


def _is_only_restored_whole(context: Context, number: int | None) -> bool:
    """Return whether a cut of the user's can only be restored whole, and not row by row.

    Some agents place a divider by the rows that it names, so taking rows out of the cut would move the divider.
    """
    if number is None or context.session.traits.divider_place is DividerPlace.AS_SHOWN:
        return False
    return context.cuts[number].author is Author.USER and context.cuts[number].divider is not None


def bring_back(context: Context, selected: Sequence[int] | Ints) -> Proposal:
    """Propose to bring back the selected rows that were cut, with any rows that they cannot be sent without."""
    chosen = [row for row in np.asarray(selected, dtype=np.int64).tolist() if can_come_back(context, row)]
    if not chosen:
        return _nothing_among(context, selected)
    if reason := why_nothing_comes_back(context.session):
        return Proposal.nothing(context, "cannot_bring_back", reason)
    rows = sendable(context, _with_what_they_need(context, chosen))
    if not rows:
        reason = "These cannot be sent again, as the file lacks the call, result or reply that goes with them."
        return Proposal.nothing(context, "cannot_bring_back", reason)
    added = tuple(sorted(set(rows).difference(chosen)))
    notes = (f"Adds {plural(len(added), 'message')} that cannot be parted from them.",) if added else ()
    lifted = (_restoring_if_whole(context, edit) for edit in returning(context, rows))
    edits = with_markers(context, [*lifted, *_unclearing(context, rows)])
    return Proposal(context, edits, "restored", f"Bring back {plural(len(rows), 'message')}", notes, added=added)


def _nothing_among(context: Context, selected: Sequence[int] | Ints) -> Proposal:
    rows = np.asarray(selected, dtype=np.int64)
    states = context.states[rows]
    if any(_is_only_restored_whole(context, context.taken_by(row)) for row in rows.tolist()):
        reason = f"In a session of {context.session.agent}'s, a cut of yours can only be restored as a whole."
    elif np.isin(states, _GONE).any():
        reason = "Only injected context or signed thinking is missing here, and neither can be sent again."
    elif (states == State.ABANDONED).any():
        reason = "What is missing here was never part of this conversation: it was rewound, or its request failed."
    else:
        reason = f"{context.session.agent} has taken none of these out, so there is nothing to bring back."
    return Proposal.nothing(context, "nothing_to_bring_back", reason)


def _with_what_they_need(context: Context, chosen: Sequence[int]) -> set[int]:
    """Return the chosen rows together with the rows that they cannot be sent without.

    A tool call needs its result, a request needs its images, and some responses can only be sent whole.
    """
    session, partners, rows = context.session, context.ledger.partners, set(chosen)
    for unit in _units_of(context, [row for row in chosen if context.states.item(row) in _GONE]):
        messages = [session.messages[row] for row in unit]
        picked = [row for row in unit if row in rows]
        if any(context.kinds.item(row) in _NEVER_ALONE for row in picked) or _is_inseparable(session, messages):
            rows.update(row for row in unit if context.states.item(row) in _GONE and can_come_back(context, row))
        rows.update(partners[row] for row in picked if row in partners and context.states[partners[row]] in _GONE)
    return rows


def _is_inseparable(session: Session, unit: Sequence[Message]) -> bool:
    if session.traits.divider_place is DividerPlace.FIRST:
        return True  # The summary would move to the first row left out, which may be between a call and its result.
    if any(message.cut_with or message.by_provider for message in unit):
        return True
    thinking = [message for message in unit if message.kind is Kind.THINKING]
    is_paired = not is_claude(session.model) and not session.traits.unpairs_thinking
    return any(needs_thinking(session.model) or (message.hidden and is_paired) for message in thinking)


def _units_of(context: Context, rows: Iterable[int]) -> Iterable[list[int]]:
    """Return the rows of each unit that holds one of these rows.

    A unit is a response with its tool results, or any other record.
    """
    units = context.ledger.units
    members: dict[int, list[int]] = defaultdict(list)
    touched = np.isin(units, units[[row for row in rows if row < len(units)]]) & ~context.ledger.counts.timing.abandoned
    for row in np.flatnonzero(touched).tolist():
        members[int(units[row])].append(row)
    return members.values()


def sendable(context: Context, wanted: Iterable[int]) -> list[int]:
    """Return those of the wanted rows that a provider would accept again, in reading order.

    The rows left out are tool calls and results that lack their partner, thinking that is signed over the history, and
    thinking whose response is not whole.
    """
    rows, partners = set(wanted), context.ledger.partners

    def is_there(row: int | None) -> bool:
        return row is not None and (row in rows or bool(context.is_sent[row]))

    for unit in _units_of(context, rows):
        rows -= {row for row in unit if context.message(row).tool_id and not is_there(partners.get(row))}
        thinking = {row for row in unit if context.kinds.item(row) == Kind.THINKING}
        reply = [row for row in unit if row not in thinking]
        if context.session.traits.edits_drop_thinking or not reply or not all(map(is_there, reply)):
            rows -= thinking
    return sorted(rows, key=context.places.__getitem__)


def returning(context: Context, rows: Iterable[int]) -> list[BringBack]:
    """Return a `BringBack` edit for each cut that removed some of these rows."""
    by_cut: dict[int, list[int]] = defaultdict(list)
    for row in rows:
        if context.states.item(row) in _GONE and (number := context.taken_by(row)) is not None:
            by_cut[number].append(row)
    return [BringBack(number, tuple(taken)) for number, taken in by_cut.items()]


def _restoring_if_whole(context: Context, edit: BringBack) -> BringBack | Restore:
    """Return a `Restore` in place of an edit that brings back all of a user's cut, so that the divider goes too."""
    is_whole = len(edit.rows) == len(context.cuts[edit.cut].rows) and not context.why_not_restorable(edit.cut)
    return Restore(edit.cut) if is_whole else edit


def _unclearing(context: Context, rows: Sequence[int]) -> Iterator[BringBack]:
    wanted = set(rows)
    for number, cut in context.cuts.items():
        is_agents = cut.action is Action.CLEAR and cut.author is Author.AGENT
        if is_agents and (cleared := tuple(row for row in cut.rows if row in wanted)):
            yield BringBack(number, cleared)


def with_markers(context: Context, edits: Sequence[Edit]) -> tuple[Edit, ...]:
    """Return the edits, followed by further edits that keep the markers of gaps in the history right.

    A marker is added for each gap that the edits open before a reply, and dropped for each gap that they close.
    """
    if context.session.traits.divider_place is not DividerPlace.AS_SHOWN:
        return tuple(edits)  # Such an agent would not send a marker where it stands.
    now = after(context, *edits)
    is_new = now.is_sent[: len(context.states)] & ~context.is_sent
    spoken = now.order[(now.kinds[now.order] != Kind.SYSTEM) & (now.states[now.order] != State.ABANDONED)].tolist()
    talk = [row for row in spoken if now.is_sent[row] or not (now.kinds[row] == Kind.THINKING or _is_mark(now, row))]
    marks: list[Edit] = []
    needless = []
    previous: int | None = None
    for before, row in zip([None, *talk], talk, strict=False):
        if not now.is_sent[row]:
            continue
        follows_gap = before != previous
        if not follows_gap and _is_mark(now, row):
            needless.append(row)
        elif follows_gap and _needs_marker(now, previous, row) and (is_new[row] or (previous and is_new[previous])):
            marks.append(Mark(for_models.GAP_MARKER, before=_start_of_record(now, int(now.ledger.units[row]))))
        previous = row
    return (*edits, *marks, *([Drop(tuple(needless))] if needless else []))


def _start_of_record(context: Context, row: int) -> int:
    """Return the first row of this row's record, because no file has room for a marker inside a record.

    The record may open with thinking that is never sent.
    """
    while row and context.message(row - 1).id == context.message(row).id:
        row -= 1
    return row


def _is_mark(context: Context, row: int) -> bool:
    cut = context.cuts[context.dividers[row]] if row in context.dividers else None
    return cut is not None and cut.intent is Intent.GAP


def _needs_marker(context: Context, previous: int | None, row: int) -> bool:
    """Return whether `row` begins a reply that no message in the user's role leads up to."""
    if context.kinds.item(row) not in WRITTEN_BY_MODEL:
        return False
    if previous is None:
        return True
    units = context.ledger.units
    return context.kinds[previous] in (*WRITTEN_BY_MODEL, Kind.TOOL_RESULT) and bool(units[previous] != units[row])
