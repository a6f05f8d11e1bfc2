"""This module writes and reads the edit notes that we store in a saved session.

The notes say which rows the user cut, so that those rows reopen dimmed and can be restored. The same JSON object is
stored in every format, in a place that the agent ignores. docs/saved-sessions.md describes it.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any

import msgspec

from inspector.files.json_values import count, mapping
from inspector.formats.reading.builder import settled
from inspector.model.draft import Draft
from inspector.model.message import Kind, Message
from inspector.model.providers import is_claude
from inspector.model.session import Action, Author, Calibration, Cut, Failure, Intent, Problem, Saved, Session
from inspector.text import for_models
from inspector.tokens.windows import LARGE_CLAUDE_WINDOW, SMALL_CLAUDE_WINDOW, window_of

KEY = "transcriptInspector"
"""We add our data to an agent's own record under this key."""
VERSION = 1
COPY_STAMP = {KEY: {"version": VERSION}}
"""A writer merges this stamp into the file's header to mark it as our copy.

The session browser reads only the two ends of a file, and misses the edit notes once the agent has appended to it.
"""

_RowKey = tuple[str, int]
"""A row is identified in the notes by its record's id and its index among that record's rows."""
Tokens = Annotated[int, msgspec.Meta(ge=0, le=2**40)]
Figure = Annotated[float, msgspec.Meta(ge=0, le=1000)]


class _NotedCut(msgspec.Struct, omit_defaults=True, rename="camel"):
    """A `_NotedCut` is a `Cut` as the edit notes store it, with row keys in place of row numbers."""

    action: Action
    author: Author
    rows: list[_RowKey]
    after: _RowKey | None = None
    """This is the newest row that existed when the cut was made."""
    divider: _RowKey | None = None
    stubs: list[str] = []
    missing: Tokens = 0
    tokens_before: Tokens | None = None
    tokens_after: Tokens | None = None
    automatic: bool = False
    adds: list[_RowKey] = []
    intent: Intent | None = None
    """This says why the user made the cut. It is None in notes from the first releases, which did not store it."""


class _EditNotes(msgspec.Struct, rename="camel"):
    version: int
    cuts: list[_NotedCut]
    pinned: list[_RowKey]
    last: _RowKey | None
    total: Tokens
    overhead: Tokens
    calibration: tuple[Figure, Figure, Figure, Figure]
    complete: bool
    model: str = ""
    window: Tokens | None = None
    failures: list[str] = []
    same_growth: bool = False
    """This is True if the growth between the calls before the save still measures the rows that they added."""


def dump_notes(draft: Draft, written: Sequence[int], new_ids: Mapping[int, str]) -> dict[str, Any]:
    """Return the edit notes to store in a copy of the draft, as plain JSON values.

    `written` lists the rows that reading the new file will give, in reading order. `new_ids` gives the id in the new
    file of each row whose id changes, such as the draft's new dividers.
    """
    keys = dict(zip(written, _keys(new_ids.get(row, draft.messages[row].id) for row in written), strict=True))
    dividers = {cut.divider for cut in draft.cuts}
    recorded = sorted(row for row in written if row not in dividers and not draft.is_new(row))
    calls = draft.session.calls

    def newest_before(call: int) -> _RowKey | None:
        older = bisect_right(recorded, calls[call].row - 1) if call < len(calls) else len(recorded)
        return keys[recorded[older - 1]] if older else None

    cuts = []
    for cut in draft.cuts:
        stubs = dict(zip(cut.rows, cut.stubs, strict=False))
        rows = [row for row in cut.rows if row in keys]
        if (rows and (draft.keep_removed or cut.action is not Action.CLEAR)) or cut.divider in keys:
            cuts.append(
                _NotedCut(
                    action=cut.action,
                    author=cut.author,
                    rows=[keys[row] for row in rows],
                    after=newest_before(cut.call),
                    divider=None if cut.divider is None else keys.get(cut.divider),
                    stubs=[stubs[row] for row in rows] if stubs else [],
                    missing=0 if cut.action is Action.CLEAR else cut.count - len(rows),
                    tokens_before=cut.tokens_before,
                    tokens_after=cut.tokens_after,
                    automatic=cut.automatic,
                    intent=cut.intent if cut.author is Author.USER else None,
                    adds=[keys[row] for row in cut.adds if row in keys],
                )
            )
    earlier = draft.session.saved
    calls_missed_rows = any(cut.call < len(calls) and cut not in draft.cuts for cut in draft.session.cuts)
    outdated = calls_missed_rows or draft.outdates_usage
    window = window_of(draft.session)
    notes = _EditNotes(
        version=VERSION,
        cuts=cuts,
        pinned=[keys[row] for row in sorted(draft.pinned) if row in keys],
        last=keys[written[-1]] if written else None,
        total=draft.total,
        overhead=draft.overhead,
        calibration=draft.calibration,
        complete=draft.keep_removed and (earlier is None or earlier.complete) and not outdated,
        model=draft.session.model,
        window=window.size if window.source in ("file", "usage") else None,
        failures=list(draft.failures),
    )
    notes.complete &= not draft.images
    is_whole = draft.keep_removed and not draft.images
    notes.same_growth = is_whole and (earlier is None or earlier.same_growth)
    plain: dict[str, Any] = msgspec.to_builtins(notes)
    return plain


def read_with_notes(stored: Any, read: Callable[[bool], Session | None]) -> Session:
    """Read a session and apply the edit notes in `stored`, so that the user's saved cuts can be restored.

    `read(True)` must read the file with our edits undone, or return None if it cannot. `read(False)` must read the file
    as its agent would send it. That reading is returned if there are no notes, and also, with a warning, if the notes
    are damaged or from a newer version.
    """
    why = "are damaged"
    version = mapping(stored).get("version")
    if isinstance(version, int) and version > VERSION:
        why = "were made by a newer Transcript Inspector"
    elif (notes := _parsed(stored)) and (session := read(True)):
        return _with_notes(session, notes)
    session = read(False)
    assert session is not None
    problem = Problem(None, f"The notes on your earlier edits {why}, so those edits cannot be restored.")
    return session if stored is None else replace(session, problems=(*session.problems, problem))


