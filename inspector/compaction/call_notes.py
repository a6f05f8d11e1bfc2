"""This module removes tool calls whole, with their results, and writes the notes that replace snipped rows.

A model takes its own past calls as examples, and copies any marker that it finds in their arguments into the user's
files. So a tool call either keeps its exact arguments or is removed, and our note stands outside it.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from inspector.compaction.names import mentions, names_of, together, worth_keeping
from inspector.compaction.ranges import sharing, whole_ranges
from inspector.context.deeds import Status, files_of, first_call_of, outcome_of, title_of
from inspector.context.row_cache import cached_per_context
from inspector.context.view import Context
from inspector.model.edits import Snip
from inspector.model.message import Kind
from inspector.model.session import Intent
from inspector.text import for_models
from inspector.text.names import names_in, quotable
from inspector.text.wording import one_line, plural
from inspector.tokens.timing import Ints

NOTE_TOKENS = 50
"""`NOTE_TOKENS` is the rough size of a note, including its pointer to the saved text."""
_SMALLEST_BULKY = 120
_MOST_CALLS_NAMED, _MOST_FILES_NAMED = 3, 12
_ENDINGS = {
    Status.SUCCEEDED: "succeeded",
    Status.FAILED: "failed",
    Status.REFUSED: "was refused",
    Status.RUNNING: "was left running",
    Status.STOPPED: "was stopped",
    Status.UNANSWERED: "got no result",
}


def bulky_calls(context: Context, rows: Iterable[int], spared: Collection[int] = ()) -> list[int]:
    """Return the tool calls among these rows that have large arguments, and whose whole response can be removed.

    A response must stay if one of its calls has no result yet, if one of its results holds the user's words, or if one
    of its rows is `spared`.
    """
    ledger, count = context.ledger, len(context.ledger.units)
    bulky = [
        row for row in rows if context.kinds.item(row) == Kind.TOOL_CALL and context.tokens[row] >= _SMALLEST_BULKY
    ]
    if not bulky:
        return []
    is_traffic = np.isin(context.kinds[:count], (Kind.TOOL_CALL, Kind.TOOL_RESULT)) & context.is_sent[:count]
    staying = [row for row in np.flatnonzero(is_traffic).tolist() if row in spared or not _can_go(context, row)]
    is_held = sharing(ledger.units, np.array(staying, dtype=np.int64))
    return [row for row in bulky if not is_held[row]]


def _can_go(context: Context, row: int) -> bool:
    message = context.message(row)
    return row in context.ledger.partners and message.takes_stub and not message.holds_users_words


def call_runs(context: Context, calls: Sequence[int] | Ints) -> list[tuple[int, ...]]:
    """Return the rows that must be removed with these tool calls, in runs that one note each can replace.

    Calls that were made together are removed together, with all their results. The agent's text beside them stays.
    """
    return joined_neighbours(context, [found.rows for found in whole_ranges(context, calls) if found.rows])


def joined_neighbours(context: Context, runs: Iterable[tuple[int, ...]]) -> list[tuple[int, ...]]:
    """Return the runs of rows in reading order, joining any two that only injected context separates."""
    spoken = context.order[context.is_sent[context.order] & (context.kinds[context.order] != Kind.SYSTEM)]
    places = context.places[spoken]
    joined: list[tuple[int, ...]] = []
    for run in sorted(runs, key=lambda run: context.places[run[0]]):
        end = places.searchsorted(context.places[joined[-1][-1]], side="right") if joined else -1
        joined.append((*joined.pop(), *run) if end == places.searchsorted(context.places[run[0]]) else run)
    return joined


def without_calls(context: Context, calls: Sequence[int] | Ints) -> list[Snip]:
    """Return the snips that remove these tool calls whole, each with a note."""
    return [noted(context, rows) for rows in call_runs(context, calls)]


def snip_of(rows: Sequence[int], intent: Intent = Intent.FORGET) -> Snip:
    """Return a snip of these rows whose marker only counts them, because they may have been cut for holding a
    secret.
    """
    return Snip(tuple(rows), for_models.SNIP_MARKER.format(messages=plural(len(rows), "message")), intent)


def noted(context: Context, rows: Sequence[int], remarks: Mapping[int, str] | None = None) -> Snip:
    """Return a snip of these rows, with a note that says what their tool calls did and how those ended.

    If there are many calls, the note only counts them, and adds a line for each call that has one in `remarks`.
    """
    calls = [row for row in rows if context.kinds.item(row) == Kind.TOOL_CALL]
    if not calls:
        return snip_of(rows, Intent.SPACE)
    files = files_of(context, calls)
    changed, removed = files
    lines = ""
    if len(calls) <= _MOST_CALLS_NAMED:
        wording = for_models.OWN_CALL if len(calls) == 1 else for_models.OWN_CALLS
        what = wording.format(calls=", ".join(_what_it_did(context, call) for call in calls))
        changed, removed = (tuple(path for path in paths if path not in what) for paths in files)
    else:
        what = for_models.MANY_CALLS.format(
            calls=plural(len(calls), "tool call"), exceptions=_exceptions(context, calls)
        )
        lines = "".join(f"\n- {remarks[call]}" for call in calls if remarks and call in remarks)
    details = _named(for_models.FILES_CHANGED, changed) + _named(for_models.FILES_REMOVED, removed)
    advice = for_models.READ_FOR_CURRENT_TEXT if files.changed else ""
    commands = for_models.LAST_COMMANDS.format(lines=lines) if lines else ""
    return Snip(
        tuple(rows), for_models.WORK_MARKER.format(what=what, details=details + advice + commands), Intent.SPACE
    )


def with_names(
    context: Context, snips: Sequence[Snip], known: set[str], per_row: int, characters: int = 100_000
) -> list[Snip]:
    """Return the snips with some of the paths and symbols from their rows added to their notes.

    Each name that is not in `known` is added to the newest note that has room for it, and then to `known`.
    """
    named = []
    for snip in reversed(snips):
        held, in_note = _names_of_snip(context, snip)
        known.update(in_note)
        names = worth_keeping(held, known, context.session.project, per_row * len(snip.rows), characters)
        known.update(names)
        named.append(replace(snip, note=f"{snip.note.removesuffix(']')}{mentions(names)}]"))
    return named[::-1]


@cached_per_context
def _names_of_snip(context: Context, snip: Snip) -> tuple[Counter[str], tuple[str, ...]]:
    """Return the names in a snip's rows, and those in its note. A fit tries most of its snips many times."""
    rows = [row for row in snip.rows if context.message(row).kind not in (Kind.THINKING, Kind.SYSTEM)]
    return together([names_of(context, row) for row in rows]), tuple(names_in(snip.note))


def _what_it_did(context: Context, call: int) -> str:
    outcome = outcome_of(context, call)
    line = f": {one_line(quotable(outcome.line), 120)}" if outcome.line else ""
    return f"“{one_line(quotable(title_of(context, call)), 160)}” ({_ENDINGS[outcome.status]}{line})"


def _exceptions(context: Context, calls: Sequence[int]) -> str:
    """Return a phrase that counts the tool calls that did not succeed, such as "; 2 failed, 1 was refused".

    Calls that only poll a running command count as part of that command.
    """
    numbers = Counter(
        outcome_of(context, call).status for call in dict.fromkeys(first_call_of(context, c) for c in calls)
    )
    endings = ((number, _ENDINGS[status]) for status, number in numbers.items() if status is not Status.SUCCEEDED)
    parts = [f"{number:,} {ending if number == 1 else ending.replace('was', 'were')}" for number, ending in endings]
    return f"; {', '.join(parts)}" if parts else ""


def _named(sentence: str, files: Sequence[str]) -> str:
    names = [one_line(path, 120) for path in files[:_MOST_FILES_NAMED]]
    if len(files) > len(names):
        names.append(f"and {len(files) - len(names)} more")
    return sentence.format(files=", ".join(names)) if names else ""
