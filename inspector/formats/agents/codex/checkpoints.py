"""This module works out which rows a Codex checkpoint removed, kept and added.

A checkpoint records only the whole new context, so its items are matched against the rows before it.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from inspector.files.json_values import string
from inspector.formats import edit_notes
from inspector.formats.agents.codex.lines import CodexRecord
from inspector.formats.agents.codex.store import Rollout
from inspector.formats.agents.codex.transcript import CodexTranscript, CutByIds
from inspector.model.message import WRITTEN_BY_MODEL, Kind, Message
from inspector.model.session import Action

_TOOL_KINDS = (Kind.TOOL_CALL, Kind.TOOL_RESULT)


def apply_checkpoint(
    transcript: CodexTranscript,
    rollout: Rollout,
    line: CodexRecord,
    payload: dict[str, Any],
    responses: int,
    by_text: bool,
) -> CutByIds:
    """Make a checkpoint's history the transcript's context, and return the cut that this amounts to.

    `responses` is the number of responses before the checkpoint. With `by_text`, a summary counts as the same row as
    any earlier summary with the same text or ciphertext.
    """
    rows, before = transcript.rows, transcript.live
    if line.rows is None:
        live = [row for row in before if rows[row].kind is Kind.USER]
        live.append(transcript.register_text(Kind.SUMMARY, string(payload.get("message")), line.time))
    else:
        matches = list(_matches(transcript, line, by_text or edit_notes.KEY in payload))[::-1]
        live = [old or transcript.register(new, digest) for old, new, digest in matches]
        for old, new, _ in matches:
            if old and new.tool_id and (text := rollout.content(new).text) != rollout.content(rows[old]).text:
                transcript.changes.append(CutByIds(Action.CLEAR, [old], responses, stubs=[text]))
    known, kept = set(before), set(live)
    added = [row for row in live if row not in known]
    change = CutByIds(Action.DROP, [row for row in before if row not in kept], responses, adds=added)
    summaries = [row for row in added if rows[row].kind is Kind.SUMMARY]
    # Codex's own compactions keep no tool calls, so a history with a tool call and no summary is someone's edit.
    if edit_notes.KEY not in payload and (summaries or not any(rows[row].kind in _TOOL_KINDS for row in live)):
        # A rollover, in which Codex starts a fresh context, keeps only injected context. If more is kept and there is
        # no summary, the summary was removed before the file was published.
        is_rollover = not summaries and all(rows[row].standing for row in live)
        if not summaries:
            kind = Kind.SNIP_MARKER if is_rollover else Kind.SUMMARY
            summaries.append(transcript.register_text(kind, "", line.time))
            live += summaries
        change.action, change.divider = Action.SNIP if is_rollover else Action.COMPRESS, summaries[-1]
    transcript.changes.append(change)
    _show_before_kept(transcript, live, known)
    transcript.go_on_with(live, set(added))
    return change


def _matches(
    transcript: CodexTranscript, line: CodexRecord, by_text: bool
) -> Iterator[tuple[str | None, Message, int]]:
    """Yield the id of the live row that each checkpoint item repeats (or None), the item's row, and its digest.

    Items are matched from last to first, because Codex keeps the newest of equal messages.
    """
    live, history = transcript.live, line.rows or ()
    places: dict[tuple[bool, int | str], deque[int]] = defaultdict(deque)
    for at, identifier in enumerate(live):
        places[_likeness(transcript.rows[identifier], transcript.digests[identifier])].append(at)
    end, opening = len(live), len(list(takewhile(lambda row: row.standing, history)))
    for position in reversed(range(len(history))):
        row, digest = history[position], line.digests[position]
        candidates = places[_likeness(row, digest)]
        while candidates and candidates[-1] >= end:
            candidates.pop()
        if row.kind is Kind.SUMMARY and not by_text:
            # Two summaries look the same once their ciphertext is redacted. Codex puts the new one last.
            is_last = position == len(history) - 1
            candidates = deque(at for at in candidates if (live[at] == row.id if row.id else not is_last))
        # Injected context that has moved counts as new. Matching it would skip older messages that were kept.
        if candidates and not (row.standing and position >= opening):
            end = candidates.pop()
            yield live[end], row, digest
        elif not row.abandoned:
            yield None, row, digest


def _likeness(row: Message, digest: int) -> tuple[bool, int | str]:
    return row.kind in WRITTEN_BY_MODEL, row.tool_id or digest


def _show_before_kept(transcript: CodexTranscript, live: list[str], known: set[str]) -> None:
    """Insert each new row in the reading order before the kept row that it precedes in the context."""
    waiting: list[str] = []
    ahead: dict[str, list[str]] = {}
    for identifier in live:
        if identifier not in known:
            waiting.append(identifier)
        elif waiting:
            ahead[identifier], waiting = waiting, []
    if ahead:
        transcript.order = [row for old in transcript.order for row in (*ahead.get(old, ()), old)]
    transcript.order += waiting