def _parsed(stored: Any) -> _EditNotes | None:
    try:
        return msgspec.convert(stored, _EditNotes)
    except (msgspec.ValidationError, UnicodeError):
        return None


def _with_notes(session: Session, notes: _EditNotes) -> Session:
    """Return the session with the cuts, pins, size and failures that the edit notes record.

    Where the reader found a cut with the same divider as a noted cut, the noted cut replaces it.
    """
    messages = session.messages
    rows = {key: row for row, key in enumerate(_keys(message.id for message in messages))}
    replies = [call.row for call in session.calls]

    def calls_up_to(key: _RowKey | None) -> int:
        return 0 if key is None else bisect_right(replies, rows.get(key, len(messages)))

    ours = [_cut(cut, rows, messages, calls_up_to(cut.after)) for cut in notes.cuts]
    known = {cut.divider: cut for cut in session.cuts if cut.divider is not None}
    for at, cut in enumerate(ours):
        if (own := known.pop(cut.divider, None) if cut.divider is not None else None) and own.adds:
            ours[at] = replace(cut, adds=own.adds)
    cleared = {(row, stub) for cut in ours for row, stub in zip(cut.rows, cut.stubs, strict=False)}
    theirs = [
        cut
        for cut in session.cuts
        if cut.divider in known
        or (cut.divider is None and not (cut.stubs and cleared.issuperset(zip(cut.rows, cut.stubs, strict=True))))
    ]
    length = rows.get(notes.last, len(messages) - 1) + 1 if notes.last else 0
    # A reader may place a divider after the row that was last when we saved, so the saved length must cover it.
    length = max([length, *(cut.divider + 1 for cut in ours if cut.divider is not None)])
    # An agent's fork keeps our notes but not the rows that we cut, which the usage from before the save still counts.
    has_all = all(key in rows for cut in notes.cuts for key in cut.rows)
    figures = notes.total, notes.overhead, Calibration(*notes.calibration)
    same_growth = has_all and (notes.complete or notes.same_growth)
    saved = Saved(calls_up_to(notes.last), length, *figures, has_all and notes.complete, same_growth)
    pinned = frozenset(rows[key] for key in notes.pinned if key in rows)
    # The replies that named the model, or proved the size of its window, may all have been cut.
    if session.model in ("", notes.model):
        window = notes.window or None
        if window and is_claude(notes.model) and window > SMALL_CLAUDE_WINDOW:
            window = max(window, LARGE_CLAUDE_WINDOW)  # Older copies can hold a size between, which no Claude has.
        session = replace(session, model=notes.model, window=session.window or window)
    # A failure from before the save still counts only if the copy kept its cause and no request has succeeded since.
    carried = [Failure(message, length) for message in notes.failures] if len(replies) == saved.call else []
    failures = (*carried, *(failure for failure in session.failures if failure.row > length))
    return replace(session, cuts=settled([*ours, *theirs]), pinned=pinned, saved=saved, failures=failures)


def saved_total(record: Mapping[str, Any]) -> int | None:
    """Return the context's size at the time of saving if the record holds our edit notes, and otherwise None."""
    return count(mapping(record.get(KEY)).get("total")) or None


def _cut(cut: _NotedCut, rows: Mapping[_RowKey, int], messages: Sequence[Message], call: int) -> Cut:
    found = [key for key in cut.rows if key in rows]
    stubs = dict(zip(cut.rows, cut.stubs, strict=False))
    if cut.action is Action.CLEAR:
        found = [key for key in found if key in stubs]
    divider = rows.get(cut.divider) if cut.divider else None
    if divider is not None and messages[divider].kind not in (Kind.SUMMARY, Kind.SNIP_MARKER):
        divider = None
    return Cut(
        action=cut.action,
        rows=tuple(rows[key] for key in found),
        call=call,
        author=cut.author,
        divider=divider,
        adds=tuple(rows[key] for key in cut.adds if key in rows),
        stubs=tuple(stubs[key] for key in found) if cut.action is Action.CLEAR else (),
        missing=cut.missing + len(cut.rows) - len(found),
        tokens_before=cut.tokens_before,
        tokens_after=cut.tokens_after,
        automatic=cut.automatic,
        intent=cut.intent or _likely_intent(cut, [messages[rows[key]] for key in found]),
    )


def _likely_intent(cut: _NotedCut, taken: Sequence[Message]) -> Intent:
    """Guess the intent of a cut that an early release stored without one.

    A doubtful cut counts as `FORGET`, so that its rows are never offered to the model again.
    """
    if cut.author is not Author.USER:
        return Intent.FORGET
    if cut.action is Action.SNIP and not (cut.rows or cut.missing):
        return Intent.GAP
    if cut.action is Action.COMPRESS and taken and taken[-1].kind is Kind.SUMMARY and taken[0].id == taken[-1].id:
        return Intent.REWORD
    if cut.stubs and not any(mark in stub for stub in cut.stubs for mark in for_models.STUB_MARKS):
        return Intent.REPAIR
    return Intent.FORGET


def _keys(ids: Iterable[str]) -> list[_RowKey]:
    """Return a row key for each row's record id, numbering the rows of one record from 0."""
    seen: Counter[str] = Counter()
    keys = []
    for identifier in ids:
        keys.append((identifier, seen[identifier]))
        seen[identifier] += 1
    return keys
